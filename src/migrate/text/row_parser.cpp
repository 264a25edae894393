#include "migrate/text/row_parser.h"

#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_nested.h>

#include <unordered_set>

#include "base/error.h"
#include "base/text.h"
#include "base/utf8.h"
#include "datafile/arrow_status.h"
#include "datafile/arrow_types.h"
#include "datafile/arrow_values.h"
#include "migrate/text/values.h"
#include "spec/schema.h"

namespace serac::hive {

/// Where one field's values go.
struct RowParser::Slot {
  const Field* field = nullptr;
  std::string name{};
  /// Of the delimiter between its parts.
  size_t level = 0;
  arrow::ArrayBuilder* builder = nullptr;
  std::vector<Slot> children{};

  void add_null() const {
    if (field == nullptr) return;
    if (field->required) fail(ErrorKind::Invalid, "column '{}' cannot be NULL", name);
    check(builder->AppendNull());
  }
};

RowParser::RowParser(TextFormat format, std::span<const Field* const> columns)
    : format_(std::move(format)) {
  for (const Field* column : columns) {
    builders_.push_back(column ? unwrap(arrow::MakeBuilder(to_arrow(column->type))) : nullptr);
    columns_.push_back(column ? slot_for(*column, column->name, 1, *builders_.back()) : Slot());
  }
}

RowParser::~RowParser() = default;

RowParser::Slot RowParser::slot_for(const Field& field, const std::string& name, size_t level,
                                    arrow::ArrayBuilder& builder) const {
  Slot slot{&field, name, level, &builder};
  const TypeId id = field.type.id;
  const size_t below = level + (id == TypeId::Map ? 2 : 1);
  if (is_nested(id) && below > format_.delimiters.size()) {
    fail(ErrorKind::Unsupported, "column '{}' is nested deeper than text has delimiters for", name);
  }
  for (int i = 0; const Field& child : field.type.fields) {
    arrow::ArrayBuilder* part = nullptr;
    if (id == TypeId::Map) {
      const auto& map = static_cast<arrow::MapBuilder&>(builder);
      part = i == 0 ? map.key_builder() : map.item_builder();
    } else {
      part = id == TypeId::List ? static_cast<arrow::ListBuilder&>(builder).value_builder()
                                : builder.child(i);
    }
    slot.children.push_back(slot_for(child, name + '.' + child.name, below, *part));
    ++i;
  }
  return slot;
}

size_t RowParser::find(std::string_view text, char delimiter) const {
  if (!format_.escape) return text.find(delimiter);
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == delimiter) return at;
    if (text[at] == *format_.escape) ++at;
  }
  return text.npos;
}

template <typename Visit>
void RowParser::split(std::string_view text, size_t level, Visit visit) const {
  for (;;) {
    const size_t end = find(text, format_.delimiters[level]);
    visit(text.substr(0, end));
    if (end == text.npos) return;
    text.remove_prefix(end + 1);
  }
}

void RowParser::add(std::string_view line, int64_t number) {
  has_seen_text_ = has_seen_text_ || !line.empty();
  has_seen_delimiter_ =
      has_seen_delimiter_ || columns_.size() == 1 || line.contains(format_.delimiters[0]);
  try {
    add_fields(columns_, line, 0);
  } catch (const Error& error) {
    fail(error.kind(), "line {}: {}{}", number, std::string_view(error.what()),
         has_seen_delimiter_ ? "" : "; " + delimiter_advice());
  }
  ++rows_;
}

void RowParser::add_fields(std::span<const Slot> slots, std::string_view text, size_t level) {
  size_t count = 0;
  split(text, level, [&](std::string_view part) {
    if (count < slots.size()) return add_value(slots[count++], part);
    if (part.empty() || part == format_.null) return;
    fail(ErrorKind::Invalid, "'{}' comes after the last of {} {}", first_code_points(part, 80),
         slots.size(), level == 0 ? "columns" : "members, " + slots.back().name);
  });
  for (const Slot& slot : slots.subspan(count)) slot.add_null();
}

void RowParser::add_value(const Slot& slot, std::string_view text) {
  if (slot.field == nullptr || text == format_.null) return slot.add_null();
  switch (slot.field->type.id) {
    case TypeId::Struct:
      check(static_cast<arrow::StructBuilder*>(slot.builder)->Append());
      return add_fields(slot.children, text, slot.level);
    case TypeId::List:
      check(static_cast<arrow::ListBuilder*>(slot.builder)->Append());
      if (text.empty()) return;
      return split(text, slot.level, [&](auto item) { add_value(slot.children[0], item); });
    case TypeId::Map: return add_map(slot, text);
    default: return add_primitive(slot, text);
  }
}

void RowParser::add_map(const Slot& slot, std::string_view text) {
  check(static_cast<arrow::MapBuilder*>(slot.builder)->Append());
  if (text.empty()) return;
  std::unordered_set<std::string_view> keys;
  split(text, slot.level, [&](std::string_view entry) {
    const size_t end = find(entry, format_.delimiters[slot.level + 1]);
    // Hive keeps a key's first value.
    if (!keys.insert(entry.substr(0, end)).second) return;
    add_value(slot.children[0], entry.substr(0, end));
    if (end == entry.npos) return slot.children[1].add_null();
    add_value(slot.children[1], entry.substr(end + 1));
  });
}

void RowParser::add_primitive(const Slot& slot, std::string_view text) {
  const Type& type = slot.field->type;
  text = plain(text, type.id == TypeId::String);
  if (type.id == TypeId::String) {
    if (!is_valid_utf8(text)) {
      fail(ErrorKind::Invalid,
           "column '{}' is not UTF-8; if it is Latin-1, give --serde serialization.encoding=latin1",
           slot.name);
    }
    return check(static_cast<arrow::StringBuilder*>(slot.builder)->Append(text));
  }
  Value value;
  try {
    // Hive writes base64, and reads anything else as it stands.
    value = type.id == TypeId::Binary ? from_strict_base64(text).value_or(std::string(text))
                                      : value_of_text(type, text);
  } catch (...) {
    rethrow_in("column", slot.name, ErrorKind::Invalid);
  }
  is_null(value) ? slot.add_null() : append_value(type, value, *slot.builder);
}

std::string_view RowParser::plain(std::string_view text, bool is_string) {
  const bool recodes = is_string && format_.is_latin1;
  if (!recodes && !(format_.escape && text.contains(*format_.escape))) return text;
  scratch_.clear();
  for (size_t at = 0; at < text.size(); ++at) {
    char byte = text[at];
    if (byte == format_.escape && at + 1 < text.size()) {
      byte = text[++at];
      byte = byte == 'n' ? '\n' : byte == 'r' ? '\r' : byte;
    }
    if (const auto code = static_cast<uint8_t>(byte); recodes && code >= 0x80) {
      scratch_ += static_cast<char>(0xC0 | code >> 6);
      byte = static_cast<char>(code & 0xBF);
    }
    scratch_ += byte;
  }
  return scratch_;
}

arrow::ArrayVector RowParser::take() {
  rows_ = 0;
  arrow::ArrayVector arrays;
  for (const auto& builder : builders_) {
    arrays.push_back(builder ? unwrap(builder->Finish()) : nullptr);
  }
  return arrays;
}

std::string RowParser::delimiter_advice() const {
  const auto delimiter = static_cast<uint8_t>(format_.delimiters[0]);
  return std::format(
      "no line has the delimiter {}, so give the right one with --serde field.delim=",
      delimiter > ' ' && delimiter < 0x7F ? std::format("'{}'", format_.delimiters[0])
                                          : std::format("\\{:03o}", delimiter));
}

}  // namespace serac::hive
