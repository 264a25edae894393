// A scan, with all its skipping, against a model that looks at every row.

#include <arrow/array/array_nested.h>
#include <arrow/record_batch.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <set>

#include "datafile/arrow_status.h"
#include "datafile/arrow_values.h"
#include "scan/hand_made_table.h"
#include "support/deletion_vectors.h"

namespace serac::test {
namespace {

using FieldValues = std::map<int32_t, Value>;

struct ModelRow {
  /// Of the primitives outside lists and maps.
  FieldValues values;
  /// Of each top-level column.
  std::vector<std::string> texts;
  int64_t position = 0;
  Partition partition;
};

bool model_passes(const Expr& expr, const FieldValues& row) {
  const auto child_passes = [&](const Expr& child) { return model_passes(child, row); };
  switch (expr.op) {
    case Op::True: return true;
    case Op::False: return false;
    case Op::And: return std::ranges::all_of(expr.children, child_passes);
    case Op::Or: return std::ranges::any_of(expr.children, child_passes);
    default: return passes(expr, row.at(expr.field_id));
  }
}

void collect_values(const Field& field, const arrow::Array& array, std::span<ModelRow> rows) {
  if (field.type.id == TypeId::Struct) {
    for (int i = 0; const Field& child : field.type.fields) {
      collect_values(child,
                     *unwrap(static_cast<const arrow::StructArray&>(array).GetFlattenedField(i++)),
                     rows);
    }
  } else if (!is_nested(field.type.id)) {
    for (int64_t i = 0; ModelRow& row : rows)
      row.values[field.id] = value_at(field.type, array, i++);
  }
}

class RandomTable {
 public:
  explicit RandomTable(unsigned seed)
      : chance_(seed),
        table_(std::string(kPrimitiveColumns) + ", " + kNestedColumns,
               {.partition_by = kPartitionings[seed % kPartitionings.size()],
                .properties = {{"format-version", "3"}}}) {
    for (int commit = 0; commit < 3; ++commit) {
      std::vector<DataFile> files;
      if (commit > 0 && chance_() % 2 == 0) files.push_back(delete_by_key());
      add_rows(files);
      table_.commit(files);
    }
    if (chance_() % 2 == 0) promote();
  }

  void check_a_scan() {
    const Expr filter = random_filter(2);
    ReadOptions options{.keep_encodings = chance_() % 2 == 0};
    std::vector<size_t> chosen;
    for (size_t i = 0; i < table_.fields().size(); ++i) {
      if (chance_() % 5 != 0) continue;
      chosen.push_back(i);
      options.columns.push_back(table_.fields()[i]);
    }
    options.columns.push_back(table_.fields({"_pos"})[0]);

    std::vector<std::string> expected;
    for (const ModelRow& row : rows_) {
      if (!model_passes(filter, row.values)) continue;
      std::string& line = expected.emplace_back();
      for (const size_t i : chosen) line += row.texts[i] + " ";
      line += std::to_string(row.position);
    }
    const ScanSource source = table_.source(filter);
    ASSERT_EQ(read_splits(source, options, chance_() % 4 == 0 ? filter : always(true)), expected);
    skipped_row_groups += source.counters->row_groups.skipped;
    skipped_pages += source.counters->pages.skipped;
    matches += std::ssize(expected);
  }

  static inline int64_t skipped_row_groups = 0;
  static inline int64_t skipped_pages = 0;
  static inline int64_t matches = 0;

 private:
  static constexpr std::array kPartitionings = {"", "b", "", "bucket(2, s)", "b, bucket(2, d9)",
                                                ""};

  std::vector<ModelRow> model_of(const arrow::RecordBatch& batch) const {
    std::vector<ModelRow> rows(batch.num_rows());
    for (int i = 0; const Field& field : table_.fields()) {
      collect_values(field, *batch.column(i), rows);
      const auto texts = lines_of(*unwrap(batch.SelectColumns({i++})), {&field, 1});
      for (size_t row = 0; row < rows.size(); ++row) rows[row].texts.push_back(texts[row]);
    }
    for (ModelRow& row : rows) {
      for (const PartitionField& field : table_.state().metadata->spec().fields) {
        const Type& type = find_field(table_.fields(), field.source_id)->type;
        row.partition.push_back(field.transform.apply(type, row.values.at(field.source_id)));
      }
    }
    return rows;
  }

