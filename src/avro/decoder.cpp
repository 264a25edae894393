#include "avro/decoder.h"

#include "serac/error.h"

namespace serac::avro {

void fail_malformed() { throw Error(ErrorKind::Corrupt, "its Avro data is truncated or damaged"); }

void Decoder::skip_varints(int64_t count) {
  // Each byte without its top bit ends one number.
  constexpr uint64_t kLowBits = 0x0101'0101'0101'0101;
  const char* next = next_;
  for (; count > 0 && end_ - next >= 8; next += 8) {
    // Each byte of this holds how many numbers end at it or before it.
    const uint64_t ended = ((~load_little_endian<uint64_t>(next) >> 7) & kLowBits) * kLowBits;
    if (const auto in_word = static_cast<int64_t>(ended >> 56); in_word < count) {
      count -= in_word;
      continue;
    }
    const uint64_t reached = (ended + (0x80 - count) * kLowBits) & (kLowBits << 7);
    next_ = next + std::countr_zero(reached) / 8 + 1;
    return;
  }
  for (; count > 0; ++next) {
    if (next == end_) fail_malformed();
    count -= (*next & 0x80) == 0 ? 1 : 0;
  }
  next_ = next;
}

void Decoder::skip_items(const Node& collection) {
  const Node& item = collection.children[0];
  for (BlockHeader block = read_block_header(); block.count > 0; block = read_block_header()) {
    if (block.bytes >= 0) {
      read_fixed(block.bytes);
    } else if (collection.kind == Kind::Array && item.varints > 0) {
      skip_varints(block.count * item.varints);
    } else {
      for (int64_t i = 0; i < block.count; ++i) {
        if (collection.kind == Kind::Map) read_bytes();
        skip(item);
      }
    }
  }
}

void Decoder::skip(const Node& node) {
  switch (node.kind) {
    case Kind::Null: break;
    case Kind::Boolean: read_fixed(1); break;
    case Kind::Int:
    case Kind::Long:
    case Kind::Enum: read_long(); break;
    case Kind::Float: read_fixed(4); break;
    case Kind::Double: read_fixed(8); break;
    case Kind::Bytes:
    case Kind::String: read_bytes(); break;
    case Kind::Fixed: read_fixed(node.size); break;
    case Kind::Record:
      for (const Node& field : node.children) skip(field);
      break;
    case Kind::Array:
    case Kind::Map: skip_items(node); break;
    case Kind::Union:
      if (const Node* branch = read_branch(node)) skip(*branch);
      break;
  }
}

}  // namespace serac::avro
