#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ingest/batch.h"
#include "ingest/format/avro_schemas.h"
#include "text/csv_record.h"
#include "text/json_tree.h"

namespace serac::ingestion {

/// What all the records of a batch are read by.
struct Encodings {
  Form form;
  /// Of the header of an Avro file.
  ShapePtr file_shape{};
  AvroSchemas* schemas = nullptr;
  /// Under --whole-record, the columns that fields still fill. Only their names count.
  std::vector<Field> other_columns{};
};

/// Turns a record's key or value, in any format, into JSON. Not thread-safe.
class PayloadReader {
 public:
  /// The encodings must outlive this.
  PayloadReader(const Encodings& encodings, bool reads_keys);

  /// Valid until the next call. Throws ErrorKind::Invalid at a bad record.
  const text::JsonNode& read(std::string_view bytes);
  /// Of what was read last. Null if it declared no types.
  const ShapePtr& shape() const { return declares_ ? shape_ : none_; }

 private:
  const text::JsonNode& read_avro(std::string_view bytes);
  const text::JsonNode& read_json(std::string_view bytes);
  const text::JsonNode& read_csv(std::string_view bytes);

  const Encodings& encodings_;
  bool is_avro_ = false;
  bool is_csv_ = false;
  text::JsonTree tree_;
  std::string json_;

  bool declares_ = false;
  ShapePtr shape_;
  /// What the shape was made of: a registry's bytes, or Connect's schema.
  std::string shape_source_;
  const ShapePtr none_;

  text::CsvRecord csv_;
  std::vector<std::string> cell_names_;
  std::vector<text::JsonNode> cells_;
};

}  // namespace serac::ingestion
