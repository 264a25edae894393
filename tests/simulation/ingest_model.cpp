#include "simulation/ingest_model.h"

#include <algorithm>
#include <ranges>

namespace serac::simulation {

void PlainIngest::remove_key(int64_t key) {
  std::erase_if(rows_, [&](const Values& row) { return row.at("k") == key; });
}

void PlainIngest::read_to(const NextOffsets& offsets) {
  using enum Message::Meaning;
  for (size_t partition = 0; partition < offsets.size(); ++partition) {
    while (offsets_[partition] < offsets[partition]) {
      const Message& message = scenario_->topic[partition].at(offsets_[partition]++);
      if (message.meaning != Row && message.meaning != Delete) continue;
      const int64_t key = message.row.at("k");
      if (scenario_->is_ordered) {
        if (message.row.at(kOrderColumn) < orders_[key]) continue;
        orders_[key] = message.row.at(kOrderColumn);
      }
      if (scenario_->is_keyed) remove_key(key);
      if (message.meaning == Row) rows_.push_back(message.row);
    }
  }
}

void PlainIngest::apply(const Statement& statement) {
  if (statement.verb == Verb::Delete) remove_key(statement.filter.low);
  for (const Values& row : statement.rows) {
    if (statement.verb != Verb::Append) remove_key(row.at("k"));
    if (statement.verb != Verb::DeleteKeys) rows_.push_back(row);
  }
}

bool PlainIngest::awaits_delete(int64_t key, int64_t order) const {
  if (!orders_.contains(key) || orders_.at(key) >= order) return false;
  const Values wanted{{"k", key}, {kOrderColumn, order}};
  for (size_t partition = 0; partition < offsets_.size(); ++partition) {
    for (const Message& next :
         scenario_->topic[partition] | std::views::drop(offsets_[partition])) {
      if (next.meaning == Message::Meaning::Delete && next.row == wanted) return true;
    }
  }
  return false;
}

std::vector<std::optional<int64_t>> PlainIngest::latest_times() const {
  std::vector<std::optional<int64_t>> times(offsets_.size());
  for (size_t partition = 0; scenario_->lateness && partition < times.size(); ++partition) {
    for (const Message& read :
         scenario_->topic[partition] | std::views::take(offsets_[partition])) {
      if (read.meaning != Message::Meaning::Row) continue;
      const std::optional time = read.row.at(kTimeColumn) - *scenario_->lateness * 1'000'000;
      times[partition] = std::max(times[partition], time);
    }
  }
  return times;
}

std::optional<int64_t> PlainIngest::least_watermark() const {
  return std::ranges::min(latest_times());
}

std::optional<int64_t> PlainIngest::greatest_watermark() const {
  return scenario_->has_idle_partitions ? std::ranges::max(latest_times()) : least_watermark();
}

}  // namespace serac::simulation
