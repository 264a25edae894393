#include "datafile/avro/reader.h"

#include <deque>

#include "base/error.h"
#include "datafile/avro/blocks.h"
#include "datafile/avro/file_schema.h"

namespace serac {
namespace {

using avro::Kind;
using avro::Node;
using Stored = StoredField::Kind;
using Blocks = std::span<const AvroBlocks::Block>;

constexpr int64_t kPartRows = 256 << 10;
constexpr int64_t kPartBytes = 16 << 20;
constexpr int64_t kMostItems = int64_t{1} << 28;

/// Collects the slots of one field, or passes over its values.
class ColumnDecoder {
 public:
  ColumnDecoder(const AvroSchema& schema, const StoredField& field, const std::vector<bool>& wanted)
      : node_(schema.node_of(field)), column_(field.column), is_wanted_(wanted[field.column]) {
    if (!is_wanted_) return;
    for (const StoredField& child : field.children) children_.emplace_back(schema, child, wanted);
    form_ = form_of(field);
  }

  void list_into(std::vector<ColumnDecoder*>& by_column) {
    by_column[column_] = this;
    for (ColumnDecoder& child : children_) child.list_into(by_column);
  }

  void clear() {
    has_null_ = false;
    is_present_.clear();
    integers_.assign(form_ == Form::Items ? 1 : 0, 0);
    reals_.clear();
    starts_.clear();
    for (ColumnDecoder& child : children_) child.clear();
  }

  void read(avro::Decoder& in) {
    if (!is_wanted_) return in.skip(node_);
    const Node* value = in.read_branch(node_);
    if (value == nullptr) return add_null();
    is_present_.push_back(1);
    if (form_ == Form::Other) return in.skip(*value);
    switch (value->kind) {
      case Kind::Boolean: return integers_.push_back(in.read_boolean());
      case Kind::Int: return integers_.push_back(in.read_int());
      case Kind::Long: return integers_.push_back(in.read_long());
      case Kind::Float: return reals_.push_back(in.read_float());
      case Kind::Double: return reals_.push_back(in.read_double());
      case Kind::Fixed: return add_bytes(in.read_fixed(value->size));
      case Kind::Enum: return add_symbol(*value, in.read_long());
      case Kind::Record: return read_children(in);
      case Kind::Array:
      case Kind::Map: return read_items(in);
      default: return add_bytes(in.read_bytes());
    }
  }

  DecodedColumn decoded() const {
    DecodedColumn column{.size = is_present_.size(),
                         .is_present = has_null_ ? is_present_.data() : nullptr};
    if (form_ == Form::Items) column.offsets = integers_.data();
    if (form_ == Form::Integers) column.integers = integers_.data();
    if (form_ == Form::Reals) column.reals = reals_.data();
    if (form_ == Form::Bytes) {
      column.starts = starts_.data();
      column.lengths = integers_.data();
    }
    return column;
  }

 private:
  /// Of Other, only presence is kept.
  enum class Form : uint8_t { Other, Integers, Reals, Bytes, Fields, Items };

  static Form form_of(const StoredField& field) {
    using parquet_read::Physical;
    if (field.kind == Stored::Struct) return Form::Fields;
    if (field.kind != Stored::Primitive) return Form::Items;
    if (field.logical == parquet_read::Logical::Other) return Form::Other;
    if (field.physical == Physical::Float || field.physical == Physical::Double) return Form::Reals;
    return field.physical == Physical::Bytes ? Form::Bytes : Form::Integers;
  }

  void add_bytes(std::string_view bytes) {
    starts_.push_back(bytes.data());
    integers_.push_back(std::ssize(bytes));
  }

  void add_symbol(const Node& node, int64_t index) {
    if (index < 0 || index >= std::ssize(node.symbols)) avro::fail_malformed();
    add_bytes(node.symbols[index]);
  }

  void add_null() {
    if (!is_wanted_) return;
    has_null_ = true;
    is_present_.push_back(0);
    switch (form_) {
      case Form::Integers: return integers_.push_back(0);
      case Form::Reals: return reals_.push_back(0);
      case Form::Bytes: return add_bytes({});
      case Form::Items: return integers_.push_back(integers_.back());
      default:
        for (ColumnDecoder& child : children_) child.add_null();
    }
  }

