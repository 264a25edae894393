#include "datafile/parquet_read/thrift_reader.h"

#include <utility>

namespace serac::parquet_read {
namespace {

constexpr int kMaxDepth = 32;

[[noreturn]] void malformed() { corrupt("Parquet metadata is malformed"); }

}  // namespace

void ThriftReader::take(Wire type) {
  if (std::exchange(pending_, Wire::None) != type) malformed();
}

void ThriftReader::enter(Wire type) {
  take(type);
  if (++depth_ > kMaxDepth) malformed();
}

bool ThriftReader::boolean() {
  const bool value = pending_ == Wire::True;
  take(value ? Wire::True : Wire::False);
  return value;
}

int64_t ThriftReader::integer() {
  if (!has_integer()) malformed();
  return std::exchange(pending_, Wire::None) == Wire::Byte ? in_.byte() : in_.zigzag();
}

int32_t ThriftReader::int32() {
  const int64_t value = integer();
  if (!std::in_range<int32_t>(value)) malformed();
  return static_cast<int32_t>(value);
}

std::string_view ThriftReader::binary() {
  take(Wire::Binary);
  return in_.take(in_.varint());
}

int ThriftReader::member() {
  int found = 0;
  fields([&](int id) { found = id; });
  return found;
}

bool ThriftReader::next_field(int& id) {
  const uint8_t header = in_.byte();
  if (header == 0) return false;
  id = static_cast<int16_t>(header >> 4 != 0 ? id + (header >> 4) : in_.zigzag());
  pending_ = static_cast<Wire>(header & 15);
  if (pending_ == Wire::None) malformed();
  return true;
}

std::pair<ThriftReader::Wire, uint64_t> ThriftReader::list_header() {
  const uint8_t header = in_.byte();
  const uint64_t count = header >> 4 == 15 ? in_.varint() : header >> 4;
  if (count > rest().size()) malformed();
  return {static_cast<Wire>(header & 15), count};
}

void ThriftReader::pend_item(Wire type) {
  pending_ = type;
  if (type == Wire::True || type == Wire::False) {
    pending_ = in_.byte() == 1 ? Wire::True : Wire::False;
  }
}

void ThriftReader::skip() {
  switch (pending_) {
    case Wire::True:
    case Wire::False: break;
    case Wire::Byte:
    case Wire::Short:
    case Wire::Int:
    case Wire::Long: integer(); break;
    case Wire::Double: in_.take(8); break;
    case Wire::Uuid: in_.take(16); break;
    case Wire::Binary: binary(); break;
    case Wire::Struct: member(); break;
    case Wire::List:
    case Wire::Set:
      pending_ = Wire::List;
      items([&] { skip(); });
      break;
    case Wire::Map: {
      enter(Wire::Map);
      const uint64_t count = in_.varint();
      const uint8_t types = count == 0 ? 0 : in_.byte();
      for (uint64_t i = 0; i < count; ++i) {
        for (const int type : {types >> 4, types & 15}) {
          pend_item(static_cast<Wire>(type));
          skip();
        }
      }
      --depth_;
      break;
    }
    default: malformed();
  }
  pending_ = Wire::None;
}

}  // namespace serac::parquet_read
