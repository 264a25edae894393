#pragma once

#include <arrow/io/type_fwd.h>

#include <cstdint>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace serac {
class SpillFile;
}

namespace serac::text {

/// A file to load, which can be read any number of times. Cheap to copy.
class SourceFile {
 public:
  /// A pipe, or "-" for standard input, is first copied to a spill file in `temp_folder`.
  SourceFile(const std::string& path, const std::string& temp_folder, const std::stop_token& stop);

  /// Stands for a stream in messages, and cannot be opened.
  explicit SourceFile(std::string name) : name_(std::move(name)) {}

  /// For messages.
  const std::string& name() const { return name_; }
  int64_t size() const { return size_; }
  /// In lower case, without the dot, and without .gz or .zst.
  std::string extension() const;
  /// The "country" of each folder on its path that is named like "country=DE".
  std::vector<std::string> folder_columns() const;
  std::shared_ptr<arrow::io::RandomAccessFile> open() const;

 private:
  std::string name_;
  int64_t size_ = 0;
  std::shared_ptr<SpillFile> copy_;
};

/// "orders.csv, line 12", and with a column "orders.csv, line 12, column amount".
std::string place(std::string_view file, int64_t line, std::string_view column = {});

/// The start of a value for a message: in single quotes, with control characters made visible.
std::string excerpt(std::string_view value);

}  // namespace serac::text
