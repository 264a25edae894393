#include "commit/change.h"

namespace serac {
namespace {

class MetadataChange final : public Change {
 public:
  MetadataChange(BuildUpdates build, std::string created_uuid)
      : build_(std::move(build)), created_uuid_(std::move(created_uuid)) {}
  std::vector<TableUpdate> build(const TableState& table) override { return build_(table); }
  bool is_in(const TableMetadata& metadata) const override {
    return !created_uuid_.empty() && metadata.uuid == created_uuid_;
  }

 private:
  BuildUpdates build_;
  std::string created_uuid_;
};

}  // namespace

std::unique_ptr<Change> metadata_change(BuildUpdates build, std::string created_uuid) {
  return std::make_unique<MetadataChange>(std::move(build), std::move(created_uuid));
}

}  // namespace serac
