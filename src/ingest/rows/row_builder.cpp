#include "ingest/rows/row_builder.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <format>
#include <limits>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "base/utf8.h"
#include "spec/schema.h"
#include "spec/time_text.h"
#include "spec/value_text.h"
#include "text/dates.h"
#include "text/input_limits.h"
#include "text/survey.h"

namespace serac::ingestion {
namespace {

constexpr size_t kSureDigits = std::numeric_limits<double>::digits10;

using JsonKind = text::JsonNode::Kind;

[[noreturn]] void refuse(const FieldPlan& plan, std::string_view problem,
                         Misfit::Kind kind = Misfit::Kind::Bad) {
  throw Misfit{kind, std::format("column {}: {}", plan.path, problem)};
}

[[noreturn]] void ask_for(const FieldPlan& plan, std::string_view text, Type wider) {
  throw Misfit{Misfit::Kind::TooNarrow,
               std::format("column {}: {} needs the type {} in place of {}", plan.path,
                           text::excerpt(text), wider.to_string(), plan.field->type.to_string()),
               plan.field->id, std::move(wider)};
}

template <typename T>
bool read_whole(std::string_view text, T& number) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end();
}

bool is_temporal(TypeId type) {
  return type == TypeId::Date || type == TypeId::Time || is_timestamp(type);
}

/// Whether it is a float's value, or how a float is printed.
bool suits_float(double value) {
  const auto narrow = static_cast<float>(value);
  return !std::isfinite(value) || narrow == value ||
         parse_double(std::format("{}", narrow)) == value;
}

/// Nothing unless it is digits with a point perhaps, which the type holds, and at most 18 of them.
std::optional<int64_t> plain_unscaled(std::string_view number, int32_t precision, int32_t scale) {
  const bool is_negative = number.starts_with('-');
  number.remove_prefix(is_negative ? 1 : 0);
  const auto whole = static_cast<int32_t>(std::ranges::find(number, '.') - number.begin());
  const int32_t fraction = std::max(static_cast<int32_t>(number.size()) - whole - 1, 0);
  if (fraction > scale || whole + scale > std::min(precision, 18)) return std::nullopt;
  int64_t unscaled = 0;
  for (const char byte : number) {
    if (byte == '.') continue;
    if (!is_digit(byte)) return std::nullopt;
    unscaled = unscaled * 10 + (byte - '0');
  }
  for (int32_t zeros = scale - fraction; zeros > 0; --zeros) unscaled *= 10;
  return is_negative ? -unscaled : unscaled;
}

/// A short cut for the commonest JSON numbers. Returns false for all others.
bool put_plain_number(const Type& type, std::string_view number, ColumnBuffer& out) {
  const auto put_as = [&]<typename T>(T value) {
    const bool fits = read_whole(number, value);
    if (fits) out.add_fixed(value);
    return fits;
  };
  switch (type.id) {
    case TypeId::Int: return put_as(int32_t());
    case TypeId::Long: return put_as(int64_t());
    case TypeId::Double:
      return (number.size() <= kSureDigits || number.contains('.')) && put_as(0.0);
    case TypeId::Decimal: {
      const std::optional<int64_t> unscaled = plain_unscaled(number, type.precision, type.scale);
      if (unscaled) out.add_fixed(Int128{*unscaled});
      return unscaled.has_value();
    }
    default: return false;
  }
}

/// Of Debezium's object of a scale and a value.
std::optional<std::string> variable_decimal_in(const text::JsonNode& object) {
  const text::JsonNode* scale = object.find("scale");
  const text::JsonNode* value = object.find("value");
  if (scale == nullptr || value == nullptr) return std::nullopt;
  const std::optional<int64_t> digits = parse_integer(scale->text);
  const std::optional<std::string> bytes = from_base64(value->text);
  return digits && bytes ? std::optional(decimal_text(*bytes, *digits)) : std::nullopt;
}

/// What a fraction of a tick has beyond microseconds is the noise of a floating-point number.
std::optional<int64_t> read_ticks(TypeId type, std::string_view text, int64_t tick_nanos) {
  constexpr int32_t kDigits = 9;
  if (int64_t ticks = 0; read_whole(text, ticks)) return from_ticks(type, ticks, tick_nanos);
  const std::optional<text::Number> number = text::scan_number(text, text::NumberStyle::Plain);
  const std::optional<Int128> billionths =
      number ? text::to_unscaled(*number, kDigits) : std::nullopt;
  if (!billionths || std::ssize(number->digits) + number->exponent > 14) return std::nullopt;
  const Int128 micros = *billionths * tick_nanos / 1'000'000'000 / 1000;
  if (micros != static_cast<int64_t>(micros)) return std::nullopt;
  return from_ticks(type, static_cast<int64_t>(micros), 1000);
}

std::string without_nanos(std::string_view time) {
  std::string text(time);
  const size_t point = text.find('.');
  if (point == std::string::npos) return text;
  const size_t end = std::min(text.find_first_not_of("0123456789", point + 1), text.size());
  return end > point + 7 ? text.erase(point + 7, end - point - 7) : text;
}

int64_t to_micros(TypeId type, int64_t value) {
  if (type == TypeId::Date)
    return std::clamp<int64_t>(value, -10'000'000, 10'000'000) * kMicrosPerDay;
  return is_nanosecond(type) ? floor_div(value, 1000) : value;
}

}  // namespace

