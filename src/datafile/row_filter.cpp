#include "datafile/row_filter.h"

#include <arrow/array/data.h>

#include <algorithm>
#include <bitset>
#include <cmath>

#include "base/bytes.h"
#include "datafile/variant_arrays.h"
#include "spatial/box.h"

namespace serac {
namespace {

using arrow::ArrayData;

/// Every comparison is one of these, or its opposite.
enum class Test : uint8_t { Less, LessEqual, In, StartsWith };

/// Up to this many values, one pass for each beats a search for each row.
constexpr size_t kFewValues = 16;

std::pair<Test, bool> test_and_negation(Op op) {
  switch (op) {
    case Op::Less: return {Test::Less, false};
    case Op::GreaterEqual: return {Test::Less, true};
    case Op::LessEqual: return {Test::LessEqual, false};
    case Op::Greater: return {Test::LessEqual, true};
    case Op::MeetsBox:
    case Op::In: return {Test::In, false};
    case Op::MissesBox:
    case Op::NotIn: return {Test::In, true};
    default: return {Test::StartsWith, op == Op::NotStartsWith};
  }
}

/// Sets the flags of the values that pass, and leaves the others alone.
template <typename Stored, typename Literal>
SERAC_WIDE_LOOP void mark(Test test, const Stored* values, size_t count, Literal literal,
                          uint8_t* __restrict out) {
  if (test == Test::Less) {
    for (size_t i = 0; i < count; ++i) out[i] |= values[i] < literal;
  } else if (test == Test::LessEqual) {
    for (size_t i = 0; i < count; ++i) out[i] |= values[i] <= literal;
  } else {
    for (size_t i = 0; i < count; ++i) out[i] |= values[i] == literal;
  }
}

SERAC_WIDE_LOOP void keep_where(const uint8_t* __restrict marks, bool negate, size_t count,
                                uint8_t* __restrict flags) {
  for (size_t i = 0; i < count; ++i) flags[i] &= marks[i] ^ static_cast<uint8_t>(negate);
}

SERAC_WIDE_LOOP uint32_t sum_of_flags(std::span<const uint8_t> flags) {
  uint32_t sum = 0;
  for (const uint8_t flag : flags) sum += flag;
  return sum;
}

/// Only values that share a hash with a literal are searched for.
template <typename Stored>
void mark_among_many(const std::vector<Value>& literals, const Stored* values,
                     std::span<uint8_t> out) {
  constexpr int kHashBits = 15;
  const auto hash_of = [](auto value) {
    return (static_cast<uint64_t>(value) * kGoldenRatio) >> (64 - kHashBits);
  };
  std::bitset<size_t{1} << kHashBits> hashes;
  std::vector<Int128> sorted;
  for (const Value& literal : literals)
    hashes.set(hash_of(sorted.emplace_back(integer_of(literal))));
  for (size_t i = 0; i < out.size(); ++i) {
    out[i] =
        hashes[hash_of(values[i])] && std::binary_search(sorted.begin(), sorted.end(), values[i]);
  }
}

template <typename Stored>
void mark_integers(Test test, const std::vector<Value>& literals, const Stored* values,
                   std::span<uint8_t> out) {
  if (literals.size() > kFewValues) return mark_among_many(literals, values, out);
  for (const Value& value : literals) {
    const Int128 literal = integer_of(value);
    if (literal == static_cast<Stored>(literal)) {
      mark(test, values, out.size(), static_cast<Stored>(literal), out.data());
    } else if (test != Test::In && literal > 0) {
      std::ranges::fill(out, 1);
    }
  }
}

template <typename Stored>
void mark_floats(Test test, const std::vector<Value>& literals, const Stored* values,
                 std::span<uint8_t> out) {
  if (literals.size() > kFewValues) {
    const auto less = [](const Value& a, const Value& b) { return compare(a, b) < 0; };
    for (size_t i = 0; i < out.size(); ++i) {
      out[i] = std::ranges::binary_search(literals, Value(double{values[i]}), less);
    }
    return;
  }
  for (const Value& value : literals) {
    if (!is_nan(value)) {
      mark(test, values, out.size(), std::get<double>(value), out.data());
      continue;
    }
    for (size_t i = 0; i < out.size(); ++i) {
      out[i] |= std::isnan(values[i]) ? test != Test::Less : test != Test::In;
    }
  }
}

void mark_bytes(Test test, const std::vector<Value>& literals, const ArrayData& column,
                std::span<uint8_t> out) {
  const SlotBytes values(column);
  const auto text_of = [](const Value& v) { return std::string_view(std::get<std::string>(v)); };
  const auto mark_each = [&](auto passes) {
    for (size_t i = 0; i < out.size(); ++i) out[i] = passes(values[i]);
  };
  if (test == Test::In && literals.size() != 1) {
    return mark_each([&](std::string_view text) {
      return std::ranges::binary_search(literals, text, {}, text_of);
    });
  }
  const std::string_view literal = text_of(literals.front());
  switch (test) {
    case Test::Less: return mark_each([&](std::string_view text) { return text < literal; });
    case Test::LessEqual: return mark_each([&](std::string_view text) { return text <= literal; });
    case Test::In: return mark_each([&](std::string_view text) { return text == literal; });
    case Test::StartsWith:
      return mark_each([&](std::string_view text) { return text.starts_with(literal); });
  }
}

void mark_shapes(const Expr& predicate, const ArrayData& column, std::span<uint8_t> out) {
  const SlotBytes shapes(column);
  const Box box = box_of(predicate);
  for (size_t i = 0; i < out.size(); ++i) {
    out[i] = is_valid_at(column, static_cast<int64_t>(i)) &&
             shape_meets(predicate.type.id, shapes[i], box);
  }
}

/// Marks the values of an array that is no dictionary. `out` starts clear.
void mark_values(Test test, const Expr& predicate, const ArrayData& column,
                 std::span<uint8_t> out) {
  const std::vector<Value>& literals = predicate.values;
  switch (predicate.type.id) {
    case TypeId::Boolean: {
      const uint8_t* bits = column.GetValues<uint8_t>(1);
      std::vector<int32_t> values(out.size());
      for (size_t i = 0; i < out.size(); ++i) values[i] = (bits[i / 8] >> (i % 8)) & 1;
      return mark_integers(test, literals, values.data(), out);
    }
    case TypeId::Float: return mark_floats(test, literals, column.GetValues<float>(1), out);
    case TypeId::Double: return mark_floats(test, literals, column.GetValues<double>(1), out);
    case TypeId::String:
    case TypeId::Binary:
    case TypeId::Fixed:
    case TypeId::Uuid: return mark_bytes(test, literals, column, out);
    case TypeId::Geometry:
    case TypeId::Geography: return mark_shapes(predicate, column, out);
    default: break;
  }
  switch (column.type->byte_width()) {
    case 4: return mark_integers(test, literals, column.GetValues<int32_t>(1), out);
    case 8: return mark_integers(test, literals, column.GetValues<int64_t>(1), out);
    default: return mark_integers(test, literals, column.GetValues<Int128>(1), out);
  }
}

}  // namespace

void RowFilter::apply(const Expr& expr, const ColumnOf& column_of, std::span<uint8_t> flags) {
  if (expr.op == Op::True || !any_flag_set(flags)) return;
  if (expr.op == Op::False) {
    std::ranges::fill(flags, 0);
  } else if (expr.op == Op::And) {
    for (const Expr& child : expr.children) apply(child, column_of, flags);
  } else if (expr.op == Op::Or) {
    std::vector<uint8_t> failing(flags.begin(), flags.end());
    for (const Expr& child : expr.children) {
      std::vector<uint8_t> passing = failing;
      apply(child, column_of, passing);
      keep_where(passing.data(), true, flags.size(), failing.data());
    }
    keep_where(failing.data(), true, flags.size(), flags.data());
  } else {
    apply_predicate(expr, column_of(expr.field_id), flags);
  }
}

void RowFilter::apply_predicate(const Expr& predicate, const ArrayData& column,
                                std::span<uint8_t> flags) {
  const size_t count = flags.size();
  const bool wants_null = predicate.op == Op::IsNull;
  const int64_t nulls = column.GetNullCount();
  if (std::cmp_equal(nulls, count)) {
    if (!wants_null) std::ranges::fill(flags, 0);
    return;
  }
  scratch_.resize(count);
  if (nulls > 0) {
    unpack_flags(column.GetValues<uint8_t>(0), count, scratch_.data());
    keep_where(scratch_.data(), wants_null, count, flags.data());
  } else if (wants_null) {
    std::ranges::fill(flags, 0);
  }
  if (wants_null || predicate.op == Op::NotNull) return;

  const auto [test, negate] = test_and_negation(predicate.op);
  if (column.dictionary) {
    Verdicts& verdicts = verdicts_[&predicate];
    if (verdicts.dictionary != column.dictionary) {
      verdicts.dictionary = column.dictionary;
      verdicts.passes.assign(column.dictionary->length, 0);
      mark_values(test, predicate, *column.dictionary, verdicts.passes);
    }
    const uint8_t* passes = verdicts.passes.data();
    const auto* indices = column.GetValues<uint32_t>(1);
    uint8_t* marks = scratch_.data();
#pragma GCC unroll 8
    for (size_t i = 0; i < count; ++i) marks[i] = passes[indices[i]];
  } else {
    std::ranges::fill(scratch_, 0);
    mark_values(test, predicate, column, scratch_);
  }
  keep_where(scratch_.data(), negate, count, flags.data());
}

bool any_flag_set(std::span<const uint8_t> flags) {
  return std::memchr(flags.data(), 1, flags.size()) != nullptr;
}

size_t count_flags(std::span<const uint8_t> flags) { return sum_of_flags(flags); }

RowSelection select_flagged(std::span<const uint8_t> flags, std::vector<uint32_t>& offsets) {
  if (std::memchr(flags.data(), 0, flags.size()) == nullptr) return {flags.size()};
  // For each byte of flag bits, the places of those that are set.
  static constexpr auto kPlaces = [] {
    std::array<std::array<uint32_t, 8>, 256> places{};
    for (uint32_t bits = 0; bits < 256; ++bits) {
      for (uint32_t place = 0, found = 0; place < 8; ++place) {
        if (((bits >> place) & 1) != 0) places[bits][found++] = place;
      }
    }
    return places;
  }();
  offsets.resize(flags.size());
  uint32_t* out = offsets.data();
  uint32_t row = 0;
  for (; row + 8 <= flags.size(); row += 8) {
    const auto eight = load_little_endian<uint64_t>(&flags[row]);
    std::array<uint32_t, 8> places = kPlaces[(eight * 0x0102040810204080U) >> 56];
    for (uint32_t& place : places) place += row;
    std::memcpy(out, places.data(), sizeof places);
    out += (eight * 0x0101010101010101U) >> 56;
  }
  for (; row < flags.size(); ++row) {
    if (flags[row] != 0) *out++ = row;
  }
  return {static_cast<size_t>(out - offsets.data()), offsets.data()};
}

}  // namespace serac
