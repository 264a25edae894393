#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include "base/bytes.h"

namespace serac::avro {

/// Appends Avro's binary encoding to a string. Optional values are unions with null first.
class Encoder {
 public:
  explicit Encoder(std::string& out) : out_(out) {}

  void write_long(int64_t value) {
    append_varint(out_, (static_cast<uint64_t>(value) << 1) ^ static_cast<uint64_t>(value >> 63));
  }

  void write_boolean(bool value) { out_ += static_cast<char>(value); }
  void write_fixed(std::string_view bytes) { out_ += bytes; }

  void write_bytes(std::string_view bytes) {
    write_long(std::ssize(bytes));
    out_ += bytes;
  }

  /// The tag of an optional value, which must follow if it is present. Returns `is_present`.
  bool write_presence(bool is_present) {
    write_long(is_present ? 1 : 0);
    return is_present;
  }

  void write_optional(std::optional<int64_t> value) {
    if (write_presence(value.has_value())) write_long(*value);
  }

  void write_optional(const std::optional<std::string>& bytes) {
    if (write_presence(bytes.has_value())) write_bytes(*bytes);
  }

  /// An array or map, whose items `write_item` writes.
  template <typename Items, typename WriteItem>
  void write_items(const Items& items, WriteItem write_item) {
    if (std::ssize(items) > 0) write_long(std::ssize(items));
    for (const auto& item : items) write_item(item);
    write_long(0);
  }

 private:
  std::string& out_;
};

}  // namespace serac::avro
