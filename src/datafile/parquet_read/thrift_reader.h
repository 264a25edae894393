#pragma once

#include "datafile/parquet_read/byte_reader.h"

namespace serac::parquet_read {

/// Reads Thrift's compact protocol, starting at a struct. Each accessor takes the pending value,
/// and throws if that is of another type.
class ThriftReader {
 public:
  explicit ThriftReader(std::string_view bytes) : in_(bytes) {}

  std::string_view rest() const { return in_.rest(); }

  bool has_integer() const { return pending_ >= Wire::Byte && pending_ <= Wire::Long; }

  bool boolean();
  int64_t integer();
  int32_t int32();
  std::string_view binary();

  /// Calls `on_field` with each id of a struct. Values that it does not take are skipped.
  template <typename OnField>
  void fields(OnField&& on_field) {
    enter(Wire::Struct);
    for (int id = 0; next_field(id);) {
      on_field(id);
      if (pending_ != Wire::None) skip();
    }
    --depth_;
  }

  /// Calls `on_item`, which must take it, for each item of a list.
  template <typename OnItem>
  void items(OnItem&& on_item) {
    enter(Wire::List);
    const auto [type, count] = list_header();
    for (uint64_t i = 0; i < count; ++i) {
      pend_item(type);
      on_item();
    }
    --depth_;
  }

  /// The id of a union's member, whose value is skipped.
  int member();

 private:
  enum class Wire : uint8_t {
    None,
    True,
    False,
    Byte,
    Short,
    Int,
    Long,
    Double,
    Binary,
    List,
    Set,
    Map,
    Struct,
    Uuid,
  };

  void take(Wire type);
  void enter(Wire type);
  bool next_field(int& id);
  std::pair<Wire, uint64_t> list_header();
  void pend_item(Wire type);
  void skip();

  ByteReader in_;
  Wire pending_ = Wire::Struct;
  int depth_ = 0;
};

}  // namespace serac::parquet_read
