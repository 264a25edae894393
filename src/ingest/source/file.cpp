#include <arrow/buffer.h>
#include <arrow/io/file.h>
#include <libdeflate.h>

#include <array>
#include <filesystem>
#include <format>
#include <fstream>
#include <utility>

#include "avro/container.h"
#include "base/cancellation.h"
#include "base/error.h"
#include "base/wording.h"
#include "datafile/arrow_status.h"
#include "ingest/source/live_input.h"
#include "ingest/source/source.h"
#include "ingest/source/text_records.h"
#include "text/cells.h"
#include "text/json_reader.h"

namespace serac::ingestion {
namespace {

/// Passes over the records that the table has, and checks that they are still the same.
class RecordCounter {
 public:
  RecordCounter(const SourceName& name, const Resumption& from, Feed& feed)
      : name_(name), feed_(feed), is_secret_(from.is_secret) {
    if (name.can_rewind() && from.offsets.contains(0)) start_ = from.offsets.at(0);
  }

  void add(std::string_view record, int64_t number, std::string_view checked) {
    ++at_.offset;
    of_contents_ = libdeflate_crc32(of_contents_ + 1, checked.data(), checked.size());
    const uint64_t length = checked.size();
    of_lengths_ = libdeflate_crc32(of_lengths_, &length, sizeof length);
    // By a checksum of its contents, anybody could test guesses at a record.
    at_.checksum = is_secret_ ? of_lengths_ : of_contents_;
    if (at_.offset > start_.offset)
      return feed_.add(std::array{Record{.number = number, .next = at_, .value = record}});
    if (at_.offset == start_.offset) check_is_resumed();
  }

  void check_is_resumed() const {
    // The table may have been encrypted, or decrypted, since.
    const bool is_same = start_.checksum == of_contents_ || start_.checksum == of_lengths_;
    if (at_.offset > start_.offset || (at_.offset == start_.offset && is_same)) return;
    fail(ErrorKind::Invalid,
         "'{}' no longer starts with the {} that the table has from it; to read all of it again "
         "as a new source, pass --name",
         name_.shown, counted(start_.offset, "record"));
  }

 private:
  const SourceName& name_;
  Feed& feed_;
  const bool is_secret_;
  Position start_;
  Position at_;
  uint32_t of_contents_ = 0;
  uint32_t of_lengths_ = 0;
};

SourceName name_of_file(const IngestOptions& options) {
  namespace fs = std::filesystem;
  SourceName name{SourceName::Kind::Pipe, "standard input", "stdin"};
  if (options.from != "-") {
    std::error_code error;
    const fs::file_status status = fs::status(options.from, error);
    if (error) {
      fail(ErrorKind::NotFound, "cannot read '{}': {}{}", options.from, error.message(),
           options.from.contains(':') ? "; a topic is kafka://HOST:PORT/TOPIC" : "");
    }
    if (fs::is_directory(status)) fail(ErrorKind::Invalid, "'{}' is a folder", options.from);
    name.shown = options.from;
    name.stored = "pipe:" + fs::absolute(options.from).lexically_normal().string();
    if (fs::is_regular_file(status)) {
      name.kind = SourceName::Kind::File;
      name.stored = "file:" + fs::canonical(options.from).string();
    }
  }
  if (!options.name.empty()) name.stored = options.name;
  return name;
}

class FileSource final : public Source {
 public:
  FileSource(const IngestOptions& options, std::string temp_folder)
      : options_(options),
        temp_folder_(std::move(temp_folder)),
        name_(name_of_file(options)),
        follows_(name_.can_rewind() && options.follow) {}

  const SourceName& name() const override { return name_; }

  void read(const Resumption& from, const std::vector<std::string>& columns, Feed& feed,
            const std::stop_token& stop) override {
    RecordCounter counter(name_, from, feed);
    const std::string extension = text::SourceFile(options_.from).extension();
    if (options_.format == InputFormat::Avro ||
        (!options_.format && (extension == "avro" || first_bytes() == avro::kMagic))) {
      read_avro(feed, counter, stop);
    } else if (name_.can_rewind() && !follows_) {
      const text::SourceFile file(options_.from, temp_folder_, stop);
      text::TextInput head(file, options_.text.encoding, stop);
      text::TextInput all(file, options_.text.encoding, stop);
      read_text(head, all, extension, columns, feed, counter);
    } else {
      refuse_compressed(first_bytes());
      LiveInput live(options_.from, follows_, stop);
      if (follows_ && options_.stop_at_end) live.end_at_last_line();
      std::string_view start = live.head();
      if (!start.contains('\n')) throw_if_stopped(stop);
      refuse_compressed(start);
      const auto read_start = [&](std::span<char> out) {
        const size_t size = start.copy(out.data(), out.size());
        start.remove_prefix(size);
        return size;
      };
      text::TextInput head(name_.shown, read_start, options_.text.encoding);
      text::TextInput all(
          name_.shown, [&](std::span<char> out) { return live.read(out); }, options_.text.encoding);
      read_text(head, all, extension, columns, feed, counter);
    }
    counter.check_is_resumed();
  }

