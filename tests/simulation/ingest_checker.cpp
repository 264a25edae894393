#include "simulation/ingest_checker.h"

#include <arrow/record_batch.h>
#include <arrow/scalar.h>

#include <algorithm>
#include <format>
#include <span>

#include "base/json.h"
#include "catalog/metadata_files.h"
#include "datafile/arrow_status.h"
#include "datafile/arrow_stream.h"
#include "simulation/ingest_fencing.h"
#include "simulation/ingest_model.h"
#include "simulation/statements.h"
#include "spec/time_text.h"
#include "support/row_matcher.h"
#include "table/internals.h"

namespace serac::simulation {
namespace {

void demand(bool holds, const std::string& otherwise) {
  if (!holds) throw test::Violation(otherwise);
}

std::vector<test::RowText> texts_of(const std::vector<Values>& rows) {
  std::vector<test::RowText> texts;
  for (const Values& row : rows) {
    std::string& text = texts.emplace_back().text;
    for (const auto& [column, value] : row) text += std::format("{}={} ", column, value);
  }
  return texts;
}

std::vector<Values> rows_with_key(std::vector<Values> rows, int64_t key) {
  std::erase_if(rows, [&](const Values& row) { return row.at("k") != key; });
  return rows;
}

/// Expiry here spares nothing but the last snapshots, so it may take what others are using.
bool has_expired_by(const History& history, const Operation& operation) {
  return std::ranges::any_of(
      std::span(history.versions).subspan(1, operation.ended_at), [&](const Version& version) {
        const auto& statements = history.operations[version.operation].statements;
        return !statements.empty() && statements[0].verb == Verb::Expire;
      });
}

/// A batch has to get past every race. Anything else may lose one.
void check_error(const IngestRun& run, const Operation& operation, const Error& error) {
  const std::string_view message = error.what();
  const ErrorKind kind = error.kind();
  if ((kind == ErrorKind::Io || kind == ErrorKind::CommitUnknown) && message.contains("injected")) {
    return;
  }
  const auto call = run.calls.find(operation.number);
  bool is_fair = kind == ErrorKind::Conflict;
  if (call == run.calls.end()) {
    const bool misses_file = kind == ErrorKind::NotFound || message.contains("have expired");
    is_fair |= message.contains("not an ancestor") || message.contains("was not given") ||
               (misses_file && has_expired_by(run.world.history, operation));
  } else if (call->second.kind == JobCall::Kind::Commit) {
    is_fair = message.contains("fenced off") || message.contains("have moved");
  }
  demand(is_fair, std::format("operation {} met an error: {}", operation.number, message));
}

class IngestChecker {
 public:
  explicit IngestChecker(IngestRun& run)
      : run_(run),
        scenario_(run.scenario),
        history_(run.world.history),
        context_{std::make_shared<Runtime>(runtime_settings()),
                 disk_io(run.world.disk, std::make_shared<DiskUser>())} {}

  void run() {
    check_fencing(run_);
    read_what_is_left();
    run_.world.disk.restore_deleted();
    for (size_t place = 1; place < history_.versions.size(); ++place) {
      try {
        check_version(history_.versions[place]);
      } catch (const std::exception& error) {
        throw test::Violation(std::format("in version {}: {}", place, error.what()));
      }
    }
    for (const Operation& operation : history_.operations) {
      for (const Error& error : operation.errors) check_error(run_, operation, error);
    }
    demand(head().model.offsets() == scenario_.ends(), "in the end, records are missing");
  }

 private:
  struct Checked {
    PlainIngest model;
    std::optional<int64_t> watermark{};
    /// As they were read.
    std::vector<Values> rows{};
    std::map<int64_t, int64_t> row_ids_by_key{};
  };

  const Checked& checked(std::optional<int64_t> id) const { return id ? checked_.at(*id) : empty_; }

  const Checked& head() const {
    const SnapshotPtr snapshot = tables_.contains(kIngestTable)
                                     ? tables_.at(kIngestTable).metadata->current_snapshot()
                                     : nullptr;
    return snapshot ? checked(snapshot->id) : empty_;
  }

