#include "spatial/extent.h"

#include "base/bytes.h"
#include "spatial/wkb.h"

namespace serac {

void Extent::Span::add(const Span& other) {
  // NaN passes neither test.
  if (other.low < low) low = other.low;
  if (other.high > high) high = other.high;
}

void Extent::add_shape(std::string_view wkb) {
  struct Adder final : ShapeVisitor {
    explicit Adder(Extent& into) : extent(into) {}
    void visit(const VertexRun& run) override {
      extent.has_edges_ |= run.size > 1;
      for (uint32_t index = 0; index < run.size; ++index) {
        const auto [x, y, z, m] = run[index];
        (x < 0 ? extent.west_ : extent.east_).add({x, x});
        extent.y_.add({y, y});
        extent.z_.add({z, z});
        extent.m_.add({m, m});
      }
    }
    Extent& extent;
  } adder(*this);
  walk_wkb(wkb, adder);
}

void Extent::add(const Extent& other) {
  for (const auto span : {&Extent::west_, &Extent::east_, &Extent::y_, &Extent::z_, &Extent::m_}) {
    (this->*span).add(other.*span);
  }
  has_edges_ |= other.has_edges_;
}

Extent::Span Extent::x() const {
  Span both = west_;
  both.add(east_);
  return both;
}

std::optional<std::pair<std::string, std::string>> Extent::bounds(TypeId type) const {
  Span across = x();
  if (across.is_empty() || y_.is_empty()) return std::nullopt;
  if (type == TypeId::Geography) {
    if (has_edges_ || across.low < -180 || across.high > 180 || y_.low < -90 || y_.high > 90) {
      return std::nullopt;
    }
    if (!west_.is_empty() && !east_.is_empty() &&
        west_.high + 360 - east_.low < across.high - across.low) {
      across = {east_.low, west_.high};
    }
  }
  const auto corner = [&](double Span::* end) {
    std::string point;
    append_little_endian(point, across.*end);
    append_little_endian(point, y_.*end);
    if (z_.is_empty() && m_.is_empty()) return point;
    append_little_endian(point, z_.is_empty() ? std::numeric_limits<double>::quiet_NaN() : z_.*end);
    if (!m_.is_empty()) append_little_endian(point, m_.*end);
    return point;
  };
  return std::pair(corner(&Span::low), corner(&Span::high));
}

}  // namespace serac
