#include "ingest/rows/row_plan.h"

#include <algorithm>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "spec/schema.h"
#include "spec/value_text.h"
#include "text/dates.h"
#include "text/decoder.h"

namespace serac::ingestion {
namespace {

constexpr int64_t kNanosInDay = kMicrosPerDay * 1000;

void check_suits(const FieldPlan& plan) {
  const TypeId type = plan.field->type.id;
  const bool is_time = type == TypeId::Date || type == TypeId::Time || is_timestamp(type);
  const bool is_bytes = type == TypeId::Binary || type == TypeId::Fixed || type == TypeId::Decimal;
  if (((plan.reading.tick_nanos == 0 && !plan.reading.cuts_nanos) || is_time) &&
      (!plan.reading.is_base64 || is_bytes))
    return;
  fail(ErrorKind::Invalid, "--read-as does not suit the column {}, which is of type {}", plan.path,
       plan.field->type.to_string());
}

FieldPlan plan_field(const Field& field, std::string path, const RowRules& rules) {
  FieldPlan plan{.field = &field, .path = std::move(path)};
  const std::string folded = text::fold_case(plan.path);
  const TypeId type = field.type.id;
  if (const auto given = rules.readings.find(folded); given != rules.readings.end()) {
    plan.reading = given->second;
    check_suits(plan);
  }
  const auto spelling = rules.spellings.find(folded);
  plan.spelling = spelling != rules.spellings.end() ? spelling->second
                                                    : text::given_spelling(rules.options.text);
  if (field.write_default && !is_nested(type) && !is_unordered(type)) {
    plan.fallback = value_from_json(field.type, JsonDocument(*field.write_default).root());
  }
  plan.has_given_type = rules.types.contains(folded);
  plan.is_partitioned_by_hour = std::ranges::contains(rules.roles.partitioned_by_hour, field.id);
  plan.is_order = rules.roles.order == field.id;
  plan.is_event_time = rules.roles.event_time == field.id;
  plan.tells_row = plan.is_order || std::ranges::contains(rules.roles.key, field.id);
  for (const Field& inner : field.type.fields) {
    plan.places.emplace(inner.name, plan.children.size());
    plan.children.push_back(
        plan_field(inner, plan.path.empty() ? inner.name : plan.path + '.' + inner.name, rules));
    plan.tells_row |= plan.children.back().tells_row;
  }
  plan.is_required = field.required || plan.tells_row;
  return plan;
}

}  // namespace

Type Reading::default_type() const {
  return {is_base64                   ? TypeId::Binary
          : tick_nanos == kNanosInDay ? TypeId::Date
                                      : TypeId::TimestampTz};
}

Readings parse_readings(const Properties& read_as) {
  const std::map<std::string_view, Reading> known{{"days", Reading{kNanosInDay}},
                                                  {"seconds", Reading{1'000'000'000}},
                                                  {"millis", Reading{1'000'000}},
                                                  {"micros", Reading{1000}},
                                                  {"nanos", Reading{1}},
                                                  {"cut-nanos", Reading{.cuts_nanos = true}},
                                                  {"base64", Reading{.is_base64 = true}}};
  Readings readings;
  for (const auto& [column, word] : read_as) {
    if (!known.contains(word)) {
      fail(ErrorKind::Invalid,
           "--read-as {} takes days, seconds, millis, micros, nanos, cut-nanos or base64, not '{}'",
           column, word);
    }
    readings[text::fold_case(column)] = known.at(word);
  }
  return readings;
}

Properties spellings_as_words(const Spellings& spellings) {
  Properties words;
  for (const auto& [path, spelling] : spellings) {
    if (spelling.numbers == text::NumberStyle::Point) words[path] = "point ";
    if (spelling.numbers == text::NumberStyle::Comma) words[path] = "comma ";
    if (spelling.dates) words[path] += text::flag_value(*spelling.dates);
  }
  for (auto& [path, text] : words) text = std::string(trim(text));
  return words;
}

Spellings parse_spellings(const Properties& words, const TextOptions& options) {
  Spellings spellings;
  for (const auto& [path, said] : words) {
    text::Spelling& spelling = spellings[path] = text::given_spelling(options);
    if (!options.decimal && said.contains("point")) spelling.numbers = text::NumberStyle::Point;
    if (!options.decimal && said.contains("comma")) spelling.numbers = text::NumberStyle::Comma;
    for (const DateOrder order : text::kDateOrders) {
      if (!options.date_order && said.contains(text::flag_value(order))) spelling.dates = order;
    }
  }
  return spellings;
}

FieldPlan plan_row(const Field& row, const RowRules& rules) { return plan_field(row, "", rules); }

}  // namespace serac::ingestion
