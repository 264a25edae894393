#pragma once

#include <string_view>

#include "serac/schema.h"

// The test behind bbox_intersects(), on shapes and on the bounds of files. The types are Geometry
// and Geography.

namespace serac {

inline constexpr const char* kBoxTestName = "bbox_intersects";

/// Its edges belong to it. For a geography, xmin above xmax means that it crosses the antimeridian.
struct Box {
  double xmin = 0;
  double ymin = 0;
  double xmax = 0;
  double ymax = 0;
};

/// Throws ErrorKind::Invalid for NaN, a minimum above its maximum, or a place off the globe.
void check_box(TypeId type, const Box& box);

/// For a geometry, whether the box around its vertices meets `box`. For a geography, whether that
/// of one of its points, lines or rings does: the latitudes between its vertices, and the
/// longitudes that its edges cross. Any correct bounds of a file enclose these, whatever the edges'
/// algorithm. Throws as walk_wkb().
bool shape_meets(TypeId type, std::string_view wkb, const Box& box);

/// False only if no shape within a manifest's bounds can meet the box.
bool bounds_may_meet(TypeId type, std::string_view lower, std::string_view upper, const Box& box);

}  // namespace serac
