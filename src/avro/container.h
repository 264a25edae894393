#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "avro/decoder.h"
#include "avro/encoder.h"
#include "base/compression.h"
#include "base/runtime.h"

// Avro object container files, in memory.

namespace serac::avro {

class ContainerReader {
 public:
  /// `bytes` must outlive this.
  explicit ContainerReader(std::string_view bytes);

  const Properties& metadata() const { return metadata_; }
  const Node& schema() const { return schema_; }

  /// Calls `read_record` once for each record, which it must consume.
  void read_records(const std::function<void(Decoder&)>& read_record) const;

 private:
  Properties metadata_;
  Node schema_;
  std::optional<Compression> compression_;
  std::string_view sync_marker_;
  std::string_view blocks_;
};

struct Codec {
  std::optional<Compression> compression = Compression::Deflate;
  int level = 4;
};

class ContainerWriter {
 public:
  ContainerWriter(const Runtime& runtime, std::string_view schema_json, Properties metadata,
                  Codec codec);

  /// Where to encode one more record.
  Encoder add_record();
  /// The size of the file so far, leaving out the block that is being filled.
  size_t size() const { return file_.size(); }
  std::string finish() &&;

 private:
  void flush_block();

  Codec codec_;
  std::string sync_marker_;
  std::string file_;
  std::string block_;
  int64_t block_records_ = 0;
};

}  // namespace serac::avro
