#include "text/survey.h"

#include <algorithm>

#include "base/error.h"
#include "spec/schema.h"
#include "text/csv_reader.h"
#include "text/input_limits.h"
#include "text/json_reader.h"
#include "text/json_tree.h"

namespace serac::text {
namespace {

constexpr int64_t kRowsBetweenReports = 10'000;

template <typename Matches>
const Field* only_match(std::span<const Field> fields, const Matches& matches) {
  return std::ranges::count_if(fields, matches) == 1 ? &*std::ranges::find_if(fields, matches)
                                                     : nullptr;
}

/// Folded, with `gap` in place of each run of spaces inside it.
std::string without_spaces(std::string_view name, std::string_view gap) {
  const std::string folded = fold_case(name);
  std::string joined;
  for (std::string_view rest = strip_spaces(folded); !rest.empty();) {
    joined += rest.front();
    rest.remove_prefix(1);
    if (strip_spaces(rest).size() < rest.size()) joined += gap;
    rest = strip_spaces(rest);
  }
  return joined;
}

class Surveyor {
 public:
  explicit Surveyor(const Expectations& expected, bool strings_are_json = true)
      : expected_(expected), strings_are_json_(strings_are_json) {}

  Profile new_field(const Profile& parent, std::string_view name) {
    if (++columns_ > kMaxColumns) {
      fail(ErrorKind::Invalid,
           "the records are over the limit of {} fields; if the keys of an object are data, pass "
           "--type '{}=map<string,string>'",
           kMaxColumns, parent.path.empty() ? "COLUMN" : parent.path);
    }
    const Field* known = match_field(known_fields(parent), name);
    return new_child(parent, name, known != nullptr ? &known->type : nullptr);
  }

  void add_text(Profile& column, std::string_view text, int64_t line, bool in_json) {
    if (column.type != nullptr && column.type->id == TypeId::String && !column.is_empty()) return;
    text = strip_spaces(text);
    column.has_blank |= in_json && text.empty();
    if (text.empty() || expected_.means_null(text)) return;
    column.evidence.add_text(text, line, in_json);
    if (expected_.merge_schema && column.type != nullptr && is_nested(column.type->id)) {
      add_json_in_text(column, text, line);
    }
  }

  void add_members(Profile& parent, const JsonNode& object, int64_t line) {
    size_t guess = 0;
    for (const JsonNode* member = object.first_child(); member != object.next_sibling();
         member = member->next_sibling(), ++guess) {
      if (guess >= parent.fields.size() || parent.fields[guess].name != member->key) {
        // Fields of the table may differ only in letter case.
        const Field* known = match_field(known_fields(parent), member->key);
        const auto [entry, is_new] = parent.field_index.emplace(
            known != nullptr ? known->name : fold_case(member->key), parent.fields.size());
        if (is_new) parent.fields.push_back(new_field(parent, member->key));
        guess = entry->second;
      }
      add_value(parent.fields[guess], *member, line);
    }
  }

 private:
  void add_json_in_text(Profile& column, std::string_view text, int64_t line) {
    if (!text.starts_with('{') && !text.starts_with('[')) return;
    JsonTree tree;
    const JsonNode* value = nullptr;
    try {
      value = &tree.parse(text);
    } catch (const Error&) {
      return;  // The fault is reported, with its place, when the row is converted.
    }
    add_value(column, *value, line);
  }

  std::span<const Field> known_fields(const Profile& parent) const {
    if (parent.type != nullptr) return parent.type->fields;
    return parent.path.empty() ? std::span(expected_.fields) : std::span<const Field>();
  }

  Profile new_child(const Profile& parent, std::string_view name, const Type* type) const {
    Profile child = {.name = std::string(name), .type = type};
    child.path = parent.path.empty() ? child.name : parent.path + '.' + child.name;
    const auto given = expected_.types.find(fold_case(child.path));
    if (type == nullptr && given != expected_.types.end()) child.type = &given->second;
    return child;
  }

  void add_items(Profile& parent, const JsonNode& container, int64_t line) {
    if (parent.items.empty()) {
      const Field* item = parent.type != nullptr ? &parent.type->fields.back() : nullptr;
      parent.items.push_back(item != nullptr ? new_child(parent, item->name, &item->type)
                                             : new_child(parent, "element", nullptr));
    }
    for (const JsonNode* item = container.first_child(); item != container.next_sibling();
         item = item->next_sibling()) {
      add_value(parent.items.front(), *item, line);
    }
  }

