#include "ingest/dead_letters.h"

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "base/error.h"
#include "base/utf8.h"
#include "datafile/arrow_stream.h"
#include "datafile/arrow_values.h"
#include "ingest/rows/column_buffer.h"
#include "ingest/secrecy.h"
#include "ingest/tables.h"
#include "scan/table_reader.h"
#include "server/http/message.h"
#include "spec/schema.h"
#include "write/table_writer.h"

namespace serac::ingestion {
namespace {

const Schema& letter_schema() {
  static const Schema schema = Schema::parse(
      "source string, target string, source_partition int, source_offset long, reason string, "
      "key string, value string, key_bytes binary, value_bytes binary, rejected_at timestamptz");
  return schema;
}

/// The text where it is UTF-8, and the bytes where it is not.
std::pair<Value, Value> text_and_bytes(std::optional<std::string_view> bytes) {
  if (!bytes) return {};
  if (is_valid_utf8(*bytes)) return {std::string(*bytes), Value()};
  return {Value(), std::string(*bytes)};
}

/// A partition, an offset and a text. Several records of a file can share a line.
using LetterId = std::tuple<Value, Value, Value>;

LetterId id_of_letter(const Record& record) {
  return {int64_t{record.partition}, record.number, text_and_bytes(record.value).first};
}

const Field& letter_column(const TableState& table, std::string_view name) {
  return *find_field_named(table.metadata->schema().fields, name);
}

Expr filter_for(const TableState& table, const SourceName& source, const TableId& target,
                std::span<const Rejection> rejections) {
  const auto test = [&](std::string_view name, Op op, Value value) {
    const Field& column = letter_column(table, name);
    return predicate(op, column.id, column.type, {std::move(value)});
  };
  const auto [first, last] =
      std::ranges::minmax(rejections, {}, [](const Rejection& one) { return one.record->number; });
  return conjunction({test("source", Op::In, source.stored),
                      test("target", Op::In, target.to_string()),
                      test("source_offset", Op::GreaterEqual, first.record->number),
                      test("source_offset", Op::LessEqual, last.record->number)});
}

std::multiset<LetterId> letters_in(const TableState& table, const Expr& filter) {
  const std::vector columns{letter_column(table, "source_partition"),
                            letter_column(table, "source_offset"), letter_column(table, "value")};
  const auto reader = read_in_order({table, current_version(*table.metadata), filter}, columns);
  std::multiset<LetterId> letters;
  while (const auto batch = next_batch(*reader)) {
    for (int64_t row = 0; row < batch->num_rows(); ++row) {
      const auto cell = [&](int at) { return value_at(columns[at].type, *batch->column(at), row); };
      letters.emplace(cell(0), cell(1), cell(2));
    }
  }
  return letters;
}

}  // namespace

void check_takes_dead_letters(const TableState& table) {
  for (const Field& needed : letter_schema().fields) {
    const Field* column = find_field_named(table.metadata->schema().fields, needed.name);
    if (column != nullptr && column->type == needed.type) continue;
    fail(ErrorKind::Invalid, "{} cannot take dead letters: it has no column {} of type {}",
         table.id.to_string(), needed.name, needed.type.to_string());
  }
}

bool add_dead_letters(const std::shared_ptr<CatalogBackend>& catalog, const TableId& id,
                      const SourceName& source, const TableId& target,
                      const Properties& target_properties, std::span<const Rejection> rejections) {
  const Properties encryption = encrypted_like(
      target_properties,
      std::vector<std::string>{"reason", "key", "value", "key_bytes", "value_bytes"});
  bool has_added = false;
  change_or_create(catalog, state_of(*catalog, id), [&](TableTransaction& transaction) {
    if (!transaction.table().metadata) {
      transaction.create(letter_schema(), {.properties = streaming_properties(encryption)});
    }
    check_takes_dead_letters(transaction.table());
    keep_encrypted(transaction, encryption);
    const TableState table = transaction.table();
    const Expr filter =
        source.can_rewind() ? filter_for(table, source, target, rejections) : always(false);
    std::multiset<LetterId> known = letters_in(table, filter);
    const Type row_type = struct_type(letter_schema().fields);
    ColumnBuffer rows(row_type);
    const int64_t now = table.context.runtime->now_ms() * 1000;
    for (const auto& [record, place, reason, needs_growth] : rejections) {
      if (known.extract(id_of_letter(*record))) continue;
      const auto [key, key_bytes] = text_and_bytes(record->key);
      const auto [value, value_bytes] = text_and_bytes(record->value);
      const std::vector<Value> cells{source.stored,
                                     target.to_string(),
                                     int64_t{record->partition},
                                     record->number,
                                     server::as_utf8(reason),
                                     key,
                                     value,
                                     key_bytes,
                                     value_bytes,
                                     now};
      for (size_t at = 0; at < cells.size(); ++at) rows.child(at).add(cells[at]);
      rows.close_nested();
    }
    has_added = rows.size() > 0;
    if (!has_added) return;
    TableWriter writer(table);
    writer.write(rows.finish_rows());
    SnapshotEdit edit;
    edit.added = writer.finish();
    if (source.can_rewind()) edit.read = RowsRead{filter};
    transaction.edit(std::move(edit));
  });
  return has_added;
}

}  // namespace serac::ingestion
