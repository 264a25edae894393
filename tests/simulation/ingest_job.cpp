#include "simulation/ingest_job.h"

#include <algorithm>
#include <format>
#include <utility>

#include "ingest/sink.h"
#include "support/forwarding_catalog.h"
#include "table/internals.h"

namespace serac::simulation {
namespace {

using ingestion::Batch;

/// Commits rows without their offsets, once the table has some.
class ForgetfulCatalog final : public test::ForwardingCatalog {
 public:
  using ForwardingCatalog::ForwardingCatalog;

  std::vector<TableState> commit(std::span<const TableCommit> commits) override {
    std::vector<TableCommit> requests(commits.begin(), commits.end());
    for (TableUpdate& change : requests.at(0).updates) {
      auto* added = std::get_if<update::AddSnapshot>(&change);
      if (added != nullptr && added->snapshot.parent_id) {
        added->snapshot.summary.erase("serac.ingest");
      }
    }
    return ForwardingCatalog::commit(requests);
  }
};

IngestOptions options_for(const Scenario& scenario, const std::set<int32_t>& partitions) {
  IngestOptions options{.from = "kafka://simulated/events", .into = kIngestTable};
  if (partitions.size() < scenario.topic.size()) {
    options.partitions.assign(partitions.begin(), partitions.end());
  }
  options.format = scenario.is_debezium ? InputFormat::Debezium : InputFormat::Jsonl;
  options.partition_by = scenario.partition_by;
  options.properties = scenario.properties;
  // A bad value among the first rows would make it a string.
  options.types["v"] = "long";
  if (scenario.has_bad_records) options.dead_letters = kLettersTable;
  if (scenario.is_keyed && !scenario.is_debezium) options.key = {"k"};
  if (scenario.is_ordered) options.order_by = "source.lsn";
  options.equality_deletes = scenario.equality_deletes;
  if (scenario.lateness) options.watermark = kTimeColumn;
  options.lateness = std::chrono::seconds(scenario.lateness.value_or(0));
  return options;
}

std::string listed(const std::set<int32_t>& partitions) {
  std::string text;
  for (const int32_t partition : partitions) text += std::format(",{}", partition);
  return text.substr(1);
}

std::string_view kept_in(ingestion::Chunk& chunk, const std::string& bytes) {
  chunk.memory.insert(chunk.memory.end(), bytes.begin(), bytes.end());
  return {chunk.memory.data() + chunk.memory.size() - bytes.size(), bytes.size()};
}

/// A job from its start to its exit.
class JobCopy {
 public:
  JobCopy(IngestRun& run, const std::set<int32_t>& partitions, int64_t& calls_left)
      : run_(run),
        dice_(run.world.dice),
        partitions_(partitions),
        calls_left_(calls_left),
        number_(++run.copies),
        process_(std::make_shared<Process>(run.world)),
        options_(options_for(run.scenario, partitions)) {
    open_sink();
  }

  /// Returns whether the job is to start again.
  bool run() {
    if (!resume(JobCall::Kind::Start)) return true;
    std::optional<Batch> batch;
    while (calls_left_ > 0) {
      if (!batch) batch = next_batch_of_topic();
      switch (commit(*batch)) {
        case Reply::Done: break;
        case Reply::MayPass: continue;
        case Reply::Fenced: return false;
        case Reply::Fatal: return true;
        case Reply::OffsetsMoved:
          if (!resume(JobCall::Kind::Resume)) return true;
          batch.reset();
          continue;
      }
      if (batch->is_last || dice_.one_in(15)) {
        call(JobCall::Kind::Finish, "finishes", [&] { sink_->finish(); });
        return !batch->is_last;
      }
      batch.reset();
      run_.world.scheduler.yield();
    }
    return false;
  }

 private:
  enum class Reply : uint8_t { Done, MayPass, OffsetsMoved, Fenced, Fatal };

  void open_sink() {
    Properties settings = runtime_settings();
    if (run_.scenario.spills) settings["serac.memory-limit"] = "1MiB";
    auto catalog = Internals::backend(process_->open_catalog(dice_.one_in(2), settings));
    const Sabotage sabotage = run_.world.sabotage;
    if (sabotage == Sabotage::OffsetsNotRecorded) {
      catalog = std::make_shared<ForgetfulCatalog>(catalog);
    }
    auto& random = catalog->context().runtime->random;
    const auto real_random = random;
    if (sabotage == Sabotage::CopiesShareAToken) random = [] { return uint64_t{0}; };
    sink_.emplace(catalog, options_, source_);
    random = real_random;
  }

