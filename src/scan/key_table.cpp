#include "scan/key_table.h"

#include <arrow/array/data.h>
#include <arrow/type.h>
#include <arrow/util/bit_util.h>

#include <optional>

namespace serac {
namespace {

/// Turns rows into bytes, of which none is a prefix of another's.
class KeyEncoder {
 public:
  explicit KeyEncoder(std::span<const ArrayDataPtr> arrays) {
    for (const ArrayDataPtr& array : arrays) {
      const arrow::Type::type id = array->type->id();
      if (id == arrow::Type::NA) continue;
      Column& column = columns_.emplace_back();
      column.validity = array->GetValues<uint8_t>(0);
      column.has_length =
          array->dictionary || id == arrow::Type::STRING_VIEW || id == arrow::Type::BINARY_VIEW;
      if (id == arrow::Type::BOOL) {
        column.booleans = array->GetValues<uint8_t>(1);
      } else {
        column.values.emplace(*array);
      }
    }
  }

  void append(size_t row, std::string& out) const {
    for (const Column& column : columns_) {
      if (column.validity != nullptr && !arrow::bit_util::GetBit(column.validity, row)) {
        out += 'n';
      } else if (!column.values) {
        out += arrow::bit_util::GetBit(column.booleans, row) ? 't' : 'f';
      } else {
        const std::string_view value = (*column.values)[row];
        out += 'v';
        if (column.has_length) append_little_endian(out, static_cast<uint32_t>(value.size()));
        out += value;
      }
    }
  }

 private:
  struct Column {
    const uint8_t* validity = nullptr;
    const uint8_t* booleans = nullptr;
    std::optional<SlotBytes> values;
    bool has_length = false;
  };
  std::vector<Column> columns_;
};

uint64_t hash_of(std::string_view key) { return std::hash<std::string_view>()(key); }

}  // namespace

size_t KeyTable::find(uint64_t hash, std::string_view key) const {
  const size_t mask = slots_.size() - 1;
  for (size_t i = hash & mask;; i = (i + 1) & mask) {
    const Slot& slot = slots_[i];
    if (slot.entry == 0) return i;
    if (slot.hash == hash && entries_.compare(slot.entry + sizeof(int64_t), key.size(), key) == 0) {
      return i;
    }
  }
}

void KeyTable::grow() {
  const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(slots_.size() * 2));
  const size_t mask = slots_.size() - 1;
  for (const Slot& slot : old) {
    if (slot.entry == 0) continue;
    size_t i = slot.hash & mask;
    while (slots_[i].entry != 0) i = (i + 1) & mask;
    slots_[i] = slot;
  }
}

void KeyTable::add(std::span<const ArrayDataPtr> columns, int64_t sequence_number) {
  const KeyEncoder encoder(columns);
  std::string key;
  for (int64_t row = 0; row < columns.front()->length; ++row) {
    key.clear();
    encoder.append(row, key);
    const uint64_t hash = hash_of(key);
    Slot& slot = slots_[find(hash, key)];
    if (slot.entry != 0) {
      char* newest = entries_.data() + slot.entry;
      if (sequence_number > load_little_endian<int64_t>(newest)) {
        std::memcpy(newest, &sequence_number, sizeof sequence_number);
      }
      continue;
    }
    slot = {hash, entries_.size()};
    append_little_endian(entries_, sequence_number);
    entries_ += key;
    if (++size_ * 2 > slots_.size()) grow();
  }
}

void KeyTable::clear_deleted(std::span<const ArrayDataPtr> columns, int64_t sequence_number,
                             std::span<uint8_t> flags) const {
  struct Probe {
    size_t row;
    size_t key_end;
    uint64_t hash;
  };
  // Hashing a block of rows first lets their slots be fetched from memory side by side.
  constexpr size_t kBlockRows = 64;
  const KeyEncoder encoder(columns);
  std::string keys;
  std::vector<Probe> probes;
  for (size_t row = 0; row < flags.size();) {
    keys.clear();
    probes.clear();
    for (; row < flags.size() && probes.size() < kBlockRows; ++row) {
      if (flags[row] == 0) continue;
      const size_t start = keys.size();
      encoder.append(row, keys);
      const uint64_t hash = hash_of(std::string_view(keys).substr(start));
      __builtin_prefetch(&slots_[hash & (slots_.size() - 1)]);
      probes.push_back({row, keys.size(), hash});
    }
    size_t start = 0;
    for (const Probe& probe : probes) {
      const Slot& slot = slots_[find(probe.hash, {keys.data() + start, probe.key_end - start})];
      if (slot.entry != 0 &&
          load_little_endian<int64_t>(entries_.data() + slot.entry) > sequence_number) {
        flags[probe.row] = 0;
      }
      start = probe.key_end;
    }
  }
}

}  // namespace serac
