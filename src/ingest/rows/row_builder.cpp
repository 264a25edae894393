#include "ingest/rows/row_builder.h"

#include <algorithm>
#include <format>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "base/utf8.h"
#include "spec/schema.h"
#include "spec/time_text.h"
#include "text/input_limits.h"
#include "text/json_variant.h"
#include "text/survey.h"

namespace serac::ingestion {
namespace {

using JsonKind = text::JsonNode::Kind;

/// Of Debezium's object of a scale and a value.
std::optional<std::string> variable_decimal_in(const text::JsonNode& object) {
  const text::JsonNode* scale = object.find("scale");
  const text::JsonNode* value = object.find("value");
  if (scale == nullptr || value == nullptr) return std::nullopt;
  const std::optional<int64_t> digits = parse_integer(scale->text);
  const std::optional<std::string> bytes = from_base64(value->text);
  return digits && bytes ? std::optional(decimal_text(*bytes, *digits)) : std::nullopt;
}

int64_t to_micros(TypeId type, int64_t value) {
  if (type == TypeId::Date)
    return std::clamp<int64_t>(value, -10'000'000, 10'000'000) * kMicrosPerDay;
  return is_nanosecond(type) ? floor_div(value, 1000) : value;
}

/// Whether it is null, or nothing but empty objects and arrays and nulls. A field that has had no
/// other value has no type yet, and so no column.
bool says_nothing(const text::JsonNode& value) {
  return std::all_of(&value, value.next_sibling(), [](const text::JsonNode& node) {
    return node.kind == JsonKind::Null || node.kind == JsonKind::Array ||
           node.kind == JsonKind::Object;
  });
}

}  // namespace

RowBuilder::RowBuilder(const FieldPlan& plan, const IngestOptions& options, InputFormat format)
    : plan_(plan),
      nulls_(options.text.nulls),
      format_(format),
      rows_(plan.field->type),
      flat_(plan.field->type.fields) {}

void RowBuilder::add(const RowChange& change, bool declares) {
  is_delete_ = change.is_delete;
  has_only_key_ = change.has_only_key;
  primitives_.declares = declares;
  primitives_.is_bare_debezium = format_ == InputFormat::Debezium && !declares;
  event_time_.reset();
  put_fields(plan_, *change.row, change.order, rows_);
}

bool RowBuilder::try_add_flat(std::string_view json) {
  if (flat_credit_ <= 0 || !nulls_.empty() || json.size() > text::kMaxRecordBytes) return false;
  is_delete_ = primitives_.declares = primitives_.is_bare_debezium = false;
  event_time_.reset();
  const auto put_column = [&](size_t place, const Node& value) {
    const FieldPlan& plan = plan_.children[place];
    ColumnBuffer& out = rows_.child(place);
    const Type& type = plan.field->type;
    if (value.kind == JsonKind::String && type.id == TypeId::String)
      return out.add_bytes(value.text);
    if (value.kind != JsonKind::Number || !put_plain_number(type, value.text, out))
      put(plan, value, out);
  };
  bool is_added = false;
  try {
    is_added = is_valid_utf8(json) && flat_.read(json, put_column);
  } catch (const Misfit&) {  // NOLINT(bugprone-empty-catch): the record may have a worse fault
  }
  is_added ? rows_.close_nested() : cut_to(size());
  flat_credit_ += is_added ? 1 : -1;
  return is_added;
}

void RowBuilder::cut_to(size_t size) {
  rows_.cut_to(size);
  given_.clear();
}

void RowBuilder::put(const FieldPlan& plan, const Node& value, ColumnBuffer& out) {
  const TypeId type = plan.field->type.id;
  if (value.kind == JsonKind::Null ||
      (!nulls_.empty() && std::ranges::contains(nulls_, text::strip_spaces(value.text)))) {
    return put_null(plan, out);
  }
  if (type == TypeId::Variant) return put_variant(plan, value, out);
  if (primitives_.is_bare_debezium && value.size == 3 && !is_nested(type)) {
    if (const std::optional<std::string> number = variable_decimal_in(value)) {
      return put(plan, {.kind = JsonKind::Number, .text = *number}, out);
    }
  }
  if (type == TypeId::String) return out.add_bytes(value.text);
  if (value.kind == JsonKind::Number && put_plain_number(plan.field->type, value.text, out)) return;
  if (value.kind == JsonKind::String && is_timestamp(type) && !plan.is_partitioned_by_hour) {
    if (const std::optional<int64_t> time = parse_temporal(type, value.text)) {
      if (plan.is_event_time) event_time_ = to_micros(type, *time);
      return out.add_fixed(*time);
    }
  }
  if (value.kind == JsonKind::String) {
    const std::string_view text = text::strip_spaces(value.text);
    if (text.empty()) {
      return type == TypeId::Binary && format_ != InputFormat::Csv ? out.add_bytes("")
                                                                   : put_null(plan, out);
    }
    return is_nested(type) ? put_json_in_text(plan, text, out)
                           : put_primitive(plan, text, true, out);
  }
  if (!is_nested(type)) return put_primitive(plan, value.text, false, out);
  if (value.kind != (type == TypeId::List ? JsonKind::Array : JsonKind::Object)) {
    primitives_.refuse_value(plan, value.text);
  }
  type == TypeId::Struct ? put_fields(plan, value, nullptr, out) : put_items(plan, value, out);
}

void RowBuilder::put_null(const FieldPlan& plan, ColumnBuffer& out) const {
  const auto holds_key = [](this const auto& self, const FieldPlan& field) -> bool {
    return field.children.empty() ? field.tells_row && !field.is_order
                                  : std::ranges::any_of(field.children, self);
  };
  if (is_delete_ ? holds_key(plan) : plan.is_required) {
    refuse(plan, "there is no value, but one is required");
  }
  out.add_null();
}

void RowBuilder::put_fields(const FieldPlan& plan, const Node& object, const Node* order,
                            ColumnBuffer& out) {
  const std::vector<FieldPlan>& fields = plan.children;
  const size_t marks = given_.size();
  given_.resize(marks + fields.size());
  size_t at = 0;
  for (const Node& member : children_of(object)) {
    if (at == fields.size() || fields[at].field->name != member.key) {
      const std::optional<size_t> place = place_of(plan, member);
      if (!place) continue;
      at = *place;
    }
    if (!is_delete_ || (fields[at].tells_row && !(has_only_key_ && fields[at].is_order))) {
      if (std::exchange(given_[marks + at], 1) != 0) refuse(fields[at], "the record has it twice");
      put(fields[at], member, out.child(at));
    }
    ++at;
  }
  for (at = 0; at < fields.size(); ++at) {
    if (given_[marks + at] != 0) continue;
    const FieldPlan& field = fields[at];
    if (order != nullptr && field.is_order) {
      put(field, *order, out.child(at));
    } else if (is_delete_ || !field.field->write_default) {
      put_null(field, out.child(at));
    } else if (is_nested(field.field->type.id)) {
      refuse(field, "the record lacks it, and a nested default is not filled in");
    } else {
      out.child(at).add(field.fallback);
    }
  }
  given_.resize(marks);
  out.close_nested();
}

std::optional<size_t> RowBuilder::place_of(const FieldPlan& parent, const Node& member) const {
  if (const auto exact = parent.places.find(member.key); exact != parent.places.end()) {
    return exact->second;
  }
  const std::vector<Field>& fields = parent.field->type.fields;
  if (const Field* field = text::match_field(fields, member.key)) return field - fields.data();
  const std::string_view text = text::strip_spaces(member.text);
  if (is_delete_ || says_nothing(member) || (format_ == InputFormat::Csv && text.empty()) ||
      std::ranges::contains(nulls_, text)) {
    return std::nullopt;
  }
  const std::string path = parent.path + (parent.path.empty() ? "" : ".") + std::string(member.key);
  throw Misfit{Misfit::Kind::NewField, "the table has no column " + text::excerpt(path)};
}

void RowBuilder::put_items(const FieldPlan& plan, const Node& container, ColumnBuffer& out) {
  const bool is_map = plan.field->type.id == TypeId::Map;
  std::set<std::string_view> keys;
  for (const Node& item : children_of(container)) {
    if (is_map && !keys.insert(item.key).second) {
      refuse(plan, std::format("the map has the key {} twice", text::excerpt(item.key)));
    }
    if (is_map) put(plan.children[0], {.kind = JsonKind::String, .text = item.key}, out.child(0));
    put(plan.children.back(), item, out.child(is_map ? 1 : 0));
  }
  out.close_nested();
}

void RowBuilder::put_json_in_text(const FieldPlan& plan, std::string_view text, ColumnBuffer& out) {
  text::JsonTree tree;
  const Node* value = nullptr;
  try {
    value = &tree.parse(text);
  } catch (const Error&) {
    primitives_.refuse_value(plan, text);
  }
  if (value->kind == JsonKind::String) primitives_.refuse_value(plan, text);
  put(plan, *value, out);
}

void RowBuilder::put_variant(const FieldPlan& plan, const Node& value, ColumnBuffer& out) {
  const bool is_cell = format_ == InputFormat::Csv && value.kind == JsonKind::String;
  if (is_cell && text::strip_spaces(value.text).empty()) return put_null(plan, out);
  try {
    text::JsonTree tree;
    const EncodedVariant variant =
        text::to_variant(is_cell ? tree.parse(value.text) : value, variants_);
    out.child(0).add_bytes(variant.metadata);
    out.child(1).add_bytes(variant.value);
    out.close_nested();
  } catch (const Error& error) {
    refuse(plan, error.what());
  }
}

void RowBuilder::put_primitive(const FieldPlan& plan, std::string_view text, bool is_quoted,
                               ColumnBuffer& out) {
  const Value& value = primitives_.read(plan, text, is_quoted);
  if (plan.is_event_time) event_time_ = to_micros(plan.field->type.id, std::get<int64_t>(value));
  out.add(value);
}

}  // namespace serac::ingestion
