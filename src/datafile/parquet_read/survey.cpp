#include "datafile/parquet_read/survey.h"

#include <algorithm>

#include "base/error.h"
#include "datafile/parquet_read/bare_footer.h"
#include "datafile/parquet_read/conversion.h"
#include "spec/schema.h"

namespace serac::parquet_read {
namespace {

[[noreturn]] void fail_unmatched(std::string_view column) {
  fail(ErrorKind::Unsupported, "column '{}' has a type that Serac has no match for", column);
}

Type plain_type(const StoredField& field) {
  if (field.spatial) {
    if (field.edges < 0 || field.edges >= std::ssize(kEdgeAlgorithms)) fail_unmatched(field.name);
    // A CRS that is spelt out in PROJJSON has no name for a type to carry.
    if (field.crs.starts_with('{')) fail_unmatched(field.name);
    return spatial_type(*field.spatial, field.crs.empty() ? kDefaultCrs : field.crs,
                        kEdgeAlgorithms[field.edges]);
  }
  switch (field.physical) {
    case Physical::Boolean: return {TypeId::Boolean};
    case Physical::Int32: return {TypeId::Int};
    case Physical::Int64: return {TypeId::Long};
    case Physical::Int96: return {TypeId::TimestampTz};
    case Physical::Float: return {TypeId::Float};
    case Physical::Double: return {TypeId::Double};
    case Physical::Bytes: return {field.is_text ? TypeId::String : TypeId::Binary};
    default: return field.is_uuid ? Type{TypeId::Uuid} : fixed_type(field.length);
  }
}

Type primitive_type(const StoredField& field) {
  const bool has_nanoseconds = field.ticks_per_second > 1'000'000;
  switch (field.logical) {
    case Logical::None: return plain_type(field);
    case Logical::Null: return {TypeId::Unknown};
    case Logical::Date: return {TypeId::Date};
    case Logical::Unsigned:
      return field.physical == Physical::Int32 ? Type{TypeId::Long} : decimal_type(20, 0);
    case Logical::Decimal:
      if (field.precision > 38) break;
      return decimal_type(field.precision, field.scale);
    case Logical::Time:
      if (has_nanoseconds) break;
      return {TypeId::Time};
    case Logical::Timestamp:
      if (has_nanoseconds) return {field.is_utc ? TypeId::TimestampTzNs : TypeId::TimestampNs};
      return {field.is_utc ? TypeId::TimestampTz : TypeId::Timestamp};
    default: break;
  }
  fail_unmatched(field.name);
}

/// Nothing unless every row group that has values has both.
std::optional<std::pair<Value, Value>> find_bounds(const Footer& footer, const StoredField& stored,
                                                   const Type& type) {
  const Conversion conversion = find_conversion(stored, type);
  std::optional<std::pair<Value, Value>> bounds;
  for (const RowGroup& group : footer.row_groups) {
    const Statistics& statistics = group.columns[stored.column].statistics;
    if (stored.definition > 0 && statistics.nulls == group.rows) continue;
    if (!statistics.min || !statistics.max || !bounds_are_sound(footer, stored, statistics)) {
      return {};
    }
    const std::optional<Value> lower = value_of_plain(conversion, *statistics.min);
    const std::optional<Value> upper = value_of_plain(conversion, *statistics.max);
    if (!lower || !upper || is_nan(*lower) || is_nan(*upper) || compare(*lower, *upper) > 0) {
      return {};
    }
    if (!bounds) bounds.emplace(*lower, *upper);
    if (compare(*lower, bounds->first) < 0) bounds->first = *lower;
    if (compare(*upper, bounds->second) > 0) bounds->second = *upper;
  }
  // Parquet's zeros are equal, and Iceberg's are not.
  if (bounds && bounds->first == Value(0.0)) bounds->first = -0.0;
  if (bounds && bounds->second == Value(0.0)) bounds->second = 0.0;
  return bounds;
}

void add_count(std::optional<int64_t>& total, std::optional<int64_t> count, int64_t rows) {
  total = total && count >= 0 && count <= rows ? std::optional(*total + *count) : std::nullopt;
}

ColumnMetrics metrics_of(const Footer& footer, const StoredField& stored, const Field& field) {
  ColumnMetrics metrics{.field_id = field.id, .size = 0, .values = footer.rows, .nulls = 0};
  if (is_floating(field.type.id)) metrics.nans = 0;
  for (const RowGroup& group : footer.row_groups) {
    const ColumnChunk& chunk = group.columns[stored.column];
    *metrics.size += chunk.bytes.size;
    if (stored.definition > 0) add_count(metrics.nulls, chunk.statistics.nulls, group.rows);
    add_count(metrics.nans, chunk.statistics.nans, group.rows);
  }
  if (is_spatial(field.type.id)) return metrics;
  if (const auto bounds = find_bounds(footer, stored, field.type)) {
    metrics.lower = to_bound(field.type, bounds->first);
    metrics.upper = to_bound(field.type, bounds->second);
  }
  return metrics;
}

int32_t highest_id(const StoredField& field) {
  int32_t highest = field.id.value_or(0);
  for (const StoredField& child : field.children) highest = std::max(highest, highest_id(child));
  return highest;
}

class Surveyor {
 public:
  explicit Surveyor(const Footer& footer)
      : footer_(footer), last_id_(highest_id(footer.schema.root)) {}