  /// With a runtime of its own, whose cache hides no file's loss.
  void read_what_is_left() const {
    const Context context{std::make_shared<Runtime>(runtime_settings()), context_.io};
    for (const auto& [name, location] : history_.versions.back().metadata_files) {
      try {
        const TableState table = open_static_table(context, location);
        for (const SnapshotPtr& snapshot : table.metadata->snapshots) {
          for (const PlannedFile& file :
               Internals::scan(table, {.snapshot_id = snapshot->id}).files()) {
            context.io->open(file.location);
            for (const std::string& deletes : file.delete_files) context.io->open(deletes);
          }
        }
      } catch (const Error& error) {
        throw test::Violation(std::format("in the end, {} is broken: {}", name, error.what()));
      }
    }
  }

  void check_version(const Version& version) {
    for (const auto& [name, location] : version.metadata_files) {
      if (tables_[name].metadata_location == location) continue;
      const TableState& table = tables_[name] = open_static_table(context_, location);
      if (name == kLettersTable) read_letters(table);
      if (name == kDeletedKeysTable) deleted_keys_ = read_values(Internals::scan(table, {}));
      if (name != kIngestTable) continue;
      for (const SnapshotPtr& snapshot : table.metadata->snapshots) {
        if (!checked_.contains(snapshot->id)) check_snapshot(*snapshot, version.operation);
      }
    }
    check_letters(head().model.offsets());
  }

  std::optional<NextOffsets> offsets_in(const Snapshot& snapshot) const {
    if (!snapshot.summary.contains("serac.ingest")) return std::nullopt;
    const JsonDocument ledger(snapshot.summary.at("serac.ingest"));
    NextOffsets offsets(scenario_.topic.size());
    const std::optional<Json> sources = ledger.root().find("sources");
    const std::optional<Json> source = sources ? sources->find(kTopicName) : std::nullopt;
    if (!source) return offsets;
    for (const auto& [partition, entry] : (*source)["partitions"].members()) {
      if (const std::optional<Json> offset = entry.find("offset")) {
        offsets.at(std::stoi(std::string(partition))) = offset->as_long();
      }
    }
    return offsets;
  }

  void check_snapshot(const Snapshot& snapshot, size_t operation) {
    const std::string where = std::format("snapshot {}, of operation {}", snapshot.id, operation);
    const Checked& parent = checked(snapshot.parent_id);
    const NextOffsets& before = parent.model.offsets();
    const std::optional<NextOffsets> recorded = offsets_in(snapshot);
    const NextOffsets offsets = recorded.value_or(before);
    const auto call = run_.calls.find(operation);
    const bool is_of_job = call != run_.calls.end();
    for (int32_t partition = 0; partition < std::ssize(offsets); ++partition) {
      demand(offsets[partition] >= before[partition], "an offset went back in " + where);
      demand(offsets[partition] == before[partition] ||
                 (is_of_job && call->second.partitions.contains(partition)),
             "another's offset was moved in " + where);
    }

    Checked now{parent.model, parent.watermark};
    now.model.read_to(offsets);
    for (const Statement& statement : history_.operations[operation].statements) {
      if (statement.verb < Verb::Compact) now.model.apply(statement);
    }
    read_rows(snapshot, now, where);
    check_rows(parent, now, where);
    if (!is_of_job || !scenario_.equality_deletes) check_row_ids(parent, now, where);
    if (recorded) {
      check_watermark(snapshot, now, where);
    } else {
      demand(!is_of_job && (scenario_.has_foreign_writers || before == empty_.model.offsets()),
             "there are no offsets in " + where);
    }
    checked_.emplace(snapshot.id, std::move(now));
    ++run_.events[is_of_job ? "snapshot of a job" : "snapshot of another"];
  }

  void read_rows(const Snapshot& snapshot, Checked& now, const std::string& where) const {
    const TableState& table = tables_.at(kIngestTable);
    ScanOptions options{.filter = "k >= 0", .snapshot_id = snapshot.id};
    for (const Field& column : Internals::scan(table, options).schema().fields) {
      options.columns.push_back(column.name);
    }
    const bool follows_ids = scenario_.is_keyed && scenario_.format_version >= 3;
    if (follows_ids) options.columns.emplace_back("_row_id");
    now.rows = read_values(Internals::scan(table, options));
    for (Values& row : now.rows) {
      if (follows_ids) now.row_ids_by_key[row.at("k")] = row.at("_row_id");
      row.erase("_row_id");
    }
    if (!scenario_.spills) return;
    const Scan ballast = Internals::scan(table, {.filter = "k < 0", .snapshot_id = snapshot.id});
    demand(ballast.count() == kBallastRows, "rows that nothing changed have changed in " + where);
  }

