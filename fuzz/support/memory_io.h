#pragma once

#include <memory>
#include <string_view>

#include "storage/context.h"

namespace serac::fuzz {

/// The bytes must outlive it.
std::shared_ptr<InputFile> file_of(std::string_view bytes);

/// A new runtime with one thread, a clock that stands still and the same chances each time, and
/// files that are only in memory, whatever their locations.
Context memory_context();

}  // namespace serac::fuzz
