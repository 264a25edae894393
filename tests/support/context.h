#pragma once

#include "storage/context.h"

namespace serac {

inline Context local_context(Properties conf = {}) {
  return {std::make_shared<Runtime>(std::move(conf)), local_file_io()};
}

}  // namespace serac
