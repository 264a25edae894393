#include "scan/scan_plan.h"

#include "scan/file_selector.h"

namespace serac {

struct ScanPlan::State : FileSelector {
  using FileSelector::FileSelector;
};

ScanPlan::ScanPlan(ScanSource source)
    : state_(std::make_unique<State>(std::move(source), std::span<const int32_t>())) {}

ScanPlan::~ScanPlan() = default;

std::optional<ScanTask> ScanPlan::next() { return state_->next(); }

}  // namespace serac
