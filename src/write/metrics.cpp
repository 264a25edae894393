#include "write/metrics.h"

#include <limits>

#include <tuple>
#include "base/error.h"
#include "base/properties.h"
#include "base/text.h"

namespace serac {
namespace {

constexpr std::string_view kDefaultMode = "write.metadata.metrics.default";
constexpr std::string_view kColumnMode = "write.metadata.metrics.column.";
constexpr MetricsMode kFullMetrics{true, std::numeric_limits<size_t>::max()};

std::optional<MetricsMode> find_mode(const Properties& properties, std::string_view key) {
  const auto value = find_property(properties, key);
  if (!value) return std::nullopt;
  const std::string text = to_lower(trim(*value));
  if (text == "none") return MetricsMode{false, 0};
  if (text == "counts") return MetricsMode{true, 0};
  if (text == "full") return kFullMetrics;
  constexpr std::string_view kTruncate = "truncate(";
  if (text.starts_with(kTruncate) && text.ends_with(')')) {
    const auto length =
        parse_integer(text.substr(kTruncate.size(), text.size() - kTruncate.size() - 1));
    if (length > 0) return MetricsMode{true, static_cast<size_t>(*length)};
  }
  fail(ErrorKind::Invalid, "{} must be none, counts, truncate(LENGTH) or full, not '{}'", key,
       *value);
}

size_t most_inferred_columns(const Properties& properties) {
  return integer_property(properties, "write.metadata.metrics.max-inferred-column-defaults", 100);
}

/// In Java's order: the primitives of one level, and then what is nested in it.
void take_primitives(std::span<const Field> fields, size_t most, std::set<int32_t>& ids) {
  for (const Field& field : fields) {
    if (!is_nested(field.type.id) && ids.size() < most) ids.insert(field.id);
  }
  for (const Field& field : fields) take_primitives(field.type.fields, most, ids);
}

}  // namespace

MetricsModes::MetricsModes(const TableMetadata& metadata)
    : properties_(metadata.properties), configured_(find_mode(properties_, kDefaultMode)) {
  take_primitives(metadata.schema().fields, most_inferred_columns(properties_), inferred_);
  for (const SortField& field : metadata.sort_order().fields) {
    const Transform::Kind kind = field.transform.kind;
    if (kind != Transform::Kind::Bucket && kind != Transform::Kind::Void) {
      sorted_.insert(field.source_id);
    }
  }
}

MetricsMode MetricsModes::of_column(int32_t field_id, std::string_view full_name) const {
  // Readers match position deletes to data files by these bounds.
  if (field_id == kDeleteFilePathId || field_id == kDeletePositionId) return kFullMetrics;
  // A NULL in these stands for an inherited value, which bounds would leave out.
  if (field_id == kRowIdColumnId || field_id == kLastUpdatedColumnId) return {false, 0};
  if (const auto own = find_mode(properties_, std::string(kColumnMode).append(full_name))) {
    return *own;
  }
  const MetricsMode mode =
      configured_.value_or(inferred_.contains(field_id) ? MetricsMode{} : MetricsMode{false, 0});
  return mode.bound_length == 0 && sorted_.contains(field_id) ? MetricsMode{} : mode;
}

void check_metrics_properties(const Properties& properties) {
  most_inferred_columns(properties);
  for (const auto& [key, value] : properties) {
    if (key == kDefaultMode || key.starts_with(kColumnMode)) find_mode(properties, key);
  }
}

std::optional<ColumnMetrics> column_metrics(const StoredColumn& column, MetricsMode mode,
                                            const FileContents::Column& written) {
  // As in Java, a variant has only counts, which are those of its first column.
  const std::optional<int64_t> bytes =
      column.type.id == TypeId::Variant ? std::nullopt : written.bytes;
  if (!mode.counts || column.field_id < 0 || (column.max_repetition > 0 && !bytes))
    return std::nullopt;
  ColumnMetrics metrics{.field_id = column.field_id, .size = bytes};
  // As in Java: inside a list or map, counts would take an empty list for a NULL.
  if (column.max_repetition > 0) return metrics;
  const ValueSummary& summary = written.summary;
  metrics.values = summary.entries;
  metrics.nulls = summary.nulls;
  if (is_floating(column.type.id)) metrics.nans = summary.nans;
  if (mode.bound_length == 0) return metrics;
  if (auto corners = summary.extent.bounds(column.type.id)) {
    std::tie(metrics.lower, metrics.upper) = std::move(*corners);
  }
  if (is_null(summary.min)) return metrics;

  metrics.lower = to_bound(column.type, summary.min);
  metrics.upper = to_bound(column.type, summary.max);
  if (column.storage == StorageType::Bytes) {
    const bool is_text = column.type.id == TypeId::String;
    metrics.lower->resize(shorten_lower_bound(*metrics.lower, mode.bound_length, is_text).size());
    metrics.upper = shorten_upper_bound(*metrics.upper, mode.bound_length, is_text);
  }
  return metrics;
}

}  // namespace serac
