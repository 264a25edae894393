#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>

#include "migrate/hive_table.h"

// The files that a table has taken. Manifests forget a file once it is compacted, and never hear of
// one that is copied; snapshots and their statistics expire; a file of our own would be an orphan
// to other engines. That leaves a property, which holds hashes so as to stay small.

namespace serac::hive {

/// In base64, for each partition: the hash of its folder and the number of its files, then for each
/// file the hash of its location and that of its name, size and time. Each has 8 bytes.
inline constexpr std::string_view kLedgerProperty = "serac.migration.taken-files";

struct TakenFile {
  /// Zero once it is known to be gone.
  uint64_t folder = 0;
  /// A move does not change it.
  uint64_t state = 0;

  bool operator==(const TakenFile&) const = default;
};

/// By ledger_hash() of the location.
using Ledger = std::unordered_map<uint64_t, TakenFile>;

/// 64-bit FNV-1a.
uint64_t ledger_hash(std::string_view bytes);
TakenFile ledger_entry(const HiveTable& source, const SourceFile& file);

Ledger ledger_of(const Properties& table_properties);
std::string ledger_to_text(const Ledger& ledger);

}  // namespace serac::hive
