#include "variant/builder.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "base/bytes.h"
#include "base/error.h"
#include "base/text.h"

namespace serac {
namespace {

constexpr size_t kLongestShortString = 63;
constexpr uint32_t kMostSmallItems = 255;

uint8_t bytes_to_hold(uint64_t value) {
  return static_cast<uint8_t>(std::max((std::bit_width(value) + 7) / 8, 1));
}

void append_low_bytes(std::string& out, auto value, size_t width) {
  out.append(reinterpret_cast<const char*>(&value), width);
}

void check_size(uint64_t bytes) {
  if (bytes > kMaxVariantBytes) fail(ErrorKind::Invalid, "a variant is over the limit of 128 MiB");
}

}  // namespace

VariantBuilder::Node& VariantBuilder::add_node(VariantKind kind) {
  check_size(primitives_.size() + nodes_.size());
  return nodes_.emplace_back(kind, static_cast<uint32_t>(names_.size() - 1),
                             static_cast<uint32_t>(nodes_.size() + 1),
                             static_cast<uint32_t>(primitives_.size()));
}

void VariantBuilder::add(VariantKind kind, std::string_view bytes) {
  Node& node = add_node(kind);
  if (kind == VariantKind::String && bytes.size() <= kLongestShortString) {
    primitives_ += static_cast<char>(bytes.size() << 2 | 1);
  } else {
    primitives_ += static_cast<char>(std::to_underlying(kind) << 2);
    if (kind == VariantKind::String || kind == VariantKind::Binary) {
      append_little_endian(primitives_, static_cast<uint32_t>(bytes.size()));
    }
  }
  primitives_ += bytes;
  node.bytes = primitives_.size() - node.start;
}

void VariantBuilder::add_integer(VariantKind kind, int64_t value) {
  add(kind, {reinterpret_cast<const char*>(&value), width_of(kind)});
}

void VariantBuilder::add_double(double value) {
  add_integer(VariantKind::Double, std::bit_cast<int64_t>(value));
}

void VariantBuilder::add_decimal(VariantKind kind, Int128 unscaled, int scale) {
  add_node(kind).bytes = 2 + width_of(kind);
  primitives_ += static_cast<char>(std::to_underlying(kind) << 2);
  primitives_ += static_cast<char>(scale);
  append_low_bytes(primitives_, unscaled, width_of(kind));
}

void VariantBuilder::add_copy(const VariantView& value) {
  if (is_decimal(value.kind())) return add_decimal(value.kind(), value.unscaled(), value.scale());
  if (!value.is_nested()) return add(value.kind(), value.bytes());
  open(value.kind());
  for (uint32_t index = 0; index < value.size(); ++index) {
    if (value.kind() == VariantKind::Object) name_next(value.name(index));
    add_copy(value.item(index));
  }
  close();
}

void VariantBuilder::open(VariantKind kind) {
  if (std::ssize(open_) == kMaxVariantDepth) {
    fail(ErrorKind::Invalid, "a variant is nested more than {} deep", kMaxVariantDepth);
  }
  open_.push_back(static_cast<uint32_t>(nodes_.size()));
  add_node(kind);
}

void VariantBuilder::close() {
  nodes_[open_.back()].end = static_cast<uint32_t>(nodes_.size());
  open_.pop_back();
}

void VariantBuilder::name_next(std::string_view name) {
  if (name_text_.size() + name.size() > kMaxVariantNameBytes) {
    fail(ErrorKind::Invalid, "the names of a variant's members take more than 512 MiB");
  }
  names_.push_back({name_text_.size(), name.size()});
  name_text_ += name;
}

std::string_view VariantBuilder::text_of(const Name& name) const {
  return std::string_view(name_text_).substr(name.start, name.size);
}

void VariantBuilder::write_metadata() {
  const auto text_at = [&](uint32_t place) { return text_of(names_[place]); };
  order_.resize(names_.size());
  std::iota(order_.begin(), order_.end(), 0);
  std::ranges::sort(order_, {}, text_at);
  uint32_t count = 0;
  uint64_t bytes = 0;
  for (const uint32_t place : order_) {
    if (count == 0 || text_at(place) != text_at(order_[count - 1])) {
      order_[count++] = place;
      bytes += names_[place].size;
    }
    names_[place].id = count - 1;
  }
  order_.resize(count);

  const uint8_t width = bytes_to_hold(std::max<uint64_t>(bytes, count));
  check_size(1 + (count + uint64_t{2}) * width + bytes);
  constexpr int kSortedVersion1 = 0x11;
  metadata_.assign(1, static_cast<char>(kSortedVersion1 | (width - 1) << 6));
  append_low_bytes(metadata_, count, width);
  uint64_t offset = 0;
  for (const uint32_t place : order_) {
    append_low_bytes(metadata_, std::exchange(offset, offset + names_[place].size), width);
  }
  append_low_bytes(metadata_, offset, width);
  for (const uint32_t place : order_) metadata_ += text_at(place);
  order_.clear();
}

void VariantBuilder::measure(uint32_t index) {
  Node& node = nodes_[index];
  uint64_t data = 0;
  uint32_t highest_id = 0;
  for (uint32_t item = index + 1; item < node.end; item = nodes_[item].end) {
    ++node.items;
    data += nodes_[item].bytes;
    if (node.kind == VariantKind::Object) {
      highest_id = std::max(highest_id, names_[nodes_[item].name].id);
    }
  }
  node.id_width = node.kind == VariantKind::Object ? bytes_to_hold(highest_id) : 0;
  node.offset_width = bytes_to_hold(data);
  node.bytes = (node.items > kMostSmallItems ? 5 : 2) + uint64_t{node.items} * node.id_width +
               (node.items + uint64_t{1}) * node.offset_width + data;
}

void VariantBuilder::write_value(uint32_t index) {
  const Node& node = nodes_[index];
  if (node.kind < VariantKind::Object)
    return void(value_.append(primitives_, node.start, node.bytes));
  const size_t first = order_.size();
  for (uint32_t item = index + 1; item < node.end; item = nodes_[item].end) order_.push_back(item);
  const std::span<uint32_t> items = std::span(order_).subspan(first);

  const int is_large = node.items > kMostSmallItems ? 1 : 0;
  const int header = node.kind == VariantKind::Object ? is_large << 6 | (node.id_width - 1) << 4 | 2
                                                      : is_large << 4 | 3;
  value_ += static_cast<char>(header | (node.offset_width - 1) << 2);
  append_low_bytes(value_, node.items, is_large != 0 ? 4 : 1);
  if (node.kind == VariantKind::Object) {
    const auto id_of = [&](uint32_t item) { return names_[nodes_[item].name].id; };
    std::ranges::sort(items, {}, id_of);
    if (const auto twice = std::ranges::adjacent_find(items, {}, id_of); twice != items.end()) {
      fail(ErrorKind::Invalid, "an object has two members named '{}'",
           first_code_points(text_of(names_[nodes_[*twice].name]), 80));
    }
    for (const uint32_t item : items) append_low_bytes(value_, id_of(item), node.id_width);
  }
  uint64_t offset = 0;
  for (const uint32_t item : items) {
    append_low_bytes(value_, std::exchange(offset, offset + nodes_[item].bytes), node.offset_width);
  }
  append_low_bytes(value_, offset, node.offset_width);
  // By place, since nested items make `order_` grow.
  for (size_t place = first; place < first + node.items; ++place) write_value(order_[place]);
  order_.resize(first);
}

EncodedVariant VariantBuilder::finish() {
  write_metadata();
  for (auto index = static_cast<uint32_t>(nodes_.size()); index-- > 0;) {
    if (nodes_[index].kind >= VariantKind::Object) measure(index);
  }
  check_size(nodes_.front().bytes);
  value_.clear();
  write_value(0);
  clear();
  return {metadata_, value_};
}

void VariantBuilder::clear() {
  nodes_.clear();
  open_.clear();
  primitives_.clear();
  names_.clear();
  name_text_.clear();
}

}  // namespace serac
