#include "datafile/parquet_read/variant_layout.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/error.h"
#include "spec/schema.h"

namespace serac::parquet_read {
namespace {

/// A variant's kind, and the type that its column is read as.
using TypedColumn = std::optional<std::pair<VariantKind, TypeId>>;

TypedColumn typed_without_annotation(const StoredField& field) {
  using enum VariantKind;
  if (field.is_unsigned) return std::nullopt;
  switch (field.physical) {
    case Physical::Boolean: return {{True, TypeId::Boolean}};
    case Physical::Int32:
      return {{field.bits == 8 ? Int8 : field.bits == 16 ? Int16 : Int32, TypeId::Long}};
    case Physical::Int64: return {{Int64, TypeId::Long}};
    case Physical::Float: return {{Float, TypeId::Float}};
    case Physical::Double: return {{Double, TypeId::Double}};
    case Physical::Bytes:
      return {{field.is_text ? String : Binary, field.is_text ? TypeId::String : TypeId::Binary}};
    default: return field.is_uuid ? TypedColumn({Uuid, TypeId::Uuid}) : std::nullopt;
  }
}

TypedColumn typed_column(const StoredField& field) {
  using enum VariantKind;
  const bool in_micros = field.ticks_per_second == 1'000'000;
  const bool in_nanos = field.ticks_per_second == 1'000'000'000;
  switch (field.logical) {
    case Logical::None: return typed_without_annotation(field);
    case Logical::Date: return {{Date, TypeId::Long}};
    case Logical::Decimal:
      if (field.scale < 0 || field.scale > 38) return std::nullopt;
      return {{field.physical == Physical::Int32   ? Decimal4
               : field.physical == Physical::Int64 ? Decimal8
                                                   : Decimal16,
               TypeId::Decimal}};
    case Logical::Time: return in_micros ? TypedColumn({Time, TypeId::Long}) : std::nullopt;
    case Logical::Timestamp:
      if (in_micros) return {{field.is_utc ? TimestampTz : Timestamp, TypeId::Long}};
      if (in_nanos) return {{field.is_utc ? TimestampTzNs : TimestampNs, TypeId::Long}};
      return std::nullopt;
    default: return std::nullopt;
  }
}

bool has_column(const StoredField& group, std::string_view name) {
  const StoredField* child = child_named(group, name);
  return child != nullptr && child->kind == StoredField::Kind::Primitive;
}

class LayoutReader {
 public:
  explicit LayoutReader(const Field& variant) : variant_(variant) {}

  /// Adds the group's columns to `fields`.
  ShreddedValue read_group(const StoredField& group, std::vector<Field>& fields) const {
    if (group.kind != StoredField::Kind::Struct) refuse(group, "is not a group");
    ShreddedValue shredded{.name = group.name};
    if (has_column(group, "value")) {
      shredded.value = fields.size();
      fields.push_back({"value", Type{TypeId::Binary}});
    }
    const StoredField* typed = child_named(group, "typed_value");
    if (typed != nullptr && typed->logical != Logical::Null) {
      shredded.typed_value = fields.size();
      Type type = read_typed(*typed, shredded);
      fields.push_back({"typed_value", std::move(type)});
    }
    if (!shredded.value && !shredded.typed_value)
      refuse(group, "has neither value nor typed_value");
    return shredded;
  }

  [[noreturn]] void refuse(const StoredField& part, std::string_view problem) const {
    fail(ErrorKind::Corrupt, "column '{}' cannot be read as a variant: '{}' {}", variant_.name,
         part.name, problem);
  }

 private:
  Type read_typed(const StoredField& typed, ShreddedValue& shredded) const {
    if (typed.kind == StoredField::Kind::Primitive) {
      const TypedColumn column = typed_column(typed);
      if (!column) refuse(typed, "is of a type that no variant is shredded to");
      shredded.kind = column->first;
      shredded.scale = typed.scale;
      return column->second == TypeId::Decimal ? decimal_type(38, typed.scale)
                                               : Type{column->second};
    }
    if (typed.kind == StoredField::Kind::Map) refuse(typed, "is a map");
    if (typed.children.empty()) refuse(typed, "has no columns");
    const bool is_list = typed.kind == StoredField::Kind::List;
    shredded.kind = is_list ? VariantKind::Array : VariantKind::Object;
    Type type{is_list ? TypeId::List : TypeId::Struct};
    std::set<std::string_view> names;
    for (const StoredField& child : typed.children) {
      if (!names.insert(child.name).second) refuse(child, "is there twice");
      std::vector<Field> columns;
      shredded.children.push_back(read_group(child, columns));
      type.fields.push_back({std::string(child.name), struct_type(std::move(columns))});
    }
    return type;
  }

  const Field& variant_;
};

}  // namespace

const StoredField* child_named(const StoredField& group, std::string_view name) {
  const auto child = std::ranges::find(group.children, name, &StoredField::name);
  return child != group.children.end() ? &*child : nullptr;
}

VariantLayout::VariantLayout(const Field& variant, const StoredField& stored)
    : columns{variant.name, Type{TypeId::Struct}} {
  const LayoutReader reader(variant);
  if (!has_column(stored, "metadata")) {
    reader.refuse(stored, "has no metadata");
  }
  columns.type.fields.push_back({"metadata", Type{TypeId::Binary}});
  root = reader.read_group(stored, columns.type.fields);
}

}  // namespace serac::parquet_read
