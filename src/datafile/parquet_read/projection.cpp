#include "datafile/parquet_read/projection.h"

#include <arrow/array/array_nested.h>

#include "base/error.h"
#include "datafile/arrow_status.h"
#include "datafile/arrow_types.h"
#include "datafile/arrow_values.h"
#include "spec/schema.h"
#include "spec/value_text.h"

namespace serac::parquet_read {
namespace {

using Stored = StoredField::Kind;

void apply_mapping(StoredField& parent, const NameMapping& mapping) {
  for (size_t i = 0; i < parent.children.size(); ++i) {
    StoredField& child = parent.children[i];
    std::string_view name = child.name;
    if (parent.kind == Stored::List) name = "element";
    if (parent.kind == Stored::Map) name = i == 0 ? "key" : "value";
    if (const MappedField* mapped = find_mapped_field(mapping, name)) {
      child.id = mapped->field_id;
      apply_mapping(child, mapped->fields);
    }
  }
}

void number_like(StoredField& parent, std::span<const Field> fields) {
  for (size_t i = 0; i < std::min(parent.children.size(), fields.size()); ++i) {
    parent.children[i].id = fields[i].id;
    number_like(parent.children[i], fields[i].type.fields);
  }
}

/// As Java does: columns count from 1, and nested fields go by their place.
void number_by_position(StoredField& root, std::span<const Field> schema) {
  int32_t id = 0;
  for (StoredField& column : root.children) {
    column.id = ++id;
    if (const Field* field = find_field(schema, id)) number_like(column, field->type.fields);
  }
}

/// Null if there is no column below it. One outside any further list is cheapest.
const StoredField* any_column(const StoredField& field) {
  if (field.kind == Stored::Primitive) return &field;
  const StoredField* best = nullptr;
  for (const StoredField& child : field.children) {
    const StoredField* column = any_column(child);
    if (column != nullptr && (best == nullptr || column->repetition < best->repetition))
      best = column;
  }
  return best;
}

Stored stored_kind(TypeId id) {
  switch (id) {
    case TypeId::Variant:
    case TypeId::Struct: return Stored::Struct;
    case TypeId::List: return Stored::List;
    case TypeId::Map: return Stored::Map;
    default: return Stored::Primitive;
  }
}

bool is_always_null(const Field& field, const StoredField& stored) {
  return field.type.id == TypeId::Unknown || stored.logical == Logical::Null;
}

void check_shape(const Field& field, const StoredField& stored) {
  if (stored.kind != stored_kind(field.type.id)) {
    fail(ErrorKind::Corrupt, "column '{}' is not stored in a form that can be read as {}",
         field.name, field.type.to_string());
  }
}

}  // namespace

Projection::Projection(const FileSchema& schema, const FileRequest& request)
    : request_(request), root_(&schema.root) {
  if (!schema.has_ids) {
    root_ = &renumbered_.emplace(schema.root);
    request.name_mapping != nullptr ? apply_mapping(*renumbered_, *request.name_mapping)
                                    : number_by_position(*renumbered_, request.schema);
  }
  for (const auto& [id, value] : request.constants) {
    if (is_null(value)) continue;
    for (const Field* field : path_to_field(request.schema, id)) {
      if (field->id != id) holds_constant_.insert(field->id);
    }
  }
  for (const FieldPath& path : request.columns) {
    const size_t first_leaf = leaves_.size();
    Source source = bind_path(path);
    columns_.push_back({std::move(source), first_leaf, leaves_.size()});
  }
}

const StoredField* Projection::find_child(const StoredField& parent, const Field& field) const {
  // A partition value comes before a column that is only matched by name.
  if (renumbered_ && request_.constants.contains(field.id)) return nullptr;
  const auto child = std::ranges::find(parent.children, field.id, &StoredField::id);
  return child != parent.children.end() && any_column(*child) != nullptr ? &*child : nullptr;
}

Projection::Reach Projection::follow(const FieldPath& path) const {
  Reach reach{root_, 0};
  for (const Field* field : path) {
    const StoredField* child = find_child(*reach.last, *field);
    if (child == nullptr) break;
    reach = {child, reach.depth + 1};
    if (is_always_null(*field, *child)) break;
    check_shape(*field, *child);
  }
  return reach;
}

// The value at the end of a path whose first field the file lacks.
Value Projection::missing_value(std::span<const Field* const> path) const {
  const Field& leaf = *path.back();
  if (const auto constant = request_.constants.find(leaf.id);
      constant != request_.constants.end()) {
    return constant->second;
  }
  while (holds_constant_.contains(path.front()->id)) path = path.subspan(1);
  const Field& top = *path.front();
  if (!top.initial_default) {
    if (top.required) fail(ErrorKind::Corrupt, "it lacks the required field '{}'", top.name);
    return {};
  }
  if (path.size() == 1)
    return value_from_json(leaf.type, JsonDocument(*top.initial_default).root());
  std::shared_ptr<arrow::Array> array = repeat_default(top, &Field::initial_default, 1);
  for (const Field* field : path.subspan(1)) {
    const auto& parent = static_cast<const arrow::StructArray&>(*array);
    array = unwrap(parent.GetFlattenedField(parent.struct_type()->GetFieldIndex(field->name)));
  }
  return value_at(leaf.type, *array, 0);
}

TestedField Projection::tested_field(int32_t field_id) const {
  const FieldPath path = path_to_field(request_.schema, field_id);
  if (path.empty() || is_unordered(path.back()->type.id)) return {};
  const auto [stored, depth] = follow(path);
  if (depth > 0 && is_always_null(*path[depth - 1], *stored)) {
    return {.range = ColumnRange::constant({})};
  }
  if (depth == path.size()) {
    return {.leaf = Leaf{stored, find_conversion(*stored, path.back()->type)},
            .range = {.may_have_null = stored->definition > 0,
                      .may_have_nan = !std::ranges::contains(request_.without_nan, field_id)}};
  }
  ColumnRange range = ColumnRange::constant(missing_value(std::span(path).subspan(depth)));
  if (stored->definition > 0) range.may_have_null = true;
  return {.range = std::move(range)};
}

size_t Projection::add_levels_leaf(const StoredField& stored) {
  leaves_.push_back({any_column(stored)});
  return leaves_.size() - 1;
}

Source Projection::bind_path(const FieldPath& path) {
  const Field& field = *path.back();
  const auto [stored, depth] = follow(path);
  if (depth == path.size()) return bind(field, stored);
  if (path.size() == 1) return bind_missing(field);
  Source source{.field = &field, .type = to_arrow(field.type)};
  if (depth > 0 && is_always_null(*path[depth - 1], *stored)) return source;
  source.value = missing_value(std::span(path).subspan(depth));
  if (stored->definition > 0 && !is_null(source.value)) {
    source.stored = stored;
    source.leaf = add_levels_leaf(*stored);
  }
  return source;
}

Source Projection::bind(const Field& field, const StoredField* stored, bool in_variant) {
  if (stored == nullptr) return bind_missing(field);
  Source source{.field = &field, .type = to_arrow(field.type)};
  if (is_always_null(field, *stored)) return source;
  check_shape(field, *stored);
  if (field.type.id == TypeId::Variant) {
    source.kind = Source::Kind::Variant;
    source.variant = std::make_shared<const VariantLayout>(field, *stored);
    source.children.push_back(bind(source.variant->columns, stored, true));
    return source;
  }
  source.stored = stored;
  source.leaf = leaves_.size();
  if (stored->kind == Stored::Primitive) {
    source.kind = Source::Kind::Column;
    leaves_.push_back({stored, find_conversion(*stored, field.type)});
    return source;
  }
  source.kind = stored->kind == Stored::Struct ? Source::Kind::Struct
                : stored->kind == Stored::List ? Source::Kind::List
                                               : Source::Kind::Map;
  for (const Field& child : field.type.fields) {
    const StoredField* found = stored->kind != Stored::Struct
                                   ? &stored->children[source.children.size()]
                               : in_variant ? child_named(*stored, child.name)
                                            : find_child(*stored, child);
    source.children.push_back(
        bind(child, found && any_column(*found) ? found : nullptr, in_variant));
  }
  if (leaves_.size() == source.leaf) add_levels_leaf(*stored);
  return source;
}

Source Projection::bind_missing(const Field& field) {
  Source source{.field = &field, .type = to_arrow(field.type)};
  if (holds_constant_.contains(field.id)) {
    source.kind = Source::Kind::Struct;
    for (const Field& child : field.type.fields) source.children.push_back(bind_missing(child));
  } else if (is_nested(field.type.id) && field.initial_default) {
    source.kind = Source::Kind::NestedDefault;
  } else {
    source.value = missing_value(FieldPath{&field});
  }
  return source;
}

}  // namespace serac::parquet_read
