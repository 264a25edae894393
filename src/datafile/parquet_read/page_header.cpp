#include "datafile/parquet_read/page_header.h"

#include "serac/error.h"

namespace serac::parquet_read {
namespace {

constexpr int64_t kMaxHeaderBytes = 16 << 20;

void read_details(ThriftReader& in, PageHeader::Kind kind, PageHeader& header) {
  if (kind != header.kind) corrupt("a page header is malformed");
  const auto encoding = [&] { return static_cast<Encoding>(in.int32()); };
  in.fields([&](int id) {
    if (id == 1) {
      header.entries = in.int32();
    } else if (kind == PageHeader::Kind::DataV2) {
      if (id == 4) header.encoding = encoding();
      if (id == 5) header.definition_bytes = in.int32();
      if (id == 6) header.repetition_bytes = in.int32();
      if (id == 7) header.is_compressed = in.boolean();
      if (id == 8) header.statistics = read_statistics(in);
    } else {
      if (id == 2) header.encoding = encoding();
      if (id == 3 && kind == PageHeader::Kind::Data) header.definition_encoding = encoding();
      if (id == 4 && kind == PageHeader::Kind::Data) header.repetition_encoding = encoding();
      if (id == 5 && kind == PageHeader::Kind::Data) header.statistics = read_statistics(in);
    }
  });
}

}  // namespace

PageHeader parse_page_header(std::string_view bytes) {
  PageHeader header;
  ThriftReader in(bytes);
  in.fields([&](int id) {
    switch (id) {
      case 1: header.kind = static_cast<PageHeader::Kind>(in.int32()); break;
      case 2: header.uncompressed_size = in.int32(); break;
      case 3: header.body_size = in.int32(); break;
      case 4: header.crc = static_cast<uint32_t>(in.int32()); break;
      case 5: read_details(in, PageHeader::Kind::Data, header); break;
      case 7: read_details(in, PageHeader::Kind::Dictionary, header); break;
      case 8: read_details(in, PageHeader::Kind::DataV2, header); break;
      default: break;
    }
  });
  header.header_size = bytes.size() - in.rest().size();
  if (header.body_size < 0 || header.uncompressed_size < 0 || header.entries < 0 ||
      header.definition_bytes < 0 || header.repetition_bytes < 0) {
    corrupt("a page header is malformed");
  }
  return header;
}

PageHeader read_page_header(int64_t bytes_left,
                            const std::function<std::string_view(int64_t size)>& fetch) {
  const int64_t most = std::min(kMaxHeaderBytes, bytes_left);
  if (most <= 0) corrupt("a column ends before its last row");
  for (int64_t size = std::min(most, kLikelyHeaderBytes);; size = std::min(most, size * 16)) {
    const std::string_view bytes = fetch(size);
    try {
      return parse_page_header(bytes);
    } catch (const Error&) {
      if (size == most) throw;
    }
  }
}

}  // namespace serac::parquet_read
