#include "maintain/file_checks.h"

#include <arrow/array/array_base.h>
#include <arrow/array/util.h>

#include <algorithm>
#include <deque>
#include <limits>
#include <map>

#include "base/cancellation.h"
#include "base/error.h"
#include "datafile/arrow_types.h"
#include "datafile/arrow_values.h"
#include "datafile/data_file_reader.h"
#include "datafile/file_survey.h"
#include "datafile/row_filter.h"
#include "expr/evaluator.h"
#include "scan/position_deletes.h"

namespace serac {
namespace {

using Problems = std::vector<std::string>;

/// Empty unless it is a primitive that structs alone lead to, and that has an order.
FieldPath path_to_primitive(const Schema& schema, int32_t id) {
  FieldPath path = path_to_field(schema.fields, id);
  const auto is_struct = [](const Field* field) { return field->type.id == TypeId::Struct; };
  if (path.empty() || !std::all_of(path.begin(), path.end() - 1, is_struct)) return {};
  const TypeId type = path.back()->type.id;
  return is_nested(type) || is_unordered(type) || type == TypeId::Unknown ? FieldPath() : path;
}

/// Java orders UUIDs as signed numbers, so its bounds of them need not hold.
ColumnRange claimed_range(const ColumnMetrics& metrics, const Type& type) {
  return type.id == TypeId::Uuid ? ColumnRange() : ColumnRange::of(metrics, type);
}

/// Serac ignores such bounds, but other engines skip the file by them.
void check_order_of_bounds(const Schema& schema, const DataFile& file, Problems& problems) {
  for (const ColumnMetrics& metrics : file.metrics) {
    const FieldPath path = path_to_primitive(schema, metrics.field_id);
    if (path.empty() || path.back()->type.id == TypeId::Uuid) continue;
    const Type& type = path.back()->type;
    const auto lower = metrics.lower ? from_bound(type, *metrics.lower) : std::nullopt;
    const auto upper = metrics.upper ? from_bound(type, *metrics.upper) : std::nullopt;
    if (lower && upper && !is_nan(*lower) && compare(*lower, *upper) > 0) {
      problems.push_back(std::format("its entry's bounds of {} are reversed", full_name(path)));
    }
  }
}

/// A transform that keeps order gives all of a file's values the partition of its bounds. Bounds of
/// strings may be cut, and so only enclose it.
void check_partition_by_bounds(const TableMetadata& metadata, const Schema& schema,
                               const DataFile& file, Problems& problems) {
  const PartitionSpec& spec = metadata.spec(file.spec_id);
  for (size_t i = 0; i < spec.fields.size(); ++i) {
    using enum Transform::Kind;
    const PartitionField& field = spec.fields[i];
    const Transform::Kind kind = field.transform.kind;
    const FieldPath path = path_to_primitive(schema, field.source_id);
    const ColumnMetrics* metrics = file.find_metrics(field.source_id);
    if (kind == Bucket || kind == Void || kind == Unknown || path.empty() || !metrics) continue;
    const Type& type = path.back()->type;
    const ColumnRange range = claimed_range(*metrics, type);
    const Value& value = file.partition.at(i);
    if (!range.lower || !range.upper || is_nan(value)) continue;
    if (is_null(value) || compare(field.transform.apply(type, *range.lower), value) > 0 ||
        compare(field.transform.apply(type, *range.upper), value) < 0) {
      problems.push_back(std::format("its partition's {} lies outside its bounds of {}", field.name,
                                     full_name(path)));
    }
  }
}

/// A footer's bounds need not be values that occur, but those of numbers and times are.
void check_footer(const InputFile& input, const Schema& schema, const DataFile& file,
                  Problems& problems) {
  const FileSurvey survey = survey_file(input, file.format);
  if (survey.rows != file.record_count) {
    problems.push_back(
        std::format("it has {} rows, and its entry says {}", survey.rows, file.record_count));
  }
  if (!survey.has_field_ids) return;
  for (const ColumnMetrics& stored : survey.metrics) {
    const FieldPath path = path_to_primitive(schema, stored.field_id);
    const ColumnMetrics* claimed = file.find_metrics(stored.field_id);
    if (path.empty() || claimed == nullptr) continue;
    if (path.size() == 1 && stored.nulls && claimed->nulls && stored.nulls != claimed->nulls) {
      problems.push_back(std::format("its footer counts {} NULLs in {}, and its entry {}",
                                     *stored.nulls, full_name(path), *claimed->nulls));
    }
    const Type& type = path.back()->type;
    const ColumnRange actual = ColumnRange::of(stored, type);
    const ColumnRange range = claimed_range(*claimed, type);
    if (!actual.lower || !actual.upper || !range.lower || !range.upper) continue;
    // ORC keeps timestamps' bounds in milliseconds, and any format may cut strings.
    const bool is_exact = !std::holds_alternative<std::string>(*actual.lower) &&
                          (file.format == FileFormat::Parquet || !is_timestamp(type.id));
    if (compare(*range.lower, is_exact ? *actual.lower : *actual.upper) > 0 ||
        compare(*range.upper, is_exact ? *actual.upper : *actual.lower) < 0) {
      problems.push_back(
          std::format("its footer has values of {} outside its entry's bounds", full_name(path)));
    }
  }
}

/// Reads all of a file's rows, and counts those that contradict its entry.
class RowCheck {
 public:
  RowCheck(const TableMetadata& metadata, const Schema& schema, const DataFile& file)
      : file_(file), mapping_(name_mapping_of(metadata.properties)) {
    request_.schema = schema.fields;
    request_.table = &metadata;
    request_.name_mapping = mapping_ ? &*mapping_ : nullptr;
    for (const Field& field : schema.fields) {
      if (file.content != FileContent::Data) continue;
      if (!is_nested(field.type.id)) columns_[field.id] = request_.columns.size();
      request_.columns.push_back({&field});
    }
    for (const ColumnMetrics& metrics : file.metrics) {
      const FieldPath path = path_to_primitive(schema, metrics.field_id);
      if (!path.empty()) add_claims(path, metrics);
    }
    if (file.content != FileContent::Data) return;
    const PartitionSpec& spec = metadata.spec(file.spec_id);
    for (size_t i = 0; i < spec.fields.size(); ++i) {
      const PartitionField& field = spec.fields[i];
      const FieldPath path = path_to_primitive(schema, field.source_id);
      if (path.empty() || field.transform.kind == Transform::Kind::Unknown) continue;
      if (field.transform.kind == Transform::Kind::Identity) {
        request_.constants.emplace(field.source_id, file.partition.at(i));
      }
      partition_.emplace_back(&field, path.back(), &file.partition.at(i), column_for(path));
    }
  }

