#include "datafile/decoded/described_schema.h"

#include <algorithm>
#include <tuple>

#include "base/error.h"
#include "spec/schema.h"

namespace serac {
namespace {

using parquet_read::Logical;
using parquet_read::Physical;
using Kind = StoredField::Kind;

std::pair<Physical, Logical> parquet_type_of(TypeId id) {
  switch (id) {
    case TypeId::Unknown: return {Physical::Int32, Logical::Null};
    case TypeId::Boolean: return {Physical::Boolean, Logical::None};
    case TypeId::Int: return {Physical::Int32, Logical::None};
    case TypeId::Long: return {Physical::Int64, Logical::None};
    case TypeId::Float: return {Physical::Float, Logical::None};
    case TypeId::Double: return {Physical::Double, Logical::None};
    case TypeId::Decimal: return {Physical::Bytes, Logical::Decimal};
    case TypeId::Date: return {Physical::Int32, Logical::Date};
    case TypeId::Time: return {Physical::Int64, Logical::Time};
    default:
      if (is_timestamp(id)) return {Physical::Int64, Logical::Timestamp};
      return {Physical::Bytes, Logical::None};
  }
}

bool all_have_ids(const StoredField& parent) {
  return parent.logical == Logical::Variant ||
         std::ranges::all_of(parent.children, [](const StoredField& child) {
           return child.id && all_have_ids(child);
         });
}

}  // namespace

DescribedSchema::Column& DescribedSchema::add(size_t column) {
  if (column >= columns_.size()) columns_.resize(column + 1);
  return columns_[column];
}

StoredField DescribedSchema::add_primitive(size_t column, const Type& type) {
  add(column).type = type;
  StoredField field;
  field.column = column;
  std::tie(field.physical, field.logical) = parquet_type_of(type.id);
  field.scale = type.scale;
  field.ticks_per_second = is_nanosecond(type.id) ? 1'000'000'000 : 1'000'000;
  return field;
}

StoredField DescribedSchema::add_nested(size_t column, Kind kind, int depth) {
  if (depth > kMaxTypeDepth) {
    fail(ErrorKind::Unsupported, "its schema nests more than {} deep", kMaxTypeDepth);
  }
  add(column).type.id = kind == Kind::Struct ? TypeId::Struct
                        : kind == Kind::List ? TypeId::List
                                             : TypeId::Map;
  StoredField field{.kind = kind};
  field.column = column;
  return field;
}

StoredField DescribedSchema::add_foreign(size_t column, std::string description) {
  StoredField field = add_primitive(column, Type{TypeId::Binary});
  field.logical = Logical::Other;
  columns_[column].foreign_type = std::move(description);
  return field;
}

void DescribedSchema::finish(StoredField root) {
  set_levels(root);
  stored_.root = std::move(root);
  stored_.columns = columns_.size();
}

// Of the levels, a projection asks only whether a field may be NULL and how many lists it is in.
void DescribedSchema::set_levels(StoredField& parent) {
  for (StoredField& child : parent.children) {
    child.definition = 1;
    child.repetition = parent.repetition + (parent.kind == Kind::Struct ? 0 : 1);
    if (child.id) stored_.has_ids = true;
    set_levels(child);
  }
}

std::vector<Field> DescribedSchema::fields_of(const StoredField& parent, const std::string& path,
                                              std::map<int32_t, Quirk>& quirks) const {
  std::vector<Field> fields;
  for (const StoredField& child : parent.children) {
    const bool is_key = parent.kind == Kind::Map && fields.empty();
    std::string name(child.name);
    if (parent.kind == Kind::List) name = "element";
    if (parent.kind == Kind::Map) name = is_key ? "key" : "value";
    if (!at(child).foreign_type.empty()) {
      fail(ErrorKind::Unsupported, "column '{}{}' is {}, which Iceberg has no type for", path, name,
           at(child).foreign_type);
    }
    Field field{.name = name,
                .type = at(child).type,
                .required = is_key,
                .id = child.id.value_or(static_cast<int32_t>(child.column))};
    if (child.logical == Logical::Variant) {
      field.type = {TypeId::Variant};
    } else {
      field.type.fields = fields_of(child, path + name + ".", quirks);
    }
    if (at(child).quirk) quirks[field.id] = *at(child).quirk;
    fields.push_back(std::move(field));
  }
  return fields;
}

FileSurvey DescribedSchema::survey() const {
  if (stored_.has_ids && !all_have_ids(stored_.root)) {
    fail(ErrorKind::Unsupported, "only some of its columns have field ids");
  }
  FileSurvey survey{.has_field_ids = stored_.has_ids};
  survey.fields = fields_of(stored_.root, "", survey.quirks);
  return survey;
}

std::optional<Type> find_decimal_type(int64_t precision, int64_t scale) {
  if (precision < 1 || precision > 38 || scale < 0 || scale > precision) return std::nullopt;
  return decimal_type(precision, scale);
}

}  // namespace serac
