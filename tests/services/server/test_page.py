"""The page at /, in Chromium. Screenshots go to build/screenshots."""

from contextlib import closing

import pytest

from tests.program import PROJECT
from tests.services.harness.serac_server import start_serac_server

MARKUP = "<img src=x onerror=alert(1)>'\"&amp;"
AS_NAME = '"' + MARKUP.replace('"', '""') + '"'
AS_TEXT = "'" + MARKUP.replace("'", "''") + "'"

SHOP = f"""
CREATE NAMESPACE shop;
CREATE TABLE shop.orders
  (id BIGINT NOT NULL, country STRING COMMENT 'ISO 3166', amount DECIMAL(9, 2))
  PARTITIONED BY (country) TBLPROPERTIES ('write.delete.mode' = 'merge-on-read');
INSERT INTO shop.orders
  SELECT i, ['DE', 'DE', 'DE', 'FR', 'FR', 'JP'][i % 6 + 1], i FROM range(60000) AS r(i);
ALTER TABLE shop.orders CREATE TAG opening;
{"INSERT INTO shop.orders VALUES (1, 'DE', 1);" * 25}
ALTER TABLE shop.orders CREATE BRANCH audit;
INSERT INTO shop.orders.branch_audit VALUES (2, 'FR', 2);
DELETE FROM shop.orders WHERE id % 10 = 0;
INSERT INTO shop.orders.branch_audit VALUES (3, 'FR', 3);
CREATE VIEW shop.big AS FROM shop.orders WHERE amount > 100;

CREATE NAMESPACE {AS_NAME};
CREATE TABLE {AS_NAME}.{AS_NAME} ({AS_NAME} STRING COMMENT {AS_TEXT}) PARTITIONED BY ({AS_NAME})
  TBLPROPERTIES ({AS_TEXT} = {AS_TEXT});
INSERT INTO {AS_NAME}.{AS_NAME} VALUES ({AS_TEXT}), ('b');
ALTER TABLE {AS_NAME}.{AS_NAME} CREATE BRANCH {AS_NAME};
"""


@pytest.fixture(scope="module")
def shop(new_serac):
    serac = new_serac()
    serac.sql(SHOP)
    with start_serac_server(serac.warehouse, token="secret") as server:
        yield serac, server


@pytest.fixture
def page(browser, shop):
    """Signed in, at /. It must load nothing else, and the browser must have no complaint."""
    login = {"username": "anyone", "password": "secret"}
    with closing(browser.new_context(http_credentials=login)) as context:
        page = context.new_page()
        trouble = []
        page.on("console", lambda message: trouble.append(message.text))
        page.on("request", lambda sent: sent.is_navigation_request() or trouble.append(sent.url))
        page.goto(shop[1].uri)
        yield page
        assert not trouble


def photograph(page, name):
    page.screenshot(path=PROJECT / "build" / "screenshots" / f"{name}.png", full_page=True)


def test_it_needs_a_token(browser, shop):
    with closing(
        browser.new_context(http_credentials={"username": "a", "password": "b"})
    ) as context:
        page = context.new_page()
        assert page.goto(shop[1].uri).status == 401
        assert "shop" not in page.content()


def test_a_table_shows_what_inspect_does(page, shop):
    page.get_by_role("link", name="shop").click()
    photograph(page, "namespace")
    page.get_by_role("link", name="orders").click()
    photograph(page, "table")
    assert page.locator("#schema td:first-child").all_inner_texts() == ["id", "country", "amount"]
    assert "60,025" in page.locator(".totals").inner_text()
    assert page.locator(".ref").all_inner_texts() == ["audit", "main", "opening"]
    assert page.locator(".graph li").count() == page.locator(".graph circle").count() == 21
    assert (
        len(
            set(
                page.locator(".graph circle").evaluate_all(
                    "all => all.map(c => c.cx.baseVal.value)"
                )
            )
        )
        == 2
    )
    assert "follows 8 not shown" in page.locator(".graph").inner_text()

    inspected = shop[0].run("inspect", "shop.orders").stdout
    statements = page.locator("#findings pre").all_inner_texts()
    assert (
        statements == [line.strip() for line in inspected.splitlines() if line.endswith(";")] != []
    )
    bars = page.locator("section", has_text="the largest of 3").locator("rect")
    widths = [bar.bounding_box()["width"] for bar in bars.all()]
    assert widths[0] > widths[1] > widths[2] > 0

    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 400, "height": 800})
    photograph(page, "table-narrow")
    assert page.evaluate("document.documentElement.scrollWidth") == 400


def test_a_view_shows_its_query(page):
    page.get_by_role("link", name="shop").click()
    page.get_by_role("link", name="big").click()
    assert "amount > 100" in page.locator("pre").inner_text()


def test_names_and_properties_stay_text(page):
    for _ in range(2):
        page.locator("main").get_by_role("link", name=MARKUP).click()
    photograph(page, "markup")
    for place in ("h1", "#schema td", "#properties dt", "#properties dd", ".ref", "header a"):
        assert MARKUP in page.locator(place).all_inner_texts(), place
    assert page.title() == f"{MARKUP} · Serac"
    assert page.locator("img, script").count() == 0
