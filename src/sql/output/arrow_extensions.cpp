#include "sql/output/arrow_extensions.h"

#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>

#include <duckdb/common/type_visitor.hpp>

#include "base/error.h"
#include "datafile/arrow_types.h"
#include "sql/types.h"
#include "sql/variant/vectors.h"

namespace serac::sql {
namespace {

using duckdb::LogicalType;
using duckdb::LogicalTypeId;

bool is_extension(const LogicalType& type) {
  return type.id() == LogicalTypeId::VARIANT || type.id() == LogicalTypeId::GEOMETRY;
}

bool holds_extension(const LogicalType& type) {
  return duckdb::TypeVisitor::Contains(type, is_extension);
}

LogicalType exported_type(const LogicalType& type) {
  if (!holds_extension(type)) return type;
  switch (type.id()) {
    case LogicalTypeId::VARIANT: return encoded_variant_type();
    case LogicalTypeId::GEOMETRY: return LogicalType::BLOB;
    case LogicalTypeId::LIST:
      return LogicalType::LIST(exported_type(duckdb::ListType::GetChildType(type)));
    case LogicalTypeId::MAP:
      return LogicalType::MAP(exported_type(duckdb::ListType::GetChildType(type)));
    case LogicalTypeId::STRUCT: {
      auto members = duckdb::StructType::GetChildTypes(type);
      for (auto& [name, member] : members) member = exported_type(member);
      return LogicalType::STRUCT(std::move(members));
    }
    default:
      fail(ErrorKind::Unsupported, "{} cannot go to Arrow: cast it to a list or a struct",
           type.ToString());
  }
}

}  // namespace

duckdb::vector<LogicalType> exported_types(duckdb::vector<LogicalType> types) {
  for (LogicalType& type : types) type = exported_type(type);
  return types;
}

duckdb::Vector exported_values(duckdb::Vector& values, duckdb::idx_t count) {
  const LogicalType& type = values.GetType();
  if (!holds_extension(type)) return duckdb::Vector(values);
  if (type.id() == LogicalTypeId::VARIANT) return encode_variants(values, count);
  values.Flatten(count);
  duckdb::Vector out(exported_type(type), std::max<duckdb::idx_t>(count, 1));
  if (type.id() == LogicalTypeId::GEOMETRY) {
    out.Reinterpret(values);
    return out;
  }
  duckdb::FlatVector::SetValidity(out, duckdb::FlatVector::Validity(values));
  if (type.id() == LogicalTypeId::STRUCT) {
    auto member = duckdb::StructVector::GetEntries(out).begin();
    for (const auto& given : duckdb::StructVector::GetEntries(values)) {
      (*member++)->Reference(exported_values(*given, count));
    }
    return out;
  }
  const duckdb::idx_t items = duckdb::ListVector::GetListSize(values);
  std::copy_n(duckdb::ListVector::GetData(values), count, duckdb::ListVector::GetData(out));
  duckdb::ListVector::Reserve(out, items);
  duckdb::ListVector::SetListSize(out, items);
  duckdb::ListVector::GetEntry(out).Reference(
      exported_values(duckdb::ListVector::GetEntry(values), items));
  return out;
}

std::shared_ptr<arrow::Field> with_extensions(const LogicalType& type,
                                              const std::shared_ptr<arrow::Field>& field) {
  if (!holds_extension(type)) return field;
  arrow::FieldVector children = field->type()->fields();
  if (is_extension(type)) {
    const auto metadata = std::make_shared<arrow::KeyValueMetadata>();
    add_arrow_extension(to_iceberg(type, field->name()), *metadata);
    for (auto& part : children) part = part->WithNullable(false);
    return (children.empty() ? field : field->WithType(arrow::struct_(children)))
        ->WithMetadata(metadata);
  }
  if (type.id() == LogicalTypeId::STRUCT) {
    for (size_t i = 0; i < children.size(); ++i) {
      children[i] = with_extensions(duckdb::StructType::GetChildType(type, i), children[i]);
    }
    return field->WithType(arrow::struct_(children));
  }
  const auto item = with_extensions(duckdb::ListType::GetChildType(type), children[0]);
  switch (field->type()->id()) {
    case arrow::Type::MAP: return field->WithType(std::make_shared<arrow::MapType>(item));
    case arrow::Type::LARGE_LIST: return field->WithType(arrow::large_list(item));
    case arrow::Type::LIST_VIEW: return field->WithType(arrow::list_view(item));
    case arrow::Type::LARGE_LIST_VIEW: return field->WithType(arrow::large_list_view(item));
    default: return field->WithType(arrow::list(item));
  }
}

}  // namespace serac::sql
