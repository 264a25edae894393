#include "simulation/checker.h"

#include <algorithm>
#include <format>
#include <set>
#include <span>

#include "catalog/metadata_files.h"
#include "manifest/manifest_list.h"
#include "manifest/manifest_reader.h"
#include "simulation/replay.h"
#include "simulation/statements.h"
#include "simulation/world.h"
#include "support/row_matcher.h"
#include "table/internals.h"

namespace serac::simulation {
namespace {

using test::Violation;

/// What a client gets for a statement that another's commit has made senseless.
bool is_fair_refusal(std::string_view message) {
  return std::ranges::any_of(
      std::array{"already exists", "already has a branch", "has no branch", "not an ancestor",
                 "already published", "was not given", "has no column 'c", "there is no column c",
                 "already partitioned by", "no partition field",
                 "cannot go back from format version 3", "is the metadata of another table"},
      [&](const char* words) { return message.contains(words); });
}

/// Expiry here spares nothing but the last snapshots, so it may take what a client is using.
bool is_due_to_expiry(const History& history, const Operation& operation, const Error& error) {
  const auto expires = [&](const Version& version) {
    const auto& statements = history.operations[version.operation].statements;
    return !statements.empty() && statements[0].verb == Verb::Expire;
  };
  const std::string_view message = error.what();
  return (error.kind() == ErrorKind::NotFound || message.contains("have expired")) &&
         std::ranges::any_of(std::span(history.versions).subspan(1, operation.ended_at), expires);
}

void check_errors(const History& history, const Operation& operation) {
  for (const Error& error : operation.errors) {
    const std::string_view message = error.what();
    const ErrorKind kind = error.kind();
    if (kind == ErrorKind::Conflict || kind == ErrorKind::Cancelled) continue;
    if (is_due_to_expiry(history, operation, error)) continue;
    const bool is_fault = kind == ErrorKind::Io || kind == ErrorKind::CommitUnknown;
    if (is_fault ? message.contains("injected") : is_fair_refusal(message)) continue;
    throw Violation(std::format("operation {} met an error: {}", operation.number, message));
  }
}

void check_landings(const History& history, const Operation& operation, int64_t landings) {
  const auto violation = [&](std::string_view what) {
    return Violation(std::format("operation {} {}", operation.number, what));
  };
  if (landings > 1) throw violation("was committed twice");
  // An expiry deletes files after its commit, and its error then says so.
  const bool admits_it = std::ranges::any_of(operation.errors, [](const Error& error) {
    return std::string_view(error.what()).contains("but deleting their files has stopped");
  });
  if (landings == 1 && operation.outcome == Outcome::Failed && !admits_it) {
    throw violation("was committed, though it failed");
  }
  for (size_t place = operation.ended_at + 1; place < history.versions.size(); ++place) {
    if (history.versions[place].operation != operation.number) continue;
    if (operation.outcome != Outcome::Unknown) throw violation("was committed after its reply");
  }
}

bool is_made_by(const Snapshot& snapshot, const Statement& statement, const PlainTable& before) {
  const auto says = [&](const std::string& key, const std::string& value) {
    return snapshot.summary.contains(key) && snapshot.summary.at(key) == value;
  };
  if (statement.verb >= Verb::Compact) return says("operation", "replace");
  if (snapshot.summary.contains("published-wap-id")) {
    return statement.verb == Verb::Publish && says("published-wap-id", statement.name) &&
           before.branches.contains("main") && snapshot.parent_id == before.branches.at("main");
  }
  return says(kStatementKey, std::to_string(statement.number));
}

class Checker {
 public:
  Checker(const History& history, Disk& disk)
      : history_(history),
        disk_(disk),
        context_{std::make_shared<Runtime>(runtime_settings()),
                 disk_io(disk, std::make_shared<DiskUser>())} {}

  void run() {
    std::vector<int64_t> landings(history_.operations.size());
    for (size_t place = 1; place < history_.versions.size(); ++place) {
      ++landings[history_.versions[place].operation];
    }
    for (const Operation& operation : history_.operations) {
      check_landings(history_, operation, landings[operation.number]);
    }
    for (size_t place = 1; place < history_.versions.size(); ++place) {
      try {
        check_version(history_.versions[place]);
      } catch (const std::exception& error) {
        throw Violation(std::format("in version {}: {}", place, error.what()));
      }
    }
    for (size_t place = 1; place < history_.versions.size(); ++place)
      check_nothing_was_deleted(place);
    for (const Operation& operation : history_.operations) {
      check_errors(history_, operation);
      if (operation.outcome == Outcome::Acknowledged && landings[operation.number] == 0) {
        check_had_nothing_to_commit(operation);
      }
    }
    check_for_litter();
  }