  /// One file for each partition among some new rows, and sometimes a deletion vector for it.
  void add_rows(std::vector<DataFile>& files) {
    const BatchPtr batch = random_batch(table_.fields(), 50 + chance_() % 200, chance_);
    std::vector<ModelRow> rows = model_of(*batch);
    std::map<std::string, std::vector<size_t>> by_partition;
    for (size_t i = 0; i < rows.size(); ++i)
      by_partition[partition_key(rows[i].partition)].push_back(i);
    for (const auto& [key, members] : by_partition) {
      arrow::RecordBatchVector slices;
      for (const size_t i : members) slices.push_back(batch->Slice(i, 1));
      const BatchPtr part =
          by_partition.size() == 1 ? batch : unwrap(arrow::ConcatenateRecordBatches(slices));
      DataFile file = table_.file(*part, ParquetLayout::random(chance_));
      file.partition = rows[members[0]].partition;
      files.push_back(file);

      const unsigned deleted_in_8 = chance_() % 2 == 0 ? 0 : chance_() % 9;
      std::vector<int64_t> deleted;
      for (int64_t position = 0; position < file.record_count; ++position) {
        ModelRow& row = rows[members[position]];
        row.position = position;
        chance_() % 8 < deleted_in_8 ? deleted.push_back(position) : rows_.push_back(row);
      }
      if (deleted.empty()) continue;
      files.push_back(write_deletion_vector(table_.new_path(), file.path, deleted));
      files.back().partition = file.partition;
    }
  }

  DataFile delete_by_key() {
    const BatchPtr batch = random_batch(table_.fields(), 5, chance_);
    const std::vector<ModelRow> keys = model_of(*batch);
    std::set<int32_t> ids;
    while (ids.empty() || chance_() % 3 == 0) {
      if (const Field& field = random_primitive(); !is_floating(field.type.id))
        ids.insert(field.id);
    }
    DataFile file = table_.file(*batch, ParquetLayout::random(chance_));
    file.content = FileContent::EqualityDeletes;
    file.equality_ids = {ids.begin(), ids.end()};
    file.partition = keys[0].partition;
    std::erase_if(rows_, [&](const ModelRow& row) {
      return row.partition == file.partition && std::ranges::any_of(keys, [&](const ModelRow& key) {
               return std::ranges::all_of(
                   ids, [&](int32_t id) { return key.values.at(id) == row.values.at(id); });
             });
    });
    return file;
  }

  /// These promotions change neither a Value nor its text.
  void promote() {
    table_.change_schema([](std::vector<Field>& fields) {
      for (Field& field : fields) {
        if (field.type.id == TypeId::Int) field.type.id = TypeId::Long;
        if (field.type.id == TypeId::Decimal)
          field.type.precision = std::min(38, field.type.precision + 9);
      }
    });
  }

  const Field& random_primitive() {
    const Field* field = &table_.fields()[chance_() % table_.fields().size()];
    while (field->type.id == TypeId::Struct)
      field = &field->type.fields[chance_() % field->type.fields.size()];
    return is_nested(field->type.id) ? random_primitive() : *field;
  }

  Expr random_filter(int depth) {
    if (depth > 0 && chance_() % 3 == 0) {
      std::vector children{random_filter(depth - 1), random_filter(depth - 1)};
      return chance_() % 2 == 0 ? conjunction(children) : disjunction(children);
    }
    constexpr std::array kOps = {Op::IsNull,  Op::NotNull,      Op::Less,       Op::LessEqual,
                                 Op::Greater, Op::GreaterEqual, Op::In,         Op::In,
                                 Op::In,      Op::NotIn,        Op::StartsWith, Op::NotStartsWith};
    const Field& field = random_primitive();
    const Op op = kOps[chance_() % (kOps.size() - (field.type.id == TypeId::String ? 0 : 2))];
    size_t count = op == Op::IsNull || op == Op::NotNull ? 0 : 1;
    if ((op == Op::In || op == Op::NotIn) && chance_() % 3 == 0) count += chance_() % 40;
    std::vector<Value> values;
    while (values.size() < count) {
      Value value = rows_.empty() ? Value() : rows_[chance_() % rows_.size()].values.at(field.id);
      values.push_back(is_null(value) || chance_() % 2 == 0 ? random_value(field.type, chance_)
                                                            : value);
    }
    return predicate(op, field.id, field.type, values);
  }

  std::mt19937 chance_;
  HandMadeTable table_;
  std::vector<ModelRow> rows_;
};

TEST(ScanModel, AScanGivesTheRowsThatPassOneByOne) {
  for (unsigned seed = 0; seed < 18; ++seed) {
    RandomTable table(seed);
    for (int scan = 0; scan < 80; ++scan) {
      ASSERT_NO_FATAL_FAILURE(table.check_a_scan()) << "seed " << seed << ", scan " << scan;
    }
  }
  EXPECT_GT(RandomTable::skipped_row_groups, 1000);
  EXPECT_GT(RandomTable::skipped_pages, 1000);
  EXPECT_GT(RandomTable::matches, 1000);
}

}  // namespace
}  // namespace serac::test
