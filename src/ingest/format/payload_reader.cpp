#include "ingest/format/payload_reader.h"

#include <format>

#include "base/error.h"
#include "base/utf8.h"
#include "base/wording.h"
#include "ingest/format/declared_json.h"
#include "text/input_limits.h"

namespace serac::ingestion {
namespace {

void check_is_utf8(std::string_view text) {
  if (!is_valid_utf8(text)) fail(ErrorKind::Invalid, "the text is not UTF-8");
}

}  // namespace

PayloadReader::PayloadReader(const Encodings& encodings, bool reads_keys) : encodings_(encodings) {
  const bool has_registry = encodings.schemas->has_registry();
  is_avro_ = reads_keys ? has_registry : encodings.file_shape || !encodings.schemas->is_empty();
  is_csv_ = !reads_keys && encodings.form.csv;
  for (size_t at = 0; is_csv_ && at < encodings.form.csv->names.size(); ++at) {
    const std::string& name = encodings.form.csv->names[at];
    cell_names_.push_back(name.empty() ? std::format("column{}", at + 1) : name);
  }
}

const text::JsonNode& PayloadReader::read(std::string_view bytes) {
  if (bytes.size() > text::kMaxRecordBytes) {
    fail(ErrorKind::Invalid, "the record is over the limit of {} MB",
         text::kMaxRecordBytes / 1'000'000);
  }
  declares_ = false;
  if (is_avro_) return read_avro(bytes);
  if (bytes.starts_with('\0'))
    fail(ErrorKind::Invalid, "this is not text; for a registry's Avro, pass --registry");
  check_is_utf8(bytes);
  return is_csv_ ? read_csv(bytes) : read_json(bytes);
}

const text::JsonNode& PayloadReader::read_avro(std::string_view bytes) {
  if (encodings_.file_shape) {
    if (!shape_) shape_ = encodings_.file_shape;
  } else if (shape_ && bytes.starts_with(shape_source_)) {
    bytes.remove_prefix(shape_source_.size());
  } else {
    const std::string_view whole = bytes;
    shape_ = encodings_.schemas->shape_of(bytes);
    shape_source_ = whole.substr(0, whole.size() - bytes.size());
  }
  declares_ = true;
  json_.clear();
  append_avro_as_json(*shape_, bytes, json_);
  check_is_utf8(json_);
  return tree_.parse(json_);
}

const text::JsonNode& PayloadReader::read_json(std::string_view bytes) {
  const text::JsonNode& root = tree_.parse(bytes);
  if (encodings_.form.format != InputFormat::Debezium || root.size < 3) return root;
  const std::string_view first = root.first_child()->key;
  const text::JsonNode* second = root.first_child()->next_sibling();
  const bool is_wrapped = second != root.next_sibling() &&
                          second->next_sibling() == root.next_sibling() &&
                          ((first == "schema" && second->key == "payload") ||
                           (first == "payload" && second->key == "schema"));
  if (!is_wrapped) return root;
  const text::JsonNode& payload = first == "payload" ? *root.first_child() : *second;
  const text::JsonNode* schema = root.find("schema");
  if (schema == nullptr) return payload;
  if (!shape_ || schema->text != shape_source_) {
    shape_ = std::make_shared<const Shape>(shape_of_connect_schema(*schema));
    shape_source_ = schema->text;
  }
  declares_ = true;
  json_.clear();
  append_connect_as_json(*shape_, payload, json_);
  return tree_.parse(json_);
}

const text::JsonNode& PayloadReader::read_csv(std::string_view bytes) {
  using Kind = text::JsonNode::Kind;
  const text::CsvLayout& layout = *encodings_.form.csv;
  const auto outcome = csv_.split(bytes, true, layout.dialect);
  if (outcome != text::CsvRecord::Outcome::Split) fail(ErrorKind::Invalid, "{}", describe(outcome));
  if (!text::strip_spaces(bytes.substr(csv_.bytes())).empty()) {
    fail(ErrorKind::Invalid, "the message holds more than one row");
  }
  const std::vector<text::CsvCell>& cells = csv_.cells();
  size_t filled = cells.size();
  while (filled > cell_names_.size() && text::strip_spaces(cells[filled - 1].text).empty())
    --filled;
  if (filled != cell_names_.size()) {
    fail(ErrorKind::Invalid, "the row has {}, and there are {} columns",
         counted(static_cast<int64_t>(filled), "cell"), cell_names_.size());
  }
  cells_.assign(1, {.kind = Kind::Object, .text = bytes});
  for (size_t at = 0; at < filled; ++at) {
    const bool is_empty = cells[at].text.empty() && (!cells[at].quoted || layout.quotes_all);
    if (layout.names[at].empty() && text::strip_spaces(cells[at].text).empty()) continue;
    cells_.emplace_back(is_empty ? Kind::Null : Kind::String, 1, cell_names_[at], cells[at].text);
  }
  cells_[0].size = cells_.size();
  return cells_[0];
}

}  // namespace serac::ingestion
