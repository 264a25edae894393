#pragma once

#include <optional>
#include <set>
#include <vector>

#include "datafile/data_file_reader.h"
#include "datafile/parquet_read/column_reader.h"
#include "datafile/parquet_read/variant_layout.h"
#include "expr/evaluator.h"

namespace serac::parquet_read {

/// Where one field's values come from.
struct Source {
  enum class Kind : uint8_t {
    Column,
    Constant,
    NestedDefault,
    Struct,
    List,
    Map,
    /// Its one child is the struct of its columns.
    Variant,
  };
  Kind kind = Kind::Constant;
  const Field* field = nullptr;
  /// As to_arrow() gives it.
  std::shared_ptr<arrow::DataType> type{};
  /// The field in the file. For a constant, the struct that makes it NULL where that is. If this is
  /// set, `leaf` is a leaf at or below it.
  const StoredField* stored = nullptr;
  size_t leaf = 0;
  Value value{};
  std::vector<Source> children{};
  std::shared_ptr<const VariantLayout> variant{};
};

/// A column of the request, and the leaves that it alone reads.
struct ProjectedColumn {
  Source source;
  size_t first_leaf = 0;
  size_t end_leaf = 0;
};

/// A field of a filter: its column, if the file has one, and what is known without statistics.
struct TestedField {
  Leaf leaf{};
  ColumnRange range{};
};

/// Matches a request's fields to a file's. It points into both. Thread-safe.
class Projection {
 public:
  Projection(const FileSchema& schema, const FileRequest& request);
  Projection(const Projection&) = delete;

  const std::vector<ProjectedColumn>& columns() const { return columns_; }
  const std::vector<Leaf>& leaves() const { return leaves_; }

  TestedField tested_field(int32_t field_id) const;

 private:
  /// How far down a path the file goes.
  struct Reach {
    const StoredField* last;
    size_t depth;
  };

  const StoredField* find_child(const StoredField& parent, const Field& field) const;
  Reach follow(const FieldPath& path) const;
  Value missing_value(std::span<const Field* const> path) const;
  size_t add_levels_leaf(const StoredField& stored);
  Source bind_path(const FieldPath& path);
  /// Inside a variant, fields go by name.
  Source bind(const Field& field, const StoredField* stored, bool in_variant = false);
  Source bind_missing(const Field& field);

  const FileRequest& request_;
  /// The file's fields with ids added, if it has none.
  std::optional<StoredField> renumbered_;
  const StoredField* root_;
  /// The structs that hold a constant other than NULL, and so are never NULL themselves.
  std::set<int32_t> holds_constant_;
  std::vector<ProjectedColumn> columns_;
  std::vector<Leaf> leaves_;
};

}  // namespace serac::parquet_read
