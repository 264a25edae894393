#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

// An Iceberg table as plain lists of rows. Nothing here calls Serac.

namespace serac::model {

/// Every value of every type stands for a digit, in the same order, so that rows often agree.
using Cell = std::optional<int>;
inline constexpr int kDigits = 10;

enum class Kind : uint8_t {
  Int,
  Long,
  Float,
  Double,
  Decimal,
  WideDecimal,
  String,
  Date,
  List,
  Struct
};

struct Column {
  /// Never used again.
  int id = 0;
  std::string name{};
  Kind kind = Kind::Int;
  bool required = false;
  Cell initial_default{};
  Cell write_default{};
  std::vector<Column> members{};
};
using Columns = std::vector<Column>;

/// By column id, at any depth. A struct's own cell only tells whether it is NULL, and a row has no
/// cell for a column that was added after it.
using Cells = std::map<int, Cell>;

/// A column at any depth.
struct Place {
  Column column;
  /// Dotted.
  std::string name;
  std::vector<int> parents{};

  Cell in(const Cells& cells) const;
  bool is_scalar() const { return column.kind < Kind::List; }
  /// Whether it can be a key or a partition.
  bool is_exact() const {
    return is_scalar() && column.kind != Kind::Float && column.kind != Kind::Double;
  }
};
std::vector<Place> places_of(const Columns& columns);
std::vector<Place> top_places_of(const Columns& columns);

/// As in CREATE TABLE.
std::string type_of(const Column& column);
/// Without a cast.
std::string literal_of(Kind kind, int digit);
/// The column's value, with its type.
std::string sql_of(const Column& column, const Cells& cells);
/// As a line of Serac's JSON output, without the braces.
std::string json_of(const Columns& columns, const Cells& cells);

struct PartitionField {
  enum class Transform : uint8_t { Identity, Bucket, Truncate, Month };

  int source_id = 0;
  Transform transform = Transform::Identity;

  std::string sql(const Columns& columns) const;
  Cell of(const Columns& columns, const Cells& cells) const;
  bool operator==(const PartitionField&) const = default;
};

struct Row {
  Cells cells;
  /// These two are learnt from Serac where the specification leaves them open, and must then stay.
  std::optional<int64_t> id{};
  std::optional<int64_t> last_updated{};
  /// Whether the statement at hand has inserted or updated it.
  bool is_touched = false;
};

struct Snapshot {
  int64_t id = 0;
  /// Its place among the table's snapshots.
  std::optional<size_t> parent{};
  bool has_lineage = false;
  Columns columns{};
  std::vector<Row> rows{};
};

struct PlainTable {
  int format_version = 2;
  int64_t last_sequence_number = 0;
  Columns columns{};
  std::vector<PartitionField> partitioning{};
  /// Version 1 keeps every field that it has had.
  std::vector<int> pinned_ids{};
  std::optional<int> sort_id{};
  /// Oldest first. The refs give places in it.
  std::vector<Snapshot> snapshots{};
  std::map<std::string, size_t> branches{};
  std::map<std::string, size_t> tags{};

  std::optional<size_t> head(const std::string& branch) const;
  std::vector<Row> rows(const std::string& branch) const;
  /// Oldest first, and ending with `last`.
  std::vector<size_t> ancestors(std::optional<size_t> last) const;
};

}  // namespace serac::model