 private:
  void note(const std::string& line) const {
    if (options_.log) options_.log(line);
  }

  /// `head` is the start of the same text as `all`.
  void read_text(text::TextInput& head, text::TextInput& all, const std::string& extension,
                 const std::vector<std::string>& columns, Feed& feed,
                 RecordCounter& counter) const {
    if (!options_.dead_letters.empty()) {
      head.keep_stray_bytes();
      all.keep_stray_bytes();
    }
    while (!head.ended() && text::strip_spaces(head.pending()).empty()) head.extend();
    if (text::strip_spaces(head.pending()).empty()) return;
    const Form form = detect_form(head, extension, columns);
    feed.set_form(form);
    bool has_noted_encoding = false;
    int64_t total_line = 0;
    bool lacks_line_end = false;
    const auto add = [&](std::string_view record, int64_t line) {
      if (all.guessed_windows_1252() && !std::exchange(has_noted_encoding, true)) {
        note(std::format("Reading '{}' as Windows-1252, since it is not UTF-8", name_.shown));
      }
      total_line =
          text::starts_with_total(record.substr(record.starts_with('"') ? 1 : 0)) ? line : 0;
      lacks_line_end = all.ended() && !all.pending().empty() &&
                       all.pending().find_first_of("\r\n") == std::string_view::npos;
      counter.add(record, line, text::strip_spaces(record));
    };
    form.csv ? split_csv(all, *form.csv, add) : split_json(all, add);
    if (lacks_line_end && name_.can_rewind()) {
      note(std::format(
          "The last line of '{}' has no end; for a file that is still being written, pass --follow",
          name_.shown));
    }
    if (total_line > 0) note(text::place(name_.shown, total_line) + " looks like a row of totals");
  }

  Form detect_form(text::TextInput& head, const std::string& extension,
                   const std::vector<std::string>& columns) const {
    const bool is_json = extension == "json" || extension == "jsonl" || extension == "ndjson" ||
                         text::starts_like_json(head.pending());
    Form form{options_.format.value_or(is_json ? InputFormat::Jsonl : InputFormat::Csv)};
    if (form.format != InputFormat::Csv) return form;
    TextOptions given = options_.text;
    if (!options_.columns.empty()) given.header_line = 0;
    form.csv =
        detect_csv_layout(head, given, options_.columns.empty() ? columns : options_.columns);
    if (form.csv->skips_title) {
      note(std::format("Took line {} of '{}' for the header, and what is above it for a title",
                       form.csv->header_line, name_.shown));
    }
    return form;
  }

  /// None of a pipe, which would lose them.
  std::string first_bytes() const {
    if (!name_.can_rewind()) return "";
    std::string start(avro::kMagic.size(), '\0');
    std::ifstream(options_.from).read(start.data(), std::ssize(start));
    return start;
  }

  void refuse_compressed(std::string_view start) const {
    if (!text::is_compressed(start)) return;
    fail(ErrorKind::Unsupported,
         "'{}' is compressed, and a pipe or a file that is followed has to be plain text",
         name_.shown);
  }

  void read_avro(Feed& feed, RecordCounter& counter, const std::stop_token& stop) const {
    if (!name_.can_rewind() || follows_) {
      fail(ErrorKind::Unsupported, "Avro is read from a topic or a whole file, not from {}",
           follows_ ? "one that is followed" : "a pipe");
    }
    const auto file =
        unwrap(arrow::io::MemoryMappedFile::Open(options_.from, arrow::io::FileMode::READ));
    const auto bytes = unwrap(file->Read(unwrap(file->GetSize())));
    decoding("Avro file", name_.shown, [&] {
      const avro::ContainerReader container{std::string_view(*bytes)};
      feed.set_form(
          {.format = InputFormat::Avro, .avro_schema = container.metadata().at("avro.schema")});
      int64_t number = 0;
      container.read_records([&](avro::Decoder& block) {
        throw_if_stopped(stop);
        avro::Decoder start = block;
        block.skip(container.schema());
        const std::string_view record = start.read_fixed(start.remaining() - block.remaining());
        counter.add(record, ++number, record);
      });
    });
  }

  const IngestOptions& options_;
  const std::string temp_folder_;
  const SourceName name_;
  const bool follows_;
};

}  // namespace

std::unique_ptr<Source> open_file(const IngestOptions& options, const std::string& temp_folder) {
  return std::make_unique<FileSource>(options, temp_folder);
}

}  // namespace serac::ingestion
