#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "serac/error.h"
#include "serac/table.h"

// What the processes asked for and were told, and what the catalog pointed to. The checker has
// only this and the disk to go by.

namespace serac::simulation {

/// A row's numbers by column. NULLs are left out.
using Values = std::map<std::string, int64_t>;

/// Passes the rows whose column lies in the range. Without a column, it passes all.
struct Filter {
  std::string column{};
  int64_t low = 0;
  int64_t high = 0;

  std::string to_string() const;
  bool passes(const Values& row) const;
};

enum class Verb : uint8_t {
  CreateTable,
  Read,
  Append,
  Delete,
  Update,
  Upsert,
  DeleteKeys,
  Overwrite,
  OverwritePartitions,
  Stage,
  Publish,
  SetProperties,
  AddColumn,
  DropColumn,
  AddPartitionField,
  DropPartitionField,
  CreateBranch,
  DropBranch,
  FastForward,
  RollBack,
  Compact,
  CompactDeletes,
  RewriteManifests,
  ComputeStatistics,
  Expire,
  RemoveOrphans,
};
std::string_view name_of(Verb verb);

/// Every table has these columns of type long, and the first is the key of upserts.
inline const std::vector<std::string> kColumns{"k", "p", "v"};
/// A column that only ingest's tables have: a timestamptz, in microseconds.
inline const std::string kTimeColumn = "at";
/// The partition fields that a table may have.
inline const std::string kByValue = "p";
inline const std::string kByRange = "truncate(4, k)";
/// The member of a snapshot's summary that holds its statement's number.
inline const std::string kStatementKey = "simulation.statement";

struct Statement {
  /// No other statement has it.
  int64_t number = 0;
  Verb verb = Verb::Read;
  std::string table{};
  std::string branch = "main";
  Filter filter{};
  /// Those given or read. An update has one, with the values to set.
  std::vector<Values> rows{};
  /// A column, a partition field or a staged write's name.
  std::string name{};
  Properties properties{};
  int64_t snapshot_id = 0;
  /// The snapshots that an expiry keeps of each branch, or the time before which orphans go.
  int64_t limit = 0;
  std::optional<WriteResult> result{};
};

enum class Outcome : uint8_t { Acknowledged, Failed, Unknown };

/// One statement, or a transaction.
struct Operation {
  size_t number = 0;
  bool is_transaction = false;
  /// What it did, if that was no statement.
  std::string description{};
  /// Without those that failed in a transaction that went on.
  std::vector<Statement> statements{};
  Outcome outcome = Outcome::Unknown;
  std::vector<Error> errors{};
  std::vector<std::string> faults{};
  /// Places in History::versions: the newest when it began and ended, and when it took its first
  /// and its last snapshot of the catalog.
  size_t began_at = 0;
  size_t ended_at = 0;
  std::optional<size_t> first_read{};
  std::optional<size_t> last_read{};
};

/// A state of the catalog.
struct Version {
  /// By table.
  std::map<std::string, std::string> metadata_files{};
  /// The operation whose request made it, and when.
  size_t operation = 0;
  int64_t time = 0;
};

struct History {
  std::deque<Operation> operations{};
  /// The first has no tables.
  std::vector<Version> versions{Version()};

  std::string to_string() const;
};

}  // namespace serac::simulation
