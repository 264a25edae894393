#pragma once

#include <arrow/type_fwd.h>

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <vector>

#include "catalog/table_state.h"
#include "manifest/manifest.h"

// What the metadata tables are made from. scan/metadata_tables.h is their face.

namespace serac {

/// A value of any type. A struct's members, a list's elements and a map's keys and values (in
/// turn) are its items. NULL by default.
struct Cell {
  Cell() = default;
  Cell(Value primitive) : value(std::move(primitive)) {}
  Cell(int64_t number) : value(number) {}
  Cell(std::string text) : value(std::move(text)) {}
  template <typename T>
  Cell(const std::optional<T>& optional) : Cell(optional ? Cell(*optional) : Cell()) {}

  static Cell nested(std::vector<Cell> items) {
    Cell cell;
    cell.items = std::move(items);
    return cell;
  }

  Value value;
  std::optional<std::vector<Cell>> items;
};

using Row = std::vector<Cell>;
using EmitRow = std::function<void(const Row&)>;

/// Rows come in parts, such as one for each manifest, so that they need not be in memory at once.
struct MetadataRows {
  size_t parts = 1;
  std::function<void(size_t part, const EmitRow& emit)> read;
};

std::shared_ptr<arrow::RecordBatchReader> in_batches(std::span<const Field> columns,
                                                     MetadataRows rows, std::stop_token stop);

struct MetadataSource {
  TableState table;
  TableVersion version;
  std::stop_token stop;
  /// The cells of other columns may be left NULL.
  std::vector<std::string> wanted_columns;
};

struct MetadataTable {
  std::vector<Field> columns;
  std::function<MetadataRows(const MetadataSource&)> open;
};

/// Which of a table's manifests a metadata table is about.
struct ManifestChoice {
  bool data = true;
  bool deletes = true;
  /// Those of every snapshot, each once, rather than of one.
  bool all_snapshots = false;
};
std::vector<ManifestFile> choose_manifests(const MetadataSource& source, ManifestChoice choice);

MetadataTable snapshots_table();
MetadataTable history_table();
MetadataTable refs_table();
MetadataTable metadata_log_table();
MetadataTable manifests_table(bool all_snapshots);
MetadataTable files_table(const TableMetadata& metadata, ManifestChoice choice);
MetadataTable entries_table(const TableMetadata& metadata, bool all_snapshots);
MetadataTable partitions_table(const TableMetadata& metadata);
MetadataTable position_deletes_table(const TableMetadata& metadata);

}  // namespace serac
