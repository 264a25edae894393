#include "maintain/carry_over.h"

#include <arrow/array/array_base.h>
#include <arrow/array/array_binary.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <unordered_map>

#include "base/error.h"
#include "changelog/row_codec.h"
#include "datafile/arrow_stream.h"
#include "datafile/arrow_values.h"
#include "modify/rewrite.h"
#include "scan/delete_loader.h"
#include "scan/metadata_columns.h"
#include "scan/table_reader.h"

namespace serac {
namespace {

using RowVisitor =
    std::function<void(const std::string& encoded, const arrow::RecordBatch& batch, int64_t row)>;

/// Encodes the first `compared` columns.
void for_each_row(ScanSource source, std::vector<ScanTask> tasks, std::vector<Field> columns,
                  size_t compared, const RowVisitor& visit) {
  source.tasks = std::make_shared<const std::vector<ScanTask>>(std::move(tasks));
  const auto reader = read_in_order(std::move(source), std::move(columns));
  std::string encoded;
  while (const auto batch = next_batch(*reader)) {
    std::vector<ValueEncoder> encoders;
    for (size_t i = 0; i < compared; ++i) encoders.emplace_back(*batch->column_data()[i]);
    for (int64_t row = 0; row < batch->num_rows(); ++row) {
      encoded.clear();
      for (const ValueEncoder& encoder : encoders) encoder.append(row, encoded);
      visit(encoded, *batch, row);
    }
  }
}

/// A filter that some rows pass, and few others, so that the search for them decodes little.
class Sieve {
 public:
  explicit Sieve(std::span<const Field> fields) {
    constexpr size_t kMostColumns = 3;
    for (size_t i = 0; i < fields.size() && columns_.size() < kMostColumns; ++i) {
      const TypeId id = fields[i].type.id;
      if (id == TypeId::Int || id == TypeId::Long || id == TypeId::String || is_timestamp(id)) {
        columns_.emplace_back(&fields[i], static_cast<int>(i));
      }
    }
  }

  void add(const arrow::RecordBatch& batch, int64_t row) {
    constexpr size_t kMostValues = 100'000;
    for (Column& column : columns_) {
      column.values.push_back(value_at(column.field->type, *batch.column(column.place), row));
    }
    std::erase_if(columns_, [&](const Column& column) {
      return is_null(column.values.back()) || column.values.size() > kMostValues;
    });
  }

  Expr filter() const {
    std::vector<Expr> tests;
    for (const Column& column : columns_) {
      tests.push_back(predicate(Op::In, column.field->id, column.field->type, column.values));
    }
    return conjunction(std::move(tests));
  }