bool says_nothing(const text::JsonNode& value) {
  return std::all_of(&value, value.next_sibling(), [](const text::JsonNode& node) {
    return node.kind == JsonKind::Null || node.kind == JsonKind::Array ||
           node.kind == JsonKind::Object;
  });
}

RowBuilder::RowBuilder(const FieldPlan& plan, const IngestOptions& options, InputFormat format)
    : plan_(plan),
      nulls_(options.text.nulls),
      format_(format),
      rows_(plan.field->type),
      flat_(plan.field->type.fields) {}

void RowBuilder::add(const RowChange& change, bool declares) {
  is_delete_ = change.is_delete;
  has_only_key_ = change.has_only_key;
  declares_ = declares;
  is_bare_debezium_ = format_ == InputFormat::Debezium && !declares;
  event_time_.reset();
  put_fields(plan_, *change.row, change.order, rows_);
}

bool RowBuilder::try_add_flat(std::string_view json) {
  if (flat_credit_ <= 0 || !nulls_.empty() || json.size() > text::kMaxRecordBytes) return false;
  is_delete_ = declares_ = is_bare_debezium_ = false;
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
  if (is_bare_debezium_ && value.size == 3 && !is_nested(type)) {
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
    refuse_value(plan, value.text);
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
    refuse_value(plan, text);
  }
  if (value->kind == JsonKind::String) refuse_value(plan, text);
  put(plan, *value, out);
}

void RowBuilder::put_primitive(const FieldPlan& plan, std::string_view text, bool is_quoted,
                               ColumnBuffer& out) {
  read_primitive(plan, text, is_quoted);
  check_is_exact(plan, text);
  if (plan.is_event_time) event_time_ = to_micros(plan.field->type.id, std::get<int64_t>(value_));
  out.add(value_);
}

