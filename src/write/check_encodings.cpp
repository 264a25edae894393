#include "write/check_encodings.h"

#include <algorithm>
#include <map>
#include "base/error.h"
#include "spatial/wkb.h"
#include "variant/builder.h"
#include "variant/view.h"

namespace serac {
namespace {

template <typename Check>
void check_each_entry(std::string_view name, const ShreddedColumn& column, const Check& check) {
  try {
    for (int32_t entry = column.first_entry(0); entry < column.first_entry(column.rows); ++entry) {
      if (column.is_present(entry)) check(entry);
    }
  } catch (const Error& error) {
    fail(ErrorKind::Invalid, "column '{}': {}", name, std::string_view(error.what()));
  }
}

bool is_in_order(VariantReader& strict, EncodedVariant variant) try {
  strict.read(variant);
  return true;
} catch (const Error&) {
  return false;
}

/// Gives the entries new values, where `changed` has one.
void replace_values(ShreddedColumn& column, const std::map<int32_t, std::string>& changed) {
  const ShreddedColumn old = column;
  const int32_t begin = old.first_entry(0);
  const int32_t end = old.first_entry(old.rows);
  int64_t most_bytes = old.offset(end) - old.offset(begin);
  for (const auto& [entry, bytes] : changed) most_bytes += std::ssize(bytes);
  const ValueSpace space(column, end, most_bytes);
  std::fill_n(space.offsets, begin + 1, 0);
  for (int32_t entry = begin; entry < end; ++entry) {
    const auto found = changed.find(entry);
    const std::string_view value = found == changed.end() ? old.value(entry) : found->second;
    const int32_t start = space.offsets[entry];
    space.offsets[entry + 1] =
        start + static_cast<int32_t>(value.copy(space.values + start, value.size()));
  }
}

}  // namespace

void check_variants(std::string_view name, ShreddedColumn& metadata, ShreddedColumn& values) {
  VariantReader strict(VariantReader::Order::Sorted);
  VariantReader lenient;
  VariantBuilder builder;
  std::map<int32_t, std::string> new_metadata;
  std::map<int32_t, std::string> new_values;
  check_each_entry(name, values, [&](int32_t entry) {
    const EncodedVariant given{metadata.value(entry), values.value(entry)};
    // Where one is out of order most are, and an exception for each would be slow.
    if (new_values.empty() && is_in_order(strict, given)) return;
    builder.add_copy(lenient.read(given));
    const EncodedVariant sorted = builder.finish();
    new_metadata.emplace(entry, sorted.metadata);
    new_values.emplace(entry, sorted.value);
  });
  if (new_values.empty()) return;
  replace_values(metadata, new_metadata);
  replace_values(values, new_values);
}

void check_shapes(std::string_view name, const ShreddedColumn& shapes) {
  check_each_entry(name, shapes, [&](int32_t entry) { check_wkb(shapes.value(entry)); });
}

}  // namespace serac
