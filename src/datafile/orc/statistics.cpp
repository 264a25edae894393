#include "datafile/orc/statistics.h"

#include <cmath>
#include <utility>

#include "base/utf8.h"
#include "spec/schema.h"

namespace serac {
namespace {

struct Bounds {
  Value lower;
  Value upper;
};

/// Null unless they are of that kind, and have both bounds.
template <typename Statistics>
const Statistics* bounded(const orc::ColumnStatistics& statistics) {
  const auto* typed = dynamic_cast<const Statistics*>(&statistics);
  return typed != nullptr && typed->hasMinimum() && typed->hasMaximum() ? typed : nullptr;
}

/// Statistics drop a decimal's trailing zeros.
Value unscaled(const orc::Decimal& decimal, const Type& type) {
  Int128 value = Int128{decimal.value.getHighBits()} << 64 | decimal.value.getLowBits();
  if (decimal.scale < 0 || decimal.scale > type.scale) return {};
  for (int scale = decimal.scale; scale < type.scale; ++scale) {
    if (__builtin_mul_overflow(value, 10, &value)) return {};
  }
  return value;
}

Value ticks(int64_t millis, int32_t nanos, const Type& type) {
  const int64_t per_tick = is_nanosecond(type.id) ? 1 : 1000;
  const Int128 value = Int128{millis} * (1'000'000 / per_tick) + floor_div(nanos, per_tick);
  if (value != static_cast<int64_t>(value)) return {};
  return static_cast<int64_t>(value);
}

/// A NaN spoils the bounds without showing in them, but it does show in the sum.
Bounds real_bounds(const orc::ColumnStatistics& statistics) {
  const auto* reals = bounded<orc::DoubleColumnStatistics>(statistics);
  if (reals == nullptr || !reals->hasSum() || std::isnan(reals->getSum())) return {};
  // Writers do not tell the two zeros apart.
  return {reals->getMinimum() == 0 ? -0.0 : reals->getMinimum(),
          reals->getMaximum() == 0 ? 0.0 : reals->getMaximum()};
}

Bounds text_bounds(const orc::ColumnStatistics& statistics) {
  const auto* text = bounded<orc::StringColumnStatistics>(statistics);
  // The C++ writer compares no further than a zero byte.
  const auto is_sound = [](const std::string& bound) {
    return !bound.contains('\0') && is_valid_utf8(bound);
  };
  if (text == nullptr || !is_sound(text->getMinimum()) || !is_sound(text->getMaximum())) return {};
  return {text->getMinimum(), text->getMaximum()};
}

Bounds bounds_of(const orc::ColumnStatistics& statistics, orc::TypeKind kind, const Type& type) {
  switch (kind) {
    case orc::BOOLEAN: {
      const auto* flags = dynamic_cast<const orc::BooleanColumnStatistics*>(&statistics);
      if (flags == nullptr || !flags->hasCount()) return {};
      return {int64_t{flags->getFalseCount() == 0}, int64_t{flags->getTrueCount() > 0}};
    }
    case orc::BYTE:
    case orc::SHORT:
    case orc::INT:
    case orc::LONG: {
      const auto* integers = bounded<orc::IntegerColumnStatistics>(statistics);
      if (integers == nullptr) return {};
      return {integers->getMinimum(), integers->getMaximum()};
    }
    case orc::FLOAT:
    case orc::DOUBLE: return real_bounds(statistics);
    case orc::STRING:
    case orc::VARCHAR: return text_bounds(statistics);
    case orc::DATE: {
      const auto* dates = bounded<orc::DateColumnStatistics>(statistics);
      if (dates == nullptr) return {};
      return {int64_t{dates->getMinimum()}, int64_t{dates->getMaximum()}};
    }
    case orc::DECIMAL: {
      const auto* decimals = bounded<orc::DecimalColumnStatistics>(statistics);
      if (decimals == nullptr) return {};
      return {unscaled(decimals->getMinimum(), type), unscaled(decimals->getMaximum(), type)};
    }
    case orc::TIMESTAMP:
    case orc::TIMESTAMP_INSTANT: {
      const auto* times = bounded<orc::TimestampColumnStatistics>(statistics);
      if (times == nullptr) return {};
      return {ticks(times->getMinimum(), times->getMinimumNanos(), type),
              ticks(times->getMaximum(), times->getMaximumNanos(), type)};
    }
    // The bounds of a CHAR are padded, and its values are read without that.
    default: return {};
  }
}

}  // namespace

OrcStatistics::OrcStatistics(const orc::Reader& reader, std::unique_ptr<orc::Statistics> statistics,
                             uint64_t first_stripe, uint64_t end_stripe, int64_t rows)
    : reader_(reader),
      statistics_(std::move(statistics)),
      first_stripe_(first_stripe),
      end_stripe_(end_stripe),
      rows_(rows) {}

OrcStatistics::Column OrcStatistics::of(size_t column, const Type& type) {
  if (column >= statistics_->getNumberOfColumns()) return {};
  const orc::ColumnStatistics& statistics = *statistics_->getColumnStatistics(column);
  const uint64_t values = statistics.getNumberOfValues();
  if (std::cmp_not_equal(statistics_->getColumnStatistics(0)->getNumberOfValues(), rows_) ||
      std::cmp_greater(values, rows_)) {
    return {};
  }
  Column known{.nulls = rows_ - static_cast<int64_t>(values)};
  ColumnRange& range = known.range;
  range.may_have_null = known.nulls > 0;
  range.may_have_nan = range.may_have_values = values > 0;
  const orc::Type& stored = *reader_.getType().getTypeByColumnId(column);
  if (values == 0 || !bounds_are_sound(stored)) return known;
  auto [lower, upper] = bounds_of(statistics, stored.getKind(), type);
  if (is_null(lower) || is_null(upper) || is_nan(upper) || compare(lower, upper) > 0) return known;
  range.may_have_nan = false;
  range.lower = std::move(lower);
  range.upper = std::move(upper);
  return known;
}

bool OrcStatistics::bounds_are_sound(const orc::Type& stored) {
  if (!reader_.hasCorrectStatistics()) return false;
  const orc::WriterVersion version = reader_.getWriterVersion();
  switch (stored.getKind()) {
    case orc::DECIMAL:
      // One version of Java's writer got those of short decimals wrong.
      return stored.getPrecision() > 18 ||
             (stored.getPrecision() > 0 && (version != orc::WriterVersion_ORC_135 ||
                                            reader_.getWriterId() != orc::ORC_JAVA_WRITER));
    case orc::TIMESTAMP_INSTANT: return version >= orc::WriterVersion_ORC_135;
    // In another zone they rest on the writer's rules for it, which need not be the reader's.
    case orc::TIMESTAMP: return version >= orc::WriterVersion_ORC_135 && is_in_utc();
    default: return true;
  }
}

bool OrcStatistics::is_in_utc() {
  if (!is_in_utc_) {
    is_in_utc_ = true;
    for (uint64_t stripe = first_stripe_; stripe < end_stripe_ && *is_in_utc_; ++stripe) {
      const std::string zone = reader_.getStripe(stripe)->getWriterTimezone();
      is_in_utc_ = zone == "UTC" || zone == "GMT" || zone == "Etc/UTC" || zone == "Etc/GMT";
    }
  }
  return *is_in_utc_;
}

uint64_t total_length(const orc::ColumnStatistics& statistics) {
  const auto* text = dynamic_cast<const orc::StringColumnStatistics*>(&statistics);
  if (text != nullptr && text->hasTotalLength()) return text->getTotalLength();
  const auto* binary = dynamic_cast<const orc::BinaryColumnStatistics*>(&statistics);
  return binary != nullptr && binary->hasTotalLength() ? binary->getTotalLength() : 0;
}

}  // namespace serac
