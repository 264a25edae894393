#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// The little of Protocol Buffers that it takes to work on an ORC file's tail.

namespace serac {

struct ProtoField {
  int number = 0;
  /// Of a string or a message.
  std::string_view contents{};
  /// With its tag, as it is in the message.
  std::string_view encoded{};
};

std::vector<ProtoField> proto_fields(std::string_view message);
/// The contents of the first field of that number. Empty if there is none.
std::string_view find_proto_field(std::string_view message, int number);

class ProtoWriter {
 public:
  ProtoWriter& number(int field, uint64_t value);
  ProtoWriter& signed_number(int field, int64_t value);
  ProtoWriter& real(int field, double value);
  ProtoWriter& bytes(int field, std::string_view contents);
  ProtoWriter& copy(const ProtoField& field);
  /// An item of a packed list, which has no tag.
  ProtoWriter& varint(uint64_t value);

  const std::string& message() const { return message_; }

 private:
  std::string message_;
};

}  // namespace serac
