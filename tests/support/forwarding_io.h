#pragma once

#include <memory>

#include "storage/file_io.h"

namespace serac::test {

/// The local disk, for tests that override some of its calls.
class ForwardingIO : public FileIO {
 public:
  std::shared_ptr<InputFile> open(std::string_view at) override { return local_->open(at); }
  std::unique_ptr<OutputFile> create(std::string_view at) override { return local_->create(at); }
  void remove(std::string_view at) override { local_->remove(at); }
  std::vector<std::string> list(std::string_view at) override { return local_->list(at); }
  std::vector<FileStatus> list_tree(std::string_view at) override { return local_->list_tree(at); }
  void sync(std::span<const std::string> files, std::string_view durable_folder) override {
    local_->sync(files, durable_folder);
  }

 private:
  std::shared_ptr<FileIO> local_ = local_file_io();
};

}  // namespace serac::test
