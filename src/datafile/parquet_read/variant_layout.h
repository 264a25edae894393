#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "datafile/parquet_read/file_schema.h"
#include "variant/view.h"

namespace serac::parquet_read {

/// A group of `value` and `typed_value`: a whole variant, a member of an object, or an array's
/// items.
struct ShreddedValue {
  /// Of a member.
  std::string_view name{};
  /// Their places in the group's struct. A file may lack either.
  std::optional<size_t> value{};
  std::optional<size_t> typed_value{};
  /// Of typed_value. True stands for any boolean.
  VariantKind kind = VariantKind::Null;
  int32_t scale = 0;
  /// An object's members in the order of its struct, or the one for an array's items.
  std::vector<ShreddedValue> children{};
};

/// Null if there is none.
const StoredField* child_named(const StoredField& group, std::string_view name);

/// How one file stores a variant, shredded or not. It points into the file's schema.
struct VariantLayout {
  /// Throws if the columns are not those of a variant.
  VariantLayout(const Field& variant, const StoredField& stored);

  /// A struct of the columns, with `metadata` first. Its fields match the file's by name.
  Field columns;
  ShreddedValue root;
};

}  // namespace serac::parquet_read
