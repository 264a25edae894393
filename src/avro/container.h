#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "avro/decoder.h"
#include "avro/encoder.h"
#include "base/compression.h"
#include "base/runtime.h"

// Avro object container files: their parts, and whole ones in memory.

namespace serac::avro {

inline constexpr std::string_view kMagic = "Obj\x01";
inline constexpr size_t kSyncMarkerBytes = 16;

struct Codec {
  std::optional<Compression> compression = Compression::Deflate;
  int level = 4;
};

struct Header {
  Properties metadata{};
  std::string sync_marker{};
  /// Its length in the file.
  int64_t bytes = 0;

  std::string_view schema_json() const;
  std::string_view codec_name() const;
};

/// From the start of a file.
Header parse_header(std::string_view bytes);
/// It ends in a new sync marker.
std::string encode_header(const Runtime& runtime, std::string_view schema_json, Properties metadata,
                          Codec codec);

/// Nothing for the codec "null". Throws for one that is not supported.
std::optional<Compression> compression_named(std::string_view codec);
/// The result is in `scratch`.
std::string_view inflate_block(Compression compression, std::string_view block,
                               std::string& scratch);
/// Appends a block of so many records, without the sync marker that has to follow it.
void append_block(std::string& out, int64_t count, std::string_view records, Codec codec);

class ContainerReader {
 public:
  /// `bytes` must outlive this.
  explicit ContainerReader(std::string_view bytes);

  const Properties& metadata() const { return header_.metadata; }
  const Node& schema() const { return schema_; }

  /// Calls `read_record` once for each record, which it must consume.
  void read_records(const std::function<void(Decoder&)>& read_record) const;

 private:
  Header header_;
  Node schema_;
  std::optional<Compression> compression_;
  std::string_view blocks_;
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
  std::string file_;
  std::string sync_marker_;
  std::string block_;
  int64_t block_records_ = 0;
};

}  // namespace serac::avro
