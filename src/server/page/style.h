#pragma once

#include <string_view>

namespace serac::server {

/// The height of the graph's rows is also in snapshot_graph.cpp.
inline constexpr std::string_view kStyle = R"css(
:root { color-scheme: light dark; --text: #1c2730; --soft: #586874; --line: #d9e1e7; --page: #fff;
  --panel: #f3f7f9; --accent: #0b6ea8; --warn: #a85d00; }
@media (prefers-color-scheme: dark) { :root { --text: #dfe7ec; --soft: #96a6b2; --line: #303d47;
  --page: #12191f; --panel: #1b252d; --accent: #5cb3e8; --warn: #e5a44d; } }
* { box-sizing: border-box; }
body { margin: 0; background: var(--page); color: var(--text); font: 14px/1.5 system-ui, sans-serif; }
header { padding: 12px 24px; background: var(--panel); border-bottom: 1px solid var(--line); }
header a:first-child { font-weight: 700; }
main { max-width: 1160px; margin: auto; padding: 8px 24px 48px; }
h1, li, p, td, th, dd, header, .finding { overflow-wrap: anywhere; }
h1 { font-size: 24px; margin: 16px 0 8px; }
h2 { font-size: 16px; margin: 28px 0 8px; }
small, time, dt, th, .totals li { color: var(--soft); font-weight: 400; }
a { color: var(--accent); text-decoration: none; }
a:hover { text-decoration: underline; }
code, pre { font: 12px/1.5 ui-monospace, monospace; }
pre { margin: 4px 0 0; white-space: pre-wrap; }
dl { display: grid; grid-template-columns: fit-content(40%) 1fr; gap: 2px 20px; margin: 0; }
dt { overflow-wrap: anywhere; }
dd { margin: 0; }
table { width: 100%; border-collapse: collapse; }
th, td { padding: 4px 16px 4px 0; text-align: left; border-bottom: 1px solid var(--line); }
.names { columns: 260px; padding: 0; list-style: none; }
.totals { display: flex; flex-wrap: wrap; gap: 12px; margin: 20px 0 0; padding: 0; list-style: none; }
.totals li { flex: 1 1 140px; padding: 10px 16px; background: var(--panel); border-radius: 6px; }
.totals b { display: block; font-size: 20px; color: var(--text); }
.finding { margin: 8px 0; padding: 8px 12px; background: var(--panel); border-left: 3px solid var(--warn); }
.charts { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(480px, 100%), 1fr)); gap: 0 40px; }
.chart { table-layout: fixed; }
.chart th, .chart td { border: 0; padding: 2px 12px 2px 0; }
.chart td:last-child { width: 42%; }
.chart .bar { width: 26%; }
.bar svg { display: block; width: 100%; height: 12px; fill: var(--accent); background: var(--panel); }
.graph { display: flex; gap: 8px; overflow-x: auto; }
.graph svg { flex: none; }
.graph ol { margin: 0; padding: 0; list-style: none; }
.graph li { display: flex; align-items: center; gap: 14px; height: 30px; white-space: nowrap; }
.graph code { min-width: 20ch; }
.graph b { min-width: 9ch; font-weight: 600; }
.graph path { fill: none; stroke: currentColor; stroke-width: 2; }
.graph circle { fill: currentColor; }
.skips { stroke-dasharray: 3 3; }
.lane0 { color: var(--accent); } .lane1 { color: #d1731c; } .lane2 { color: #2f9a5d; }
.lane3 { color: #a562cf; } .lane4 { color: #d24d6b; }
.ref { padding: 0 8px; border: 1px solid; border-radius: 10px; color: var(--accent); }
.ref.tag { border-radius: 2px; color: var(--warn); }
)css";

}  // namespace serac::server
