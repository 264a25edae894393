#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "datafile/data_file_writer.h"
#include "datafile/parquet_write/file_encryption.h"
#include "storage/file_io.h"

namespace serac {

/// What all Parquet files of one write share.
struct ParquetPlan {
  std::vector<Field> fields;
  /// stored_columns() of the fields, and the options of each.
  std::vector<StoredColumn> columns;
  std::vector<ChunkOptions> options;
};

/// Lays row groups out in a file, and ends it with page indexes and a footer.
class ParquetFileWriter final : public DataFileWriter {
 public:
  /// `plan` must outlive this. `encryption` is needed if any column's options say so.
  ParquetFileWriter(const ParquetPlan& plan, std::unique_ptr<OutputFile> file,
                    std::optional<ParquetEncryption> encryption = {});

  void add(EncodedRowGroup group) override;
  int64_t bytes() const override { return position_; }
  FileContents close() override;

 private:
  struct Extent {
    int64_t offset = 0;
    int64_t length = 0;
  };
  struct PlacedChunk {
    ChunkLayout layout;
    /// Of its pages, and of the stopper before them if it has one.
    int64_t offset = 0;
    int64_t start = 0;
    Extent bloom_filter{};
    Extent column_index{};
    Extent offset_index{};
  };
  struct PlacedGroup {
    int64_t rows = 0;
    std::vector<PlacedChunk> chunks{};
  };

  Extent write(std::string_view bytes);
  void flush();
  std::string encode_footer() const;
  bool is_hidden(size_t column) const;
  Extent write_index(ModuleId id, std::string_view bytes);
  void write_chunk(size_t group, size_t column, ThriftWriter& out) const;
  void write_column_metadata(size_t column, const PlacedChunk& chunk, ThriftWriter& out) const;
  void write_stand_in(size_t column, const PlacedChunk& chunk, ThriftWriter& out) const;

  const ParquetPlan& plan_;
  std::unique_ptr<OutputFile> file_;
  std::optional<ParquetEncryption> encryption_;
  std::string unwritten_;
  int64_t position_ = 0;
  std::vector<PlacedGroup> groups_;
};

}  // namespace serac
