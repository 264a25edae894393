#include "cli/snapshot_graph.h"

#include <algorithm>
#include <array>
#include <ctime>
#include <format>
#include <map>
#include <optional>
#include <ranges>
#include <set>
#include <utility>

#include "cli/report_text.h"

namespace serac::cli {
namespace {

constexpr int kShownInARow = 5;

/// For each lane, the snapshot that comes next in it.
using Lanes = std::vector<std::optional<int64_t>>;

std::string lanes_text(const Lanes& lanes, size_t marked, std::string_view mark) {
  std::string text;
  for (size_t lane = 0; lane < lanes.size(); ++lane) {
    text.append(lane == marked ? mark : lanes[lane] ? "│" : " ").append(" ");
  }
  return text;
}

/// The line on which the lane `from` joins the lane `to`, which is left of it.
std::string joint_text(const Lanes& lanes, size_t to, size_t from) {
  std::string text;
  for (size_t lane = 0; lane < lanes.size(); ++lane) {
    const bool is_crossed = lane > to && lane < from;
    const char* passing = lanes[lane] ? (is_crossed ? "┼─" : "│ ") : (is_crossed ? "──" : "  ");
    text += lane == to ? "├─" : lane == from ? "╯ " : passing;
  }
  text.erase(text.find_last_not_of(' ') + 1);
  return text;
}

std::string describe(const SnapshotInfo& snapshot, const std::string& refs) {
  const std::time_t seconds = snapshot.timestamp_ms / 1000;
  std::tm time{};
  std::array<char, 32> when{};
  if (gmtime_r(&seconds, &time) != nullptr)
    std::strftime(when.data(), when.size(), "%F %TZ", &time);
  const auto said = [&](const std::string& key, std::string_view prefix) {
    const auto value = snapshot.summary.find(key);
    return value == snapshot.summary.end() ? "" : std::format("{}{}", prefix, value->second);
  };
  const std::string rows = said("added-records", " +") + said("deleted-records", " -");
  return printable(
      std::format("{:>19}  {}  {:<9}{}{}{}{}{}", snapshot.id, when.data(), said("operation", ""),
                  rows, rows.empty() ? "" : " rows", said("added-delete-files", ", delete files +"),
                  said("wap.id", ", staged as "), refs.empty() ? "" : "  (" + refs + ")"));
}

}  // namespace

std::vector<std::string> draw_snapshots(const std::vector<SnapshotInfo>& snapshots,
                                        const std::vector<Ref>& refs) {
  std::map<int64_t, std::string> labels;
  for (const Ref& ref : refs) {
    std::string& label = labels[ref.snapshot_id.value_or(0)];
    label += std::format("{}{}{}", label.empty() ? "" : ", ", ref.is_tag ? "tag " : "", ref.name);
  }
  std::set<int64_t> known;
  for (const SnapshotInfo& snapshot : snapshots) known.insert(snapshot.id);

  std::vector<std::string> lines;
  Lanes lanes;
  int in_a_row = 0;
  int64_t folded = 0;
  for (const SnapshotInfo& snapshot : std::views::reverse(snapshots)) {
    const bool has_parent = snapshot.parent_id && known.contains(*snapshot.parent_id);
    const bool is_plain =
        has_parent && !labels.contains(snapshot.id) && std::ranges::count(lanes, snapshot.id) == 1;
    in_a_row = is_plain ? in_a_row + 1 : 0;
    if (in_a_row <= kShownInARow && folded > 0) {
      lines.push_back(lanes_text(lanes, lanes.size(), "") + "… " +
                      count_text(std::exchange(folded, 0), "more snapshot"));
    }
    auto own = std::ranges::find(lanes, snapshot.id);
    if (own == lanes.end()) own = std::ranges::find(lanes, std::optional<int64_t>());
    const size_t lane = own - lanes.begin();
    if (own == lanes.end()) lanes.emplace_back();
    for (size_t other = lane + 1; other < lanes.size(); ++other) {
      if (lanes[other] != snapshot.id) continue;
      lines.push_back(joint_text(lanes, lane, other));
      lanes[other].reset();
    }
    while (lanes.size() > lane + 1 && !lanes.back()) lanes.pop_back();
    if (in_a_row > kShownInARow) {
      ++folded;
    } else {
      lines.push_back(lanes_text(lanes, lane, "●") + describe(snapshot, labels[snapshot.id]));
    }
    lanes[lane] = has_parent ? snapshot.parent_id : std::nullopt;
  }
  return lines;
}

}  // namespace serac::cli
