#include "write/shred.h"

#include <arrow/array/array_base.h>
#include <arrow/extension_type.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/bit_util.h>

#include <algorithm>
#include <iterator>
#include <ranges>

#include "base/error.h"
#include "datafile/arrow_values.h"
#include "datafile/parquet_write/stored_column.h"
#include "spec/schema.h"
#include "write/check_encodings.h"
#include "write/convert_values.h"
#include "write/parallel_columns.h"

namespace serac {
namespace {

using ArrowId = arrow::Type;
using ArrayPtr = std::shared_ptr<arrow::ArrayData>;

/// As in ShreddedColumn, with empty for null.
struct Levels {
  std::vector<uint8_t> definitions{};
  std::vector<uint8_t> repetitions{};
  std::vector<int32_t> row_starts{};
};

/// The entries that reach one place in the schema, and the array that holds their values there.
struct Entries {
  int32_t rows = 0;
  /// Null if no entry is present.
  ArrayPtr array{};
  Positions positions{};
  std::shared_ptr<const Levels> levels = std::make_shared<Levels>();
  /// The levels of an entry that is present here.
  uint8_t definition = 0;
  uint8_t repetition = 0;

  int32_t count() const { return positions.count; }
  uint8_t definition_of(int32_t entry) const {
    return levels->definitions.empty() ? definition : levels->definitions[entry];
  }
  bool is_present(int32_t entry) const { return definition_of(entry) == definition; }
  bool any_present() const {
    return std::ranges::any_of(std::views::iota(0, count()),
                               [&](int32_t entry) { return is_present(entry); });
  }
};

int64_t integer_at(const arrow::ArrayData& array, ArrowId::type type, int64_t position) {
  switch (type) {
    case ArrowId::INT8: return array.GetValues<int8_t>(1)[position];
    case ArrowId::UINT8: return array.GetValues<uint8_t>(1)[position];
    case ArrowId::INT16: return array.GetValues<int16_t>(1)[position];
    case ArrowId::UINT16: return array.GetValues<uint16_t>(1)[position];
    case ArrowId::INT32: return array.GetValues<int32_t>(1)[position];
    case ArrowId::UINT32: return array.GetValues<uint32_t>(1)[position];
    default: return array.GetValues<int64_t>(1)[position];
  }
}

/// Follows a dictionary or a run-end encoding to the array of its values.
ArrayPtr look_through(const arrow::ArrayData& array, const std::string& name,
                      const std::vector<uint8_t>& valid, Positions& positions) {
  const bool is_dictionary = array.type->id() == ArrowId::DICTIONARY;
  const ArrayPtr& values = is_dictionary ? array.dictionary : array.child_data[1];
  const ArrowId::type index_type =
      is_dictionary ? static_cast<const arrow::DictionaryType&>(*array.type).index_type()->id()
                    : array.child_data[0]->type->id();
  const auto run_of = [&](int64_t position) {
    const auto runs = std::views::iota(int64_t{0}, values->length);
    const auto ends_before = [&](int64_t run) {
      return integer_at(*array.child_data[0], index_type, run) <= array.offset + position;
    };
    return static_cast<int64_t>(std::ranges::partition_point(runs, ends_before) - runs.begin());
  };
  auto listed = std::make_shared<int64_t[]>(positions.count);
  const auto list = [&, from = positions, size = values->length,
                     out = listed.get()](auto index_at) {
    for (int32_t entry = 0; entry < from.count; ++entry) {
      if (!valid.empty() && !valid[entry]) continue;
      out[entry] = index_at(from[entry]);
      if (out[entry] < 0 || out[entry] >= size) {
        fail(ErrorKind::Invalid, "column '{}' was given an index beyond its dictionary", name);
      }
    }
  };
  if (!is_dictionary) {
    list(run_of);
  } else if (index_type == ArrowId::INT32) {
    list([indices = array.GetValues<int32_t>(1)](int64_t position) { return indices[position]; });
  } else {
    list([&](int64_t position) { return integer_at(array, index_type, position); });
  }
  positions = {positions.count, 0, std::move(listed)};
  return values;
}

/// Unwraps the array until it is a plain one. Returns 1 for each entry that has a value in it, or
/// nothing if all have.
std::vector<uint8_t> find_values(const std::string& name, Entries& entries) {
  const int32_t count = entries.count();
  std::vector<uint8_t> valid;
  if (!entries.levels->definitions.empty()) {
    valid.resize(count);
    for (int32_t entry = 0; entry < count; ++entry) valid[entry] = entries.is_present(entry);
  }
  while (entries.array && entries.array->type->id() != ArrowId::NA) {
    const arrow::ArrayData& array = *entries.array;
    if (array.type->id() == ArrowId::EXTENSION) {
      auto storage = array.Copy();
      storage->type = static_cast<const arrow::ExtensionType&>(*array.type).storage_type();
      entries.array = std::move(storage);
      continue;
    }
    if (array.MayHaveNulls()) {
      valid.resize(count, 1);
      const uint8_t* bits = array.buffers[0]->data();
      const Positions positions = entries.positions;
      const int64_t offset = array.offset;
      uint8_t* flags = valid.data();
      for (int32_t entry = 0; entry < count; ++entry) {
        if (flags[entry]) flags[entry] = arrow::bit_util::GetBit(bits, offset + positions[entry]);
      }
    }
    if (array.type->id() != ArrowId::DICTIONARY && array.type->id() != ArrowId::RUN_END_ENCODED) {
      return valid;
    }
    entries.array = look_through(array, name, valid, entries.positions);
  }
  entries.array = nullptr;
  return std::vector<uint8_t>(count, 0);
}

/// Steps into a field: entries that are NULL there are present no longer.
void enter_field(const Field& field, const std::string& name, Entries& entries) {
  std::vector<uint8_t> valid = find_values(name, entries);
  const Levels& outer = *entries.levels;
  if (field.required) {
    for (size_t entry = 0; entry < valid.size(); ++entry) {
      if (!valid[entry] && entries.is_present(static_cast<int32_t>(entry))) {
        fail(ErrorKind::Invalid, "column '{}' is required, but was given NULL", name);
      }
    }
    return;
  }
  if (outer.definitions.empty() && !std::ranges::contains(valid, 0)) valid.clear();
  if (outer.definitions.empty()) {
    for (const uint8_t base = entries.definition; uint8_t& level : valid) level += base;
  } else {
    std::ranges::transform(valid, outer.definitions, valid.begin(), std::plus<uint8_t>());
  }
  entries.levels = std::make_shared<Levels>(std::move(valid), outer.repetitions, outer.row_starts);
  ++entries.definition;
}

struct ItemRange {
  int64_t first = 0;
  int64_t count = 0;
};

template <typename Offset>
ItemRange items_at(const arrow::ArrayData& array, int64_t position, bool is_view) {
  const Offset* offsets = array.GetValues<Offset>(1) + position;
  return {offsets[0], is_view ? array.GetValues<Offset>(2)[position] : offsets[1] - offsets[0]};
}

ItemRange items_at(const arrow::ArrayData& array, int64_t position) {
  switch (array.type->id()) {
    case ArrowId::FIXED_SIZE_LIST: {
      const int64_t size = static_cast<const arrow::FixedSizeListType&>(*array.type).list_size();
      return {(array.offset + position) * size, size};
    }
    case ArrowId::LARGE_LIST: return items_at<int64_t>(array, position, false);
    case ArrowId::LARGE_LIST_VIEW: return items_at<int64_t>(array, position, true);
    default: return items_at<int32_t>(array, position, array.type->id() == ArrowId::LIST_VIEW);
  }
}

/// Steps into a list or map: an entry for each item, and one for each list that has none.
Entries enter_items(const std::string& name, const Entries& lists) {
  const auto items_of = [&](int32_t entry) {
    return lists.is_present(entry) ? items_at(*lists.array, lists.positions[entry]) : ItemRange{};
  };
  int64_t count = 0;
  for (int32_t entry = 0; entry < lists.count(); ++entry) {
    const ItemRange items = items_of(entry);
    if (items.count != 0 && (items.first < 0 || items.count < 0 ||
                             items.count > lists.array->child_data[0]->length - items.first)) {
      fail(ErrorKind::Invalid, "column '{}' was given offsets beyond its items", name);
    }
    count += std::max<int64_t>(items.count, 1);
  }
  if (count > kMaxShreddedSize) {
    fail(ErrorKind::Invalid, "neighbouring rows hold more than 2^30 items in column '{}'", name);
  }

  const auto definition = static_cast<uint8_t>(lists.definition + 1);
  const auto repetition = static_cast<uint8_t>(lists.repetition + 1);
  Levels levels{std::vector<uint8_t>(count, definition), std::vector<uint8_t>(count, repetition)};
  auto listed = std::make_shared<int64_t[]>(count);
  int32_t next = 0;
  for (int32_t entry = 0; entry < lists.count(); ++entry) {
    const ItemRange items = items_of(entry);
    levels.repetitions[next] = lists.repetition == 0 ? 0 : lists.levels->repetitions[entry];
    if (levels.repetitions[next] == 0) levels.row_starts.push_back(next);
    if (items.count == 0) levels.definitions[next++] = lists.definition_of(entry);
    for (int64_t item = 0; item < items.count; ++item) listed[next++] = items.first + item;
  }
  levels.row_starts.push_back(next);
  return {.rows = lists.rows,
          .array = lists.array ? lists.array->child_data[0] : nullptr,
          .positions = Positions{next, 0, std::move(listed)},
          .levels = std::make_shared<Levels>(std::move(levels)),
          .definition = definition,
          .repetition = repetition};
}

/// The entries of a struct, in one of its children.
Entries in_child(Entries entries, size_t child) {
  if (entries.array) {
    entries.positions.shift += entries.array->offset;
    entries.array = entries.array->child_data[child];
  }
  return entries;
}

std::string name_within(const std::string& parent, const std::string& name) {
  return parent.empty() ? name : parent + "." + name;
}

/// The entries of each of a struct's fields: in the child of its name, or in its default.
std::vector<Entries> match_fields(std::span<const Field> fields, const std::string& name,
                                  const Entries& parent) {
  std::vector<Entries> matched(fields.size(), parent);
  if (!parent.array) return matched;
  std::vector<bool> given(fields.size());
  const arrow::FieldVector& children = parent.array->type->fields();
  for (size_t child = 0; child < children.size(); ++child) {
    const std::string& child_name = children[child]->name();
    const Field* field = child < fields.size() && fields[child].name == child_name
                             ? &fields[child]
                             : find_field_named(fields, child_name);
    if (!field) {
      fail(ErrorKind::Invalid, "the table has no column '{}'", name_within(name, child_name));
    }
    const size_t index = field - fields.data();
    if (given[index]) {
      fail(ErrorKind::Invalid, "column '{}' was given twice", name_within(name, field->name));
    }
    given[index] = true;
    matched[index] = in_child(parent, child);
  }
  for (size_t index = 0; index < fields.size(); ++index) {
    if (given[index]) continue;
    const Field& field = fields[index];
    matched[index].array = nullptr;
    if (field.write_default) {
      matched[index].array = repeat_default(field, &Field::write_default, 1)->data();
      matched[index].positions =
          Positions{parent.count(), 0, std::make_shared<int64_t[]>(parent.count())};
    } else if (field.required && parent.any_present()) {
      fail(ErrorKind::Invalid, "column '{}' is required, but was not given and has no default",
           name_within(name, field.name));
    }
  }
  return matched;
}

ShreddedColumn shred_primitive(const Type& type, const std::string& name, const Entries& entries) {
  const Levels& levels = *entries.levels;
  const auto or_null = [](const auto& vector) { return vector.empty() ? nullptr : vector.data(); };
  ShreddedColumn column{.rows = entries.rows,
                        .width = stored_as(type).width,
                        .max_definition = entries.definition,
                        .row_starts = or_null(levels.row_starts),
                        .repetitions = or_null(levels.repetitions),
                        .definitions = or_null(levels.definitions),
                        .levels_owner = entries.levels};
  // NULLs are NULLs whatever type they come in, and an empty array may have no buffers.
  convert_values(type, name, entries.any_present() ? entries.array.get() : nullptr,
                 entries.positions, column);
  return column;
}

void shred_field(const Field& field, const std::string& parent_name, Entries entries, bool stored,
                 std::vector<ShreddedColumn>& columns) {
  const std::string name = name_within(parent_name, field.name);
  const Type& type = field.type;
  enter_field(field, name, entries);
  const std::span<const Field> parts = stored_parts(type);
  if (parts.empty()) {
    ShreddedColumn column = shred_primitive(type, name, entries);
    if (is_spatial(type.id)) check_shapes(name, column);
    if (stored) columns.push_back(std::move(column));
    return;
  }
  if (!entries.any_present()) entries.array = nullptr;
  if (entries.array) {
    const ArrowId::type id = entries.array->type->id();
    const bool is_list = id != ArrowId::MAP && (arrow::is_list_like(id) || arrow::is_list_view(id));
    if (type.id == TypeId::List ? !is_list
                                : id != (type.id == TypeId::Map ? ArrowId::MAP : ArrowId::STRUCT)) {
      fail_type_mismatch(type, name, *entries.array->type);
    }
  }
  if (type.id == TypeId::Variant && entries.array && entries.array->type->num_fields() != 2) {
    fail(ErrorKind::Invalid,
         "column '{}' takes variants that are not shredded, as a struct of metadata and value; "
         "INSERT in SQL reads a shredded file",
         name);
  }
  if (type.id == TypeId::Struct || type.id == TypeId::Variant) {
    const std::vector<Entries> matched = match_fields(parts, name, entries);
    for (size_t index = 0; index < matched.size(); ++index) {
      shred_field(parts[index], name, matched[index], is_stored(parts[index], parts), columns);
    }
    if (type.id == TypeId::Variant)
      check_variants(name, columns[columns.size() - 2], columns.back());
    return;
  }
  const Entries items = enter_items(name, entries);
  for (size_t index = 0; index < type.fields.size(); ++index) {
    shred_field(type.fields[index], name, type.id == TypeId::Map ? in_child(items, index) : items,
                true, columns);
  }
}

}  // namespace

ShreddedRows shred(std::span<const Field> fields, const arrow::RecordBatch& batch,
                   int64_t first_row, int32_t rows, ThreadPool& pool) {
  const Entries root{
      .rows = rows,
      .array = arrow::ArrayData::Make(arrow::struct_(batch.schema()->fields()), batch.num_rows(),
                                      {nullptr}, batch.column_data(), 0),
      .positions = Positions{rows, first_row}};
  const std::vector<Entries> matched = match_fields(fields, "", root);
  std::vector<std::vector<ShreddedColumn>> columns(fields.size());
  for_each_column(pool, fields.size(), rows, [&](size_t index) {
    const Field& field = fields[index];
    shred_field(field, "", matched[index], is_stored(field, fields), columns[index]);
  });
  ShreddedRows shredded;
  for (auto& of_field : columns) std::ranges::move(of_field, std::back_inserter(shredded.columns));
  return shredded;
}

}  // namespace serac
