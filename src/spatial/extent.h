#pragma once

#include <array>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "serac/schema.h"

namespace serac {

/// What some shapes span in each dimension, leaving out NaN.
class Extent {
 public:
  struct Span {
    double low = std::numeric_limits<double>::infinity();
    double high = -std::numeric_limits<double>::infinity();

    bool is_empty() const { return low > high; }
    void add(const Span& other);
  };

  /// Throws as walk_wkb().
  void add_shape(std::string_view wkb);
  void add(const Extent& other);

  Span x() const;
  Span y() const { return y_; }

  /// A manifest's lower and upper bound for a column of that type. Nothing without an X and a Y.
  /// Edges on the globe bulge beyond their ends, so a geography has bounds only if it is all
  /// points. They wrap around at the antimeridian where that is narrower.
  std::optional<std::pair<std::string, std::string>> bounds(TypeId type) const;

 private:
  /// X, below zero and from zero up.
  Span west_;
  Span east_;
  Span y_;
  Span z_;
  Span m_;
  bool has_edges_ = false;
};

}  // namespace serac
