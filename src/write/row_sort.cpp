#include "write/row_sort.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "write/gather.h"

namespace serac {
namespace {

/// More runs than this are merged in several passes.
constexpr int64_t kMostRuns = 128;
constexpr int64_t kMostOutputBytes = int64_t{8} << 20;

std::string_view key_of(const ShreddedRows& rows, int32_t row) {
  return rows.columns.back().value(row);
}

struct Sortable {
  /// Eight bytes of the row's key.
  uint64_t word;
  RowRef row;
};

/// A stable radix sort, on only those bits in which the words differ.
void sort_by_word(std::span<Sortable> items, Sortable* scratch) {
  constexpr size_t kFewItems = 512;
  constexpr int kDigitBits = 11;
  constexpr uint64_t kDigitMask = (1 << kDigitBits) - 1;
  if (std::ranges::is_sorted(items, {}, &Sortable::word)) return;
  if (items.size() < kFewItems) {
    std::ranges::sort(items, [](const Sortable& a, const Sortable& b) {
      return std::tie(a.word, a.row.source, a.row.row) < std::tie(b.word, b.row.source, b.row.row);
    });
    return;
  }
  uint64_t differing = 0;
  for (const Sortable& item : items) differing |= item.word ^ items.front().word;
  std::span<Sortable> from = items;
  std::span<Sortable> to(scratch, items.size());
  while (differing != 0) {
    const int shift = std::countr_zero(differing);
    differing &= ~(kDigitMask << shift);
    std::array<size_t, kDigitMask + 1> next{};
    for (const Sortable& item : from) ++next[item.word >> shift & kDigitMask];
    for (size_t start = 0; size_t& place : next) start += std::exchange(place, start);
    for (const Sortable& item : from) to[next[item.word >> shift & kDigitMask]++] = item;
    std::swap(from, to);
  }
  if (from.data() != items.data()) std::ranges::copy(from, items.begin());
}

/// Sorts by the first eight bytes of the keys, then each run of ties by the next eight, and so on.
std::vector<RowRef> sorted_order(std::span<const ShreddedRows> pieces,
                                 const std::function<void()>& check) {
  size_t count = 0;
  for (const ShreddedRows& piece : pieces) count += piece.rows();
  const auto memory = allocate_values(count * sizeof(Sortable));
  const std::span<Sortable> items(reinterpret_cast<Sortable*>(memory.get()), count);
  Sortable* next = items.data();
  for (int32_t source = 0; source < std::ssize(pieces); ++source) {
    for (int32_t row = 0; row < pieces[source].rows(); ++row) *next++ = {0, {source, row}};
  }
  const auto key = [&](const Sortable& item) {
    return key_of(pieces[item.row.source], item.row.row);
  };

  auto scratch = allocate_values(count * sizeof(Sortable));
  std::vector<std::pair<std::span<Sortable>, size_t>> unsorted{{items, 0}};
  while (!unsorted.empty()) {
    check();
    const auto [ties, depth] = unsorted.back();
    unsorted.pop_back();
    for (Sortable& item : ties) item.word = std::byteswap(word_of(key(item), depth));
    sort_by_word(ties, reinterpret_cast<Sortable*>(scratch.get()));
    for (auto first = ties.begin(); first != ties.end();) {
      const auto end = std::find_if(first + 1, ties.end(),
                                    [&](const Sortable& item) { return item.word != first->word; });
      if (end - first > 1 && key(*first).size() > depth + 8) {
        unsorted.emplace_back(std::span(first, end), depth + 8);
      }
      first = end;
    }
  }
  scratch.reset();
  std::vector<RowRef> order(count);
  std::ranges::transform(items, order.begin(), &Sortable::row);
  return order;
}

/// Where sorted rows go, and in what shape.
struct Output {
  bool keep_keys = false;
  int64_t piece_bytes = 0;
  RowConsumer consume;

  void add(std::span<const ShreddedRows> sources, std::span<const RowRef> rows,
           const SortResources& resources) const {
    int64_t source_rows = 0;
    int64_t source_bytes = 0;
    for (const ShreddedRows& source : sources) {
      source_rows += source.rows();
      source_bytes += source.bytes();
    }
    const size_t step = std::max<int64_t>(1, piece_bytes / (source_bytes / source_rows + 1));
    const size_t columns = sources.front().columns.size() - (keep_keys ? 0 : 1);
    for (size_t start = 0; start < rows.size(); start += step) {
      resources.check();
      const auto choice = rows.subspan(start, std::min(step, rows.size() - start));
      consume(std::move(gather(sources, {&choice, 1}, columns, resources.pool).front()));
    }
  }
};

Output to_consumer(const SortResources& resources, const RowConsumer& consume) {
  return {false, std::min(kMostOutputBytes, resources.memory / 8), consume};
}

Output to_run(const SortResources& resources, SortedRun& run) {
  return {true, std::min(kMostOutputBytes, resources.memory / (2 * kMostRuns)),
          [&](const ShreddedRows& rows) { run.push_back(resources.spill.put_rows({&rows, 1})); }};
}

class Merger {
 public:
  Merger(std::span<const SortedRun> runs, const SortResources& resources, const Output& output)
      : runs_(runs), resources_(resources), output_(output), next_extent_(runs.size()) {}

