#pragma once

#include <optional>
#include <string>
#include <vector>

#include "datafile/file_survey.h"
#include "datafile/parquet_read/file_schema.h"

namespace serac {

using parquet_read::StoredField;

/// The schema of an ORC or Avro file, as that of a Parquet file with the same values, so that one
/// set of rules matches fields and promotes types in every format. Nested fields have a `column`
/// too, and the root's is 0. Names point into the format's own schema.
class DescribedSchema {
 public:
  /// Each gives a field without name, id or children. A time counts in microseconds or, by its
  /// type, in nanoseconds.
  StoredField add_primitive(size_t column, const Type& type);
  StoredField add_nested(size_t column, StoredField::Kind kind, int depth);
  /// A field of a type that Iceberg lacks. It is an error only to ask for it.
  StoredField add_foreign(size_t column, std::string description);
  void mark(size_t column, Quirk quirk) { add(column).quirk = quirk; }
  void finish(StoredField root);

  const parquet_read::FileSchema& stored() const { return stored_; }
  const Type& type_of(const StoredField& primitive) const { return at(primitive).type; }

  /// With its fields, their quirks, and whether they have ids.
  FileSurvey survey() const;

 private:
  struct Column {
    Type type{};
    std::string foreign_type{};
    std::optional<Quirk> quirk{};
  };

  const Column& at(const StoredField& field) const { return columns_[field.column]; }
  Column& add(size_t column);
  void set_levels(StoredField& parent);
  std::vector<Field> fields_of(const StoredField& parent, const std::string& path,
                               std::map<int32_t, Quirk>& quirks) const;

  parquet_read::FileSchema stored_;
  std::vector<Column> columns_;
};

/// A decimal, if Iceberg has one of that precision and scale.
std::optional<Type> find_decimal_type(int64_t precision, int64_t scale);

}  // namespace serac
