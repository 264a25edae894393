#include "variant/view.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "base/utf8.h"
#include "spec/value.h"

namespace serac {
namespace {

[[noreturn]] void fail_malformed_variant(std::string_view why) {
  fail(ErrorKind::Corrupt, "a variant is malformed: {}", why);
}

std::string_view first_bytes(std::string_view bytes, uint64_t count) {
  if (count > bytes.size()) fail_malformed_variant("it ends too early");
  return bytes.substr(0, count);
}

uint32_t unsigned_at(std::string_view bytes, uint64_t start, size_t width) {
  uint32_t value = 0;
  std::memcpy(&value, first_bytes(bytes, start + width).data() + start, width);
  return value;
}

template <typename Wide>
Wide sign_extended(std::string_view bytes) {
  Wide value = (bytes.back() & 0x80) != 0 ? -1 : 0;
  std::memcpy(&value, bytes.data(), bytes.size());
  return value;
}

/// Java sorts by UTF-16, in which the code points from U+E000 to U+FFFF come after all others.
bool is_before_in_utf16(std::string_view a, std::string_view b) {
  const auto rank = [](char byte) {
    const auto unit = static_cast<uint8_t>(byte);
    return unit == 0xee || unit == 0xef ? unit + 0x10 : unit;
  };
  return std::ranges::lexicographical_compare(a, b, {}, rank, rank);
}

void check_primitive(const VariantView& value) {
  const VariantKind kind = value.kind();
  if (kind == VariantKind::String && !is_valid_utf8(value.bytes())) {
    fail_malformed_variant("a string is not UTF-8");
  }
  if (is_decimal(kind) &&
      std::max(value.scale(), count_digits(value.unscaled())) > kMaxDecimalDigits) {
    fail_malformed_variant("a decimal has more than 38 digits");
  }
  if (kind == VariantKind::Time && (value.integer() < 0 || value.integer() >= kMicrosPerDay)) {
    fail_malformed_variant("a time lies outside the day");
  }
}

}  // namespace

size_t width_of(VariantKind kind) {
  using enum VariantKind;
  switch (kind) {
    case Int8: return 1;
    case Int16: return 2;
    case Int32:
    case Date:
    case Float:
    case Decimal4: return 4;
    case Int64:
    case Double:
    case Decimal8:
    case Time:
    case Timestamp:
    case TimestampTz:
    case TimestampNs:
    case TimestampTzNs: return 8;
    case Decimal16:
    case Uuid: return 16;
    default: return 0;
  }
}

VariantKind decimal_kind(int precision) {
  using enum VariantKind;
  return precision <= 9 ? Decimal4 : precision <= 18 ? Decimal8 : Decimal16;
}

int count_digits(Int128 unscaled) {
  int digits = 1;
  for (Int128 limit = 10; unscaled >= limit || unscaled <= -limit; limit *= 10) {
    if (++digits > kMaxDecimalDigits) break;
  }
  return digits;
}

VariantView::VariantView(std::span<const std::string_view> names, std::string_view bytes)
    : names_(names) {
  const uint32_t first = unsigned_at(bytes, 0, 1);
  const auto header = static_cast<uint8_t>(first >> 2);
  const uint32_t basic_type = first & 3;
  if (basic_type >= 2) {
    kind_ = basic_type == 2 ? VariantKind::Object : VariantKind::Array;
    read_nested_header(bytes, header);
    return;
  }
  if (basic_type == 0 && header > std::to_underlying(VariantKind::Uuid)) {
    fail(ErrorKind::Unsupported, "a variant holds a value of the unknown type {}", header);
  }
  kind_ = basic_type == 1 ? VariantKind::String : static_cast<VariantKind>(header);
  uint64_t length = basic_type == 1 ? header : width_of(kind_);
  if (is_decimal(kind_)) data_ = 2;
  if (basic_type == 0 && (kind_ == VariantKind::String || kind_ == VariantKind::Binary)) {
    length = unsigned_at(bytes, 1, 4);
    data_ = 5;
  }
  encoded_ = first_bytes(bytes, data_ + length);
}

void VariantView::read_nested_header(std::string_view bytes, uint8_t header) {
  const bool is_object = kind_ == VariantKind::Object;
  const size_t size_width = (header & (is_object ? 16 : 4)) != 0 ? 4 : 1;
  offset_width_ = (header & 3) + 1;
  id_width_ = is_object ? (header >> 2 & 3) + 1 : 0;
  size_ = unsigned_at(bytes, 1, size_width);
  ids_ = 1 + size_width;
  offsets_ = ids_ + size_t{size_} * id_width_;
  data_ = offsets_ + (size_t{size_} + 1) * offset_width_;
  encoded_ = first_bytes(bytes, data_ + unsigned_at(bytes, data_ - offset_width_, offset_width_));
}

int64_t VariantView::integer() const { return sign_extended<int64_t>(bytes()); }

Int128 VariantView::unscaled() const { return sign_extended<Int128>(bytes()); }

uint32_t VariantView::offset(uint32_t index) const {
  return unsigned_at(encoded_, offsets_ + size_t{index} * offset_width_, offset_width_);
}

uint32_t VariantView::name_id(uint32_t index) const {
  return unsigned_at(encoded_, ids_ + size_t{index} * id_width_, id_width_);
}

VariantView VariantView::item(uint32_t index) const {
  return {names_, encoded_.substr(std::min(data_ + offset(index), encoded_.size()))};
}

VariantView VariantReader::read(EncodedVariant variant) {
  if (std::max(variant.metadata.size(), variant.value.size()) > kMaxVariantBytes) {
    fail(ErrorKind::Unsupported, "a variant is over the limit of 128 MiB");
  }
  if (!has_metadata_ || variant.metadata != metadata_) {
    has_metadata_ = false;
    metadata_ = variant.metadata;
    read_metadata();
    has_metadata_ = true;
  }
  const VariantView value(names_, variant.value);
  if (value.encoded_.size() != variant.value.size()) fail_malformed_variant("bytes follow its end");
  name_bytes_ = 0;
  check(value, 0);
  return value;
}

void VariantReader::read_metadata() {
  const std::string_view metadata = metadata_;
  names_.clear();
  const uint32_t header = unsigned_at(metadata, 0, 1);
  if (const uint32_t version = header & 15; version != 1) {
    fail(ErrorKind::Unsupported, "a variant is of version {}, and only 1 is known", version);
  }
  const size_t width = (header >> 6) + 1;
  const size_t count = unsigned_at(metadata, 1, width);
  // The specification's examples give an empty dictionary no offset.
  if (count > 0) {
    const std::string_view text =
        metadata.substr(first_bytes(metadata, 1 + (count + 2) * width).size());
    for (size_t id = 0; id < count; ++id) {
      const uint32_t start = unsigned_at(metadata, 1 + (id + 1) * width, width);
      const uint32_t end = unsigned_at(metadata, 1 + (id + 2) * width, width);
      if (start > end) fail_malformed_variant("its names overlap");
      if (!is_valid_utf8(names_.emplace_back(first_bytes(text, end).substr(start)))) {
        fail_malformed_variant("a name is not UTF-8");
      }
    }
  }
  if (order_ == Order::Sorted) {
    first_bytes(metadata, 1 + 2 * width);
    const bool says_sorted = (header & 16) != 0;
    if (says_sorted && !std::ranges::is_sorted(names_) &&
        !std::ranges::is_sorted(names_, is_before_in_utf16)) {
      fail_malformed_variant("its names are not in the order that it claims");
    }
  }
}

void VariantReader::check(const VariantView& value, int depth) {
  if (!value.is_nested()) return check_primitive(value);
  if (depth == kMaxVariantDepth) {
    fail(ErrorKind::Unsupported, "a variant is nested more than {} deep", kMaxVariantDepth);
  }
  if (value.kind() == VariantKind::Object) check_names(value);
  // Items that share bytes could make a small value stand for a vast one.
  size_t room = value.bytes().size();
  for (uint32_t index = 0; index < value.size(); ++index) {
    const VariantView item = value.item(index);
    if (item.encoded_.size() > room) fail_malformed_variant("its items overlap");
    room -= item.encoded_.size();
    check(item, depth + 1);
  }
}

void VariantReader::check_names(const VariantView& object) {
  bool rises = true;
  for (uint32_t index = 0; index < object.size(); ++index) {
    if (object.name_id(index) >= names_.size()) fail_malformed_variant("a member has no name");
    name_bytes_ += object.name(index).size();
    if (name_bytes_ > kMaxVariantNameBytes) {
      fail(ErrorKind::Unsupported, "the names of a variant's members take more than 512 MiB");
    }
    rises = rises && (index == 0 || object.name(index - 1) < object.name(index));
  }
  if (rises) return;
  std::vector<std::string_view> names;
  for (uint32_t index = 0; index < object.size(); ++index) names.push_back(object.name(index));
  const bool is_in_order =
      order_ == Order::Any || std::ranges::is_sorted(names, is_before_in_utf16);
  std::ranges::sort(names);
  if (std::ranges::adjacent_find(names) != names.end()) {
    fail_malformed_variant("an object has two members of one name");
  }
  if (!is_in_order) fail_malformed_variant("an object's members are not sorted by name");
}

}  // namespace serac
