#include "spatial/box.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/bytes.h"
#include "base/error.h"
#include "spatial/extent.h"
#include "spatial/wkb.h"

namespace serac {
namespace {

/// From one longitude eastwards to another.
struct Arc {
  double west;
  double east;

  bool holds(double x) const {
    return west <= east ? x >= west && x <= east : x >= west || x <= east;
  }
  bool holds_antimeridian() const { return holds(180) || holds(-180); }
  bool meets(const Arc& other) const {
    return holds(other.west) || other.holds(west) ||
           (holds_antimeridian() && other.holds_antimeridian());
  }
};

bool spans_meet(Extent::Span span, double low, double high) {
  return !span.is_empty() && span.low <= high && span.high >= low;
}

/// Nothing for an edge that ends at a pole or goes over one, and so crosses no longitude.
std::optional<Arc> arc_between(const Vertex& a, const Vertex& b) {
  const auto [low, high] = std::minmax(a[0], b[0]);
  if (high - low == 180 || std::abs(a[1]) == 90 || std::abs(b[1]) == 90) return std::nullopt;
  return high - low < 180 ? Arc{low, high} : Arc{high, low};
}

struct GlobeTest final : ShapeVisitor {
  explicit GlobeTest(const Box& wanted) : box(wanted) {}

  void visit(const VertexRun& run) override {
    const Arc longitudes{box.xmin, box.xmax};
    Extent::Span latitudes;
    bool crosses = false;
    std::optional<Vertex> previous;
    for (uint32_t index = 0; index < run.size; ++index) {
      const Vertex vertex = run[index];
      if (std::isnan(vertex[0]) || std::isnan(vertex[1])) {
        previous.reset();
        continue;
      }
      latitudes.add({vertex[1], vertex[1]});
      const std::optional<Arc> edge = previous ? arc_between(*previous, vertex) : std::nullopt;
      crosses = crosses || longitudes.meets(edge.value_or(Arc{vertex[0], vertex[0]}));
      previous = vertex;
    }
    meets = meets || (crosses && spans_meet(latitudes, box.ymin, box.ymax));
  }

  const Box& box;
  bool meets = false;
};

}  // namespace

void check_box(TypeId type, const Box& box) {
  const auto is_within = [](double value, double limit) { return std::abs(value) <= limit; };
  if (type != TypeId::Geography) {
    if (box.xmin <= box.xmax && box.ymin <= box.ymax) return;
    fail(ErrorKind::Invalid,
         "{} takes xmin, ymin, xmax and ymax, with no minimum above its maximum", kBoxTestName);
  }
  if (is_within(box.xmin, 180) && is_within(box.xmax, 180) && is_within(box.ymin, 90) &&
      is_within(box.ymax, 90) && box.ymin <= box.ymax) {
    return;
  }
  fail(ErrorKind::Invalid,
       "{} takes a geography's west, south, east and north: longitudes from -180 to 180, and "
       "rising latitudes from -90 to 90",
       kBoxTestName);
}

bool shape_meets(TypeId type, std::string_view wkb, const Box& box) {
  if (type == TypeId::Geography) {
    GlobeTest test(box);
    walk_wkb(wkb, test);
    return test.meets;
  }
  Extent extent;
  extent.add_shape(wkb);
  return spans_meet(extent.x(), box.xmin, box.xmax) && spans_meet(extent.y(), box.ymin, box.ymax);
}

bool bounds_may_meet(TypeId type, std::string_view lower, std::string_view upper, const Box& box) {
  const auto is_point = [](std::string_view bound) {
    return bound.size() == 16 || bound.size() == 24 || bound.size() == 32;
  };
  if (!is_point(lower) || !is_point(upper)) return true;
  const auto [xmin, ymin] = load_little_endian<std::array<double, 2>>(lower.data());
  const auto [xmax, ymax] = load_little_endian<std::array<double, 2>>(upper.data());
  const bool on_globe = type == TypeId::Geography;
  const bool is_sound =
      ymin <= ymax && (on_globe ? std::abs(xmin) <= 180 && std::abs(xmax) <= 180 : xmin <= xmax);
  if (!is_sound) return true;
  return spans_meet({ymin, ymax}, box.ymin, box.ymax) &&
         (on_globe ? Arc{xmin, xmax}.meets({box.xmin, box.xmax})
                   : spans_meet({xmin, xmax}, box.xmin, box.xmax));
}

}  // namespace serac
