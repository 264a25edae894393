#include "write/check_encodings.h"

#include "base/error.h"
#include "spatial/wkb.h"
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

}  // namespace

void check_variants(std::string_view name, const ShreddedColumn& metadata,
                    const ShreddedColumn& values) {
  VariantReader reader(VariantReader::Order::Sorted);
  check_each_entry(name, values, [&](int32_t entry) {
    reader.read({metadata.value(entry), values.value(entry)});
  });
}

void check_shapes(std::string_view name, const ShreddedColumn& shapes) {
  check_each_entry(name, shapes, [&](int32_t entry) { check_wkb(shapes.value(entry)); });
}

}  // namespace serac
