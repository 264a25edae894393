#pragma once

#include <cstdint>
#include <initializer_list>
#include <orc/Reader.hh>
#include <string>
#include <string_view>

#include "datafile/orc/protobuf.h"
#include "storage/file_io.h"

// For putting an ORC file together from streams or stripes that are already encoded.

namespace serac {

inline constexpr std::string_view kOrcMagic = "ORC";

/// The numbers of fields in ORC's Footer message.
inline constexpr uint8_t kFooterContentLength = 2;
inline constexpr uint8_t kFooterStripes = 3;
inline constexpr uint8_t kFooterTypes = 4;
inline constexpr uint8_t kFooterRows = 6;
inline constexpr uint8_t kFooterStatistics = 7;

/// The bytes must outlive this.
class MemoryFile final : public InputFile {
 public:
  explicit MemoryFile(std::string_view bytes) : bytes_(bytes) {}

  int64_t size() const override { return std::ssize(bytes_); }
  void read(int64_t offset, std::span<char> out) const override {
    bytes_.copy(out.data(), out.size(), offset);
  }

 private:
  std::string_view bytes_;
};

/// The end of one file, as a pattern for others with the same codec and version.
class OrcTail {
 public:
  explicit OrcTail(const orc::Reader& reader);

  std::string_view footer() const;
  /// A message as such a file stores it.
  std::string stored(const ProtoWriter& message) const;
  /// All that follows the stripes. `metadata` is as it is stored.
  std::string encode(std::string_view metadata, const ProtoWriter& footer) const;

 private:
  std::string message_;
  /// 0 without compression.
  size_t chunk_bytes_;
};

/// A StripeInformation message.
std::string encode_stripe(uint64_t offset, uint64_t index_bytes, uint64_t data_bytes,
                          uint64_t footer_bytes, uint64_t rows);

void copy_except(std::string_view message, std::initializer_list<int> fields, ProtoWriter& out);

}  // namespace serac