  FileSurvey survey() && {
    survey_.has_field_ids = footer_.schema.has_ids;
    survey_.rows = footer_.rows;
    survey_.metrics.reserve(footer_.schema.columns);
    survey_.fields = fields_of(footer_.schema.root);
    for (const RowGroup& group : footer_.row_groups) {
      if (!group.columns.empty()) survey_.split_offsets.push_back(group.columns[0].bytes.offset);
    }
    std::ranges::sort(survey_.split_offsets);
    return std::move(survey_);
  }

 private:
  std::vector<Field> fields_of(const StoredField& parent) {
    std::vector<Field> fields;
    fields.reserve(parent.children.size());
    for (const StoredField& stored : parent.children) {
      const bool is_first = fields.empty();
      Field& field = fields.emplace_back();
      field.name = parent.kind == StoredField::Kind::Struct ? stored.name
                   : parent.kind == StoredField::Kind::List ? "element"
                   : is_first                               ? "key"
                                                            : "value";
      field.required = parent.kind == StoredField::Kind::Map && is_first;
      field.id = id_of(stored, parent);
      if (stored.is_unheard_of) fail_unmatched(stored.name);
      if (stored.logical == Logical::Variant) {
        field.type.id = TypeId::Variant;
        continue;
      }
      if (stored.kind != StoredField::Kind::Primitive) {
        field.type.id = stored.kind == StoredField::Kind::Struct ? TypeId::Struct
                        : stored.kind == StoredField::Kind::List ? TypeId::List
                                                                 : TypeId::Map;
        field.type.fields = fields_of(stored);
        continue;
      }
      field.type = primitive_type(stored);
      if (stored.logical == Logical::Unsigned) survey_.quirks[field.id] = Quirk::Foreign;
      if (stored.repetition == 0 && field.type.id != TypeId::Unknown) {
        survey_.metrics.push_back(metrics_of(footer_, stored, field));
      }
    }
    return fields;
  }

  int32_t id_of(const StoredField& stored, const StoredField& parent) {
    const bool is_member = parent.kind == StoredField::Kind::Struct;
    // A bare repeated field has one id for the list and its element.
    if (stored.id && (is_member || stored.id != parent.id)) return *stored.id;
    if (footer_.schema.has_ids && is_member) {
      fail(ErrorKind::Unsupported, "column '{}' has no field id, though others have", stored.name);
    }
    if (last_id_ == INT32_MAX) corrupt("the schema is malformed");
    return ++last_id_;
  }

  const Footer& footer_;
  int32_t last_id_;
  FileSurvey survey_;
};

}  // namespace

FileSurvey survey(const InputFile& file) {
  int64_t fetched = 0;
  const auto footer = read_footer(file, fetched);
  return Surveyor(*footer).survey();
}

}  // namespace serac::parquet_read
