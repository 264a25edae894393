#pragma once

#include <memory>

#include "base/runtime.h"
#include "storage/file_io.h"

namespace serac {

/// What code that touches a table's files works with. Cheap to copy.
struct Context {
  std::shared_ptr<Runtime> runtime;
  std::shared_ptr<FileIO> io;

  /// For tasks that each read a file at such a location.
  ThreadPool& pool_for(std::string_view location) const {
    return is_remote(location) ? runtime->io_pool : runtime->pool;
  }
};

}  // namespace serac