 private:
  /// A statement that is run again keeps the files, and so the partitioning, of its first try.
  PlainTables seen_by(const Operation& operation, const PlainTables& otherwise) const {
    if (!operation.last_read) return otherwise;
    PlainTables seen = replayed_.at(*operation.last_read);
    for (const Statement& statement : operation.statements) {
      if (operation.is_transaction || statement.verb != Verb::OverwritePartitions) continue;
      seen.at(statement.table).partition_fields =
          replayed_.at(*operation.first_read).at(statement.table).partition_fields;
    }
    return seen;
  }

  void check_version(const Version& version) {
    for (const auto& [name, location] : version.metadata_files) {
      if (reach(location, version)) tables_[name] = open_static_table(context_, location);
    }
    const Operation& operation = history_.operations[version.operation];
    PlainTables expected = replayed_.back();
    PlainTables seen = seen_by(operation, expected);
    for (const Statement& statement : operation.statements) {
      const SnapshotPtr made = find_snapshot(statement, expected);
      replay(statement, made ? std::optional(made->id) : std::nullopt, seen, expected);
      if (!made) continue;
      check_files(tables_.at(statement.table), made, version);
      check_rows(statement.table, *made, expected.at(statement.table));
    }
    for (auto& [name, table] : expected) note_expired(name, operation, table);
    if (expected.size() != version.metadata_files.size()) throw Violation("a table is missing");
    for (const auto& [name, table] : expected) check_metadata(tables_.at(name), table);
    replayed_.push_back(std::move(expected));
    note_live_files(version);
  }

  void note_expired(const std::string& name, const Operation& operation, PlainTable& table) const {
    for (const auto& [id, snapshot] : table.snapshots) {
      if (table.expired.contains(id) || tables_.at(name).metadata->find_snapshot(id)) continue;
      replay_expiry(operation.statements.at(0), id, table);
    }
  }

  /// Whatever a version's snapshots reach must last until the next version.
  void check_nothing_was_deleted(size_t place) const {
    const auto& versions = history_.versions;
    const int64_t until = place + 1 < versions.size() ? versions[place + 1].time : kNever - 1;
    for (const std::string& location : live_files_[place]) {
      if (disk_.file(local_path(location)).deleted_at > until) continue;
      throw Violation(std::format("a live file was deleted: {}, of version {}", location, place));
    }
  }

  void note_live_files(const Version& version) {
    std::set<std::string>& live = live_files_.emplace_back();
    for (const auto& [name, table] : tables_) {
      live.insert(table.metadata_location);
      for (const StatisticsFile& file : table.metadata->statistics) {
        reach(file.path, version);
        live.insert(file.path);
      }
      for (const SnapshotPtr& snapshot : table.metadata->snapshots) {
        live.insert(snapshot->manifest_list);
        const auto manifests = read_manifest_list(context_, *table.metadata, snapshot);
        for (const ManifestFile& manifest : *manifests) {
          if (!live.insert(manifest.path).second) continue;
          const std::vector<std::string>& files = files_in_.at(manifest.path);
          live.insert(files.begin(), files.end());
        }
      }
    }
  }

  SnapshotPtr find_snapshot(const Statement& statement, const PlainTables& before) const {
    if (!before.contains(statement.table)) return nullptr;
    for (const SnapshotPtr& snapshot : tables_.at(statement.table).metadata->snapshots) {
      const PlainTable& table = before.at(statement.table);
      if (table.snapshots.contains(snapshot->id)) continue;
      if (is_made_by(*snapshot, statement, table)) return snapshot;
    }
    return nullptr;
  }

  /// Returns whether no earlier version reached the file.
  bool reach(const std::string& location, const Version& version) {
    const std::string path = local_path(location);
    if (!reached_.insert(path).second) return false;
    if (!disk_.entries().contains(path)) throw Violation("a file is missing: " + path);
    if (disk_.durable_since(path) > version.time)
      throw Violation("a file was not durable: " + path);
    return true;
  }

  void check_files(const TableState& table, const SnapshotPtr& snapshot, const Version& version) {
    reach(snapshot->manifest_list, version);
    const auto manifests = read_manifest_list(context_, *table.metadata, snapshot);
    for (const ManifestFile& manifest : *manifests) {
      if (!reach(manifest.path, version)) continue;
      std::vector<std::string>& live = files_in_[manifest.path];
      read_manifest(*context_.io, *table.metadata, manifest, std::vector<int32_t>(),
                    [&](const ManifestEntry& entry) {
                      reach(entry.file.path, version);
                      if (entry.is_live()) live.push_back(entry.file.path);
                    });
    }
  }

