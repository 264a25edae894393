#include <algorithm>
#include <map>
#include <ranges>

#include "base/properties.h"
#include "base/text.h"
#include "server/page/sections.h"
#include "spec/time_text.h"

namespace serac::server {
namespace {

constexpr size_t kNewestShown = 20;
constexpr size_t kMostShown = 200;
constexpr size_t kRowHeight = 30;
constexpr size_t kLaneWidth = 18;
constexpr size_t kLaneColours = 5;

struct GraphRow {
  const Snapshot* snapshot;
  size_t lane = 0;
  /// The row of its nearest ancestor that has one, and how many lie between.
  std::optional<size_t> ancestor{};
  int64_t skipped = 0;
};

std::vector<GraphRow> rows_to_show(const TableMetadata& metadata) {
  std::map<int64_t, int> children;
  for (const SnapshotPtr& snapshot : metadata.snapshots) {
    if (snapshot->parent_id) ++children[*snapshot->parent_id];
  }
  // A ref counts as a fork.
  for (const auto& [name, ref] : metadata.refs) children[ref.snapshot_id] += 2;
  std::vector<const Snapshot*> ordered;
  for (const SnapshotPtr& snapshot : metadata.snapshots | std::views::reverse)
    ordered.push_back(snapshot.get());
  std::ranges::stable_sort(ordered, std::greater(), &Snapshot::sequence_number);
  std::vector<GraphRow> rows;
  for (size_t i = 0; i < ordered.size() && rows.size() < kMostShown; ++i) {
    if (i < kNewestShown || i + 1 == ordered.size() || children[ordered[i]->id] != 1)
      rows.emplace_back(ordered[i]);
  }
  return rows;
}

void link_rows(const TableMetadata& metadata, std::vector<GraphRow>& rows) {
  std::map<int64_t, std::optional<int64_t>> parents;
  for (const SnapshotPtr& snapshot : metadata.snapshots)
    parents[snapshot->id] = snapshot->parent_id;
  std::map<int64_t, size_t> shown;
  for (size_t i = 0; i < rows.size(); ++i) shown[rows[i].snapshot->id] = i;
  for (GraphRow& row : rows) {
    std::optional<int64_t> id = row.snapshot->parent_id;
    for (; id && !shown.contains(*id) && parents.contains(*id) && row.skipped < std::ssize(parents);
         id = parents[*id])
      ++row.skipped;
    if (id && shown.contains(*id)) row.ancestor = shown[*id];
  }
}

/// Returns how many there are.
size_t assign_lanes(std::vector<GraphRow>& rows) {
  // The row that each lane runs down to.
  std::vector<std::optional<size_t>> lanes;
  for (size_t i = 0; i < rows.size(); ++i) {
    auto lane = std::ranges::find(lanes, i);
    if (lane == lanes.end()) lane = std::ranges::find(lanes, std::optional<size_t>());
    rows[i].lane = lane - lanes.begin();
    if (lane == lanes.end()) lanes.emplace_back();
    std::ranges::replace(lanes, std::optional(i), std::optional<size_t>());
    lanes[rows[i].lane] = rows[i].ancestor;
  }
  return lanes.size();
}

Html draw_lanes(const std::vector<GraphRow>& rows, size_t lanes) {
  const auto x_of = [&](size_t row) { return rows[row].lane * kLaneWidth + kLaneWidth / 2; };
  const auto y_of = [](size_t row) { return row * kRowHeight + kRowHeight / 2; };
  Html lines;
  Html dots;
  for (size_t i = 0; i < rows.size(); ++i) {
    const size_t colour = rows[i].lane % kLaneColours;
    dots.add(R"(<circle class="lane{}" cx="{}" cy="{}" r="4"/>)", colour, x_of(i), y_of(i));
    if (const std::optional<size_t> to = rows[i].ancestor; to > i) {
      lines.add(R"(<path class="lane{} {}" d="M{} {}V{}L{} {}"/>)", colour,
                rows[i].skipped > 0 ? "skips" : "", x_of(i), y_of(i), y_of(*to) - kRowHeight / 2,
                x_of(*to), y_of(*to));
    }
  }
  return Html().add(R"(<svg width="{}" height="{}" aria-hidden="true">{}{}</svg>)",
                    lanes * kLaneWidth, rows.size() * kRowHeight, lines, dots);
}

Html describe_row(const TableMetadata& metadata, const GraphRow& row) {
  const Snapshot& snapshot = *row.snapshot;
  Html html;
  html.add("<li><code>{}</code><time>{} UTC</time><b>{}</b>", snapshot.id,
           replace_all(format_ms(snapshot.timestamp_ms).substr(0, 19), "T", " "),
           first_property(snapshot.summary, {"operation"}));
  for (const auto& [key, sign] :
       {std::pair("added-records", "+"), std::pair("deleted-records", "−"),
        std::pair("added-position-deletes", "−")}) {
    if (const auto count = parse_integer(first_property(snapshot.summary, {key})))
      html.add("<span>{}{} {}</span>", sign, number_text(*count), *count == 1 ? "row" : "rows");
  }
  for (const auto& [name, ref] : metadata.refs) {
    const char* kind = ref.is_tag ? "tag" : "branch";
    if (ref.snapshot_id == snapshot.id)
      html.add(R"(<span class="ref {0}" title="{0}">{1}</span>)", kind, name);
  }
  if (row.skipped > 0) html.add("<small>follows {} not shown</small>", number_text(row.skipped));
  return html.add("</li>");
}

}  // namespace

Html snapshot_graph(const TableMetadata& metadata) {
  if (metadata.snapshots.empty()) return Html().add("<p>Nothing has been written yet.</p>");
  std::vector<GraphRow> rows = rows_to_show(metadata);
  link_rows(metadata, rows);
  const size_t lanes = assign_lanes(rows);
  Html list;
  for (const GraphRow& row : rows) list.add("{}", describe_row(metadata, row));
  return Html().add(R"(<div class="graph">{}<ol>{}</ol></div>)", draw_lanes(rows, lanes), list);
}

}  // namespace serac::server
