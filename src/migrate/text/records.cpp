#include "migrate/text/records.h"

#include <algorithm>
#include <string>

#include "base/error.h"
#include "migrate/text/byte_stream.h"

namespace serac::hive {
namespace {

using Visit = std::function<void(std::string_view)>;

constexpr std::string_view kSequenceMagic = "SEQ\6";
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr int32_t kSyncEscape = -1;
constexpr int64_t kSyncBytes = 16;

/// As in Hadoop, a line ends at \n, \r or \r\n.
void for_each_line(Pieces pieces, const Visit& visit) {
  std::string started;
  bool follows_return = false;
  std::string_view piece = pieces();
  if (piece.starts_with("\xFF\xFE") || piece.starts_with("\xFE\xFF")) {
    fail(ErrorKind::Unsupported, "it is UTF-16, and Hive's text is UTF-8");
  }
  if (piece.starts_with(kByteOrderMark)) piece.remove_prefix(kByteOrderMark.size());
  for (; !piece.empty(); piece = pieces()) {
    size_t next_feed = piece.find('\n');
    size_t next_return = piece.find('\r');
    size_t start = 0;
    for (size_t end = 0; (end = std::min(next_feed, next_return)) != piece.npos; start = end + 1) {
      const bool is_return = end == next_return;
      (is_return ? next_return : next_feed) = piece.find(piece[end], end + 1);
      const std::string_view rest = piece.substr(start, end - start);
      const bool ends_nothing = follows_return && !is_return && rest.empty() && started.empty();
      follows_return = is_return;
      if (ends_nothing) continue;
      visit(started.empty() ? rest : started.append(rest));
      started.clear();
    }
    started += piece.substr(start);
    if (started.size() > kMaxRecordBytes) {
      fail(ErrorKind::Invalid, "a line is over the limit of 256 MiB");
    }
  }
  if (!started.empty()) visit(started);
}

class SequenceFile {
 public:
  explicit SequenceFile(const InputFile& file) : in_(pieces_of(file)) {
    in_.take(kSequenceMagic.size());
    take_text();
    const std::string value_class(take_text());
    holds_bytes_ = value_class == "org.apache.hadoop.io.BytesWritable";
    if (!holds_bytes_ && value_class != "org.apache.hadoop.io.Text") {
      fail(ErrorKind::Unsupported, "it is a SequenceFile of {}, not of text", value_class);
    }
    const bool is_compressed = in_.take(1)[0] != 0;
    has_blocks_ = in_.take(1)[0] != 0;
    if (is_compressed) codec_ = codec_of_class(take_text());
    for (int64_t texts = int64_t{2} * in_.take_int(); texts > 0; --texts) take_text();
    sync_ = in_.take(kSyncBytes);
  }

  void read(const Visit& visit) {
    while (!in_.at_end()) {
      const int64_t length = in_.take_int();
      if (length == kSyncEscape) {
        if (in_.take(kSyncBytes) != sync_) fail_damaged();
        if (has_blocks_ && !in_.at_end()) read_block(visit);
      } else if (has_blocks_) {
        fail_damaged();
      } else {
        const int64_t key_length = std::ssize(in_.take(in_.take_int()));
        read_values(in_.take(length - key_length), 1, visit);
      }
    }
  }

 private:
  [[noreturn]] static void fail_damaged() {
    fail(ErrorKind::Corrupt, "the SequenceFile is damaged");
  }

  std::string_view take_text() { return in_.take(in_.take_vlong()); }

  void read_block(const Visit& visit) {
    const int64_t count = in_.take_vlong();
    // The keys' lengths, the keys, and the values' lengths, which each value repeats.
    for (int buffer = 0; buffer < 3; ++buffer) take_text();
    read_values(take_text(), count, visit);
  }

  void read_values(std::string_view stored, int64_t count, const Visit& visit) const {
    ByteStream values(codec_ ? inflate(*codec_, pieces_of(stored)) : pieces_of(stored));
    for (int64_t i = 0; i < count; ++i) {
      visit(values.take(holds_bytes_ ? values.take_int() : values.take_vlong()));
    }
    if (!values.at_end()) fail_damaged();
  }

  ByteStream in_;
  bool holds_bytes_ = false;
  bool has_blocks_ = false;
  std::optional<Codec> codec_;
  std::string sync_;
};

}  // namespace

void for_each_record(const InputFile& file, std::string_view location, const TextFormat& format,
                     const VisitRecord& visit) {
  int64_t number = 0;
  const Visit numbered = [&](std::string_view record) {
    if (++number > format.header_lines) visit(record, number);
  };
  const std::string start = file.read(0, std::min<int64_t>(file.size(), 16));
  if (start.starts_with(kSequenceMagic)) return SequenceFile(file).read(numbered);
  if (start.starts_with("RCF\1") && start.contains('\0')) {
    fail(ErrorKind::Unsupported, "it is an RCFile, which Serac does not read");
  }
  const std::optional<Codec> codec = codec_of_file(location, start);
  for_each_line(codec ? inflate(*codec, pieces_of(file)) : pieces_of(file), numbered);
}

}  // namespace serac::hive