  void check_rows(const std::string& name, const Snapshot& snapshot, PlainTable& table) {
    const std::string where = std::format("snapshot {} of {}", snapshot.id, name);
    PlainSnapshot& plain = *table.snapshots.at(snapshot.id);
    if (snapshot.parent_id != plain.parent) throw Violation(where + " has the wrong parent");

    ScanOptions options{.columns = table.columns, .snapshot_id = snapshot.id};
    const bool has_lineage = table.format_version >= 3;
    if (has_lineage) options.columns.emplace_back("_row_id");
    std::vector<test::RowText> found;
    for (const Values& row : read_values(Internals::scan(tables_.at(name), options))) {
      found.emplace_back(table.text_of(row));
      if (row.contains("_row_id")) found.back().id = row.at("_row_id");
    }
    std::vector<test::RowText> expected;
    for (const PlainRow& row : plain.rows) {
      expected.emplace_back(table.text_of(row.values), row.row_id);
    }
    if (!has_lineage) return test::check_same_rows(expected, found, where);
    row_ids_[name].match(expected, found, where);
    for (size_t i = 0; i < expected.size(); ++i) plain.rows[i].row_id = expected[i].id;
  }

  static void check_metadata(const TableState& state, const PlainTable& expected) {
    const auto insist = [&](bool holds, std::string_view what) {
      if (!holds) throw Violation(std::format("wrong {} in {}", what, state.metadata_location));
    };
    const Table table = Internals::table(nullptr, state);
    std::map<std::string, int64_t> branches;
    for (const Ref& ref : table.refs()) branches[ref.name] = *ref.snapshot_id;
    insist(branches == expected.branches, "branches");
    const auto& snapshots = state.metadata->snapshots;
    const auto is_expected = [&](auto& snapshot) {
      return expected.snapshots.contains(snapshot->id);
    };
    insist(snapshots.size() == expected.snapshots.size() - expected.expired.size() &&
               std::ranges::all_of(snapshots, is_expected),
           "snapshots");
    insist(std::ranges::equal(table.schema().fields, expected.columns, {}, &Field::name),
           "columns");
    for (const std::string& field : {kByValue, kByRange}) {
      insist(table.partitioned_by().contains(field) == expected.partition_fields.contains(field),
             "partition fields");
    }
    insist(table.format_version() == expected.format_version, "format version");
    Properties properties = table.properties();
    properties.erase("write.parquet.compression-codec");
    insist(properties == expected.properties, "properties");
  }

  /// At some moment while it ran, it must have read what it did and had no effect.
  void check_had_nothing_to_commit(const Operation& operation) const {
    std::string reason = "it has an effect";
    for (size_t place = operation.last_read.value_or(operation.began_at);
         place <= operation.ended_at; ++place) {
      try {
        PlainTables tables = replayed_[place];
        PlainTables seen = seen_by(operation, tables);
        for (const Statement& statement : operation.statements) replay(statement, {}, seen, tables);
        if (tables == replayed_[place]) return;
      } catch (const Violation& violation) {
        reason = violation.what();
      }
    }
    throw Violation(std::format("operation {} was acknowledged without a commit, but {}",
                                operation.number, reason));
  }

  void check_for_litter() const {
    for (const auto& [path, entry] : disk_.entries()) {
      if (!entry.bytes || entry.deleted_at != kNever || reached_.contains(path)) continue;
      if (history_.operations[entry.author].faults.empty()) {
        throw Violation(std::format("operation {} left {} behind", entry.author, path));
      }
    }
  }

  const History& history_;
  const Disk& disk_;
  const Context context_;
  /// One for each version that has been checked.
  std::vector<PlainTables> replayed_{PlainTables()};
  /// As of the version being checked.
  std::map<std::string, TableState> tables_;
  std::map<std::string, test::RowMatcher> row_ids_;
  std::set<std::string> reached_;
  /// The live files of each manifest, and of each version.
  std::map<std::string, std::vector<std::string>> files_in_;
  std::vector<std::set<std::string>> live_files_{std::set<std::string>()};
};

}  // namespace

void check_history(const History& history, Disk& disk) {
  disk.restore_deleted();
  Checker(history, disk).run();
}

}  // namespace serac::simulation
