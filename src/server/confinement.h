#pragma once

#include <memory>
#include <string>
#include <vector>

#include "spec/table_metadata.h"
#include "storage/file_io.h"

namespace serac::server {

/// Folders, and so the locations strictly inside them, whatever links lead there.
class Folders {
 public:
  Folders() = default;
  /// Nothing is held whose name starts as one of `except` does.
  explicit Folders(std::span<const std::string> folders, std::span<const std::string> except = {});

  /// False too for a location that is relative, or has a segment such as "..".
  bool hold(std::string_view location) const;
  /// Refuses one that they do not hold.
  void require(std::string_view location) const;

 private:
  std::vector<std::string> folders_;
  std::vector<std::string> except_;
};

/// Refuses every location that `allowed` does not hold. With a table, it quietly spares the files
/// outside that table's folders, which its metadata can name without owning them.
std::shared_ptr<FileIO> confined_io(std::shared_ptr<FileIO> io,
                                    std::shared_ptr<const Folders> allowed,
                                    MetadataPtr table = nullptr);

}  // namespace serac::server
