#include "ingest/format/change_reader.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "base/utf8.h"
#include "spec/schema.h"
#include "text/source_file.h"
#include "text/survey.h"

namespace serac::ingestion {
namespace {

using text::JsonNode;

constexpr std::string_view kSourcePrefix = "source.";

bool is_ordered_by_source(const IngestOptions& options) {
  return options.format == InputFormat::Debezium && options.order_by.starts_with(kSourcePrefix);
}

const JsonNode* member_named(const JsonNode& object, std::string_view name) {
  if (const JsonNode* exact = object.find(name)) return exact;
  for (const JsonNode& member : children_of(object)) {
    if (member.kind != JsonNode::Kind::Null && equals_ignoring_case(member.key, name))
      return &member;
  }
  return nullptr;
}

const JsonNode* as_row(const JsonNode* value) {
  if (value->kind == JsonNode::Kind::Object) return value;
  fail(ErrorKind::Invalid, "expected an object, but found {}", text::excerpt(value->text));
}

/// Whether it is what Debezium sends for a large value that an update in PostgreSQL left alone.
bool is_withheld(const JsonNode& value) {
  static const std::string text = "__debezium_unavailable_value";
  static const std::string hex = to_hex(text);
  static const std::string base64 = to_base64(text);
  if (value.size == 2) return value.first_child()->key == text || is_withheld(*value.first_child());
  // An array of integers gets the text's bytes, and one of UUIDs their digest.
  if (value.kind == JsonNode::Kind::Array && value.size == text.size() + 1) {
    return std::equal(
        text.begin(), text.end(), value.first_child(),
        [](char byte, const JsonNode& item) { return parse_integer(item.text) == byte; });
  }
  return value.text == text || value.text == hex || value.text == base64 ||
         value.text == "b68a35a7-17ad-35b3-af2a-ae46edb4545a";
}

}  // namespace

std::string order_column_of(const IngestOptions& options) {
  if (!is_ordered_by_source(options)) return options.order_by;
  return "_source_" + options.order_by.substr(kSourcePrefix.size());
}

ChangeReader::ChangeReader(const Encodings& encodings, const IngestOptions& options,
                           std::span<const std::string> key)
    : options_(options),
      other_columns_(encodings.other_columns),
      key_(key),
      is_debezium_(encodings.form.format == InputFormat::Debezium),
      values_(encodings, false),
      keys_(encodings, true) {}

std::span<const RowChange> ChangeReader::read(const Record& record) {
  changes_.clear();
  const JsonNode* value = record.value ? &values_.read(*record.value) : nullptr;
  if (value == nullptr || (is_debezium_ && value->kind == JsonNode::Kind::Null)) {
    read_tombstone(record);
  } else if (is_debezium_) {
    read_event(*as_row(value));
  } else {
    changes_.push_back({options_.whole_record.empty() ? as_row(value) : value});
  }
  if (!options_.whole_record.empty() && !changes_.empty() && !changes_.back().is_delete) {
    changes_.back().row = &with_whole_record(*changes_.back().row);
  }
  return changes_;
}

const JsonNode& ChangeReader::with_whole_record(const JsonNode& record) {
  whole_row_.assign(1, {.kind = JsonNode::Kind::Object, .text = record.text});
  for (const JsonNode& member : children_of(record)) {
    if (record.kind != JsonNode::Kind::Object || !text::match_field(other_columns_, member.key))
      continue;
    whole_row_.insert(whole_row_.end(), &member, member.next_sibling());
  }
  whole_row_.insert(whole_row_.end(), &record, record.next_sibling())->key = options_.whole_record;
  whole_row_[0].size = whole_row_.size();
  return whole_row_[0];
}

const Type* ChangeReader::declared_type() const {
  if (!shape() || !options_.whole_record.empty()) return nullptr;
  const Type* type = &shape()->type;
  if (is_debezium_) {
    const Field* after = find_field_named(type->fields, "after");
    type = after != nullptr ? &after->type : nullptr;
  }
  return type != nullptr && type->id == TypeId::Struct ? type : nullptr;
}

std::vector<std::string> ChangeReader::key_names(const Record& record) {
  std::vector<std::string> names;
  if (!record.key) return names;
  const JsonNode& key = keys_.read(*record.key);
  if (key.kind != JsonNode::Kind::Object) return names;
  for (const JsonNode& member : children_of(key)) names.emplace_back(member.key);
  return names;
}

void ChangeReader::read_tombstone(const Record& record) {
  // Debezium sends one after each delete, which alone says whether it is stale.
  if (is_debezium_ && (!record.key || !options_.order_by.empty())) return;
  if (key_.empty())
    fail(ErrorKind::Invalid, "the message has no value; with --key it would delete");
  if (!record.key) fail(ErrorKind::Invalid, "the message has neither key nor value");
  JsonNode key{.kind = JsonNode::Kind::String, .text = *record.key};
  const bool is_encoded = record.key->starts_with('{') || record.key->starts_with('"') ||
                          (record.key->starts_with('\0') && !options_.registry.empty());
  if (is_encoded) {
    const JsonNode& parsed = keys_.read(*record.key);
    if (parsed.kind == JsonNode::Kind::Object) {
      const auto is_given = [&](const std::string& name) { return member_named(parsed, name); };
      if (!is_debezium_ || std::ranges::all_of(key_, is_given)) changes_.push_back({&parsed, true});
      return;
    }
    key = parsed;
  }
  if (key_.size() != 1 || key.size != 1 || !is_valid_utf8(key.text)) {
    fail(ErrorKind::Invalid, "the message has no value, and its key is not an object with {}",
         join(key_, ", "));
  }
  key.key = key_[0];
  made_row_ = {JsonNode{.kind = JsonNode::Kind::Object, .size = 2}, key};
  changes_.push_back({made_row_.data(), true});
}

void ChangeReader::read_event(const JsonNode& event) {
  const JsonNode* operation = event.find("op");
  if (operation == nullptr)
    fail(ErrorKind::Invalid, "this is no event of Debezium's: it has no op");
  const std::string_view op = operation->text;
  if (op == "t")
    fail(ErrorKind::Invalid, "the source's table was truncated, which is not repeated");
  if (op != "c" && op != "r" && op != "u" && op != "d") {
    fail(ErrorKind::Invalid, "the op {} is not one of c, r, u and d", text::excerpt(op));
  }
  const JsonNode* before = event.find("before");
  const JsonNode* row = op == "d" ? before : event.find("after");
  if (row == nullptr)
    fail(ErrorKind::Invalid, "the event has no {}", op == "d" ? "before" : "after");
  if (op == "d") return changes_.push_back(delete_of(event, *row));
  if (before != nullptr && changes_key(*as_row(before), *as_row(row))) {
    changes_.push_back(delete_of(event, *before));
  }
  changes_.push_back({with_withheld_values(as_row(row), before), false, order_of(event)});
}

// Unless its replica identity is full, PostgreSQL sends only the key, and Debezium adds defaults.
RowChange ChangeReader::delete_of(const JsonNode& event, const JsonNode& before) const {
  const JsonNode* source = event.find("source");
  const JsonNode* connector = source != nullptr ? source->find("connector") : nullptr;
  return {as_row(&before), true, order_of(event),
          connector != nullptr && connector->text == "postgresql"};
}

const JsonNode* ChangeReader::order_of(const JsonNode& event) const {
  if (!is_ordered_by_source(options_)) return nullptr;
  const JsonNode* source = event.find("source");
  const std::string_view name = std::string_view(options_.order_by).substr(kSourcePrefix.size());
  const JsonNode* order = source != nullptr ? source->find(name) : nullptr;
  if (order == nullptr) fail(ErrorKind::Invalid, "the event has no {}", options_.order_by);
  return order;
}

bool ChangeReader::changes_key(const JsonNode& before, const JsonNode& after) const {
  bool differs = false;
  for (const std::string& name : key_) {
    const JsonNode* old = member_named(before, name);
    const JsonNode* now = member_named(after, name);
    if (old == nullptr || now == nullptr) return false;
    differs |= old->text != now->text;
  }
  return differs;
}

const JsonNode* ChangeReader::with_withheld_values(const JsonNode* after, const JsonNode* before) {
  bool is_whole = true;
  for (const JsonNode& member : children_of(*after)) is_whole &= !is_withheld(member);
  if (is_whole) return after;
  made_row_.assign(1, *after);
  for (const JsonNode& member : children_of(*after)) {
    const JsonNode* value = &member;
    if (is_withheld(member)) value = before != nullptr ? before->find(member.key) : nullptr;
    if (value == nullptr || is_withheld(*value)) {
      fail(ErrorKind::Invalid,
           "Debezium left out the value of {}; set REPLICA IDENTITY FULL on the source's table",
           text::excerpt(member.key));
    }
    made_row_.insert(made_row_.end(), value, value->next_sibling());
  }
  made_row_[0].size = made_row_.size();
  return made_row_.data();
}

}  // namespace serac::ingestion
