#include "text/inference.h"

#include <algorithm>
#include <bitset>
#include <cctype>
#include <format>
#include <utility>

#include "base/text.h"
#include "spec/schema.h"
#include "spec/value.h"
#include "text/cells.h"
#include "text/decoder.h"

namespace serac::text {
namespace {

using Kind = Evidence::Kind;
using Orders = std::bitset<kDateOrders.size()>;

/// A tally over all files, with the first file's example.
struct Found {
  int64_t count = 0;
  const Sighting* sighting = nullptr;
  const Tally* first = nullptr;

  void add(const Sighting& in, const Tally& tally) {
    if (!tally) return;
    count += tally.count;
    if (first != nullptr && (sighting != &in || first->line <= tally.line)) return;
    sighting = &in;
    first = &tally;
  }
  std::string place() const {
    return text::place(sighting->file->source.name(), first->line, sighting->profile->path);
  }
};

Found find(std::span<const Sighting> column, Tally Evidence::* which) {
  Found found;
  for (const Sighting& sighting : column) found.add(sighting, sighting.profile->evidence.*which);
  return found;
}

bool any(std::span<const Sighting> column, bool Evidence::* which) {
  return std::ranges::any_of(column,
                             [&](const Sighting& in) { return in.profile->evidence.*which; });
}

Kind commonest_kind(std::span<const Sighting> column, int64_t& count) {
  Kind commonest = Kind::Text;
  count = 0;
  for (const Kind kind : {Kind::Boolean, Kind::Number, Kind::Moment, Kind::Object, Kind::Array}) {
    int64_t total = 0;
    for (const Sighting& sighting : column) total += sighting.profile->evidence.of(kind).count;
    if (total > count) commonest = kind;
    count = std::max(count, total);
  }
  return commonest;
}

/// Whether values of other kinds make it a column of text. A few are mistakes, and throw.
bool is_mixed(std::span<const Sighting> column, Kind kind, int64_t fitting,
              const Expectations& expected) {
  Found others;
  int64_t placeholders = 0;
  bool has_digits = false;
  for (const Sighting& sighting : column) {
    const Evidence& evidence = sighting.profile->evidence;
    for (const Tally& tally : evidence.kinds) {
      if (&tally != &evidence.of(kind)) others.add(sighting, tally);
    }
    placeholders += evidence.placeholders;
    has_digits |= evidence.under_point.has_digits || evidence.under_comma.has_digits;
  }
  if (kind == Kind::Number && (!has_digits || any(column, &Evidence::has_code))) return true;
  if (others.count == 0) return false;
  const bool few = others.count * 9 <= fitting || (others.count == 1 && fitting >= 3);
  if (!few && others.count != placeholders) return true;
  if (expected.sets_strays_aside) return false;
  constexpr std::array<std::string_view, Evidence::kKinds> kNames = {
      "text", "true or false", "a number", "a date", "an object", "an array"};
  throw OpenQuestion(std::format(
      "{0}: {1} is not {2}, unlike {3} of the column's values; {5}, or pass {4} to keep the column "
      "as text",
      others.place(), others.first->excerpt, kNames[std::to_underlying(kind)], fitting,
      type_flag(others.sighting->profile->path, "string"), advice_on(others.first->excerpt)));
}

TypeId moment_type(std::span<const Sighting> column, bool nanosecond_types) {
  if (!any(column, &Evidence::has_time)) return TypeId::Date;
  const std::string& path = column.front().profile->path;
  const Found zoned = find(column, &Evidence::with_zone);
  const Found zoneless = find(column, &Evidence::without_zone);
  if (zoned.count > 0 && zoneless.count > 0) {
    const bool blame_zoned = zoned.count < zoneless.count;
    const Found& odd = blame_zoned ? zoned : zoneless;
    throw OpenQuestion(std::format(
        "{}: {} has {} time zone, unlike other values of the column; mend it, or pass {} to read "
        "those without one as UTC",
        odd.place(), odd.first->excerpt, blame_zoned ? "a" : "no", type_flag(path, "timestamptz")));
  }
  const Found nanos = find(column, &Evidence::with_nanos);
  if (nanos.count == 0) return zoned.count > 0 ? TypeId::TimestampTz : TypeId::Timestamp;
  if (nanosecond_types) return zoned.count > 0 ? TypeId::TimestampTzNs : TypeId::TimestampNs;
  throw OpenQuestion(std::format(
      "{}: {} has nanoseconds, which only a table of format version 3 holds; pass --property "
      "format-version=3, or {}",
      nanos.place(), nanos.first->excerpt, type_flag(path, "string")));
}

bool holds_dates(TypeId type) { return type == TypeId::Date || is_timestamp(type); }

/// What all the columns of a file show together.
struct Habits {
  bool point = false;
  bool comma = false;
  Orders orders = Orders().set();
};

Orders possible_orders(const Evidence& evidence) {
  Orders orders;
  for (size_t order = 0; order < orders.size(); ++order) {
    orders[order] = !evidence.against_order[order];
  }
  return orders;
}

std::string or_as_text(const Profile& column) {
  if (column.type != nullptr) return "";
  return std::format(", or {} to keep the column as text", type_flag(column.path, "string"));
}

NumberStyle number_style(const TextFile& file, const Profile& column, const Habits& habits) {
  const Evidence& seen = column.evidence;
  if (seen.point_only && seen.comma_only) {
    const bool blame_comma = seen.comma_only.count <= seen.point_only.count;
    const Tally& odd = blame_comma ? seen.comma_only : seen.point_only;
    const Tally& usual = blame_comma ? seen.point_only : seen.comma_only;
    throw OpenQuestion(std::format(
        "{}: {} has another decimal mark than {} on line {}, so no --decimal fits both; mend it{}",
        place(file.source.name(), odd.line, column.path), odd.excerpt, usual.excerpt, usual.line,
        or_as_text(column)));
  }
  if (seen.point_only) return NumberStyle::Point;
  if (seen.comma_only) return NumberStyle::Comma;
  if (habits.point && !habits.comma) return NumberStyle::Point;

  // Whoever writes decimal commas does not put commas between cells, unless the file shows it.
  const bool points_expected = !file.csv || file.csv->dialect.delimiter == ',' ||
                               file.csv->dialect.delimiter == kNoDelimiter;
  if (habits.comma && !habits.point && !points_expected) return NumberStyle::Comma;
  if (points_expected && !habits.comma && !seen.unclear_comma) return NumberStyle::Plain;
  const Tally& unclear = seen.unclear_comma ? seen.unclear_comma : seen.unclear_point;
  if (!unclear) return NumberStyle::Whole;
  throw OpenQuestion(std::format(
      "{}: {} is ambiguous, since the mark may stand before decimals or between thousands; pass "
      "--decimal point or --decimal comma",
      place(file.source.name(), unclear.line, column.path), unclear.excerpt));
}

std::optional<DateOrder> only_order(Orders orders) {
  for (const DateOrder order : kDateOrders) {
    if (orders.count() == 1 && orders[std::to_underlying(order)]) return order;
  }
  return std::nullopt;
}

std::optional<DateOrder> date_order(const TextFile& file, const Profile& column,
                                    const Habits& habits) {
  const Evidence& seen = column.evidence;
  const Orders orders = possible_orders(seen);
  if (orders.none()) {
    const Tally& odd = *std::ranges::min_element(seen.against_order, {}, [](const Tally& tally) {
      return std::pair(tally.count, -tally.line);
    });
    throw OpenQuestion(std::format(
        "{}: {} has its day and month in another order than other dates of the column, so no "
        "--date-order fits all; mend it{}",
        place(file.source.name(), odd.line, column.path), odd.excerpt, or_as_text(column)));
  }
  if (const auto order = only_order(orders)) return order;
  if (!seen.needs_order) return std::nullopt;
  if (const auto order = only_order(habits.orders)) return order;
  if (seen.all_dotted && orders[std::to_underlying(DateOrder::DayMonthYear)]) {
    return DateOrder::DayMonthYear;
  }
  std::vector<std::string> flags;
  for (const DateOrder order : kDateOrders) {
    if (!orders[std::to_underlying(order)]) continue;
    flags.push_back(std::format("--date-order {}", flag_value(order)));
  }
  throw OpenQuestion(std::format("{}: the order of day and month in {} is ambiguous; pass {}{}",
                                 place(file.source.name(), seen.needs_order.line, column.path),
                                 seen.needs_order.excerpt, join(flags, " or "),
                                 or_as_text(column)));
}

}  // namespace

TypeId infer_type(std::span<const Sighting> column, const Expectations& expected) {
  int64_t fitting = 0;
  const Kind kind = commonest_kind(column, fitting);
  if (kind == Kind::Text || is_mixed(column, kind, fitting, expected)) return TypeId::String;
  switch (kind) {
    case Kind::Boolean: return TypeId::Boolean;
    case Kind::Number: return TypeId::Double;
    case Kind::Moment: return moment_type(column, expected.nanosecond_types);
    case Kind::Array: return TypeId::List;
    default: break;
  }
  const auto has_fields = [](const Sighting& in) { return !in.profile->fields.empty(); };
  return std::ranges::any_of(column, has_fields) ? TypeId::Struct : TypeId::String;
}

std::vector<Spelling> settle_spellings(const TextFile& file, std::span<const TypedProfile> columns,
                                       const Expectations& expected) {
  const TextOptions& options = expected.options;
  Habits habits;
  for (const auto& [path, settled] : expected.spellings) {
    habits.point |= settled.numbers == NumberStyle::Point;
    habits.comma |= settled.numbers == NumberStyle::Comma;
    if (settled.dates) habits.orders &= Orders().set(std::to_underlying(*settled.dates));
  }
  for (const auto& [profile, type] : columns) {
    const Evidence& seen = profile->evidence;
    habits.point |= is_numeric(type) && seen.point_only;
    habits.comma |= is_numeric(type) && seen.comma_only;
    if (holds_dates(type)) habits.orders &= possible_orders(seen);
  }
  std::vector<Spelling> spellings;
  for (const auto& [profile, type] : columns) {
    Spelling& spelling = spellings.emplace_back(given_spelling(options));
    if (const auto settled = expected.spellings.find(fold_case(profile->path));
        settled != expected.spellings.end()) {
      spelling = settled->second;
    }
    if (is_numeric(type) && spelling.numbers < NumberStyle::Point) {
      spelling.numbers = number_style(file, *profile, habits);
    }
    if (holds_dates(type) && !spelling.dates) {
      spelling.dates = date_order(file, *profile, habits);
    }
  }
  return spellings;
}

std::string type_flag(std::string_view path, std::string_view type) {
  const bool plain = std::ranges::all_of(path, [](unsigned char byte) {
    return std::isalnum(byte) != 0 || byte == '_' || byte == '.' || byte >= 0x80;
  });
  return std::format("--type {0}{1}={2}{0}", plain ? "" : "'", path, type);
}

Type number_type(const NumberRange& range) {
  if (!range.has_fraction) {
    return {range.exceeds_long || range.has_doubtful ? TypeId::String : TypeId::Long};
  }
  if (!range.exceeds_double) return {TypeId::Double};
  if (range.has_special || range.whole_digits + range.scale > kMaxDecimalDigits)
    return {TypeId::String};
  return decimal_type(kMaxDecimalDigits, range.scale);
}

}  // namespace serac::text