  Reply call(JobCall::Kind kind, const std::string& what, const std::function<void()>& work) {
    --calls_left_;
    std::optional<Reply> reply;
    const Operation& done = process_->perform([&](Operation& operation) {
      operation.description = std::format("copy {} of {} {}", number_, listed(partitions_), what);
      JobCall& record = run_.calls[operation.number] = {kind, number_, partitions_};
      try {
        work();
      } catch (const ingestion::Fenced&) {
        record.was_fenced = true;
        ++run_.events["fenced"];
        reply = Reply::Fenced;
        throw;
      } catch (const ingestion::OffsetsMoved&) {
        ++run_.events["offsets moved"];
        reply = Reply::OffsetsMoved;
        throw;
      }
    });
    if (!process_->is_alive()) return Reply::Fatal;
    if (done.errors.empty()) return Reply::Done;
    const ErrorKind error = done.errors[0].kind();
    const bool may_pass = error == ErrorKind::Io || error == ErrorKind::CommitUnknown;
    return reply.value_or(may_pass ? Reply::MayPass : Reply::Fatal);
  }

  bool resume(JobCall::Kind kind) {
    const bool is_start = kind == JobCall::Kind::Start;
    return Reply::Done == call(kind, is_start ? "starts" : "resumes", [&] {
             const ingestion::Offsets from = sink_->resume().offsets;
             if (!is_start && run_.world.sabotage == Sabotage::OffsetsNotChecked) return;
             read_to_ = from;
             for (const int32_t partition : partitions_) read_to_[partition];
           });
  }

  Reply commit(Batch& batch) {
    std::string what = "commits";
    for (const auto& [partition, end] : batch.ends) {
      what += std::format(" {}:{}-{}", partition, batch.starts.at(partition).offset, end.offset);
    }
    if (!batch.idle.empty()) what += std::format(", with {} idle", listed(batch.idle));
    return call(JobCall::Kind::Commit, what, [&] {
      const ingestion::Committed done = sink_->commit(batch);
      if (done.refusal) throw Error(*done.refusal);
      if (done.keys) run_.events["stale change"] += done.keys->stale;
      if (sink_->key_index().spilled_keys() > 0) ++run_.events["spilled index"];
    });
  }

  /// Cut anew each time, as a real one is by the clock.
  Batch next_batch_of_topic() {
    const auto& topic = run_.scenario.topic;
    Batch batch{.source_id = "events-1",
                .partition_count = static_cast<int32_t>(topic.size()),
                .starts = read_to_};
    batch.form.format = *options_.format;
    const auto unread = [&] {
      std::vector<int32_t> open;
      for (const auto& [partition, next] : read_to_) {
        if (next.offset < std::ssize(topic[partition])) open.push_back(partition);
      }
      return open;
    };
    if (run_.scenario.has_idle_partitions && dice_.one_in(2)) batch.idle = partitions_;
    const int64_t most = dice_.pick({0, 1, 2, 3, 4, 6, 10});
    for (; batch.records < most && !unread().empty(); ++batch.records) {
      const std::vector<int32_t> open = unread();
      const int32_t partition = dice_.pick(open);
      const int64_t offset = read_to_[partition].offset++;
      const Message& message = topic[partition][offset];
      if (batch.chunks.empty() || dice_.one_in(4)) batch.chunks.emplace_back().memory.reserve(4096);
      ingestion::Chunk& chunk = batch.chunks.back();
      ingestion::Record& record =
          chunk.records.emplace_back(partition, offset, read_to_[partition]);
      record.key = kept_in(chunk, message.key);
      if (message.value) record.value = kept_in(chunk, *message.value);
      batch.idle.erase(partition);
    }
    batch.ends = read_to_;
    batch.is_last = unread().empty();
    return batch;
  }

  IngestRun& run_;
  test::Dice& dice_;
  const std::set<int32_t>& partitions_;
  int64_t& calls_left_;
  const int64_t number_;
  const std::shared_ptr<Process> process_;
  const IngestOptions options_;
  const ingestion::SourceName source_{ingestion::SourceName::Kind::Topic, "events", kTopicName};
  std::optional<ingestion::Sink> sink_;
  ingestion::Offsets read_to_;
};

}  // namespace

void run_job(IngestRun& run, const std::set<int32_t>& partitions, int64_t most_calls) {
  while (most_calls > 0 && JobCopy(run, partitions, most_calls).run()) ++run.events["restart"];
}

}  // namespace serac::simulation
