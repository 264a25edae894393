#include <optional>

#include "datafile/orc/file_parts.h"
#include "datafile/orc/file_schema.h"
#include "datafile/orc/footer_statistics.h"
#include "datafile/orc/library.h"
#include "datafile/orc/writer.h"

namespace serac {
namespace {

class OrcFileWriter final : public DataFileWriter {
 public:
  explicit OrcFileWriter(std::unique_ptr<OutputFile> file) : file_(std::move(file)) {
    write(kOrcMagic);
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
    finish_footer();
    write(first_tail_->encode(metadata_, footer_));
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
    first_tail_.emplace(reader);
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
    footer_.bytes(kFooterStripes,
                  encode_stripe(contents_.bytes, stripe.getIndexLength(), stripe.getDataLength(),
                                stripe.getFooterLength(), stripe.getNumberOfRows()));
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

  void finish_footer() {
    footer_.number(kFooterContentLength, contents_.bytes).number(kFooterRows, contents_.rows);
    copy_except(first_tail_->footer(),
                {kFooterContentLength, kFooterStripes, kFooterRows, kFooterStatistics}, footer_);
    for (const Column& column : columns_) {
      const ValueSummary summary =
          column.stored ? contents_.columns[*column.stored].summary : ValueSummary();
      footer_.bytes(kFooterStatistics, column.statistics.encode(column.type, summary));
    }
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
  std::optional<OrcTail> first_tail_;
  std::string metadata_;
  ProtoWriter footer_;
};

}  // namespace

std::unique_ptr<DataFileWriter> start_orc_file(std::unique_ptr<OutputFile> file) {
  return std::make_unique<OrcFileWriter>(std::move(file));
}

}  // namespace serac
