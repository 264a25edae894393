#include "sql/output/printer.h"

#include <algorithm>
#include <duckdb/common/types/data_chunk.hpp>
#include <duckdb/common/vector_operations/vector_operations.hpp>
#include <ostream>
#include <set>
#include <vector>

#include "base/error.h"
#include "base/json.h"
#include "base/wording.h"

namespace serac::sql {
namespace {

using duckdb::ClientContext;
using duckdb::LogicalTypeId;

/// An empty text is quoted, which tells it from NULL.
void append_csv_field(std::string& out, std::string_view text) {
  const auto is_special = [](char c) { return c == ',' || c == '"' || c == '\n' || c == '\r'; };
  if (text.empty() || std::ranges::any_of(text, is_special)) {
    out += in_quotes(text, '"');
  } else {
    out += text;
  }
}

void print_csv(ClientContext& context, Cursor& cursor, std::ostream& out) {
  std::string text;
  for (const std::string& name : cursor.columns().names) {
    append_csv_field(text, name);
    text += ',';
  }
  text.back() = '\n';
  while (const auto chunk = cursor.next()) {
    std::vector<Texts> columns;
    for (duckdb::Vector& values : chunk->data) columns.emplace_back(context, values, chunk->size());
    for (size_t row = 0; row < chunk->size(); ++row) {
      for (const Texts& column : columns) {
        if (const auto value = column[row]) append_csv_field(text, *value);
        text += ',';
      }
      text.back() = '\n';
    }
    emit(text, out);
  }
  emit(text, out);
}

void append_json_number(std::string& out, std::string_view text) {
  if (text.ends_with("nan")) {
    out += R"("NaN")";
  } else if (text.ends_with("inf")) {
    out += text == "inf" ? R"("Infinity")" : R"("-Infinity")";
  } else {
    if (text.starts_with('-')) out += '-';
    text.remove_prefix(text.starts_with('-') ? 1 : 0);
    if (text.starts_with('.')) out += '0';
    out += text;
  }
}

/// DuckDB's JSON type admits more than JSON does, such as NaN. That becomes a string.
void append_json_document(std::string& out, std::string_view text) {
  try {
    const JsonDocument checked(text);
  } catch (const Error&) {
    return append_json_string(out, text);
  }
  for (const char c : text) out += c == '\n' || c == '\r' ? ' ' : c;
}

std::string json_key(std::string_view name) {
  std::string key;
  append_json_string(key, name);
  return key + ':';
}

/// One vector's values as JSON.
class JsonValues {
 public:
  JsonValues(ClientContext& context, duckdb::Vector& values, size_t count) : values_(&values) {
    values.Flatten(count);
    const duckdb::LogicalType& type = values.GetType();
    if (type.id() == LogicalTypeId::STRUCT) {
      for (const auto& member : duckdb::StructVector::GetEntries(values)) {
        const std::string& name = duckdb::StructType::GetChildName(type, children_.size());
        keys_.push_back(duckdb::StructType::IsUnnamed(type) ? "" : json_key(name));
        children_.emplace_back(context, *member, count);
      }
    } else if (type.id() == LogicalTypeId::ARRAY) {
      children_.emplace_back(context, duckdb::ArrayVector::GetEntry(values),
                             count * duckdb::ArrayType::GetSize(type));
    } else if (type.id() == LogicalTypeId::LIST || type.id() == LogicalTypeId::MAP) {
      const size_t size = duckdb::ListVector::GetListSize(values);
      duckdb::Vector& elements = duckdb::ListVector::GetEntry(values);
      children_.emplace_back(context, elements, size);
      if (type.id() == LogicalTypeId::MAP) {
        texts_.emplace(context, *duckdb::StructVector::GetEntries(elements)[0], size);
      }
    } else {
      texts_.emplace(context, values, count);
      is_number_ = type.IsNumeric() || type.id() == LogicalTypeId::BIGNUM;
      is_document_ = type.IsJSONType();
      is_variant_ = type.id() == LogicalTypeId::VARIANT;
    }
  }

  void append(std::string& out, size_t row) const {
    if (duckdb::FlatVector::IsNull(*values_, row)) {
      out += "null";
    } else if (children_.empty()) {
      append_primitive(out, (*texts_)[row].value_or(""));
    } else if (keys_.empty()) {
      append_elements(out, row);
    } else {
      const bool has_names = !keys_[0].empty();
      out += has_names ? '{' : '[';
      for (size_t i = 0; i < children_.size(); ++i) {
        out += keys_[i];
        children_[i].append(out, row);
        out += ',';
      }
      out.back() = has_names ? '}' : ']';
    }
  }

