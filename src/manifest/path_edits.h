#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/runtime.h"

// Copies of manifests and manifest lists that differ only in their locations. They work on the
// Avro records, so that what entries inherit, and fields that Serac does not know, stay as they
// are.

namespace serac {

struct PathEdits {
  /// Throws for a location that cannot be moved.
  std::function<std::string(std::string_view location)> move;
  /// Nothing for a bound that does not say where it would go.
  std::function<std::optional<std::string>(std::string_view bound)> move_bound;
  /// The size of a file's copy, by its old location. Nothing if it is the same.
  std::function<std::optional<int64_t>(const std::string& location)> new_size;
};

std::string edit_paths(const Runtime& runtime, std::string_view file, const PathEdits& edits);

}  // namespace serac
