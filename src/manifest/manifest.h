#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "spec/data_file.h"

namespace serac {

enum class EntryStatus : uint8_t { Existing = 0, Added = 1, Deleted = 2 };

/// The sequence number of what a commit adds, until the commit has its own.
inline constexpr int64_t kUnassignedSequence = -1;

/// A manifest's line for one file, with all that it inherits filled in.
struct ManifestEntry {
  EntryStatus status = EntryStatus::Added;
  int64_t snapshot_id = 0;
  int64_t sequence_number = kUnassignedSequence;
  /// Unknown in manifests from before it was specified.
  std::optional<int64_t> file_sequence_number{};
  DataFile file{};

  bool is_live() const { return status != EntryStatus::Deleted; }
};

/// The values of one partition field in a manifest.
struct FieldSummary {
  bool contains_null = false;
  std::optional<bool> contains_nan{};
  std::optional<std::string> lower{};
  std::optional<std::string> upper{};

  bool operator==(const FieldSummary&) const = default;
};

/// A number for each status. Version 1 need not record them.
struct CountsByStatus {
  std::optional<int64_t> added{};
  std::optional<int64_t> existing{};
  std::optional<int64_t> deleted{};

  bool is_known() const { return added && existing && deleted; }
  std::optional<int64_t> live() const {
    return added && existing ? std::optional(*added + *existing) : std::nullopt;
  }
  void add(EntryStatus status, int64_t count) {
    auto& total = status == EntryStatus::Added      ? added
                  : status == EntryStatus::Existing ? existing
                                                    : deleted;
    total = total.value_or(0) + count;
  }

  bool operator==(const CountsByStatus&) const = default;
};

/// A manifest list's line for one manifest.
struct ManifestFile {
  std::string path{};
  int64_t length = 0;
  int32_t spec_id = 0;
  bool holds_deletes = false;
  int64_t sequence_number = 0;
  int64_t min_sequence_number = 0;
  std::optional<int64_t> added_snapshot_id{};
  CountsByStatus files{};
  CountsByStatus rows{};
  /// One for each partition field, or none.
  std::vector<FieldSummary> partitions{};
  std::optional<std::string> key_metadata{};
  std::optional<int64_t> first_row_id{};

  bool operator==(const ManifestFile&) const = default;
};

}  // namespace serac
