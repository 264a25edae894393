#pragma once

#include "maintain/job.h"
#include "serac/health.h"

namespace serac {

/// What the current snapshot's manifests tell: all of Health but its findings and what can be
/// reclaimed.
struct Measures {
  Health health;
  /// Whether sorting all the files would make look-ups by the table's order much cheaper.
  bool is_out_of_order = false;
};

Measures measure(const Job& job);

}  // namespace serac
