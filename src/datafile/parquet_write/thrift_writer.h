#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace serac {

/// Builds Thrift's compact protocol. The caller keeps it well nested, and gives each struct's
/// fields by rising id.
class ThriftWriter {
 public:
  enum class Kind : uint8_t {
    True = 1,
    False = 2,
    I8 = 3,
    I16 = 4,
    I32 = 5,
    I64 = 6,
    Bytes = 8,
    List = 9,
    Struct = 12,
  };

  /// Starts a struct that is not a field: the outermost, or an item of a list.
  ThriftWriter& begin_item();
  ThriftWriter& begin_struct(int id);
  ThriftWriter& end();

  ThriftWriter& boolean(int id, bool value);
  ThriftWriter& i8(int id, int8_t value);
  ThriftWriter& i16(int id, int16_t value);
  ThriftWriter& i32(int id, int32_t value);
  ThriftWriter& i64(int id, int64_t value);
  ThriftWriter& bytes(int id, std::string_view value);
  template <typename Enum>
  ThriftWriter& enumerator(int id, Enum value) {
    return i32(id, static_cast<int32_t>(value));
  }

  /// Exactly `count` items must follow. A list of booleans has the kind True.
  ThriftWriter& list(int id, Kind items, size_t count);
  ThriftWriter& boolean_item(bool value);
  ThriftWriter& integer_item(int64_t value);
  ThriftWriter& bytes_item(std::string_view value);
  /// Copies items that are already encoded.
  ThriftWriter& raw(std::string_view encoded);

  std::string take() { return std::move(out_); }

 private:
  ThriftWriter& field(int id, Kind kind);
  void varint(uint64_t value);

  std::string out_;
  /// The last field written in each open struct.
  std::vector<int> last_ids_;
};

}  // namespace serac
