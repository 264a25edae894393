#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ingest/format/change_reader.h"
#include "ingest/rows/column_buffer.h"
#include "ingest/rows/flat_json.h"
#include "ingest/rows/primitives.h"
#include "variant/builder.h"

namespace serac::ingestion {

/// Makes Arrow rows of JSON. Not thread-safe.
class RowBuilder {
 public:
  /// The first two must outlive this.
  RowBuilder(const FieldPlan& plan, const IngestOptions& options, InputFormat format);

  /// Throws a Misfit, after which cut_to() must be called. Where the record `declares` its types,
  /// its values are as Shape writes them.
  void add(const RowChange& change, bool declares);
  /// A short cut for a record of JSON that is the row itself. Returns false, having added nothing,
  /// if the record has to go the usual way.
  bool try_add_flat(std::string_view json);
  void reserve(size_t rows) { rows_.reserve(rows); }
  size_t size() const { return rows_.size(); }
  void cut_to(size_t size);
  /// Of the last row, in microseconds.
  std::optional<int64_t> event_time() const { return event_time_; }

  std::shared_ptr<arrow::RecordBatch> finish() { return rows_.finish_rows(); }

 private:
  using Node = text::JsonNode;
  void put(const FieldPlan& plan, const Node& value, ColumnBuffer& out);
  void put_null(const FieldPlan& plan, ColumnBuffer& out) const;
  void put_fields(const FieldPlan& plan, const Node& object, const Node* order, ColumnBuffer& out);
  std::optional<size_t> place_of(const FieldPlan& parent, const Node& member) const;
  void put_items(const FieldPlan& plan, const Node& container, ColumnBuffer& out);
  void put_json_in_text(const FieldPlan& plan, std::string_view text, ColumnBuffer& out);
  /// A cell of CSV holds JSON.
  void put_variant(const FieldPlan& plan, const Node& value, ColumnBuffer& out);
  void put_primitive(const FieldPlan& plan, std::string_view text, bool is_quoted,
                     ColumnBuffer& out);

  const FieldPlan& plan_;
  const std::vector<std::string>& nulls_;
  const InputFormat format_;
  ColumnBuffer rows_;
  const FlatJson flat_;
  /// The short cut is given up where it mostly fails.
  int64_t flat_credit_ = 16;
  bool is_delete_ = false;
  bool has_only_key_ = false;

  std::optional<int64_t> event_time_;
  PrimitiveReader primitives_;
  VariantBuilder variants_;
  /// For each struct that is being filled, which of its fields were given.
  std::vector<uint8_t> given_;
};

}  // namespace serac::ingestion