void RowBuilder::read_primitive(const FieldPlan& plan, std::string_view text, bool is_quoted) {
  const Type& type = plan.field->type;
  if (is_temporal(type.id)) {
    const bool is_day = is_bare_debezium_ && type.id == TypeId::Date && !is_quoted;
    const int64_t tick_nanos =
        is_day && plan.reading.tick_nanos == 0 ? kMicrosPerDay * 1000 : plan.reading.tick_nanos;
    std::optional<int64_t> time =
        tick_nanos != 0 ? read_ticks(type.id, text, tick_nanos) : std::nullopt;
    if (!time)
      time = parse_temporal(type.id,
                            plan.reading.cuts_nanos ? without_nanos(text) : std::string(text));
    if (time) {
      value_ = *time;
      return;
    }
  }
  std::string decoded;
  const bool is_bytes = type.id == TypeId::Binary || type.id == TypeId::Fixed;
  if (is_quoted && !declares_ && (plan.reading.is_base64 || (is_bare_debezium_ && is_bytes))) {
    const std::optional<std::string> bytes = from_base64(text);
    if (!bytes) refuse(plan, text::excerpt(text) + " is not base64");
    text = decoded = is_bytes ? to_hex(*bytes) : decimal_text(*bytes, type.scale);
    is_quoted = false;
  }
  const text::Spelling spelling = is_quoted && !declares_ ? plan.spelling : text::Spelling();
  const auto fits = [&](const Type& as) {
    return read_cell(as, spelling, false, text, value_) != text::Fit::No;
  };
  if (type.id == TypeId::Float && fits({TypeId::Double}) &&
      !suits_float(std::get<double>(value_))) {
    ask_for(plan, text, {TypeId::Double});
  }
  if (fits(type)) return;
  if (type.id == TypeId::Int && fits({TypeId::Long})) ask_for(plan, text, {TypeId::Long});
  for (const int32_t digits : {18, 38}) {
    if (type.id == TypeId::Decimal && digits > type.precision &&
        fits(decimal_type(digits, type.scale))) {
      ask_for(plan, text, decimal_type(digits, type.scale));
    }
  }
  refuse_value(plan, text);
}

void RowBuilder::check_is_exact(const FieldPlan& plan, std::string_view text) const {
  const TypeId type = plan.field->type.id;
  if (plan.is_partitioned_by_hour && !is_nanosecond(type) &&
      !std::in_range<int32_t>(floor_div(std::get<int64_t>(value_), kMicrosPerHour))) {
    refuse(plan, text::excerpt(text) + " is beyond the hours that a partition can have");
  }
  const bool is_number =
      type == TypeId::Int || type == TypeId::Long || type == TypeId::Decimal || is_floating(type);
  if (!is_number || plan.has_given_type || plan.reading.is_base64) return;
  if (text.size() > 1 && text[0] == '0' && is_digit(text[1])) {
    refuse(plan, std::format("{} would lose its leading zero; pass --type {}={} if it may",
                             text::excerpt(text), plan.path, plan.field->type.to_string()));
  }
  int64_t whole = 0;
  if (type == TypeId::Double && !declares_ && read_whole(text, whole) &&
      static_cast<Int128>(std::get<double>(value_)) != whole) {
    refuse(plan, std::format("a double would round {}; pass --type {}=double if it may", text,
                             plan.path));
  }
}

void RowBuilder::refuse_value(const FieldPlan& plan, std::string_view text) const {
  const Type& type = plan.field->type;
  const std::string misfit =
      std::format("{} is not of type {}", text::excerpt(text), type.to_string());
  if (is_temporal(type.id) && plan.reading.tick_nanos == 0 && parse_integer(text)) {
    refuse(plan, std::format("{}; pass --read-as {}=millis, or whichever unit it counts", misfit,
                             plan.path));
  }
  if (is_bare_debezium_ && type.id == TypeId::Decimal && !parse_double(text) && from_base64(text)) {
    refuse(plan, std::format("{}; pass --read-as {}=base64", misfit, plan.path));
  }
  if (type.id == TypeId::Long && parse_double(text)) {
    refuse(plan, std::format("{0}, which Iceberg cannot widen; pass --type {1}=double and, if the "
                             "table has the column already, rename that first",
                             misfit, plan.path));
  }
  if (is_timestamp(type.id) && !plan.reading.cuts_nanos &&
      parse_temporal(type.id, without_nanos(text))) {
    refuse(plan, std::format("{}; pass --read-as {}=cut-nanos to drop its nanoseconds", misfit,
                             plan.path));
  }
  const bool is_misspelt = !is_nested(type.id) && !text::flag_that_reads(type, text).empty();
  refuse(plan, is_misspelt || text::scan_moment(text) ? text::explain_misfit(type, text) : misfit,
         is_misspelt ? Misfit::Kind::Misspelt : Misfit::Kind::Bad);
}

}  // namespace serac::ingestion
