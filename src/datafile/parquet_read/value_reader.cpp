#include "datafile/parquet_read/value_reader.h"

#include <arrow/array/data.h>
#include <arrow/buffer.h>
#include <arrow/type.h>

#include "base/error.h"
#include "base/utf8.h"

namespace serac::parquet_read {
namespace {

using arrow::ArrayData;

SERAC_WIDE_LOOP bool is_long_text_ascii(std::string_view text) { return is_ascii(text); }

/// Moves the first `values` slots up to those that are valid, and clears the others.
void spread(char* slots, size_t width, size_t values, std::span<const uint8_t> is_valid) {
  const auto with_words = [&]<typename Word>(Word* words) {
    for (size_t slot = is_valid.size(); slot > values;) {
      const uint8_t valid = is_valid[--slot];
      values -= valid;
      words[slot] = words[values] & -static_cast<Word>(valid);
    }
  };
  if (width == 1) return with_words(reinterpret_cast<uint8_t*>(slots));
  if (width == 4) return with_words(reinterpret_cast<uint32_t*>(slots));
  if (width == 8) return with_words(reinterpret_cast<uint64_t*>(slots));
  if (width == 16) return with_words(reinterpret_cast<Int128*>(slots));
  for (size_t slot = is_valid.size(); slot > values;) {
    char* out = slots + --slot * width;
    is_valid[slot] != 0 ? std::memcpy(out, slots + --values * width, width)
                        : std::memset(out, 0, width);
  }
}

}  // namespace

ValueReader::ValueReader(const StoredField& field, const Conversion& conversion)
    : field_(field), conversion_(conversion), type_(compact_type(conversion.type)), heap_(1) {
  if (conversion.kind == Conversion::Kind::View)
    dictionary_type_ = arrow::dictionary(arrow::int32(), type_);
}

ArrayDataPtr ValueReader::decode_dictionary(const Page& page) const {
  ValueReader entries(field_, conversion_);
  entries.start_plain({.entries = page.entries, .values = page.values});
  entries.heap_[0] = entries.page_;
  if (page.entries > entries.plain_.rest().size()) corrupt("a dictionary ends too soon");
  entries.reserve(page.entries);
  entries.read(page.entries, {page.entries});
  arrow::BufferVector buffers{nullptr, entries.slots_};
  if (conversion_.kind == Conversion::Kind::View) buffers.push_back(entries.page_);
  return ArrayData::Make(type_, page.entries, std::move(buffers), 0);
}

void ValueReader::start_plain(const Page& page) {
  SharedBytes plain = decode_to_plain(page.encoding, field_, page.values, page.entries);
  page_has_indices_ = false;
  page_ = std::move(plain.owner);
  plain_ = ByteReader(plain.bytes);
}

void ValueReader::start_indices(const Page& page, ArrayDataPtr dictionary) {
  ByteReader in(page.values.bytes);
  const int width = in.rest().empty() ? 0 : in.byte();
  dictionary_ = std::move(dictionary);
  page_has_indices_ = true;
  page_ = page.values.owner;
  indices_ = RunDecoder(in.rest(), width);
}

void ValueReader::reserve(size_t slots) {
  if (slots_ && std::cmp_greater_equal(slots_->size(), slots * width())) return;
  BufferPtr larger = allocate_padded(std::max({slots, expected_, 2 * size_}) * width());
  if (size_ > 0) std::memcpy(bytes_of(larger), bytes_of(slots_), size_ * width());
  slots_ = std::move(larger);
}

char* ValueReader::append(size_t count) {
  reserve(size_ + count);
  return bytes_of(slots_) + std::exchange(size_, size_ + count) * width();
}

void ValueReader::resolve_indices() {
  const BufferPtr indices = std::exchange(slots_, nullptr);
  const size_t count = std::exchange(size_, 0);
  keeps_indices_ = false;
  gather_slots(bytes_of(dictionary_->buffers[1]), width(), indices->data_as<uint32_t>(), count,
               append(count));
}

void ValueReader::skip(size_t count) {
  if (page_has_indices_) {
    indices_.skip(count);
  } else if (conversion_.from != 0) {
    plain_.take(count * conversion_.from);
  } else {
    for (size_t i = 0; i < count; ++i) plain_.sized();
  }
}

void ValueReader::read(size_t count, RowSelection picks) {
  if (picks.count == 0) return skip(count);
  if (picks.count == count) picks.offsets = nullptr;
  if (page_has_indices_) return read_indices(count, picks);
  if (keeps_indices_) resolve_indices();
  if (conversion_.kind == Conversion::Kind::View) return read_views(count, picks);
  conversion_.from != 0 ? read_fixed(count, picks) : read_sized(count, picks);
}

void ValueReader::read_indices(size_t count, RowSelection picks) {
  if (size_ == 0) keeps_indices_ = conversion_.kind == Conversion::Kind::View;
  char* out = append(picks.count);
  auto* indices = reinterpret_cast<uint32_t*>(out);
  if (!keeps_indices_ || picks.offsets != nullptr) {
    index_scratch_.resize(std::max(index_scratch_.size(), count + kUnpackSlack));
    indices = index_scratch_.data();
  }
  indices_.read(count, indices);
  if (highest_of(indices, picks.offsets != nullptr ? count : picks.count) >= dictionary_->length) {
    corrupt("a page refers to a value that its dictionary lacks");
  }
  const char* values = bytes_of(dictionary_->buffers[1]);
  if (picks.offsets == nullptr) {
    if (!keeps_indices_) gather_slots(values, width(), indices, picks.count, out);
  } else if (keeps_indices_) {
    gather_slots(reinterpret_cast<const char*>(indices), sizeof *indices, picks.offsets,
                 picks.count, out);
  } else {
    with_width(width(), [=](auto bytes) {
#pragma GCC unroll 8
      for (size_t i = 0; i < picks.count; ++i) {
        std::memcpy(out + i * bytes, values + indices[picks.offsets[i]] * size_t{bytes}, bytes);
      }
    });
  }
}

void ValueReader::read_fixed(size_t count, RowSelection picks) {
  const char* in = plain_.take(count * conversion_.from).data();
  char* out = append(picks.count);
  if (picks.offsets != nullptr) {
    if (conversion_.kind == Conversion::Kind::Copy) {
      return gather_slots(in, conversion_.from, picks.offsets, picks.count, out);
    }
    plain_scratch_.resize(picks.count * conversion_.from + kBufferPadding);
    gather_slots(in, conversion_.from, picks.offsets, picks.count, plain_scratch_.data());
    in = plain_scratch_.data();
  }
  convert_values(conversion_, in, picks.count, out);
}

void ValueReader::read_views(size_t count, RowSelection picks) {
  if (heap_.back() != page_) heap_.push_back(page_);
  const uint32_t buffer = heap_.size() - 1;
  const char* base = bytes_of(page_);
  const size_t fixed_width = conversion_.from;
  auto* views = reinterpret_cast<BytesView*>(append(picks.count));
  // A copy, which the stores cannot alias, stays in registers.
  ByteReader in = plain_;
  const auto next = [&] { return fixed_width == 0 ? in.sized() : in.take(fixed_width); };
  size_t passed = 0;
  for (size_t i = 0; i < picks.count; ++i, ++passed) {
    for (; passed < picks[i]; ++passed) next();
    const std::string_view value = next();
    views[i] = BytesView::of(value.data(), value.size(), buffer, value.data() - base);
  }
  for (; passed < count; ++passed) next();
  const char* start = std::exchange(plain_, in).rest().begin();

  if (conversion_.type.id != TypeId::String || is_long_text_ascii({start, in.rest().begin()}))
    return;
  for (const BytesView& view : std::span(views, picks.count)) {
    const char* text = view.size <= BytesView::kInlineBytes
                           ? reinterpret_cast<const char*>(&view) + sizeof view.size
                           : base + view.offset;
    if (!is_ascii({text, view.size}) && !is_valid_utf8({text, view.size})) {
      fail(ErrorKind::Corrupt, "column '{}' holds text that is not UTF-8", field_.name);
    }
  }
}

void ValueReader::read_sized(size_t count, RowSelection picks) {
  char* out = append(picks.count);
  size_t passed = 0;
  for (size_t i = 0; i < picks.count; ++i, ++passed) {
    skip(picks[i] - passed);
    passed = picks[i];
    convert_value(conversion_, plain_.sized(), out + i * conversion_.to);
  }
  skip(count - passed);
}

ArrayDataPtr ValueReader::finish(std::span<const uint8_t> is_valid) {
  const size_t slots = is_valid.empty() ? size_ : is_valid.size();
  reserve(slots);
  arrow::BufferVector buffers{nullptr, slots_};
  if (slots > size_) {
    spread(bytes_of(slots_), width(), size_, is_valid);
    buffers[0] = pack_flags(is_valid.data(), slots);
  }
  if (conversion_.type.id == TypeId::Boolean) {
    buffers[1] = pack_flags(slots_->data(), slots);
  } else if (conversion_.kind == Conversion::Kind::View && !keeps_indices_) {
    heap_[0] = dictionary_ ? dictionary_->buffers[2] : slots_;
    buffers.insert(buffers.end(), heap_.begin(), heap_.end());
    heap_.assign(1, nullptr);
  }
  ArrayDataPtr array = ArrayData::Make(keeps_indices_ ? dictionary_type_ : type_, slots,
                                       std::move(buffers), slots - size_);
  if (keeps_indices_) array->dictionary = dictionary_;
  slots_ = nullptr;
  size_ = 0;
  keeps_indices_ = false;
  return array;
}

}  // namespace serac::parquet_read
