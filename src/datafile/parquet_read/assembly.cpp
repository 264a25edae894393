#include "datafile/parquet_read/assembly.h"

#include <arrow/array/array_base.h>
#include <arrow/array/util.h>
#include <arrow/buffer.h>
#include <arrow/type.h>

#include "base/error.h"
#include "datafile/arrow_status.h"
#include "datafile/arrow_values.h"
#include "datafile/parquet_read/unshredding.h"
#include "spec/schema.h"

namespace serac::parquet_read {
namespace {

using arrow::ArrayData;

[[noreturn]] void misshapen(const Source& source) {
  fail(ErrorKind::Corrupt, "the columns of field '{}' disagree on its shape", source.field->name);
}

/// Builds arrays from the top down, so that each knows the length that it must have.
class Assembler {
 public:
  Assembler(std::span<ColumnReader> readers, int64_t first_row, RowSelection rows)
      : readers_(readers), first_row_(first_row), rows_(rows), arrays_(readers.size()) {}

  void read_leaf(size_t leaf) { arrays_[leaf] = readers_[leaf].read(first_row_, rows_); }

  ArrayDataPtr build(const Source& source, size_t length) {
    switch (source.kind) {
      case Source::Kind::Column:
        if (std::cmp_not_equal(arrays_[source.leaf]->length, length)) misshapen(source);
        return arrays_[source.leaf];
      case Source::Kind::Constant: return build_constant(source, length);
      case Source::Kind::Variant:
        return unshred_variants(*source.variant, build(source.children[0], length));
      case Source::Kind::NestedDefault:
        return repeat_default(*source.field, &Field::initial_default, length)->data();
      case Source::Kind::Struct: {
        ArrayDataPtr array = ArrayData::Make(source.type, length, {nullptr}, 0);
        add_validity(source, *array);
        array->child_data = build_children(source, length);
        array->type = nested_type_of(source.type, array->child_data);
        return array;
      }
      default: return build_collection(source, length);
    }
  }

 private:
  ArrayDataPtr build_constant(const Source& source, size_t length) {
    if (is_nested(source.field->type.id)) {
      return unwrap(arrow::MakeArrayOfNull(source.type, length))->data();
    }
    ArrayDataPtr array = compact_constant(source.field->type, source.value, length);
    add_validity(source, *array);
    return array;
  }

  arrow::ArrayDataVector build_children(const Source& source, size_t length) {
    arrow::ArrayDataVector children;
    for (const Source& child : source.children) children.push_back(build(child, length));
    return children;
  }

  void add_validity(const Source& source, ArrayData& array) {
    if (source.stored == nullptr) return;
    const Levels& levels = readers_[source.leaf].levels();
    std::vector<uint8_t> is_valid(levels.definitions.size());
    const size_t slots = flag_slots(*source.stored, levels, is_valid.data());
    if (std::cmp_not_equal(slots, array.length)) misshapen(source);
    if (slots == 0 || std::memchr(is_valid.data(), 0, slots) == nullptr) return;
    array.buffers[0] = pack_flags(is_valid.data(), slots);
    array.null_count = arrow::kUnknownNullCount;
  }

  ArrayDataPtr build_collection(const Source& source, size_t length) {
    const BufferPtr offsets = allocate_padded((length + 1) * sizeof(int32_t));
    ArrayDataPtr array = ArrayData::Make(source.type, length, {nullptr, offsets}, 0);
    add_validity(source, *array);

    const StoredField& stored = *source.stored;
    const auto& [definitions, repetitions] = readers_[source.leaf].levels();
    if (!std::in_range<int32_t>(definitions.size())) {
      fail(ErrorKind::Unsupported, "field '{}' has too many elements", source.field->name);
    }
    auto* starts = offsets->mutable_data_as<int32_t>();
    int32_t elements = 0;
    bool is_open = false;
    for (size_t i = 0; i < definitions.size(); ++i) {
      const bool is_element = definitions[i] > stored.definition;
      if (repetitions[i] <= stored.repetition) {
        if (definitions[i] >= stored.slot_level) *starts++ = elements;
        is_open = is_element;
      } else if (!is_open || !is_element) {
        misshapen(source);
      }
      elements += is_element && repetitions[i] <= stored.repetition + 1;
    }
    *starts = elements;

    array->child_data = build_children(source, elements);
    array->type = nested_type_of(source.type, array->child_data);
    if (source.kind == Source::Kind::Map) {
      if (array->child_data[0]->GetNullCount() > 0) {
        fail(ErrorKind::Corrupt, "map '{}' has a NULL key", source.field->name);
      }
      array->child_data = {ArrayData::Make(array->type->field(0)->type(), elements, {nullptr},
                                           array->child_data, 0)};
    }
    return array;
  }

  std::span<ColumnReader> readers_;
  int64_t first_row_;
  RowSelection rows_;
  std::vector<ArrayDataPtr> arrays_;
};

}  // namespace

ArrayDataPtr read_column(const ProjectedColumn& column, std::span<ColumnReader> readers,
                         int64_t first_row, RowSelection rows) {
  if (column.source.kind == Source::Kind::Column)
    return readers[column.source.leaf].read(first_row, rows);
  Assembler assembler(readers, first_row, rows);
  for (size_t leaf = column.first_leaf; leaf < column.end_leaf; ++leaf) assembler.read_leaf(leaf);
  return assembler.build(column.source, rows.count);
}

}  // namespace serac::parquet_read
