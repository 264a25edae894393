from bench.chart import DOCS, draw, leads


def test_the_chart_shows_the_figures_in_the_text():
    drawn = draw((DOCS / "benchmarks.md").read_text())
    assert (DOCS / "benchmarks.svg").read_text() == drawn, "run: python3 bench/chart.py"


def test_a_lead_is_over_the_fastest_peer():
    table = """\
| Job | Serac | A | B | Target |
|---|--:|--:|--:|---|
| Time | 500 ms (97 MB) | 4 s | 2.00 s (3 MB) | 1 ms |
| Rate | 2,000 a second (9 MB) | 4,000 (5 MB) | | |
| Size | 222 MB | 239 MB | | |
| Alone | 1 s | | | 2 s |
"""
    assert dict(leads(table)) == {"Time": 4, "Rate": 0.5}
