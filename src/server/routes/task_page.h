#pragma once

#include <map>

#include "base/json.h"
#include "scan/scan_plan.h"

namespace serac::server {

/// Gathers scan tasks as the protocol spells them, with each delete file once.
class TaskPage {
 public:
  /// `residual` is JSON, and goes with every task.
  TaskPage(const TableMetadata& metadata, std::string residual)
      : metadata_(metadata), residual_(std::move(residual)) {}

  void add(const ScanTask& task);
  bool is_full() const;
  int64_t size() const { return count_; }

  /// Writes file-scan-tasks and delete-files into an object that is open.
  void write(JsonWriter& out) const;

 private:
  std::string file_json(const DataFile& file);
  int64_t number_of(const DeleteFilePtr& file);

  const TableMetadata& metadata_;
  const std::string residual_;
  std::map<int32_t, Type> partition_types_;
  std::map<DeleteFilePtr, int64_t> delete_numbers_;
  /// The items of two lists.
  std::string tasks_;
  std::string deletes_;
  int64_t count_ = 0;
};

}  // namespace serac::server
