#include "commit/change.h"

namespace serac {
namespace {

class MetadataChange final : public Change {
 public:
  explicit MetadataChange(BuildUpdates build) : build_(std::move(build)) {}
  std::vector<TableUpdate> build(const TableState& table) override { return build_(table); }

 private:
  BuildUpdates build_;
};

}  // namespace

std::unique_ptr<Change> metadata_change(BuildUpdates build) {
  return std::make_unique<MetadataChange>(std::move(build));
}

}  // namespace serac
