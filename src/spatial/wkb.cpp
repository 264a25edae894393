#include "spatial/wkb.h"

#include <bit>
#include <limits>
#include <utility>

#include "base/bytes.h"
#include "base/error.h"

namespace serac {
namespace {

[[noreturn]] void fail_malformed_wkb(std::string_view why) {
  fail(ErrorKind::Corrupt, "a shape is not valid WKB: {}", why);
}

class WkbWalker {
 public:
  WkbWalker(std::string_view wkb, ShapeVisitor& visitor) : rest_(wkb), visitor_(visitor) {}

  void walk() {
    walk_shape(nullptr, 1);
    if (!rest_.empty()) fail_malformed_wkb("bytes follow its end");
  }

 private:
  const char* take(uint64_t count) {
    if (count > rest_.size()) fail_malformed_wkb("it ends too early");
    return std::exchange(rest_, rest_.substr(count)).data();
  }

  uint32_t take_number() {
    const char* bytes = take(sizeof(uint32_t));
    return is_big_endian_ ? load_big_endian<uint32_t>(bytes) : load_little_endian<uint32_t>(bytes);
  }

  ShapeType take_type() {
    const char order = *take(1);
    if (order != 0 && order != 1) fail_malformed_wkb("it starts with no byte order");
    is_big_endian_ = order == 0;
    const uint32_t number = take_number();
    if (number >> 29 != 0) fail_malformed_wkb("it is in PostGIS's extended form, not ISO's");
    const uint32_t kind = number % 1000;
    const uint32_t dimensions = number / 1000;
    if (kind < 1 || kind > std::to_underlying(ShapeKind::Collection) || dimensions > 3) {
      fail_malformed_wkb(std::format("the type {} is none of the seven simple ones", number));
    }
    return {static_cast<ShapeKind>(kind), (dimensions & 1) != 0, (dimensions & 2) != 0};
  }

  void take_run(ShapeType type, uint32_t size) {
    visitor_.visit(
        {type, size, take(uint64_t{size} * type.dimensions() * sizeof(double)), is_big_endian_});
  }

  static void check_member(ShapeType member, ShapeType parent) {
    if (member.has_z != parent.has_z || member.has_m != parent.has_m) {
      fail_malformed_wkb("its parts differ in their dimensions");
    }
    if (parent.kind != ShapeKind::Collection &&
        std::to_underlying(member.kind) + 3 != std::to_underlying(parent.kind)) {
      fail_malformed_wkb("a part is of the wrong type");
    }
  }

  void walk_shape(const ShapeType* parent, int depth) {
    if (depth > kMaxShapeDepth) {
      fail(ErrorKind::Unsupported, "a shape is nested more than {} deep", kMaxShapeDepth);
    }
    const ShapeType type = take_type();
    if (parent != nullptr) check_member(type, *parent);
    const uint32_t count = type.kind == ShapeKind::Point ? 1 : take_number();
    const bool is_run = type.kind <= ShapeKind::LineString;
    visitor_.open(type, is_run ? 0 : count);
    if (is_run) take_run(type, count);
    for (uint32_t part = 0; !is_run && part < count; ++part) {
      type.kind == ShapeKind::Polygon ? take_run(type, take_number())
                                      : walk_shape(&type, depth + 1);
    }
    visitor_.close();
  }

  std::string_view rest_;
  ShapeVisitor& visitor_;
  /// Of the shape that was started last.
  bool is_big_endian_ = false;
};

struct LittleEndianCopy final : ShapeVisitor {
  void open(ShapeType type, uint32_t parts) override {
    wkb += type.header();
    if (type.kind > ShapeKind::LineString) append_little_endian(wkb, parts);
  }

  void visit(const VertexRun& run) override {
    if (run.type.kind != ShapeKind::Point) append_little_endian(wkb, run.size);
    const size_t count = size_t{run.size} * run.type.dimensions();
    if (!run.is_big_endian) return void(wkb.append(run.bytes, count * sizeof(double)));
    for (size_t index = 0; index < count; ++index) append_little_endian(wkb, run.coordinate(index));
  }

  std::string wkb;
};

}  // namespace

std::string ShapeType::header() const {
  std::string bytes(1, '\1');
  append_little_endian<uint32_t>(
      bytes, std::to_underlying(kind) + (has_z ? 1000 : 0) + (has_m ? 2000 : 0));
  return bytes;
}

double VertexRun::coordinate(size_t index) const {
  const char* at = bytes + index * sizeof(double);
  return is_big_endian ? std::bit_cast<double>(load_big_endian<uint64_t>(at))
                       : load_little_endian<double>(at);
}

Vertex VertexRun::operator[](uint32_t index) const {
  constexpr double kAbsent = std::numeric_limits<double>::quiet_NaN();
  const size_t first = size_t{index} * type.dimensions();
  return {coordinate(first), coordinate(first + 1), type.has_z ? coordinate(first + 2) : kAbsent,
          type.has_m ? coordinate(first + type.dimensions() - 1) : kAbsent};
}

void walk_wkb(std::string_view wkb, ShapeVisitor& visitor) { WkbWalker(wkb, visitor).walk(); }

void check_wkb(std::string_view wkb) {
  ShapeVisitor nobody;
  walk_wkb(wkb, nobody);
}

std::string to_little_endian_wkb(std::string_view wkb) {
  LittleEndianCopy copy;
  copy.wkb.reserve(wkb.size());
  walk_wkb(wkb, copy);
  return std::move(copy.wkb);
}

}  // namespace serac
