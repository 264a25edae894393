#pragma once

#include <string>
#include <string_view>

#include "ingest/format/shape.h"
#include "text/json_tree.h"

// These throw ErrorKind::Invalid at a value that does not follow its schema.

namespace serac::ingestion {

/// Of one value in Avro's binary encoding, which takes all of the bytes.
void append_avro_as_json(const Shape& shape, std::string_view bytes, std::string& json);

/// Of the "schema" that Kafka Connect's JSON converter puts beside a "payload".
Shape shape_of_connect_schema(const text::JsonNode& schema);
void append_connect_as_json(const Shape& shape, const text::JsonNode& payload, std::string& json);

}  // namespace serac::ingestion
