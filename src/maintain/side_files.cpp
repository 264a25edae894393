#include "maintain/side_files.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "write/table_writer.h"

namespace serac {
namespace {

class StatisticsChange final : public Change {
 public:
  StatisticsChange(StatisticsFile file, bool is_of_partitions, std::vector<TableUpdate> new_keys)
      : file_(std::move(file)),
        is_of_partitions_(is_of_partitions),
        new_keys_(std::move(new_keys)) {}

  std::vector<TableUpdate> build(const TableState& table) override {
    if (!table.metadata->find_snapshot(file_.snapshot_id)) {
      fail(ErrorKind::Conflict, "snapshot {} of {} has expired meanwhile", file_.snapshot_id,
           table.id.to_string());
    }
    if (is_of_partitions_) return {update::SetPartitionStatistics{file_}};
    std::vector<TableUpdate> updates = new_keys_;
    updates.emplace_back(update::SetStatistics{file_});
    return updates;
  }

  std::vector<std::string> new_files() const override { return {file_.path}; }

  bool is_in(const TableMetadata& metadata) const override {
    return std::ranges::contains(
        is_of_partitions_ ? metadata.partition_statistics : metadata.statistics, file_.path,
        &StatisticsFile::path);
  }

 private:
  StatisticsFile file_;
  bool is_of_partitions_;
  std::vector<TableUpdate> new_keys_;
};

}  // namespace

std::optional<DataFile> write_side_file(const Job& job, const std::string& folder,
                                        FileFormat format, std::vector<Field> columns,
                                        const std::function<void(const WriteBatch&)>& fill) {
  const auto metadata = std::make_shared<TableMetadata>();
  metadata->schemas = {std::make_shared<const Schema>(std::move(columns))};
  metadata->specs.emplace_back();
  metadata->sort_orders.emplace_back();
  metadata->current_schema_id = metadata->default_spec_id = metadata->default_sort_order_id = 0;
  metadata->properties = {{"write.data.path", folder},
                          {"write.format.default", to_lower(file_format_name(format))},
                          {"write.target-file-size-bytes", std::to_string(int64_t{1} << 50)}};
  TableWriter writer(TableState{job.table.id, "", metadata, job.table.context}, job.stop);
  fill([&](const std::shared_ptr<arrow::RecordBatch>& batch) { writer.write(batch); });
  std::vector<DataFile> files = writer.finish();
  if (files.empty()) return std::nullopt;
  return std::move(files[0]);
}

TableVersion version_for(const TableMetadata& metadata, const StatisticsOptions& options) {
  return options.snapshot_id ? version_by_id(metadata, *options.snapshot_id)
                             : current_version(metadata);
}

void commit_statistics(Job& job, const StatisticsFile& file, bool is_of_partitions,
                       std::vector<TableUpdate> new_keys) {
  job.commit(std::make_unique<StatisticsChange>(file, is_of_partitions, std::move(new_keys)));
}

}  // namespace serac
