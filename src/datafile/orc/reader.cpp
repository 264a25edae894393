#include "datafile/orc/reader.h"

#include <algorithm>
#include <list>
#include <mutex>

#include "base/error.h"
#include "datafile/orc/decimal_scales.h"
#include "datafile/orc/file_schema.h"
#include "datafile/orc/library.h"
#include "datafile/orc/statistics.h"

namespace serac {
namespace {

/// The ids that select the wanted columns.
void list_wanted(const StoredField& parent, const std::vector<bool>& wanted,
                 std::list<uint64_t>& ids) {
  for (const StoredField& child : parent.children) {
    if (wanted[child.column] && !child.children.empty()) {
      list_wanted(child, wanted, ids);
    } else if (wanted[child.column] || parent.kind == StoredField::Kind::Map) {
      ids.push_back(child.column);
    }
  }
}

/// As Hive and Java read a CHAR.
void trim_padding(orc::StringVectorBatch& batch) {
  for (uint64_t i = 0; i < batch.numElements; ++i) {
    if (batch.hasNulls && batch.notNull[i] == 0) continue;
    while (batch.length[i] > 0 && batch.data[i][batch.length[i] - 1] == ' ') --batch.length[i];
  }
}

void point_at_decimals(orc::ColumnVectorBatch& batch, DecodedColumn& column) {
  if (const auto* narrow = dynamic_cast<const orc::Decimal64VectorBatch*>(&batch)) {
    column.integers = narrow->values.data();
  } else {
    static_assert(sizeof(orc::Int128) == 2 * sizeof(int64_t));
    column.wide_integers = reinterpret_cast<const int64_t*>(
        static_cast<orc::Decimal128VectorBatch&>(batch).values.data());
  }
}

class StripeDecoder final : public PartDecoder {
 public:
  StripeDecoder(std::unique_ptr<orc::RowReader> rows, const orc::Type& root, int64_t window_rows)
      : rows_(std::move(rows)),
        batch_(rows_->createRowBatch(window_rows)),
        columns_(root.getMaximumColumnId() + 1) {
    find_columns(root, rows_->getSelectedColumns(), *batch_);
  }

  size_t decode_window() override {
    return reading_orc([&] { return rows_->next(*batch_) ? batch_->numElements : 0; });
  }

  DecodedColumn column(const StoredField& field) override {
    const auto [kind, batch] = columns_[field.column];
    DecodedColumn column{.size = batch->numElements,
                         .is_present = batch->hasNulls ? batch->notNull.data() : nullptr};
    switch (kind) {
      case orc::STRUCT:
      case orc::UNION:
      case orc::GEOMETRY:
      case orc::GEOGRAPHY: break;
      case orc::LIST:
        column.offsets = static_cast<orc::ListVectorBatch*>(batch)->offsets.data();
        break;
      case orc::MAP:
        column.offsets = static_cast<orc::MapVectorBatch*>(batch)->offsets.data();
        break;
      case orc::FLOAT:
      case orc::DOUBLE:
        column.reals = static_cast<orc::DoubleVectorBatch*>(batch)->data.data();
        break;
      case orc::DECIMAL: point_at_decimals(*batch, column); break;
      case orc::TIMESTAMP:
      case orc::TIMESTAMP_INSTANT:
        column.integers = static_cast<orc::TimestampVectorBatch*>(batch)->data.data();
        column.nanos = static_cast<orc::TimestampVectorBatch*>(batch)->nanoseconds.data();
        break;
      case orc::CHAR: trim_padding(*static_cast<orc::StringVectorBatch*>(batch)); [[fallthrough]];
      case orc::STRING:
      case orc::VARCHAR:
      case orc::BINARY:
        column.starts = static_cast<orc::StringVectorBatch*>(batch)->data.data();
        column.lengths = static_cast<orc::StringVectorBatch*>(batch)->length.data();
        break;
      default: column.integers = static_cast<orc::LongVectorBatch*>(batch)->data.data();
    }
    return column;
  }

 private:
  struct Column {
    orc::TypeKind kind = orc::STRUCT;
    orc::ColumnVectorBatch* batch = nullptr;
  };

  void find_columns(const orc::Type& type, const std::vector<bool>& selected,
                    orc::ColumnVectorBatch& batch) {
    columns_[type.getColumnId()] = {type.getKind(), &batch};
    if (type.getKind() == orc::LIST) {
      find_columns(*type.getSubtype(0), selected,
                   *static_cast<orc::ListVectorBatch&>(batch).elements);
    } else if (type.getKind() == orc::MAP) {
      auto& map = static_cast<orc::MapVectorBatch&>(batch);
      find_columns(*type.getSubtype(0), selected, *map.keys);
      find_columns(*type.getSubtype(1), selected, *map.elements);
    } else if (type.getKind() == orc::STRUCT) {
      auto field = static_cast<orc::StructVectorBatch&>(batch).fields.begin();
      for (uint64_t i = 0; i < type.getSubtypeCount(); ++i) {
        const orc::Type& child = *type.getSubtype(i);
        if (selected[child.getColumnId()]) find_columns(child, selected, **field++);
      }
    }
  }

