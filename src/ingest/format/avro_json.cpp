#include <cmath>
#include <format>

#include "avro/decoder.h"
#include "base/error.h"
#include "base/json.h"
#include "ingest/format/declared_json.h"
#include "text/input_limits.h"

namespace serac::ingestion {
namespace {

class AvroTranscriber {
 public:
  AvroTranscriber(std::string_view bytes, std::string& json) : in_(bytes), json_(json) {}

  bool is_at_end() const { return in_.remaining() == 0; }

  void append(const Shape& shape) {
    using avro::Kind;
    // A few bytes can stand for many names or nulls.
    if (json_.size() > 8 * text::kMaxRecordBytes) avro::fail_malformed();
    switch (shape.kind) {
      case Kind::Null: json_ += "null"; break;
      case Kind::Boolean: json_ += in_.read_boolean() ? "true" : "false"; break;
      case Kind::Int: shape.append_integer(in_.read_int(), json_); break;
      case Kind::Long: shape.append_integer(in_.read_long(), json_); break;
      case Kind::Float: append_real(in_.read_float()); break;
      case Kind::Double: append_real(in_.read_double()); break;
      case Kind::Bytes: shape.append_bytes(in_.read_bytes(), json_); break;
      case Kind::Fixed: shape.append_bytes(in_.read_fixed(shape.size), json_); break;
      case Kind::String: shape.append_text(in_.read_bytes(), json_); break;
      case Kind::Enum: append_json_string(json_, shape.symbols[index_in(shape.symbols)]); break;
      case Kind::Union: append(shape.children[index_in(shape.children)]); break;
      case Kind::Record: append_record(shape); break;
      case Kind::Array:
      case Kind::Map: append_items(shape.children[0], shape.kind == Kind::Map);
    }
  }

 private:
  template <typename Choices>
  size_t index_in(const Choices& choices) {
    const auto index = static_cast<uint64_t>(in_.read_long());
    if (index >= choices.size()) avro::fail_malformed();
    return index;
  }

  void append_real(double value) {
    if (std::isfinite(value)) {
      std::format_to(std::back_inserter(json_), "{}", value);
    } else {
      json_ += std::isnan(value) ? "NaN" : value < 0 ? "-Infinity" : "Infinity";
    }
  }

  void close(char bracket) {
    if (json_.ends_with(',')) json_.pop_back();
    json_ += bracket;
  }

  void append_record(const Shape& record) {
    if (record.is_variable_decimal) {
      const int32_t scale = in_.read_int();
      json_ += decimal_text(in_.read_bytes(), scale);
      return;
    }
    json_ += '{';
    for (const Shape& field : record.children) {
      append_json_string(json_, field.name);
      json_ += ':';
      append(field);
      json_ += ',';
    }
    close('}');
  }

  void append_items(const Shape& item, bool have_keys) {
    json_ += have_keys ? '{' : '[';
    in_.read_items([&] {
      if (have_keys) {
        append_json_string(json_, in_.read_bytes());
        json_ += ':';
      }
      append(item);
      json_ += ',';
    });
    close(have_keys ? '}' : ']');
  }

  avro::Decoder in_;
  std::string& json_;
};

}  // namespace

void append_avro_as_json(const Shape& shape, std::string_view bytes, std::string& json) {
  AvroTranscriber transcriber(bytes, json);
  try {
    transcriber.append(shape);
    if (transcriber.is_at_end()) return;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Corrupt) throw;
  }
  fail(ErrorKind::Invalid, "the bytes do not follow the Avro schema, or need --registry");
}

}  // namespace serac::ingestion
