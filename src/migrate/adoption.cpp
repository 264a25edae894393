#include "migrate/adoption.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "base/utf8.h"
#include "datafile/parquet_write/value_summary.h"
#include "expr/evaluator.h"
#include "spec/evolution.h"
#include "spec/layout_text.h"
#include "write/metrics.h"

namespace serac::hive {
namespace {

using Path = std::span<const Field* const>;

bool is_by_folders(const PartitionSpec& spec, std::span<const Field> columns) {
  std::vector<int32_t> sources;
  for (const PartitionField& field : spec.fields) {
    if (field.transform.kind == Transform::Kind::Void) continue;
    if (field.transform.kind != Transform::Kind::Identity) return false;
    sources.push_back(field.source_id);
  }
  return std::ranges::is_permutation(sources, columns, {}, {}, &Field::id);
}

/// The current spec if it fits, or else an earlier one.
const PartitionSpec& find_spec(const Intake& intake) {
  const TableMetadata& metadata = *intake.table.metadata;
  const auto fits = [&](const PartitionSpec& spec) {
    return is_by_folders(spec, intake.columns.partition_columns);
  };
  if (fits(metadata.spec())) return metadata.spec();
  const auto earlier = std::ranges::find_if(metadata.specs, fits);
  if (earlier != metadata.specs.end()) return *earlier;
  fail(ErrorKind::Invalid,
       "'{}' is partitioned by ({}) and {} by ({}), so only `serac migrate --rewrite` can take its "
       "files",
       intake.source.folder, join(intake.source.partition_columns, ", "),
       intake.table.id.to_string(), format_partition_spec(metadata.spec(), metadata.schema()));
}

Partition partition_in(const PartitionSpec& spec, std::span<const Field> columns,
                       const Partition& values) {
  Partition partition;
  for (const PartitionField& field : spec.fields) {
    const auto place = std::ranges::find(columns, field.source_id, &Field::id) - columns.begin();
    partition.push_back(field.transform.kind == Transform::Kind::Void ? Value() : values[place]);
  }
  return partition;
}

/// Readers go by a file's own ids, and then ignore the name mapping.
void check_field_ids(const Shape& shape, const FieldIds& ids,
                     std::span<const Field> partitioned_by) {
  for_each_field(shape.fields, [&](Path path) {
    const Field& field = *path.back();
    const Field* partition =
        path.size() == 1 ? find_field_named(partitioned_by, field.name) : nullptr;
    const auto matched = ids.find(field.id);
    if (matched != ids.end() ? matched->second == field.id
                             : partition && partition->id == field.id) {
      return;
    }
    fail(ErrorKind::Invalid,
         "'{}' gives column '{}' the field id {}, which is not the table's for it, so only `serac "
         "migrate --rewrite` can take it",
         shape.example, full_name(path), field.id);
  });
}

/// Hive and Java go by the folder, but PyIceberg by the file.
void check_agrees_with_folder(const Intake& intake, const SurveyedFile& file) {
  const std::vector<Field>& columns = intake.columns.partition_columns;
  for (size_t i = 0; i < columns.size(); ++i) {
    const Type& type = columns[i].type;
    const Value& value = intake.partitions[file.source.partition][i];
    const Field* stored =
        find_field_named(intake.survey.shapes[*file.shape].fields, columns[i].name);
    if (stored == nullptr || is_null(value) ||
        (stored->type != type && !is_widening(stored->type, type)))
      continue;
    const auto metrics = std::ranges::find(file.metrics, stored->id, &ColumnMetrics::field_id);
    if (metrics == file.metrics.end()) continue;
    const ColumnRange range = ColumnRange::of(*metrics, type);
    if (!range.lower || !range.upper) continue;
    const auto from_lower = compare(*range.lower, value);
    const auto from_upper = compare(*range.upper, value);
    // Bounds of strings may be cut, and ORC's of timestamps are rounded.
    const bool is_exact = !std::holds_alternative<std::string>(value) && !is_timestamp(type.id) &&
                          !is_floating(type.id);
    if (is_exact ? from_lower == 0 && from_upper == 0 : from_lower <= 0 && from_upper >= 0)
      continue;
    fail(ErrorKind::Invalid,
         "'{}' holds other values of {} than its folder's name, and engines differ on which count; "
         "`serac migrate --rewrite` takes the folder's",
         file.source.location, columns[i].name);
  }
}

/// What becomes of the metrics of one shape's files.
class MetricsPlan {
 public:
  MetricsPlan(const Intake& intake, size_t shape) {
    const TableMetadata& metadata = *intake.table.metadata;
    const MetricsModes modes(metadata);
    const FieldIds& ids = intake.columns.shapes[shape];
    std::map<int32_t, const Field*> stored;
    for_each_field(intake.survey.shapes[shape].fields, [&](Path path) {
      const auto matched = ids.find(path.back()->id);
      if (matched != ids.end()) stored[matched->second] = path.back();
    });
    for_each_field(metadata.schema().fields, [&](Path path) {
      const Field& field = *path.back();
      const auto from = stored.find(field.id);
      if (from != stored.end()) {
        columns_[from->second->id] = {from->second, &field,
                                      modes.of_column(field.id, full_name(path))};
      }
      const Field* parent = path.size() > 1 ? path[path.size() - 2] : nullptr;
      const bool is_key = parent && parent->type.id == TypeId::Map && field.name == "key";
      if (!field.required || is_key || (parent && !stored.contains(parent->id)) ||
          (from == stored.end() && field.initial_default) ||
          find_field(intake.columns.partition_columns, field.id) != nullptr) {
        return;
      }
      required_.emplace_back(full_name(path), from == stored.end() ? nullptr : from->second);
    });
  }

