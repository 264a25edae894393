#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "catalog/table_state.h"
#include "follow/position.h"
#include "storage/descriptor.h"

namespace serac::following {

/// The file that keeps a follower's position. Only one object has it at a time, in any process.
class Checkpoint {
 public:
  /// `options` are those that decide what is sent where, by their flags. The file need not exist.
  Checkpoint(std::string_view file, const TableState& table, Properties options);

  /// Nothing if there is no file. Throws if it is that of another table, or of other options.
  std::optional<Position> load() const;
  /// Atomic, and durable when it returns.
  void save(const Position& position) const;

 private:
  const std::string name_;
  const std::filesystem::path path_;
  const std::string table_name_;
  const std::string table_uuid_;
  const Properties options_;
  const Descriptor lock_;
};

}  // namespace serac::following