  void merge() {
    for (size_t run = 0; run < runs_.size(); ++run)
      load_next(heap_.emplace_back(Cursor{.run = run}));
    std::ranges::sort(heap_, &Merger::precedes);
    while (!heap_.empty()) {
      Cursor& least = heap_.front();
      chosen_.push_back(least.at);
      if (const ShreddedRows& piece = pieces_[least.at.source]; ++least.at.row < piece.rows()) {
        least.set_key(key_of(piece, least.at.row));
      } else {
        finished_bytes_ += piece.bytes();
        if (!load_next(least)) {
          least = heap_.back();
          heap_.pop_back();
        }
        if (finished_bytes_ >= output_.piece_bytes || heap_.empty()) emit();
      }
      sift_down();
    }
  }

 private:
  struct Cursor {
    uint64_t word = 0;
    std::string_view key{};
    size_t run = 0;
    RowRef at{};

    void set_key(std::string_view next) {
      key = next;
      word = std::byteswap(word_of(next, 0));
    }
  };

  static bool precedes(const Cursor& a, const Cursor& b) {
    if (a.word != b.word) return a.word < b.word;
    return std::tie(a.key, a.run) < std::tie(b.key, b.run);
  }

  bool load_next(Cursor& cursor) {
    size_t& next = next_extent_[cursor.run];
    if (next == runs_[cursor.run].size()) return false;
    cursor.at = {static_cast<int32_t>(pieces_.size()), 0};
    pieces_.push_back(std::move(resources_.spill.take_rows(runs_[cursor.run][next++]).front()));
    cursor.set_key(key_of(pieces_.back(), 0));
    return true;
  }

  void sift_down() {
    for (size_t parent = 0, child = 1; child < heap_.size(); child = 2 * parent + 1) {
      if (child + 1 < heap_.size() && precedes(heap_[child + 1], heap_[child])) ++child;
      if (!precedes(heap_[child], heap_[parent])) return;
      std::swap(heap_[child], heap_[parent]);
      parent = child;
    }
  }

  /// Hands on the rows chosen so far, and drops the pieces that are used up.
  void emit() {
    output_.add(pieces_, chosen_, resources_);
    chosen_.clear();
    finished_bytes_ = 0;
    std::vector<ShreddedRows> current;
    for (Cursor& cursor : heap_) {
      current.push_back(std::move(pieces_[cursor.at.source]));
      cursor.at.source = static_cast<int32_t>(current.size() - 1);
    }
    pieces_ = std::move(current);
  }

  std::span<const SortedRun> runs_;
  const SortResources& resources_;
  const Output& output_;
  std::vector<size_t> next_extent_;
  std::vector<Cursor> heap_;
  std::vector<ShreddedRows> pieces_;
  std::vector<RowRef> chosen_;
  int64_t finished_bytes_ = 0;
};

}  // namespace

void sort_rows(std::span<const ShreddedRows> pieces, const SortResources& resources,
               const RowConsumer& consume) {
  to_consumer(resources, consume).add(pieces, sorted_order(pieces, resources.check), resources);
}

SortedRun spill_sorted(std::span<const ShreddedRows> pieces, const SortResources& resources) {
  SortedRun run;
  to_run(resources, run).add(pieces, sorted_order(pieces, resources.check), resources);
  return run;
}

void merge_runs(std::vector<SortedRun> runs, const SortResources& resources,
                const RowConsumer& consume) {
  while (std::ssize(runs) > kMostRuns) {
    std::vector<SortedRun> longer;
    for (std::span<const SortedRun> left = runs; !left.empty();) {
      const auto some = left.first(std::min<size_t>(kMostRuns, left.size()));
      Merger(some, resources, to_run(resources, longer.emplace_back())).merge();
      left = left.subspan(some.size());
    }
    runs = std::move(longer);
  }
  Merger(runs, resources, to_consumer(resources, consume)).merge();
}

}  // namespace serac