  void read_children(avro::Decoder& in) {
    for (ColumnDecoder& child : children_) child.read(in);
  }

  void read_items(avro::Decoder& in) {
    int64_t end = integers_.back();
    in.read_items([&] {
      if (++end > kMostItems) {
        fail(ErrorKind::Unsupported, "neighbouring rows hold more than 2^28 items in one column");
      }
      read_children(in);
    });
    integers_.push_back(end);
  }

  const Node& node_;
  size_t column_;
  bool is_wanted_;
  Form form_ = Form::Other;
  std::vector<ColumnDecoder> children_;

  bool has_null_ = false;
  std::vector<char> is_present_;
  /// Values, lengths or offsets.
  std::vector<int64_t> integers_;
  std::vector<double> reals_;
  std::vector<const char*> starts_;
};

class BlockDecoder final : public PartDecoder {
 public:
  BlockDecoder(const AvroSchema& schema, const AvroBlocks& file, Blocks blocks,
               const std::vector<bool>& wanted)
      : file_(file),
        blocks_(blocks),
        root_(schema, schema.described().stored().root, wanted),
        by_column_(wanted.size()) {
    root_.list_into(by_column_);
  }

  size_t decode_window() override {
    root_.clear();
    while (held_.size() > (rows_left_ > 0 ? 1 : 0)) held_.pop_front();
    int64_t rows = 0;
    for (int64_t bytes = 0; rows < kDecodedWindowRows && bytes < kDecodedWindowBytes; ++rows) {
      if (rows_left_ == 0 && blocks_.empty()) break;
      if (rows_left_ == 0) start_block();
      const size_t before = records_.remaining();
      root_.read(records_);
      bytes += static_cast<int64_t>(before - records_.remaining());
      if (--rows_left_ == 0 && records_.remaining() > 0) avro::fail_malformed();
    }
    return rows;
  }

  DecodedColumn column(const StoredField& field) override {
    return by_column_[field.column]->decoded();
  }

 private:
  void start_block() {
    records_ = avro::Decoder(file_.read(blocks_.front(), held_.emplace_back()));
    rows_left_ = blocks_.front().rows;
    blocks_ = blocks_.subspan(1);
  }

  const AvroBlocks& file_;
  Blocks blocks_;
  ColumnDecoder root_;
  std::vector<ColumnDecoder*> by_column_;
  /// The blocks that the window's strings point into.
  std::deque<std::string> held_;
  avro::Decoder records_{""};
  int64_t rows_left_ = 0;
};

class AvroFile final : public DecodedFile {
 public:
  explicit AvroFile(const InputFile& file) : file_(file), schema_(file_.schema_json()) {
    for (const AvroBlocks::Block& block : file_.blocks()) {
      if (parts_.empty() || parts_.back().rows >= kPartRows || parts_.back().bytes >= kPartBytes) {
        parts_.push_back({.offset = block.offset});
        blocks_.emplace_back(&block, 0);
      }
      parts_.back().rows += block.rows;
      parts_.back().bytes += block.bytes;
      blocks_.back() = Blocks(blocks_.back().data(), blocks_.back().size() + 1);
    }
  }

  const DescribedSchema& schema() const override { return schema_.described(); }
  const std::vector<FilePart>& parts() const override { return parts_; }

  std::vector<ColumnRange> ranges(size_t /*part*/,
                                  std::span<const StoredField* const> fields) const override {
    return std::vector<ColumnRange>(fields.size());
  }

  std::unique_ptr<PartDecoder> decode(size_t part, const std::vector<bool>& wanted) const override {
    return std::make_unique<BlockDecoder>(schema_, file_, blocks_[part], wanted);
  }

 private:
  const AvroBlocks file_;
  const AvroSchema schema_;
  std::vector<FilePart> parts_;
  /// Of each part.
  std::vector<Blocks> blocks_;
};

}  // namespace

std::unique_ptr<DecodedFile> open_avro(const InputFile& file) {
  return std::make_unique<AvroFile>(file);
}

}  // namespace serac