  void check_required(const SurveyedFile& file) const {
    for (const auto& [name, stored] : required_) {
      // A struct is not NULL where a member is not.
      const auto shows_no_null = [&](const ColumnMetrics& metrics) {
        return metrics.nulls == 0 && find_field({stored, 1}, metrics.field_id) != nullptr;
      };
      if (stored != nullptr && std::ranges::any_of(file.metrics, shows_no_null)) continue;
      fail(ErrorKind::Invalid,
           "column '{}' is required, and '{}' does not show that it has no NULL there; make the "
           "column optional, or use `serac migrate --rewrite`",
           name, file.source.location);
    }
  }

  std::vector<ColumnMetrics> metrics_of(const SurveyedFile& file) const {
    std::vector<ColumnMetrics> kept;
    kept.reserve(file.metrics.size());
    for (const ColumnMetrics& metrics : file.metrics) {
      const auto column = columns_.find(metrics.field_id);
      if (column == columns_.end() || !column->second.mode.counts) continue;
      kept.push_back(column->second.convert(metrics));
    }
    return kept;
  }

 private:
  struct Column {
    const Field* stored = nullptr;
    const Field* field = nullptr;
    MetricsMode mode;

    ColumnMetrics convert(const ColumnMetrics& found) const {
      ColumnMetrics metrics{field->id, found.size, found.values, found.nulls, found.nans};
      if (mode.bound_length == 0 || !found.lower || !found.upper) return metrics;
      const Type& type = field->type;
      const bool is_text = type.id == TypeId::String;
      // A writer may have cut a bound in the middle of a character.
      if (is_text && !(is_valid_utf8(*found.lower) && is_valid_utf8(*found.upper))) return metrics;
      if (is_text || type.id == TypeId::Binary) {
        metrics.lower.emplace(shorten_lower_bound(*found.lower, mode.bound_length, is_text));
        metrics.upper = shorten_upper_bound(*found.upper, mode.bound_length, is_text);
      } else {
        metrics.lower = widen(*found.lower);
        metrics.upper = widen(*found.upper);
      }
      return metrics;
    }

    std::optional<std::string> widen(const std::string& bound) const {
      if (field->type.id == stored->type.id) return bound;
      const std::optional<Value> value = from_bound(stored->type, bound);
      return value ? std::optional(to_bound(field->type, *value)) : std::nullopt;
    }
  };

  /// By the shape's ids.
  std::map<int32_t, Column> columns_;
  /// The names of the table's required fields, each with the shape's field or null.
  std::vector<std::pair<std::string, const Field*>> required_;
};

}  // namespace

std::vector<DataFile> describe_adopted(const Intake& intake) {
  const SourceSurvey& survey = intake.survey;
  if (survey.files.empty()) return {};
  const PartitionSpec& spec = find_spec(intake);
  const std::vector<Field>& partitioned_by = intake.columns.partition_columns;
  std::vector<MetricsPlan> plans;
  for (size_t i = 0; i < survey.shapes.size(); ++i) {
    const Shape& shape = survey.shapes[i];
    if (shape.has_field_ids) check_field_ids(shape, intake.columns.shapes[i], partitioned_by);
    plans.emplace_back(intake, i);
  }
  std::vector<DataFile> files(survey.files.size());
  intake.table.context.runtime->pool.for_each(files.size(), [&](size_t i) {
    const SurveyedFile& file = survey.files[i];
    const MetricsPlan& plan = plans[*file.shape];
    plan.check_required(file);
    check_agrees_with_folder(intake, file);
    files[i] = {
        .format = survey.shapes[*file.shape].format,
        .path = file.source.location,
        .spec_id = spec.id,
        .partition = partition_in(spec, partitioned_by, intake.partitions[file.source.partition]),
        .record_count = file.rows,
        .file_size = file.source.size,
        .metrics = plan.metrics_of(file),
        .split_offsets = file.split_offsets};
  });
  return files;
}

}  // namespace serac::hive