  void run(const Context& context, const std::stop_token& stop, Problems& problems) {
    for_each_window(context, file_, request_, [&](std::span<const ArrayDataPtr> arrays) {
      throw_if_stopped(stop);
      for (Claim& claim : claims_) count(claim, arrays);
      for (PartitionClaim& claim : partition_) count(claim, arrays[claim.column]);
    });
    for (const Claim& claim : claims_) {
      if (claim.found == claim.expected) continue;
      problems.push_back(std::format("{} rows have {}, and its entry says {}", claim.found,
                                     claim.what, claim.expected));
    }
    for (const PartitionClaim& claim : partition_) {
      if (claim.strays == 0) continue;
      problems.push_back(std::format("{} rows belong to another partition by {}", claim.strays,
                                     claim.field->name));
    }
  }

 private:
  /// So many rows pass the test.
  struct Claim {
    Expr test;
    std::string what;
    int64_t expected = 0;
    int64_t found = 0;
  };
  struct PartitionClaim {
    const PartitionField* field = nullptr;
    const Field* source = nullptr;
    const Value* value = nullptr;
    size_t column = 0;
    int64_t strays = 0;
  };

  size_t column_for(const FieldPath& path) {
    const auto [entry, is_new] = columns_.emplace(path.back()->id, request_.columns.size());
    if (is_new) request_.columns.push_back(path);
    return entry->second;
  }

