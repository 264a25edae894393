#pragma once

#include <cstdint>

#include "modify/row_changes.h"
#include "sql/materialized/queries.h"

namespace serac::sql {

/// The rows that an incremental refresh takes out of a result and puts in, as one snapshot.
class ResultEdit {
 public:
  ResultEdit(Engine& engine, TableState result);

  /// The result's columns are c0, c1, ... here, and are of these types.
  Names names() const { return numbered("c", types_.size()); }
  const Types& types() const { return types_; }
  /// Its rows before the edit, each followed by its `file` and `position`.
  Node rows() const;

  /// Takes a query of files and positions.
  void remove(Node places);
  void add(Node rows);
  int64_t removed() const { return removed_; }
  int64_t added() const { return added_; }

  void stage(TableTransaction& transaction);

 private:
  Engine& engine_;
  TableState result_;
  Types types_;
  RowChanges changes_;
  int64_t removed_ = 0;
  int64_t added_ = 0;
};

}  // namespace serac::sql