 private:
  struct Column {
    const Field* field = nullptr;
    int place = 0;
    std::vector<Value> values{};
  };
  std::vector<Column> columns_;
};

/// Of some live rows: how many live rows of the group come before each, after `first`.
void add_ranks(const PositionSet& rows, const PositionSet& deleted, int64_t count, int64_t first,
               PositionSet& ranks) {
  std::vector<int64_t> gaps;
  std::vector<int64_t> found;
  rows.for_each(0, count, [&](std::span<const int64_t> positions) {
    gaps.clear();
    found.clear();
    deleted.for_each(positions.front(), positions.back(), [&](std::span<const int64_t> some) {
      gaps.insert(gaps.end(), some.begin(), some.end());
    });
    const int64_t shift = first - deleted.count_below(positions.front());
    auto gap = gaps.begin();
    for (const int64_t position : positions) {
      while (gap != gaps.end() && *gap < position) ++gap;
      found.push_back(position + shift - (gap - gaps.begin()));
    }
    ranks.add(found);
  });
}

void find_by_counting(const ScanSource& source, const RewrittenGroup& group,
                      std::span<const ScanTask> rows, FilePositions& found) {
  std::map<std::string_view, const PositionSet*> wanted;
  for (const ScanTask& task : rows) wanted[task.file.path] = task.only.get();
  DeleteLoader loader(source, nullptr);
  PositionSet ranks;
  int64_t live = 0;
  for (const ScanTask& task : group.originals) {
    const PositionSet deleted = loader.load_positions(task);
    const int64_t count = task.file.record_count;
    if (const auto of_file = wanted.find(task.file.path); of_file != wanted.end()) {
      add_ranks(*of_file->second, deleted, count, live, ranks);
    }
    live += count - deleted.count_below(count);
  }
  int64_t copied = 0;
  for (const DataFile& file : group.copies) copied += file.record_count;
  if (copied != live) {
    fail(ErrorKind::Corrupt, "files of {} hold {} rows, where their manifests promise {}",
         source.table.id.to_string(), copied, live);
  }
  int64_t first = 0;
  std::vector<int64_t> positions;
  for (const DataFile& file : group.copies) {
    ranks.for_each(first, first + file.record_count, [&](std::span<const int64_t> some) {
      positions.assign(some.begin(), some.end());
      for (int64_t& position : positions) position -= first;
      std::shared_ptr<PositionSet>& all = found[file.path];
      if (!all) all = std::make_shared<PositionSet>();
      all->add(positions);
    });
    first += file.record_count;
  }
}

void find_by_values(const ScanSource& source, std::vector<ScanTask> originals,
                    std::span<const DataFile> copies, FilePositions& found) {
  constexpr int64_t kEntryBytes = 96;
  const TableMetadata& metadata = *source.table.metadata;
  MemoryBudget& budget = source.table.context.runtime->memory;
  std::vector<Field> columns = layout_with_lineage(metadata).fields;
  const size_t compared = columns.size();

  const bool has_lineage = originals[0].file.first_row_id.has_value();
  std::unordered_map<std::string, int64_t> wanted;
  Reservation memory(budget);
  Sieve sieve(metadata.schema().fields);
  for_each_row(source, std::move(originals), columns, compared,
               [&](const std::string& encoded, const arrow::RecordBatch& batch, int64_t row) {
                 if (++wanted[encoded] > 1) return;
                 sieve.add(batch, row);
                 memory.resize(memory.bytes() + kEntryBytes + std::ssize(encoded));
                 if (memory.bytes() <= budget.limit() / 2) return;
                 fail(ErrorKind::Conflict,
                      "another writer deleted more rows of {} than a compaction can carry over",
                      source.table.id.to_string());
               });
  if (wanted.empty()) return;

  std::vector<ScanTask> tasks;
  for (const DataFile& file : copies) {
    ScanTask& task = tasks.emplace_back(ScanTask{.file = file, .residual = sieve.filter()});
    // Without one, a reader ignores the lineage that a file stores.
    if (has_lineage) task.file.first_row_id = 0;
    if (found.contains(file.path)) task.except = found[file.path];
  }
  for (const int32_t id : {kFileColumnId, kPositionColumnId}) {
    columns.push_back(metadata_column(metadata, id));
  }
  std::map<std::string, std::vector<int64_t>> positions;
  for_each_row(source, std::move(tasks), columns, compared,
               [&](const std::string& encoded, const arrow::RecordBatch& batch, int64_t row) {
                 const auto match = wanted.find(encoded);
                 if (match == wanted.end()) return;
                 if (--match->second == 0) wanted.erase(match);
                 const arrow::StringArray paths(batch.column_data()[compared]);
                 positions[paths.GetString(row)].push_back(
                     batch.column_data().back()->GetValues<int64_t>(1)[row]);
               });
  if (!wanted.empty()) {
    fail(ErrorKind::Conflict, "another writer deleted rows of {} whose copies cannot be found",
         source.table.id.to_string());
  }
  for (const auto& [path, some] : positions) {
    std::shared_ptr<PositionSet>& all = found[path];
    if (!all) all = std::make_shared<PositionSet>();
    all->add(some);
  }
}

}  // namespace

void find_copies(const ScanSource& source, const RewrittenGroup& group, std::vector<ScanTask> rows,
                 FilePositions& found) {
  const auto has_only_positions = [](const ScanTask& task) {
    return task.equality_deletes.empty();
  };
  if (group.keeps_order && std::ranges::all_of(group.originals, has_only_positions)) {
    return find_by_counting(source, group, rows, found);
  }
  find_by_values(source, std::move(rows), group.copies, found);
}

}  // namespace serac