 private:
  void append_primitive(std::string& out, std::string_view text) const {
    if (is_variant_) return void(out += text);
    if (is_number_) return append_json_number(out, text);
    if (is_document_) return append_json_document(out, text);
    if (values_->GetType().id() != LogicalTypeId::BOOLEAN) return append_json_string(out, text);
    out += text;
  }

  void append_elements(std::string& out, size_t row) const {
    const duckdb::LogicalType& type = values_->GetType();
    const bool is_map = type.id() == LogicalTypeId::MAP;
    const bool is_array = type.id() == LogicalTypeId::ARRAY;
    const size_t size = is_array ? duckdb::ArrayType::GetSize(type) : 0;
    const duckdb::list_entry_t list = is_array ? duckdb::list_entry_t(row * size, size)
                                               : duckdb::ListVector::GetData(*values_)[row];
    out += is_map ? '{' : '[';
    for (size_t i = list.offset; i < list.offset + list.length; ++i) {
      if (i > list.offset) out += ',';
      if (is_map) out += json_key((*texts_)[i].value_or(""));
      (is_map ? children_[0].children_[1] : children_[0]).append(out, i);
    }
    out += is_map ? '}' : ']';
  }

  duckdb::Vector* values_;
  /// Of primitive values, or of a map's keys.
  std::optional<Texts> texts_;
  bool is_number_ = false;
  bool is_document_ = false;
  bool is_variant_ = false;
  /// Of a struct.
  std::vector<std::string> keys_;
  std::vector<JsonValues> children_;
};

void print_jsonl(ClientContext& context, Cursor& cursor, std::ostream& out) {
  std::vector<std::string> keys;
  // A parser would keep only one of two equal keys, so a repeated name gets a free number.
  const auto& names = cursor.columns().names;
  std::set<std::string> taken(names.begin(), names.end());
  std::set<std::string> seen;
  for (const std::string& name : names) {
    std::string key = name;
    if (!seen.insert(name).second) {
      for (int number = 1; !taken.insert(key).second; ++number)
        key = name + '_' + std::to_string(number);
    }
    keys.push_back((keys.empty() ? "{" : ",") + json_key(key));
  }
  std::string text;
  while (const auto chunk = cursor.next()) {
    std::vector<JsonValues> columns;
    for (duckdb::Vector& values : chunk->data) columns.emplace_back(context, values, chunk->size());
    for (size_t row = 0; row < chunk->size(); ++row) {
      for (size_t i = 0; i < columns.size(); ++i) {
        text += keys[i];
        columns[i].append(text, row);
      }
      text += "}\n";
    }
    emit(text, out);
  }
}

void print_report(Cursor& cursor, std::ostream& out) {
  while (const auto chunk = cursor.next()) {
    for (size_t row = 0; row < chunk->size(); ++row) {
      std::string text = chunk->data.back().GetValue(row).ToString();
      if (!text.ends_with('\n')) text += '\n';
      emit(text, out);
    }
  }
}

void check_stream(const std::ostream& out) {
  if (!out) fail(ErrorKind::Io, "cannot write the output");
}

}  // namespace

Texts::Texts(ClientContext& context, duckdb::Vector& values, size_t count)
    : texts_(values.GetType().id() == LogicalTypeId::VARIANT
                 ? duckdb::LogicalType::JSON()
                 : duckdb::LogicalType(LogicalTypeId::VARCHAR),
             std::max<size_t>(count, 1)) {
  if (count == 0) return;
  duckdb::VectorOperations::Cast(context, values, texts_, count);
  texts_.Flatten(count);
}

void emit(std::string& text, std::ostream& out) {
  check_stream(out.write(text.data(), static_cast<std::streamsize>(text.size())));
  text.clear();
}

void print(ClientContext& context, Cursor& cursor, OutputFormat format, std::ostream& out) {
  if (format == OutputFormat::Csv) {
    print_csv(context, cursor, out);
  } else if (format == OutputFormat::Jsonl) {
    print_jsonl(context, cursor, out);
  } else if (cursor.kind() == Cursor::Kind::Report) {
    print_report(cursor, out);
  } else {
    print_table(context, cursor, out);
  }
  check_stream(out.flush());
}

}  // namespace serac::sql
