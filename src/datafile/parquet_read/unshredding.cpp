#include "datafile/parquet_read/unshredding.h"

#include <arrow/array/array_base.h>
#include <arrow/array/builder_binary.h>
#include <arrow/array/data.h>
#include <arrow/util/bit_util.h>

#include <algorithm>

#include "base/error.h"
#include "datafile/arrow_status.h"
#include "datafile/arrow_types.h"
#include "datafile/variant_arrays.h"
#include "variant/builder.h"

namespace serac::parquet_read {
namespace {

[[noreturn]] void fail_shredded(std::string_view why) {
  fail(ErrorKind::Corrupt, "a shredded variant is malformed: {}", why);
}

/// What all the parts of the variant that is being put together share.
struct Rebuilding {
  std::string_view metadata;
  VariantReader reader;
  VariantBuilder builder;
};

/// The arrays of one ShreddedValue.
class ShreddedArrays {
 public:
  ShreddedArrays(const ShreddedValue& layout, const arrow::ArrayData& group) : layout_(&layout) {
    if (layout.value) {
      value_ = group.child_data[*layout.value].get();
      values_.emplace(*value_);
    }
    if (!layout.typed_value) return;
    typed_ = group.child_data[*layout.typed_value].get();
    if (layout.kind != VariantKind::True && layout.children.empty()) slots_.emplace(*typed_);
    for (const ShreddedValue& child : layout.children) {
      children_.emplace_back(child, *typed_->child_data[children_.size()]);
      if (layout.kind == VariantKind::Object) names_.push_back(child.name);
    }
    std::ranges::sort(names_);
  }

  bool has_value(int64_t row) const { return value_ != nullptr && is_valid_at(*value_, row); }
  bool has_typed(int64_t row) const { return typed_ != nullptr && is_valid_at(*typed_, row); }
  std::string_view value(int64_t row) const { return (*values_)[row]; }

  /// A value that is missing is null.
  void add(int64_t row, Rebuilding& out) const {
    if (!has_typed(row)) {
      if (!has_value(row)) return out.builder.add(VariantKind::Null);
      return out.builder.add_copy(out.reader.read({out.metadata, value(row)}));
    }
    if (layout_->kind == VariantKind::Object) return add_object(row, out);
    if (has_value(row)) fail_shredded("it has both a value and a typed_value");
    if (layout_->kind != VariantKind::Array) return add_primitive(row, out.builder);
    const int32_t* offsets = typed_->GetValues<int32_t>(1) + row;
    out.builder.open(VariantKind::Array);
    for (int32_t item = offsets[0]; item < offsets[1]; ++item) children_[0].add(item, out);
    out.builder.close();
  }

 private:
  void add_object(int64_t row, Rebuilding& out) const {
    out.builder.open(VariantKind::Object);
    for (const ShreddedArrays& member : children_) {
      if (!member.has_value(row) && !member.has_typed(row)) continue;
      out.builder.name_next(member.layout_->name);
      member.add(row, out);
    }
    if (has_value(row)) {
      const VariantView rest = out.reader.read({out.metadata, value(row)});
      if (rest.kind() != VariantKind::Object) fail_shredded("it has members, but is no object");
      for (uint32_t index = 0; index < rest.size(); ++index) {
        // As in Java, a member's own columns overrule it.
        if (std::ranges::binary_search(names_, rest.name(index))) continue;
        out.builder.name_next(rest.name(index));
        out.builder.add_copy(rest.item(index));
      }
    }
    out.builder.close();
  }

  void add_primitive(int64_t row, VariantBuilder& builder) const {
    const VariantKind kind = layout_->kind;
    if (kind == VariantKind::True) {
      const bool is_set = arrow::bit_util::GetBit(typed_->buffers[1]->data(), row);
      return builder.add(is_set ? VariantKind::True : VariantKind::False);
    }
    const std::string_view slot = (*slots_)[row];
    if (is_decimal(kind)) {
      return builder.add_decimal(kind, load_little_endian<Int128>(slot.data()), layout_->scale);
    }
    const size_t width = width_of(kind);
    if (width == 0 || width == slot.size()) return builder.add(kind, slot);
    const auto integer = load_little_endian<int64_t>(slot.data());
    if (const int64_t above = integer >> (8 * width - 1); above != 0 && above != -1) {
      fail_shredded("an integer is beyond its column's type");
    }
    builder.add_integer(kind, integer);
  }

  const ShreddedValue* layout_;
  const arrow::ArrayData* value_ = nullptr;
  const arrow::ArrayData* typed_ = nullptr;
  std::optional<BinaryValues> values_;
  std::optional<SlotBytes> slots_;
  std::vector<ShreddedArrays> children_;
  /// Of an object's children, sorted.
  std::vector<std::string_view> names_;
};

arrow::ArrayDataVector rebuild_variants(const VariantLayout& layout,
                                        const arrow::ArrayData& columns) {
  const ShreddedArrays root(layout.root, columns);
  const BinaryValues stored_metadata(*columns.child_data[0]);
  Rebuilding rebuilding;
  arrow::BinaryBuilder metadata;
  arrow::BinaryBuilder values;
  for (int64_t row = 0; row < columns.length; ++row) {
    EncodedVariant variant{"", ""};
    if (is_valid_at(columns, row)) {
      rebuilding.metadata = stored_metadata[row];
      if (root.has_value(row) && !root.has_typed(row)) {
        variant = {rebuilding.metadata, root.value(row)};
      } else {
        root.add(row, rebuilding);
        variant = rebuilding.builder.finish();
      }
    }
    check(metadata.Append(variant.metadata));
    check(values.Append(variant.value));
  }
  return {unwrap(metadata.Finish())->data(), unwrap(values.Finish())->data()};
}

}  // namespace

ArrayDataPtr unshred_variants(const VariantLayout& layout, const ArrayDataPtr& columns) {
  static const auto kPlain = to_arrow(Type{TypeId::Variant});
  try {
    const int64_t nulls = columns->GetNullCount();
    if (columns->child_data[0]->GetNullCount() > nulls) {
      fail(ErrorKind::Corrupt, "a variant has no metadata");
    }
    ArrayDataPtr variants = columns->Copy();
    if (layout.root.typed_value || columns->child_data[1]->GetNullCount() > nulls) {
      variants->child_data = rebuild_variants(layout, *columns);
    }
    variants->type = nested_type_of(kPlain, variants->child_data);
    return variants;
  } catch (...) {
    rethrow_in("column", layout.columns.name, ErrorKind::Corrupt);
  }
}

}  // namespace serac::parquet_read
