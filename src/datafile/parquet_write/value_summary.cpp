#include "datafile/parquet_write/value_summary.h"

#include "base/text.h"
#include "datafile/parquet_write/shredded_column.h"

namespace serac {
namespace {

constexpr char32_t kLastCodePoint = 0x10ffff;
constexpr char32_t kFirstSurrogate = 0xd800;
constexpr char32_t kAfterSurrogates = 0xe000;

char32_t pop_code_point(std::string& text) {
  char32_t code = 0;
  for (int trailing = 0;; ++trailing) {
    const auto byte = static_cast<uint8_t>(text.back());
    text.pop_back();
    const bool leads = (byte & 0xc0) != 0x80;
    const unsigned mask = !leads ? 0x3f : (trailing == 0 ? 0x7f : 0x3f >> trailing);
    code |= (byte & mask) << (6 * trailing);
    if (leads) return code;
  }
}

void push_code_point(std::string& text, char32_t code) {
  const int trailing = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  const unsigned marker = trailing == 0 ? 0 : 0xff80U >> trailing;
  text.push_back(static_cast<char>(marker | code >> (6 * trailing)));
  for (int shift = 6 * (trailing - 1); shift >= 0; shift -= 6) {
    text.push_back(static_cast<char>(0x80 | (code >> shift & 0x3f)));
  }
}

}  // namespace

void ValueSummary::add(const ValueSummary& other) {
  entries += other.entries;
  nulls += other.nulls;
  nans += other.nans;
  extent.add(other.extent);
  if (is_null(other.min)) return;
  if (is_null(min) || compare_total(other.min, min) < 0) min = other.min;
  if (is_null(max) || compare_total(other.max, max) > 0) max = other.max;
}

void ValueSummary::add_shapes(const ShreddedColumn& shapes, int32_t begin, int32_t end) {
  for (int32_t entry = begin; entry < end; ++entry) {
    if (shapes.is_present(entry)) extent.add_shape(shapes.value(entry));
  }
}

std::string_view shorten_lower_bound(std::string_view value, size_t length, bool is_text) {
  return is_text ? first_code_points(value, length) : value.substr(0, length);
}

std::optional<std::string> shorten_upper_bound(std::string_view value, size_t length,
                                               bool is_text) {
  std::string bound(shorten_lower_bound(value, length, is_text));
  if (bound.size() == value.size()) return bound;
  while (!bound.empty()) {
    if (is_text) {
      const char32_t next = pop_code_point(bound) + 1;
      if (next > kLastCodePoint) continue;
      push_code_point(bound, next == kFirstSurrogate ? kAfterSurrogates : next);
      return bound;
    }
    bound.back() = static_cast<char>(static_cast<uint8_t>(bound.back()) + 1);
    if (bound.back() != 0) return bound;
    bound.pop_back();
  }
  return std::nullopt;
}

}  // namespace serac
