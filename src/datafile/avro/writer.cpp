#include "datafile/avro/writer.h"

#include <utility>

#include "base/error.h"
#include "manifest/manifest_schemas.h"
#include "spec/schema.h"

namespace serac {
namespace {

/// Enough for a codec to do well. A reader has to hold whole blocks.
constexpr size_t kBlockBytes = size_t{256} << 10;
/// Leaves room for a codec to grow a block within what a reader takes.
constexpr size_t kMostBlockBytes = kMaxInflatedBytes / 4 * 3;

/// Joins the columns of one piece into records, one row after another.
class RecordEncoder {
 public:
  RecordEncoder(const ShreddedRows& rows, size_t columns, std::string& out) : out_(out) {
    for (const ShreddedColumn& column : std::span(rows.columns).first(columns)) {
      cursors_.push_back({&column, column.first_entry(0), column.first_entry(column.rows)});
    }
  }

  void write_children(const FieldLevels& parent) {
    for (const FieldLevels& child : parent.children) write(child);
  }

 private:
  struct Cursor {
    const ShreddedColumn* column;
    int32_t entry;
    int32_t end;
  };

  void write(const FieldLevels& levels) {
    const Field& field = *levels.field;
    Cursor& cursor = cursors_[levels.first_column];
    const uint8_t definition = definition_at(*cursor.column, cursor.entry);
    if (!field.required && !out_.write_presence(definition >= levels.definition)) {
      return pass_entry(levels);
    }
    if (levels.children.empty()) return write_value(field.type, *cursor.column, cursor.entry++);
    if (field.type.id == TypeId::Struct || field.type.id == TypeId::Variant) {
      return write_children(levels);
    }
    if (definition == levels.definition) {
      pass_entry(levels);
    } else {
      const int64_t items = count_items(cursor, levels.repetition);
      out_.write_long(items);
      for (int64_t item = 0; item < items; ++item) write_children(levels);
    }
    out_.write_long(0);
  }

  /// A NULL or an empty list has one entry in each column below it.
  void pass_entry(const FieldLevels& levels) {
    for (size_t column = levels.first_column; column < levels.end_column; ++column) {
      ++cursors_[column].entry;
    }
  }

  static int64_t count_items(const Cursor& cursor, uint8_t outer) {
    const uint8_t* repetitions = cursor.column->repetitions;
    int64_t items = 1;
    for (int32_t entry = cursor.entry + 1; entry < cursor.end && repetitions[entry] > outer;
         ++entry) {
      items += repetitions[entry] == outer + 1 ? 1 : 0;
    }
    return items;
  }

  void write_value(const Type& type, const ShreddedColumn& column, int32_t entry) {
    const auto integer = [&] {
      return column.width == 4 ? column.values_as<int32_t>()[entry]
                               : column.values_as<int64_t>()[entry];
    };
    switch (type.id) {
      case TypeId::Boolean: return out_.write_boolean(column.values[entry] != 0);
      case TypeId::String:
      case TypeId::Geometry:
      case TypeId::Geography:
      case TypeId::Binary: return out_.write_bytes(column.value(entry));
      case TypeId::Decimal:
        if (type.precision <= 18) {
          return out_.write_fixed(decimal_to_bytes(integer(), decimal_width(type.precision)));
        }
        [[fallthrough]];
      case TypeId::Float:
      case TypeId::Double:
      case TypeId::Uuid:
      case TypeId::Fixed: return out_.write_fixed(column.value(entry));
      default: return out_.write_long(integer());
    }
  }

  avro::Encoder out_;
  std::vector<Cursor> cursors_;
};

class AvroFileWriter final : public DataFileWriter {
 public:
  AvroFileWriter(std::string header, std::unique_ptr<OutputFile> file)
      : file_(std::move(file)),
        unwritten_(std::move(header)),
        sync_marker_(unwritten_.substr(unwritten_.size() - avro::kSyncMarkerBytes)) {}

  void add(EncodedRowGroup group) override {
    contents_.add(group);
    for (std::string_view blocks = group.body; !blocks.empty();) {
      avro::Decoder block(blocks);
      block.read_long();
      block.read_bytes();
      const size_t size = blocks.size() - block.remaining();
      unwritten_.append(blocks.substr(0, size)).append(sync_marker_);
      blocks.remove_prefix(size);
    }
    contents_.bytes += std::ssize(unwritten_);
    file_->write(std::exchange(unwritten_, {}));
  }

  int64_t bytes() const override { return contents_.bytes; }

  FileContents close() override {
    file_->close();
    return std::move(contents_);
  }

 private:
  const std::unique_ptr<OutputFile> file_;
  std::string unwritten_;
  const std::string sync_marker_;
  FileContents contents_;
};

}  // namespace

std::string encode_avro(const FieldLevels& row, avro::Codec codec,
                        std::span<const ShreddedRows> pieces) {
  std::string blocks;
  std::string records;
  int64_t count = 0;
  const auto end_block = [&] {
    if (records.size() > kMostBlockBytes) {
      fail(ErrorKind::Invalid, "a row is beyond the limit of 768 MiB for Avro");
    }
    avro::append_block(blocks, std::exchange(count, 0), records, codec);
    records.clear();
  };
  for (const ShreddedRows& piece : pieces) {
    RecordEncoder encoder(piece, row.end_column, records);
    for (int32_t left = piece.rows(); left > 0; --left) {
      encoder.write_children(row);
      ++count;
      if (records.size() >= kBlockBytes) end_block();
    }
  }
  if (count > 0) end_block();
  return blocks;
}

std::unique_ptr<DataFileWriter> start_avro_file(const Runtime& runtime,
                                                const std::vector<Field>& fields, avro::Codec codec,
                                                std::unique_ptr<OutputFile> file) {
  const std::string schema = to_avro_schema(struct_type(fields), "table");
  return std::make_unique<AvroFileWriter>(avro::encode_header(runtime, schema, {}, codec),
                                          std::move(file));
}

}  // namespace serac
