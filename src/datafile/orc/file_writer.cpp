#include <algorithm>
#include <initializer_list>

#include "base/bytes.h"
#include "datafile/orc/file_schema.h"
#include "datafile/orc/footer_statistics.h"
#include "datafile/orc/library.h"
#include "datafile/orc/protobuf.h"
#include "datafile/orc/writer.h"

namespace serac {
namespace {

constexpr std::string_view kMagic = "ORC";

/// The fields of the Footer and PostScript messages that differ between a row group and the file.
enum FooterField : uint8_t { kContentLength = 2, kStripes = 3, kRows = 6, kStatistics = 7 };
enum PostScriptField : uint8_t { kFooterLength = 1, kMetadataLength = 5 };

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

void copy_except(std::string_view message, std::initializer_list<int> replaced, ProtoWriter& out) {
  for (const ProtoField& field : proto_fields(message)) {
    if (!std::ranges::contains(replaced, field.number)) out.copy(field);
  }
}

/// In a compressed file, a chunk may be left as it is if its header says so.
std::string as_stored_chunks(std::string_view bytes, size_t chunk_bytes) {
  std::string chunks;
  for (size_t start = 0; start < bytes.size(); start += chunk_bytes) {
    const std::string_view chunk = bytes.substr(start, chunk_bytes);
    append_little_endian(chunks, static_cast<uint32_t>(chunk.size() << 1 | 1));
    chunks.pop_back();
    chunks += chunk;
  }
  return chunks;
}

class OrcFileWriter final : public DataFileWriter {
 public:
  explicit OrcFileWriter(std::unique_ptr<OutputFile> file) : file_(std::move(file)) {
    write(kMagic);
  }

  void add(EncodedRowGroup group) override {
    const std::string_view body = group.body;
    const MemoryFile memory(body);
    const std::unique_ptr<orc::Reader> reader = open_orc_reader(memory);
    if (columns_.empty()) start(*reader);
    contents_.add(group);
    for (uint64_t i = 0; i < reader->getNumberOfStripes(); ++i) {
      add_stripe(*reader->getStripe(i), body);
    }
    const std::unique_ptr<orc::Statistics> statistics = reader->getStatistics();
    for (uint32_t i = 0; i < columns_.size(); ++i) {
      columns_[i].statistics.add(*statistics->getColumnStatistics(i));
    }
    // Lists of stripes' statistics can be joined as they are, compressed or not.
    const uint64_t length = reader->getStripeStatisticsLength();
    const uint64_t after = reader->getFileFooterLength() + reader->getFilePostscriptLength() + 1;
    metadata_ += body.substr(body.size() - after - length, length);
  }

  int64_t bytes() const override { return contents_.bytes; }

  FileContents close() override {
    const std::string footer = encode_footer();
    ProtoWriter script;
    script.number(kFooterLength, footer.size()).number(kMetadataLength, metadata_.size());
    copy_except(find_proto_field(first_tail_, kTailPostScript), {kFooterLength, kMetadataLength},
                script);
    write(metadata_ + footer + script.message() + static_cast<char>(script.message().size()));
    file_->close();
    return std::move(contents_);
  }

 private:
  struct Column {
    Type type{};
    /// Its place among the primitives, if it is one.
    std::optional<size_t> stored{};
    FooterStatistics statistics{};
  };

  void start(const orc::Reader& reader) {
    first_tail_ = reader.getSerializedFileTail();
    if (reader.getCompression() != orc::CompressionKind_NONE) {
      chunk_bytes_ = reader.getCompressionSize();
    }
    const DescribedSchema schema = describe_orc(reader.getType());
    size_t primitives = 0;
    add_columns(schema, schema.stored().root, primitives);
  }

  void add_columns(const DescribedSchema& schema, const StoredField& field, size_t& primitives) {
    columns_.push_back({schema.type_of(field)});
    if (field.children.empty()) columns_.back().stored = primitives++;
    for (const StoredField& child : field.children) add_columns(schema, child, primitives);
  }

  void add_stripe(const orc::StripeInformation& stripe, std::string_view body) {
    ProtoWriter placed;
    placed.number(1, contents_.bytes).number(2, stripe.getIndexLength());
    placed.number(3, stripe.getDataLength()).number(4, stripe.getFooterLength());
    footer_.bytes(kStripes, placed.number(5, stripe.getNumberOfRows()).message());
    contents_.split_offsets.push_back(contents_.bytes);
    write(body.substr(stripe.getOffset(), stripe.getLength()));

    for (uint64_t i = 0; i < stripe.getNumberOfStreams(); ++i) {
      const auto stream = stripe.getStreamInformation(i);
      if (const std::optional<size_t> stored = columns_[stream->getColumnId()].stored) {
        std::optional<int64_t>& total = contents_.columns[*stored].bytes;
        total = total.value_or(0) + static_cast<int64_t>(stream->getLength());
      }
    }
  }

  std::string encode_footer() {
    footer_.number(kContentLength, contents_.bytes).number(kRows, contents_.rows);
    copy_except(find_proto_field(first_tail_, kTailFooter),
                {kContentLength, kStripes, kRows, kStatistics}, footer_);
    for (const Column& column : columns_) {
      const ValueSummary summary =
          column.stored ? contents_.columns[*column.stored].summary : ValueSummary();
      footer_.bytes(kStatistics, column.statistics.encode(column.type, summary));
    }
    return chunk_bytes_ > 0 ? as_stored_chunks(footer_.message(), chunk_bytes_) : footer_.message();
  }

  void write(std::string_view bytes) {
    file_->write(bytes);
    contents_.bytes += std::ssize(bytes);
  }

  const std::unique_ptr<OutputFile> file_;
  FileContents contents_;
  /// By ORC's numbers.
  std::vector<Column> columns_;
  /// It has the schema, the codec and the writer's version.
  std::string first_tail_;
  /// 0 without compression.
  size_t chunk_bytes_ = 0;
  std::string metadata_;
  ProtoWriter footer_;
};

}  // namespace

std::unique_ptr<DataFileWriter> start_orc_file(std::unique_ptr<OutputFile> file) {
  return std::make_unique<OrcFileWriter>(std::move(file));
}

}  // namespace serac
