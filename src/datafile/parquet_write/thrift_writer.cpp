#include "datafile/parquet_write/thrift_writer.h"
#include "base/bytes.h"

#include <utility>

namespace serac {

ThriftWriter& ThriftWriter::begin_item() {
  last_ids_.push_back(0);
  return *this;
}

ThriftWriter& ThriftWriter::begin_struct(int id) { return field(id, Kind::Struct).begin_item(); }

ThriftWriter& ThriftWriter::end() {
  last_ids_.pop_back();
  out_.push_back(0);
  return *this;
}

ThriftWriter& ThriftWriter::boolean(int id, bool value) {
  return field(id, value ? Kind::True : Kind::False);
}

ThriftWriter& ThriftWriter::i8(int id, int8_t value) {
  field(id, Kind::I8);
  out_ += static_cast<char>(value);
  return *this;
}

ThriftWriter& ThriftWriter::i16(int id, int16_t value) {
  return field(id, Kind::I16).integer_item(value);
}

ThriftWriter& ThriftWriter::i32(int id, int32_t value) {
  return field(id, Kind::I32).integer_item(value);
}

ThriftWriter& ThriftWriter::i64(int id, int64_t value) {
  return field(id, Kind::I64).integer_item(value);
}

ThriftWriter& ThriftWriter::bytes(int id, std::string_view value) {
  return field(id, Kind::Bytes).bytes_item(value);
}

ThriftWriter& ThriftWriter::list(int id, Kind items, size_t count) {
  field(id, Kind::List);
  const size_t short_count = count < 15 ? count : 15;
  out_.push_back(static_cast<char>(short_count << 4 | std::to_underlying(items)));
  if (short_count == 15) varint(count);
  return *this;
}

ThriftWriter& ThriftWriter::boolean_item(bool value) {
  out_.push_back(static_cast<char>(value ? Kind::True : Kind::False));
  return *this;
}

ThriftWriter& ThriftWriter::integer_item(int64_t value) {
  varint(static_cast<uint64_t>(value) << 1 ^ static_cast<uint64_t>(value >> 63));
  return *this;
}

ThriftWriter& ThriftWriter::bytes_item(std::string_view value) {
  varint(value.size());
  return raw(value);
}

ThriftWriter& ThriftWriter::raw(std::string_view encoded) {
  out_ += encoded;
  return *this;
}

ThriftWriter& ThriftWriter::field(int id, Kind kind) {
  const int step = id - std::exchange(last_ids_.back(), id);
  out_.push_back(static_cast<char>((step <= 15 ? step << 4 : 0) | std::to_underlying(kind)));
  return step <= 15 ? *this : integer_item(id);
}

void ThriftWriter::varint(uint64_t value) { append_varint(out_, value); }

}  // namespace serac
