#include <algorithm>
#include <limits>
#include <orc/OrcFile.hh>

#include "base/error.h"
#include "datafile/orc/file_schema.h"
#include "datafile/orc/library.h"
#include "datafile/orc/writer.h"
#include "spec/schema.h"
#include "spec/value_text.h"

namespace serac {
namespace {

constexpr int32_t kBatchRows = 4096;
/// Java's default: strings get a dictionary unless more than this share of them are distinct.
constexpr double kMostDistinctShare = 0.8;

using TypePtr = std::unique_ptr<orc::Type>;

TypePtr with_attribute(orc::TypeKind kind, const char* key, const char* value) {
  TypePtr type = orc::createPrimitiveType(kind);
  type->setAttribute(key, value);
  return type;
}

TypePtr primitive_type(const Type& type) {
  switch (type.id) {
    case TypeId::Boolean: return orc::createPrimitiveType(orc::BOOLEAN);
    case TypeId::Int: return orc::createPrimitiveType(orc::INT);
    case TypeId::Long: return orc::createPrimitiveType(orc::LONG);
    case TypeId::Float: return orc::createPrimitiveType(orc::FLOAT);
    case TypeId::Double: return orc::createPrimitiveType(orc::DOUBLE);
    case TypeId::Decimal: return orc::createDecimalType(type.precision, type.scale);
    case TypeId::Date: return orc::createPrimitiveType(orc::DATE);
    case TypeId::Time: return with_attribute(orc::LONG, kOrcLongAttribute, "TIME");
    case TypeId::String: return orc::createPrimitiveType(orc::STRING);
    case TypeId::Binary: return orc::createPrimitiveType(orc::BINARY);
    case TypeId::Uuid: return with_attribute(orc::BINARY, kOrcBinaryAttribute, "UUID");
    case TypeId::Geometry: return with_attribute(orc::BINARY, kOrcBinaryAttribute, "GEOMETRY");
    case TypeId::Geography: return with_attribute(orc::BINARY, kOrcBinaryAttribute, "GEOGRAPHY");
    case TypeId::Fixed: {
      TypePtr fixed = with_attribute(orc::BINARY, kOrcBinaryAttribute, "FIXED");
      fixed->setAttribute(kOrcLengthAttribute, std::to_string(type.length));
      return fixed;
    }
    default:
      return with_attribute(has_zone(type.id) ? orc::TIMESTAMP_INSTANT : orc::TIMESTAMP,
                            kOrcUnitAttribute, is_nanosecond(type.id) ? "NANOS" : "MICROS");
  }
}

TypePtr orc_type(const FieldLevels& levels) {
  const Field* field = levels.field;
  const TypeId id = field != nullptr ? field->type.id : TypeId::Struct;
  TypePtr type;
  if (id == TypeId::Struct || id == TypeId::Variant) {
    type = orc::createStructType();
    if (id == TypeId::Variant) type->setAttribute(kOrcStructAttribute, "VARIANT");
    for (const FieldLevels& child : levels.children) {
      type->addStructField(child.field->name, orc_type(child));
    }
  } else if (id == TypeId::List) {
    type = orc::createListType(orc_type(levels.children[0]));
  } else if (id == TypeId::Map) {
    type = orc::createMapType(orc_type(levels.children[0]), orc_type(levels.children[1]));
  } else {
    type = primitive_type(field->type);
  }
  if (field != nullptr && field->id >= 0) {
    type->setAttribute(kOrcIdAttribute, std::to_string(field->id));
    type->setAttribute(kOrcRequiredAttribute, field->required ? "true" : "false");
  }
  return type;
}

void find_bloom_columns(const FieldLevels& parent, const orc::Type& type, const OrcOptions& options,
                        std::set<uint64_t>& columns) {
  for (uint64_t i = 0; const FieldLevels& child : parent.children) {
    const orc::Type& child_type = *type.getSubtype(i++);
    if (options.bloom_filter_fields.contains(child.field->id)) {
      columns.insert(child_type.getColumnId());
    }
    find_bloom_columns(child, child_type, options, columns);
  }
}

/// Calls `visit` with each slot of a field, and the entry that starts it.
template <typename Visit>
void for_each_slot(const FieldLevels& levels, const ShreddedColumn& column, Visit visit) {
  const int32_t end = column.first_entry(column.rows);
  size_t slot = 0;
  for (int32_t entry = column.first_entry(0); entry < end; ++entry) {
    if (column.repetitions == nullptr || (column.repetitions[entry] <= levels.repetition &&
                                          definition_at(column, entry) >= levels.slot_level)) {
      visit(slot++, entry);
    }
  }
}

void set_timestamp(const Field& field, int64_t ticks, int64_t& seconds, int64_t& nanos) {
  const int64_t per_second = is_nanosecond(field.type.id) ? 1'000'000'000 : 1'000'000;
  seconds = floor_div(ticks, per_second);
  nanos = (ticks % per_second + per_second) % per_second * (1'000'000'000 / per_second);
  // ORC rounds seconds towards zero, so these would be read as the second after 1970.
  if (seconds == -1 && nanos >= 1'000'000) {
    fail(ErrorKind::Invalid,
         "column '{}' was given {}, and ORC cannot hold a time within the last second before 1970",
         field.name, format_value(field.type, ticks));
  }
}

void fill_values(const FieldLevels& levels, const ShreddedColumn& column,
                 orc::ColumnVectorBatch& batch) {
  const Type& type = levels.field->type;
  const auto for_each_value = [&](auto visit) {
    for_each_slot(levels, column, [&](size_t slot, int32_t entry) {
      if (column.is_present(entry)) visit(slot, entry);
    });
  };
  const auto copy = [&](const auto* from, auto* to) {
    for_each_value([=](size_t slot, int32_t entry) { to[slot] = from[entry]; });
  };
  const auto copy_integers = [&](int64_t* to) {
    if (column.width == 1) copy(column.values_as<uint8_t>(), to);
    if (column.width == 4) copy(column.values_as<int32_t>(), to);
    if (column.width == 8) copy(column.values_as<int64_t>(), to);
  };

  if (auto* integers = dynamic_cast<orc::LongVectorBatch*>(&batch)) {
    copy_integers(integers->data.data());
  } else if (auto* reals = dynamic_cast<orc::DoubleVectorBatch*>(&batch)) {
    type.id == TypeId::Float ? copy(column.values_as<float>(), reals->data.data())
                             : copy(column.values_as<double>(), reals->data.data());
  } else if (auto* narrow = dynamic_cast<orc::Decimal64VectorBatch*>(&batch)) {
    copy_integers(narrow->values.data());
  } else if (auto* wide = dynamic_cast<orc::Decimal128VectorBatch*>(&batch)) {
    for_each_value([&](size_t slot, int32_t entry) {
      const Int128 value = decimal_from_bytes(column.value(entry));
      wide->values[slot] = {static_cast<int64_t>(value >> 64), static_cast<uint64_t>(value)};
    });
  } else if (auto* times = dynamic_cast<orc::TimestampVectorBatch*>(&batch)) {
    for_each_value([&](size_t slot, int32_t entry) {
      set_timestamp(*levels.field, column.values_as<int64_t>()[entry], times->data[slot],
                    times->nanoseconds[slot]);
    });
  } else {
    auto& strings = static_cast<orc::StringVectorBatch&>(batch);
    for_each_value([&](size_t slot, int32_t entry) {
      const std::string_view value = column.value(entry);
      // The library only reads them, and leaves a null pointer out of its statistics.
      strings.data[slot] = const_cast<char*>(value.empty() ? "" : value.data());
      strings.length[slot] = std::ssize(value);
    });
  }
}

/// Returns the number of items.
size_t fill_offsets(const FieldLevels& levels, const ShreddedColumn& column, int64_t* offsets) {
  const int32_t end = column.first_entry(column.rows);
  int64_t items = 0;
  for (int32_t entry = column.first_entry(0); entry < end; ++entry) {
    const uint8_t repetition = column.repetitions[entry];
    const uint8_t definition = definition_at(column, entry);
    if (repetition <= levels.repetition && definition >= levels.slot_level) *offsets++ = items;
    if (repetition <= levels.repetition + 1 && definition > levels.definition) ++items;
  }
  *offsets = items;
  return items;
}

void fill(const FieldLevels& levels, const ShreddedRows& rows, size_t slots,
          orc::ColumnVectorBatch& batch) {
  const ShreddedColumn& column = rows.columns[levels.first_column];
  batch.resize(slots);
  batch.numElements = slots;
  bool has_nulls = false;
  for_each_slot(levels, column, [&, flags = batch.notNull.data()](size_t slot, int32_t entry) {
    const bool is_present = definition_at(column, entry) >= levels.definition;
    flags[slot] = static_cast<char>(is_present);
    has_nulls |= !is_present;
  });
  batch.hasNulls = has_nulls;

  if (levels.children.empty()) {
    fill_values(levels, column, batch);
  } else if (auto* list = dynamic_cast<orc::ListVectorBatch*>(&batch)) {
    fill(levels.children[0], rows, fill_offsets(levels, column, list->offsets.data()),
         *list->elements);
  } else if (auto* map = dynamic_cast<orc::MapVectorBatch*>(&batch)) {
    const size_t items = fill_offsets(levels, column, map->offsets.data());
    fill(levels.children[0], rows, items, *map->keys);
    fill(levels.children[1], rows, items, *map->elements);
  } else {
    auto field = static_cast<orc::StructVectorBatch&>(batch).fields.begin();
    for (const FieldLevels& child : levels.children) fill(child, rows, slots, **field++);
  }
}

class MemoryStream final : public orc::OutputStream {
 public:
  uint64_t getLength() const override { return bytes_.size(); }
  uint64_t getNaturalWriteSize() const override { return 1 << 20; }
  const std::string& getName() const override { return name_; }
  void write(const void* bytes, size_t length) override {
    bytes_.append(static_cast<const char*>(bytes), length);
  }
  void close() override {}

  std::string take() { return std::move(bytes_); }

 private:
  const std::string name_ = "a row group";
  std::string bytes_;
};

orc::WriterOptions library_options(const FieldLevels& row, const orc::Type& type,
                                   const OrcOptions& given) {
  std::set<uint64_t> bloom_columns;
  find_bloom_columns(row, type, given, bloom_columns);
  orc::WriterOptions options;
  options.setStripeSize(std::numeric_limits<int64_t>::max())
      .setCompression(static_cast<orc::CompressionKind>(given.codec))
      .setCompressionStrategy(given.favours_speed ? orc::CompressionStrategy_SPEED
                                                  : orc::CompressionStrategy_COMPRESSION)
      .setDictionaryKeySizeThreshold(kMostDistinctShare)
      .setColumnsUseBloomFilter(bloom_columns)
      .setBloomFilterFPP(given.bloom_filter_false_positives);
  return options;
}

}  // namespace

std::string encode_orc(const FieldLevels& row, const OrcOptions& options,
                       std::span<const ShreddedRows> pieces) {
  try {
    const TypePtr type = orc_type(row);
    MemoryStream out;
    const auto writer = orc::createWriter(*type, &out, library_options(row, *type, options));
    const auto batch = writer->createRowBatch(1);
    for (const ShreddedRows& piece : pieces) {
      for (int32_t first = 0; first < piece.rows(); first += kBatchRows) {
        const int32_t count = std::min(kBatchRows, piece.rows() - first);
        fill(row, piece.slice(first, count), count, *batch);
        writer->add(*batch);
      }
    }
    writer->close();
    return out.take();
  } catch (...) {
    rethrow_from_orc(false);
  }
}

}  // namespace serac