  void check_rows(const Checked& parent, const Checked& now, const std::string& where) {
    std::vector<Values> expected = now.model.rows();
    for (const Values& note : deleted_keys_) {
      const int64_t key = note.at("k");
      if (!now.model.awaits_delete(key, note.at(kOrderColumn))) continue;
      const std::vector<Values> found = rows_with_key(now.rows, key);
      if (found == rows_with_key(expected, key)) continue;
      if (!found.empty() && found != rows_with_key(parent.rows, key)) continue;
      std::erase_if(expected, [&](const Values& row) { return row.at("k") == key; });
      expected.insert(expected.end(), found.begin(), found.end());
      ++run_.events["change turned away early"];
    }
    test::check_same_rows(texts_of(expected), texts_of(now.rows), where);
  }

  static void check_row_ids(const Checked& parent, const Checked& now, const std::string& where) {
    for (const auto& [key, id] : now.row_ids_by_key) {
      const auto old = parent.row_ids_by_key.find(key);
      if (old == parent.row_ids_by_key.end() || old->second == id) continue;
      throw test::Violation(std::format("the key {} lost its _row_id in {}", key, where));
    }
  }

  void check_watermark(const Snapshot& snapshot, Checked& now, const std::string& where) {
    std::optional<int64_t> watermark;
    if (snapshot.summary.contains("serac.watermark")) {
      watermark = parse_temporal(TypeId::TimestampTz, snapshot.summary.at("serac.watermark"));
    }
    demand(watermark >= now.watermark, "the watermark went back in " + where);
    demand(watermark >= now.model.least_watermark(), "the watermark lags in " + where);
    demand(watermark <= now.model.greatest_watermark(), "the watermark is ahead in " + where);
    if (watermark > now.model.least_watermark()) ++run_.events["idle partition passed"];
    now.watermark = watermark;
  }

  void read_letters(const TableState& table) {
    letters_.clear();
    const auto reader = import_rows(
        Internals::scan(table, {.columns = {"source_partition", "source_offset", "value"}}).read());
    while (const auto batch = next_batch(*reader)) {
      for (int64_t row = 0; row < batch->num_rows(); ++row) {
        const auto cell = [&](int at) {
          return unwrap(batch->column(at)->GetScalar(row))->ToString();
        };
        const std::pair place{std::stoul(cell(0)), std::stol(cell(1))};
        const Message& message = scenario_.topic.at(place.first).at(place.second);
        const std::string name = std::format("the dead letter ({}, {})", place.first, place.second);
        demand(message.meaning == Message::Meaning::Bad, name + " is a good record");
        demand(message.value.value_or("null") == cell(2), name + " has another value");
        demand(letters_.insert(place).second, name + " is there twice");
      }
    }
  }

  void check_letters(const NextOffsets& offsets) const {
    for (size_t partition = 0; partition < offsets.size(); ++partition) {
      for (int64_t offset = 0; offset < offsets[partition]; ++offset) {
        if (scenario_.topic[partition][offset].meaning != Message::Meaning::Bad) continue;
        if (letters_.contains({partition, offset})) continue;
        throw test::Violation(
            std::format("the dead letter ({}, {}) is missing", partition, offset));
      }
    }
  }

  IngestRun& run_;
  const Scenario& scenario_;
  const History& history_;
  const Context context_;
  const Checked empty_{PlainIngest(scenario_)};
  /// By the snapshot's id.
  std::map<int64_t, Checked> checked_;
  /// These three are as of the version being checked.
  std::map<std::string, TableState> tables_;
  std::set<std::pair<size_t, int64_t>> letters_;
  std::vector<Values> deleted_keys_;
};

}  // namespace

void check_ingest(IngestRun& run) { IngestChecker(run).run(); }

}  // namespace serac::simulation
