#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

// Well-known binary in ISO's form, of either byte order.

namespace serac {

/// Of collections inside each other, with the shapes in the innermost.
inline constexpr int kMaxShapeDepth = 16;

/// By their numbers in WKB.
enum class ShapeKind : uint8_t {
  Point = 1,
  LineString,
  Polygon,
  MultiPoint,
  MultiLineString,
  MultiPolygon,
  Collection,
};

struct ShapeType {
  ShapeKind kind = ShapeKind::Point;
  bool has_z = false;
  bool has_m = false;

  int dimensions() const { return 2 + (has_z ? 1 : 0) + (has_m ? 1 : 0); }
  /// The byte order and the type's number, for little-endian WKB.
  std::string header() const;
  bool operator==(const ShapeType&) const = default;
};

/// X, Y, Z and M. What a shape lacks is NaN, as is all of an empty point.
using Vertex = std::array<double, 4>;

/// The vertices of a point, a line, or one ring of a polygon.
struct VertexRun {
  ShapeType type;
  uint32_t size = 0;
  const char* bytes = nullptr;
  bool is_big_endian = false;

  /// As they are stored: type.dimensions() for each vertex.
  double coordinate(size_t index) const;
  Vertex operator[](uint32_t index) const;
};

class ShapeVisitor {
 public:
  virtual ~ShapeVisitor() = default;

  /// `parts` are a polygon's rings or a collection's shapes. A point or line has one run instead.
  virtual void open(ShapeType /*type*/, uint32_t /*parts*/) {}
  virtual void visit(const VertexRun& /*run*/) {}
  virtual void close() {}
};

/// Safe on any bytes. Throws ErrorKind::Corrupt, perhaps after some calls, unless they are one
/// shape.
void walk_wkb(std::string_view wkb, ShapeVisitor& visitor);
void check_wkb(std::string_view wkb);

/// The same shape with every part little-endian.
std::string to_little_endian_wkb(std::string_view wkb);

}  // namespace serac
