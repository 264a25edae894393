#include "datafile/orc/footer_statistics.h"

#include <limits>

#include "datafile/orc/protobuf.h"
#include "datafile/orc/statistics.h"
#include "spec/schema.h"
#include "spec/value_text.h"

namespace serac {
namespace {

/// The fields of a ColumnStatistics message.
constexpr uint8_t kValues = 1;
constexpr uint8_t kIntegers = 2;
constexpr uint8_t kReals = 3;
constexpr uint8_t kStrings = 4;
constexpr uint8_t kBooleans = 5;
constexpr uint8_t kDecimals = 6;
constexpr uint8_t kDates = 7;
constexpr uint8_t kBinary = 8;
constexpr uint8_t kTimestamps = 9;
constexpr uint8_t kHasNull = 10;

/// Milliseconds in UTC in the given field, and two fields on the nanoseconds beyond them, plus 1.
void write_time(int field, const Type& type, int64_t ticks, ProtoWriter& out) {
  const int64_t per_milli = is_nanosecond(type.id) ? 1'000'000 : 1000;
  const int64_t nanos = (ticks % per_milli + per_milli) % per_milli * (1'000'000 / per_milli);
  out.signed_number(field, floor_div(ticks, per_milli)).number(field + 2, nanos + 1);
}

/// Writes the least and the greatest value, and returns the field that holds those of this type.
uint8_t write_bounds(const Type& type, const ValueSummary& summary, ProtoWriter& out) {
  const auto each_bound = [&](auto write) {
    if (is_null(summary.min)) return;
    write(1, summary.min);
    write(2, summary.max);
  };
  if (is_floating(type.id)) {
    each_bound([&](int field, const Value& value) { out.real(field, std::get<double>(value)); });
    return kReals;
  }
  if (is_timestamp(type.id)) {
    each_bound([&](int field, const Value& value) {
      write_time(field + 2, type, std::get<int64_t>(value), out);
    });
    return kTimestamps;
  }
  switch (type.id) {
    case TypeId::Boolean: return kBooleans;
    case TypeId::Uuid:
    case TypeId::Fixed:
    case TypeId::Binary: return kBinary;
    case TypeId::String:
      each_bound(
          [&](int field, const Value& value) { out.bytes(field, std::get<std::string>(value)); });
      return kStrings;
    case TypeId::Decimal:
      each_bound(
          [&](int field, const Value& value) { out.bytes(field, format_value(type, value)); });
      return kDecimals;
    default:
      each_bound([&](int field, const Value& value) {
        out.signed_number(field, std::get<int64_t>(value));
      });
      return type.id == TypeId::Date ? kDates : kIntegers;
  }
}

}  // namespace

void FooterStatistics::add(const orc::ColumnStatistics& group) {
  values_ += group.getNumberOfValues();
  has_null_ = has_null_ || group.hasNull();
  length_ += total_length(group);
  const auto* flags = dynamic_cast<const orc::BooleanColumnStatistics*>(&group);
  if (flags != nullptr && flags->hasCount()) trues_ += flags->getTrueCount();
  if (const auto* reals = dynamic_cast<const orc::DoubleColumnStatistics*>(&group)) {
    sum_ += reals->hasSum() ? reals->getSum() : std::numeric_limits<double>::quiet_NaN();
  }
}

std::string FooterStatistics::encode(const Type& type, const ValueSummary& summary) const {
  ProtoWriter out;
  out.number(kValues, values_);
  if (!is_nested(type.id)) {
    ProtoWriter typed;
    const uint8_t field = write_bounds(type, summary, typed);
    if (field == kBooleans) typed.bytes(1, ProtoWriter().varint(trues_).message());
    if (field == kReals) typed.real(3, sum_);
    if (field == kStrings) typed.signed_number(3, static_cast<int64_t>(length_));
    if (field == kBinary) typed.signed_number(1, static_cast<int64_t>(length_));
    out.bytes(field, typed.message());
  }
  return out.number(kHasNull, has_null_ ? 1 : 0).message();
}

}  // namespace serac
