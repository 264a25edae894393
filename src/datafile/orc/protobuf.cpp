#include "datafile/orc/protobuf.h"

#include "base/bytes.h"
#include "base/error.h"

namespace serac {
namespace {

/// Wire types.
constexpr uint8_t kVarint = 0;
constexpr uint8_t kEightBytes = 1;
constexpr uint8_t kSized = 2;
constexpr uint8_t kFourBytes = 5;

[[noreturn]] void fail_malformed() { fail(ErrorKind::Corrupt, "its ORC footer is damaged"); }

std::string_view take(std::string_view& in, uint64_t size) {
  if (size > in.size()) fail_malformed();
  const std::string_view taken = in.substr(0, size);
  in.remove_prefix(size);
  return taken;
}

uint64_t take_varint(std::string_view& in) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const auto byte = static_cast<uint8_t>(take(in, 1)[0]);
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
  fail_malformed();
}

}  // namespace

std::vector<ProtoField> proto_fields(std::string_view message) {
  std::vector<ProtoField> fields;
  while (!message.empty()) {
    const std::string_view start = message;
    const uint64_t tag = take_varint(message);
    ProtoField& field = fields.emplace_back(static_cast<int>(tag >> 3));
    switch (tag & 7) {
      case kVarint: take_varint(message); break;
      case kEightBytes: take(message, 8); break;
      case kSized: field.contents = take(message, take_varint(message)); break;
      case kFourBytes: take(message, 4); break;
      default: fail_malformed();
    }
    field.encoded = start.substr(0, start.size() - message.size());
  }
  return fields;
}

std::string_view find_proto_field(std::string_view message, int number) {
  for (const ProtoField& field : proto_fields(message)) {
    if (field.number == number) return field.contents;
  }
  return {};
}

ProtoWriter& ProtoWriter::varint(uint64_t value) {
  append_varint(message_, value);
  return *this;
}

ProtoWriter& ProtoWriter::number(int field, uint64_t value) {
  return varint(field << 3 | kVarint).varint(value);
}

ProtoWriter& ProtoWriter::signed_number(int field, int64_t value) {
  return number(field, (static_cast<uint64_t>(value) << 1) ^ static_cast<uint64_t>(value >> 63));
}

ProtoWriter& ProtoWriter::real(int field, double value) {
  append_little_endian(varint(field << 3 | kEightBytes).message_, value);
  return *this;
}

ProtoWriter& ProtoWriter::bytes(int field, std::string_view contents) {
  varint(field << 3 | kSized).varint(contents.size()).message_ += contents;
  return *this;
}

ProtoWriter& ProtoWriter::copy(const ProtoField& field) {
  message_ += field.encoded;
  return *this;
}

}  // namespace serac
