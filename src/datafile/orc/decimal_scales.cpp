#include "datafile/orc/decimal_scales.h"

#include <algorithm>
#include <limits>
#include <set>

#include "base/error.h"
#include "datafile/orc/file_parts.h"
#include "datafile/orc/library.h"

namespace serac {
namespace {

/// Hive 0.11 did not stop at 38.
constexpr int64_t kMostScale = 127;
constexpr uint64_t kBatchValues = 4096;

/// The library decodes no stream by itself, so this makes a file of one column of integers around
/// it. That claims more rows than it can have.
std::string file_around(const std::string& stream, orc::ColumnEncodingKind encoding,
                        const OrcTail& tail) {
  constexpr uint64_t kRows = std::numeric_limits<int64_t>::max();
  ProtoWriter layout;
  layout.bytes(1, ProtoWriter().number(1, orc::StreamKind_DATA).number(3, stream.size()).message());
  layout.bytes(2, ProtoWriter().number(1, encoding).message());
  const std::string stripe_footer = tail.stored(layout);
  ProtoWriter footer;
  footer.bytes(kFooterStripes,
               encode_stripe(kOrcMagic.size(), 0, stream.size(), stripe_footer.size(), kRows));
  footer.bytes(kFooterTypes, ProtoWriter().number(1, orc::LONG).message());
  return std::string(kOrcMagic) + stream + stripe_footer +
         tail.encode("", footer.number(kFooterRows, kRows));
}

void check_scales(const std::string& file) {
  const MemoryFile memory(file);
  const auto reader = open_orc_reader(memory);
  const auto rows = reader->createRowReader();
  const auto batch = rows->createRowBatch(kBatchValues);
  const std::span<int64_t> scales(static_cast<orc::LongVectorBatch&>(*batch).data.data(),
                                  kBatchValues);
  std::ranges::fill(scales, 0);
  for (bool has_more = true; has_more;) {
    try {
      has_more = rows->next(*batch);
    } catch (const orc::ParseError&) {
      // The stream has ended. If that is too early, reading the column will find so.
      has_more = false;
    }
    if (std::ranges::any_of(scales,
                            [](int64_t scale) { return scale < 0 || scale > kMostScale; })) {
      fail(ErrorKind::Corrupt, "its ORC data is damaged: a decimal has an impossible scale");
    }
  }
}

void find_wide_decimals(const orc::Type& type, const std::vector<bool>& wanted,
                        std::set<uint64_t>& columns) {
  if (type.getColumnId() >= wanted.size() || !wanted[type.getColumnId()]) return;
  if (type.getKind() == orc::DECIMAL && (type.getPrecision() == 0 || type.getPrecision() > 18)) {
    columns.insert(type.getColumnId());
  }
  for (uint64_t i = 0; i < type.getSubtypeCount(); ++i) {
    find_wide_decimals(*type.getSubtype(i), wanted, columns);
  }
}

}  // namespace

void check_decimal_scales(const InputFile& file, const orc::Reader& reader, size_t stripe,
                          const std::vector<bool>& wanted) {
  std::set<uint64_t> columns;
  find_wide_decimals(reader.getType(), wanted, columns);
  if (columns.empty()) return;
  const OrcTail tail(reader);
  const auto layout = reader.getStripe(stripe);
  for (uint64_t i = 0; i < layout->getNumberOfStreams(); ++i) {
    const auto stream = layout->getStreamInformation(i);
    const uint64_t column = stream->getColumnId();
    if (stream->getKind() != orc::StreamKind_SECONDARY || !columns.contains(column)) continue;
    const std::string bytes = file.read(static_cast<int64_t>(stream->getOffset()),
                                        static_cast<int64_t>(stream->getLength()));
    check_scales(file_around(bytes, layout->getColumnEncoding(column), tail));
  }
}

}  // namespace serac