  const std::unique_ptr<orc::RowReader> rows_;
  const std::unique_ptr<orc::ColumnVectorBatch> batch_;
  std::vector<Column> columns_;
};

class OrcFile final : public DecodedFile {
 public:
  explicit OrcFile(const InputFile& file)
      : file_(file),
        reader_(open_orc_reader(file)),
        schema_(describe_orc(reader_->getType())),
        stripes_(stripes_of(*reader_)),
        statistics_(reader_->getStatistics()) {}

  const DescribedSchema& schema() const override { return schema_; }
  const std::vector<FilePart>& parts() const override { return stripes_; }

  std::vector<ColumnRange> ranges(size_t part,
                                  std::span<const StoredField* const> fields) const override {
    std::vector<ColumnRange> ranges(fields.size());
    const std::scoped_lock lock(mutex_);
    reading_orc([&] {
      if (reader_->getNumberOfStripeStatistics() != stripes_.size()) return;
      OrcStatistics statistics(*reader_, reader_->getStripeStatistics(part, false), part, part + 1,
                               stripes_[part].rows);
      for (size_t i = 0; i < fields.size(); ++i) {
        ranges[i] = statistics.of(fields[i]->column, schema_.type_of(*fields[i])).range;
      }
    });
    return ranges;
  }

  std::unique_ptr<PartDecoder> decode(size_t part, const std::vector<bool>& wanted) const override {
    std::list<uint64_t> ids;
    list_wanted(schema_.stored().root, wanted, ids);
    orc::RowReaderOptions options;
    // A timestamp without a zone is read as the writer's wall clock, by the default zone of GMT.
    options.includeTypes(ids).range(stripes_[part].offset, 1);
    options.forcedScaleOnHive11Decimal(kHive11DecimalScale);
    const std::scoped_lock lock(mutex_);
    return reading_orc([&] {
      check_decimal_scales(file_, *reader_, part, wanted);
      return std::make_unique<StripeDecoder>(reader_->createRowReader(options), reader_->getType(),
                                             window_rows(wanted));
    });
  }

 private:
  int64_t window_rows(const std::vector<bool>& wanted) const {
    constexpr double kSlotBytes = 16;
    double bytes = 1;
    for (size_t i = 0; i < std::min<size_t>(wanted.size(), statistics_->getNumberOfColumns());
         ++i) {
      if (!wanted[i]) continue;
      const orc::ColumnStatistics& column = *statistics_->getColumnStatistics(i);
      bytes += kSlotBytes * column.getNumberOfValues() + total_length(column);
    }
    const double rows = kDecodedWindowBytes / bytes * reader_->getNumberOfRows();
    return static_cast<int64_t>(std::clamp<double>(rows, 1, kDecodedWindowRows));
  }

  const InputFile& file_;
  const std::unique_ptr<orc::Reader> reader_;
  const DescribedSchema schema_;
  const std::vector<FilePart> stripes_;
  const std::unique_ptr<orc::Statistics> statistics_;
  /// The library's reader loads its metadata on first use. Its row readers need no lock.
  mutable std::mutex mutex_;
};

}  // namespace

std::vector<FilePart> stripes_of(const orc::Reader& reader) {
  std::vector<FilePart> stripes;
  uint64_t end = 0;
  for (uint64_t i = 0; i < reader.getNumberOfStripes(); ++i) {
    const auto stripe = reader.getStripe(i);
    const uint64_t offset = stripe->getOffset();
    const uint64_t bytes = stripe->getLength();
    if (offset < end || offset > reader.getFileLength() || bytes == 0 ||
        bytes > reader.getFileLength() - offset) {
      fail(ErrorKind::Corrupt, "its ORC stripes overlap or lie beyond its end");
    }
    end = offset + bytes;
    stripes.push_back({.rows = static_cast<int64_t>(stripe->getNumberOfRows()),
                       .offset = static_cast<int64_t>(offset),
                       .bytes = static_cast<int64_t>(bytes)});
  }
  if (std::cmp_not_equal(total_rows(stripes), reader.getNumberOfRows())) {
    fail(ErrorKind::Corrupt, "its ORC stripes do not hold the number of rows that it states");
  }
  return stripes;
}

std::unique_ptr<DecodedFile> open_orc(const InputFile& file) {
  return reading_orc([&] { return std::make_unique<OrcFile>(file); });
}

}  // namespace serac
