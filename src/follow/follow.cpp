#include "serac/follow.h"

#include <condition_variable>
#include <mutex>
#include <thread>

#include "base/cancellation.h"
#include "base/error.h"
#include "base/text.h"
#include "follow/backlog.h"
#include "follow/checkpoint.h"
#include "follow/row_feed.h"
#include "follow/sink.h"
#include "kafka/client.h"
#include "table/internals.h"

namespace serac::following {
namespace {

constexpr std::chrono::seconds kTimeToFinishCommit{3};

/// False if it was stopped.
bool sleep_for(std::chrono::milliseconds time, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, time, [] { return false; });
  return !stop.stop_requested();
}

/// Passes a stop on once the commit under way has had its time to finish.
class DelayedStop {
 public:
  explicit DelayedStop(const std::stop_token& stop) : on_stop_(stop, [this] { start_timer(); }) {}

  std::stop_token token() const { return source_.get_token(); }

 private:
  void start_timer() {
    timer_ = std::jthread([this](const std::stop_token& is_needless) {
      if (sleep_for(kTimeToFinishCommit, is_needless)) source_.request_stop();
    });
  }

  std::stop_source source_;
  std::jthread timer_;
  const std::stop_callback<std::function<void()>> on_stop_;
};

void check_options(const FollowOptions& options) {
  if (options.poll_interval.count() <= 0) {
    fail(ErrorKind::Invalid, "--poll-interval must be more than 0");
  }
  if (options.to.empty() && (!options.kafka.empty() || !options.key.empty())) {
    fail(ErrorKind::Invalid, "--key and Kafka's settings need --to kafka://BROKERS/TOPIC");
  }
  if (!options.to.empty() && !kafka::parse_address(options.to)) {
    fail(ErrorKind::Invalid, "--to takes kafka://BROKERS/TOPIC; without it, rows are printed");
  }
}

/// Those that a checkpoint is only good for. Brokers may change.
Properties lasting_options(const FollowOptions& options) {
  Properties flags;
  if (options.changes) flags["--changes"] = "";
  if (!options.filter.empty()) flags["--where"] = options.filter;
  if (!options.key.empty()) flags["--key"] = join(options.key, ",");
  if (const auto to = kafka::parse_address(options.to)) flags["--to"] = "kafka://.../" + to->topic;
  return flags;
}

class Follower {
 public:
  Follower(CatalogBackend& catalog, TableId id, const FollowOptions& options)
      : catalog_(catalog),
        id_(std::move(id)),
        options_(options),
        give_up_(options.stop),
        table_(catalog.load_table(id_)) {
    if (!options.checkpoint.empty()) {
      saved_ = checkpoint_.emplace(options.checkpoint, table_, lasting_options(options)).load();
      // The checkpoint's last owner may have got further meanwhile.
      refresh();
    }
    position_ = saved_ ? *saved_ : first_position();
  }

  FollowResult run() {
    bool is_at_end = catch_up();
    while (!options_.stop_at_end && sleep_for(options_.poll_interval, options_.stop)) {
      sink_->check_is_open();
      if (refresh()) is_at_end = catch_up();
    }
    if (options_.stop_at_end && !is_at_end) throw_if_stopped(options_.stop);
    return {rows_, position_.snapshot_id};
  }

 private:
  Position first_position() const {
    Position first{.snapshot_id = options_.from_snapshot};
    const SnapshotPtr current = table_.metadata->current_snapshot();
    if (!first.snapshot_id && current) first.snapshot_id = current->id;
    first.owes_existing = options_.with_existing && first.snapshot_id;
    return first;
  }

  /// Returns whether the table has changed.
  bool refresh() {
    TableState latest = catalog_.load_table(id_);
    if (latest.metadata->uuid != table_.metadata->uuid) {
      fail(ErrorKind::Conflict,
           "{} was dropped and created again: remove any checkpoint, and pass --with-existing to "
           "send the new table's rows",
           id_.to_string());
    }
    const bool has_changed = latest.metadata_location != table_.metadata_location;
    table_ = std::move(latest);
    return has_changed;
  }

  /// False if it was stopped before the end.
  bool catch_up() {
    const RowFeed feed(table_, options_, give_up_.token());
    const std::vector<Step> steps = backlog_of(table_, position_, options_.changes);
    if (!sink_) start();
    auto step = steps.begin();
    for (; step != steps.end() && !options_.stop.stop_requested(); ++step) {
      const int64_t rows = send(feed, *step);
      if (rows > 0) sink_->confirm();
      rows_ += rows;
      position_ = {step->snapshot->id};
      if (rows > 0) save();
    }
    save();
    return step == steps.end();
  }

  /// The first checkpoint comes after every check, so that a mistaken command leaves none, and
  /// before any row, so that a second try starts at the same place.
  void start() {
    sink_ = open_sink(options_, give_up_.token());
    const bool is_resumed = saved_.has_value();
    save();
    if (!options_.log) return;
    const std::string place =
        position_.snapshot_id
            ? std::format("{} snapshot {}", position_.owes_existing ? "with the rows of" : "after",
                          *position_.snapshot_id)
            : "from its first commit";
    options_.log(std::format("Following {} {}{}", id_.to_string(), place,
                             is_resumed ? ", as its checkpoint says" : ""));
  }

  int64_t send(const RowFeed& feed, const Step& step) {
    try {
      return feed.send(step, *sink_);
    } catch (const Error& error) {
      // If an expiry or a drop has taken the file, the table's history gives the better message.
      if (error.kind() == ErrorKind::NotFound && refresh()) {
        backlog_of(table_, position_, options_.changes);
      }
      throw;
    }
  }

  void save() {
    if (!checkpoint_ || saved_ == position_) return;
    checkpoint_->save(position_);
    saved_ = position_;
  }

  CatalogBackend& catalog_;
  const TableId id_;
  const FollowOptions& options_;
  DelayedStop give_up_;
  TableState table_;
  std::optional<Checkpoint> checkpoint_;
  std::optional<Position> saved_;
  Position position_;
  std::unique_ptr<Sink> sink_;
  int64_t rows_ = 0;
};

}  // namespace
}  // namespace serac::following

namespace serac {

FollowResult follow(const Catalog& catalog, std::string_view table, const FollowOptions& options) {
  following::check_options(options);
  return following::Follower(*Internals::backend(catalog), TableId::parse(table), options).run();
}

}  // namespace serac
