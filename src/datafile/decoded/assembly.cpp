#include "datafile/decoded/assembly.h"

#include <arrow/array/array_base.h>
#include <arrow/array/util.h>
#include <arrow/buffer.h>
#include <arrow/type.h>

#include <numeric>
#include <utility>

#include "base/error.h"
#include "base/utf8.h"
#include "datafile/arrow_status.h"
#include "datafile/arrow_values.h"
#include "datafile/parquet_read/unshredding.h"
#include "spec/schema.h"

namespace serac {
namespace {

using arrow::ArrayData;
using parquet_read::Conversion;
using parquet_read::Source;

/// Calls `visit` with the place in the selection and the slot of each value that is not NULL.
template <typename Visit>
void for_each_present(const DecodedColumn& column, RowSelection slots, Visit visit) {
  for (size_t i = 0; i < slots.count; ++i) {
    const size_t slot = slots[i];
    if (column.is_present == nullptr || column.is_present[slot] != 0) visit(i, slot);
  }
}

void add_validity(const DecodedColumn& column, RowSelection slots, ArrayData& array) {
  if (column.is_present == nullptr) return;
  std::vector<uint8_t> flags(slots.count);
  for_each_present(column, slots, [&](size_t i, size_t) { flags[i] = 1; });
  const int64_t nulls = std::ranges::count(flags, 0);
  if (nulls == 0) return;
  array.buffers[0] = pack_flags(flags.data(), flags.size());
  array.null_count = nulls;
}

template <typename To>
void convert_integers(const Conversion& conversion, const DecodedColumn& column, RowSelection slots,
                      To* out) {
  bool all_fit = true;
  const auto convert = [&](auto load) {
    for_each_present(column, slots, [&](size_t i, size_t slot) {
      const auto value = load(slot);
      out[i] = static_cast<To>(value);
      all_fit &= out[i] == value;
    });
  };
  const int64_t* integers = column.integers;
  if (const int64_t* halves = column.wide_integers) {
    convert([=](size_t slot) {
      return Int128{halves[2 * slot]} << 64 | static_cast<uint64_t>(halves[2 * slot + 1]);
    });
  } else if (column.nanos != nullptr && is_nanosecond(conversion.type.id)) {
    convert(
        [&](size_t slot) { return Int128{integers[slot]} * 1'000'000'000 + column.nanos[slot]; });
  } else if (column.nanos != nullptr) {
    convert([&](size_t slot) {
      return Int128{integers[slot]} * 1'000'000 + floor_div(column.nanos[slot], 1000);
    });
  } else if (conversion.multiplier != conversion.divisor) {
    convert([&](size_t slot) {
      return Int128{floor_div(integers[slot], conversion.divisor)} * conversion.multiplier;
    });
  } else {
    convert([=](size_t slot) { return integers[slot]; });
  }
  if (!all_fit) {
    fail(ErrorKind::Corrupt, "column '{}' holds a value that is out of range for {}",
         conversion.column_name, conversion.type.to_string());
  }
}

/// Fills the views, and returns the bytes that they point to.
BufferPtr copy_bytes(const Conversion& conversion, const DecodedColumn& column, RowSelection slots,
                     BytesView* views) {
  size_t total = 0;
  for_each_present(column, slots, [&](size_t, size_t slot) { total += column.lengths[slot]; });
  if (!std::in_range<int32_t>(total)) {
    fail(ErrorKind::Unsupported, "{} consecutive values hold more than 2 GiB", slots.count);
  }
  BufferPtr heap = allocate_padded(total);
  char* const base = bytes_of(heap);
  uint32_t end = 0;
  for_each_present(column, slots, [&](size_t i, size_t slot) {
    const auto size = static_cast<uint32_t>(column.lengths[slot]);
    if (size > 0) std::memcpy(base + end, column.starts[slot], size);
    views[i] = BytesView::of(base + end, size, 0, end);
    end += size;
  });
  if (conversion.type.id != TypeId::String || is_ascii({base, total})) return heap;
  for_each_present(column, slots, [&](size_t, size_t slot) {
    if (!is_valid_utf8(std::string_view(column.starts[slot], column.lengths[slot]))) {
      fail(ErrorKind::Corrupt, "column '{}' holds text that is not UTF-8", conversion.column_name);
    }
  });
  return heap;
}

ArrayDataPtr build_primitive(const Conversion& conversion, const DecodedColumn& column,
                             RowSelection slots) {
  const size_t width = conversion.to;
  const BufferPtr values = allocate_padded(slots.count * width);
  char* const out = bytes_of(values);
  std::memset(out, 0, slots.count * width);
  ArrayDataPtr array =
      ArrayData::Make(compact_type(conversion.type), slots.count, {nullptr, values}, 0);
  add_validity(column, slots, *array);
  const auto convert_reals = [&]<typename To>(To* reals) {
    for_each_present(column, slots, [&](size_t i, size_t slot) {
      reals[i] = static_cast<To>(column.reals[slot]);
    });
  };

  if (conversion.kind == Conversion::Kind::View) {
    array->buffers.push_back(
        copy_bytes(conversion, column, slots, values->mutable_data_as<BytesView>()));
  } else if (conversion.type.id == TypeId::Boolean) {
    for_each_present(column, slots, [&](size_t i, size_t slot) {
      out[i] = static_cast<char>(column.integers[slot] != 0);
    });
    array->buffers[1] = pack_flags(values->data(), slots.count);
  } else if (conversion.type.id == TypeId::Float) {
    convert_reals(values->mutable_data_as<float>());
  } else if (conversion.type.id == TypeId::Double) {
    convert_reals(values->mutable_data_as<double>());
  } else if (column.starts != nullptr) {
    for_each_present(column, slots, [&](size_t i, size_t slot) {
      convert_value(conversion, std::string_view(column.starts[slot], column.lengths[slot]),
                    out + i * width);
    });
  } else if (width == 4) {
    convert_integers(conversion, column, slots, values->mutable_data_as<int32_t>());
  } else if (width == 8) {
    convert_integers(conversion, column, slots, values->mutable_data_as<int64_t>());
  } else {
    convert_integers(conversion, column, slots, values->mutable_data_as<Int128>());
  }
  return array;
}

class Assembler {
 public:
  Assembler(const parquet_read::Projection& projection, PartDecoder& decoder)
      : projection_(projection), decoder_(decoder) {}

  ArrayDataPtr build(const Source& source, RowSelection slots) {
    const Field& field = *source.field;
    const DecodedColumn column = column_of(source, slots);
    ArrayDataPtr array;
    switch (source.kind) {
      case Source::Kind::Column:
        return build_primitive(*projection_.leaves()[source.leaf].conversion, column, slots);
      case Source::Kind::Variant:
        return unshred_variants(*source.variant, build(source.children[0], slots));
      case Source::Kind::NestedDefault:
        return repeat_default(field, &Field::initial_default, slots.count)->data();
      case Source::Kind::Constant:
        if (is_nested(field.type.id)) {
          return unwrap(arrow::MakeArrayOfNull(source.type, slots.count))->data();
        }
        array = compact_constant(field.type, source.value, slots.count);
        break;
      case Source::Kind::Struct:
        array = ArrayData::Make(source.type, slots.count, {nullptr}, 0);
        add_children(source, slots, *array);
        break;
      default: array = build_collection(source, column, slots);
    }
    add_validity(column, slots, *array);
    return array;
  }

 private:
  [[noreturn]] static void misshapen(const Source& source) {
    fail(ErrorKind::Corrupt, "the columns of field '{}' disagree on its shape", source.field->name);
  }

  DecodedColumn column_of(const Source& source, RowSelection slots) {
    if (source.stored == nullptr) return {};
    const DecodedColumn column = decoder_.column(*source.stored);
    if (slots.count > 0 && slots[slots.count - 1] >= column.size) misshapen(source);
    return column;
  }

  void add_children(const Source& source, RowSelection slots, ArrayData& array) {
    for (const Source& child : source.children) array.child_data.push_back(build(child, slots));
    array.type = nested_type_of(source.type, array.child_data);
  }

  ArrayDataPtr build_collection(const Source& source, const DecodedColumn& column,
                                RowSelection slots) {
    const BufferPtr offsets = allocate_padded((slots.count + 1) * sizeof(int32_t));
    auto* ends = offsets->mutable_data_as<int32_t>();
    const auto available =
        static_cast<int64_t>(decoder_.column(source.stored->children.front()).size);
    std::vector<uint32_t> items;
    ends[0] = 0;
    for (size_t i = 0; i < slots.count; ++i) {
      const int64_t begin = column.offsets[slots[i]];
      const int64_t end = column.offsets[slots[i] + 1];
      const int64_t taken = items.empty() ? 0 : int64_t{items.back()} + 1;
      if (begin < taken || end < begin || end > available) misshapen(source);
      items.resize(items.size() + (end - begin));
      std::iota(items.begin() + ends[i], items.end(), begin);
      ends[i + 1] = static_cast<int32_t>(items.size());
    }
    ArrayDataPtr array = ArrayData::Make(source.type, slots.count, {nullptr, offsets}, 0);
    add_children(source, {items.size(), items.data()}, *array);
    if (source.kind == Source::Kind::Map) {
      if (array->child_data[0]->GetNullCount() > 0) {
        fail(ErrorKind::Corrupt, "map '{}' has a NULL key", source.field->name);
      }
      array->child_data = {ArrayData::Make(array->type->field(0)->type(), std::ssize(items),
                                           {nullptr}, array->child_data, 0)};
    }
    return array;
  }

  const parquet_read::Projection& projection_;
  PartDecoder& decoder_;
};

}  // namespace

ArrayDataPtr assemble(const parquet_read::Projection& projection, size_t column,
                      PartDecoder& decoder, RowSelection rows) {
  return Assembler(projection, decoder).build(projection.columns()[column].source, rows);
}

}  // namespace serac
