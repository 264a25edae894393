#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "serac/catalog.h"
#include "serac/properties.h"

// What `serac follow` does. docs/follow.md has the details, and messages name options as the
// program spells them.

namespace serac {

struct FollowOptions {
  /// Whether to send deleted rows too, and each row with _change_type and _commit_snapshot_id.
  bool changes = false;
  /// As in ScanOptions.
  std::string filter{};

  /// A local file that says how far it has come. If it exists, the next two are not used.
  std::string checkpoint{};
  /// It sends what came after this snapshot. The default is the current one.
  std::optional<int64_t> from_snapshot{};
  /// Whether to send the rows of that snapshot first.
  bool with_existing = false;
  /// Whether to return after the snapshot that is current at the start.
  bool stop_at_end = false;
  std::chrono::milliseconds poll_interval{1000};

  /// Each row is a JSON object, and goes to one of three places: kafka://BROKERS/TOPIC, or else
  /// `take`, whose return counts as delivery, or else a file descriptor, as a line.
  std::string to{};
  std::function<void(std::string_view row)> take{};
  int descriptor = 1;
  /// librdkafka's settings.
  Properties kafka{};
  /// The columns of a message's key. The default is the table's identifier fields.
  std::vector<std::string> key{};

  /// Gets a line for the start, and Kafka's warnings, on several threads at once.
  std::function<void(std::string_view line)> log{};
  /// Makes it return after the commit that it is sending. It throws ErrorKind::Cancelled if that
  /// takes more than three seconds, or if it was to stop at the end and has not got there.
  std::stop_token stop{};
};

struct FollowResult {
  int64_t rows = 0;
  /// The last that was delivered, for a later `from_snapshot`. Nothing if the table has none yet.
  std::optional<int64_t> snapshot_id{};
};

/// Sends the rows that commits to main bring, commit by commit, until it is stopped. With a
/// checkpoint each is delivered at least once, and only a commit that was cut short is repeated.
FollowResult follow(const Catalog& catalog, std::string_view table, const FollowOptions& options);

}  // namespace serac