  void add_claims(const FieldPath& path, const ColumnMetrics& metrics) {
    const Field& field = *path.back();
    const auto test = [&](Op op, std::vector<Value> values) {
      return predicate(op, field.id, field.type, std::move(values));
    };
    const auto claim = [&](Expr passing, std::string_view what, int64_t rows) {
      column_for(path);
      claims_.emplace_back(std::move(passing), std::format("{} in {}", what, full_name(path)),
                           rows);
    };
    const Value nan = std::numeric_limits<double>::quiet_NaN();
    const bool may_be_nan = is_floating(field.type.id);
    const ColumnRange range = claimed_range(metrics, field.type);
    // Writers differ on whether a member of a NULL struct counts.
    if (metrics.nulls && path.size() == 1) claim(test(Op::IsNull, {}), "NULL", *metrics.nulls);
    if (metrics.nans && may_be_nan) claim(test(Op::In, {nan}), "NaN", *metrics.nans);
    if (range.lower && !is_nan(*range.lower)) {
      claim(test(Op::Less, {*range.lower}), "a value below the lower bound", 0);
    }
    if (range.upper) {
      claim(conjunction({test(Op::Greater, {*range.upper}),
                         may_be_nan ? test(Op::NotIn, {nan}) : always(true)}),
            "a value above the upper bound", 0);
    }
  }

  void count(Claim& claim, std::span<const ArrayDataPtr> arrays) {
    flags_.assign(arrays[0]->length, 1);
    const auto column_of = [&](int32_t id) -> const arrow::ArrayData& {
      return *arrays[columns_.at(id)];
    };
    filter_.apply(claim.test, column_of, flags_);
    claim.found += std::ranges::count(flags_, 1);
  }

  static void count(PartitionClaim& claim, const ArrayDataPtr& column) {
    const Type& type = claim.source->type;
    const auto values = arrow::MakeArray(to_plain(column, to_arrow(type)));
    for (int64_t row = 0; row < values->length(); ++row) {
      const Value value = claim.field->transform.apply(type, value_at(type, *values, row));
      claim.strays += compare(value, *claim.value) == 0 ? 0 : 1;
    }
  }

  const DataFile& file_;
  const std::optional<NameMapping> mapping_;
  FileRequest request_;
  std::map<int32_t, size_t> columns_;
  std::deque<Claim> claims_;
  std::vector<PartitionClaim> partition_;
  RowFilter filter_;
  std::vector<uint8_t> flags_;
};

void check_positions(const Context& context, const DataFile& file, const std::stop_token& stop,
                     Problems& problems) {
  const ColumnMetrics* found = file.find_metrics(kDeleteFilePathId);
  const ColumnMetrics paths = found != nullptr ? *found : ColumnMetrics();
  int64_t strays = 0;
  const auto visit = [&](std::string_view data_file, std::span<const int64_t> positions) {
    if ((paths.lower && data_file < *paths.lower) || (paths.upper && data_file > *paths.upper) ||
        (file.referenced_data_file && data_file != *file.referenced_data_file)) {
      strays += std::ssize(positions);
    }
  };
  read_position_deletes(context, file, visit, stop);
  if (strays > 0) {
    problems.push_back(std::format("{} rows name a data file that its entry rules out", strays));
  }
}

}  // namespace

std::vector<std::string> check_file(const TableState& table, const Schema& schema,
                                    const DataFile& file, bool is_deep,
                                    const std::stop_token& stop) {
  const std::shared_ptr<InputFile> input = table.context.io->open(file.path);
  if (input->size() != file.file_size) {
    return {std::format("it has {} bytes, and its entry says {}", input->size(), file.file_size)};
  }
  Problems problems;
  check_order_of_bounds(schema, file, problems);
  if (file.content == FileContent::Data) {
    check_partition_by_bounds(*table.metadata, schema, file, problems);
  }
  try {
    if (!file.is_deletion_vector()) {
      file.key_metadata ? void(open_data_file(table.context, file, {}))
                        : check_footer(*input, schema, file, problems);
    }
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Unsupported) throw;
    // It has a column that only a survey would stumble over. Opening it checks its rows.
    open_data_file(table.context, file, {});
  }
  if (file.content == FileContent::PositionDeletes) {
    if (is_deep || file.is_deletion_vector()) check_positions(table.context, file, stop, problems);
  } else if (is_deep && problems.empty()) {
    RowCheck(*table.metadata, schema, file).run(table.context, stop, problems);
  }
  return problems;
}

}  // namespace serac