  void add_value(Profile& column, const JsonNode& value, int64_t line) {
    const auto may_be = [&](TypeId id) { return column.type == nullptr || column.type->id == id; };
    if (expected_.means_null(value.text)) return;
    switch (value.kind) {
      case JsonNode::Kind::Null: break;
      case JsonNode::Kind::Boolean:
        column.evidence.add(Evidence::Kind::Boolean, value.text, line);
        break;
      case JsonNode::Kind::Number: column.evidence.add_json_number(value.text, line); break;
      case JsonNode::Kind::String: add_text(column, value.text, line, strings_are_json_); break;
      case JsonNode::Kind::Array:
        column.evidence.add(Evidence::Kind::Array, value.text, line);
        if (may_be(TypeId::List)) add_items(column, value, line);
        break;
      case JsonNode::Kind::Object:
        column.evidence.add(Evidence::Kind::Object, value.text, line);
        if (may_be(TypeId::Struct)) {
          add_members(column, value, line);
        } else if (may_be(TypeId::Map)) {
          add_items(column, value, line);
        }
        break;
    }
  }

  const Expectations& expected_;
  bool strings_are_json_;
  size_t columns_ = 0;
};

/// Returns a function that adds the next row to the profile, and is false at the end.
auto csv_rows(TextInput& input, const CsvLayout& layout, Surveyor& surveyor, Profile& file) {
  for (const std::string& name : layout.names) {
    const std::string by_place = std::format("column{}", file.fields.size() + 1);
    file.fields.push_back(surveyor.new_field(file, name.empty() ? by_place : name));
    file.fields.back().unnamed = name.empty();
  }
  return [&, reader = CsvReader(input, layout)]() mutable {
    if (!reader.next()) return false;
    for (size_t at = 0; at < file.fields.size(); ++at) {
      surveyor.add_text(file.fields[at], reader.cells()[at].value_or(""), reader.line(), false);
    }
    return true;
  };
}

auto json_rows(TextInput& input, Surveyor& surveyor, Profile& file) {
  return [&, reader = JsonReader(input), tree = JsonTree()]() mutable {
    if (!reader.next()) return false;
    try {
      surveyor.add_members(file, tree.parse(reader.record()), reader.line());
    } catch (const Error& error) {
      fail(error.kind(), "{}: {}", place(input.name(), reader.line()), error.what());
    }
    return true;
  };
}

}  // namespace

TextFile open_text_file(const SourceFile& source, const TextOptions& options,
                        std::span<const Field> table_fields, const std::stop_token& stop) {
  TextInput input(source, options.encoding, stop);
  while (!input.ended() && strip_spaces(input.pending()).empty()) input.extend();
  if (strip_spaces(input.pending()).empty())
    fail(ErrorKind::Invalid, "'{}' is empty", source.name());
  const std::string extension = source.extension();
  if (extension == "json" || extension == "jsonl" || extension == "ndjson" ||
      (starts_like_json(input.pending()) && !options.delimiter && !options.header_line)) {
    return {source};
  }
  std::vector<std::string> names;
  for (const Field& field : table_fields) names.push_back(field.name);
  return {source, detect_csv_layout(input, options, names)};
}

bool Expectations::means_null(std::string_view text) const {
  return std::ranges::find(options.nulls, text) != options.nulls.end();
}

bool Profile::is_empty() const {
  return std::ranges::none_of(evidence.kinds, [](const Tally& tally) { return tally.count > 0; });
}

Survey survey_file(const TextFile& file, const Expectations& expected, int64_t max_rows,
                   const std::stop_token& stop, const std::function<void(int64_t)>& advance) {
  TextInput input(file.source, expected.options.encoding, stop);
  Surveyor surveyor(expected);
  Survey survey;
  const auto add_rows = [&](auto add_row) {
    for (int64_t row = 0; row < max_rows && !survey.complete; ++row) {
      survey.complete = !add_row();
      if (advance && row % kRowsBetweenReports == 0) advance(input.bytes_read());
    }
  };
  if (file.csv) {
    add_rows(csv_rows(input, *file.csv, surveyor, survey.file));
  } else {
    add_rows(json_rows(input, surveyor, survey.file));
  }
  return survey;
}

Survey survey_records(const Expectations& expected, bool are_json,
                      const std::function<void(const AddRecord&)>& for_each) {
  Surveyor surveyor(expected, are_json);
  Survey survey;
  for_each([&](const JsonNode& object, int64_t line) {
    surveyor.add_members(survey.file, object, line);
  });
  return survey;
}

const Field* match_field(std::span<const Field> fields, std::string_view name) {
  if (const Field* field = find_field_named(fields, name)) return field;
  const std::string folded = fold_case(name);
  const auto is_alike = [&](const Field& field) { return fold_case(field.name) == folded; };
  if (const Field* field = only_match(fields, is_alike)) return field;
  const std::string closed = without_spaces(name, "");
  const std::string joined = without_spaces(name, "_");
  return only_match(fields, [&](const Field& field) {
    return field.id >= 0 &&
           (without_spaces(field.name, "") == closed || without_spaces(field.name, "_") == joined);
  });
}

}  // namespace serac::text
