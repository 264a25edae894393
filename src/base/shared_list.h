#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <iterator>
#include <memory>
#include <utility>
#include <vector>

namespace serac {

/// A list whose copies share their items, so that copying it and adding one takes constant time.
/// It behaves as a value: no change shows in a copy, and each copy may go to a thread of its own.
template <typename T>
class SharedList {
 public:
  using value_type = T;

  SharedList() = default;
  explicit SharedList(std::vector<T> items) : end_(items.size()) {
    slots_ = std::make_shared<Slots>(std::move(items), end_);
  }

  const T* begin() const { return slots_ ? slots_->items.data() + begin_ : nullptr; }
  const T* end() const { return slots_ ? slots_->items.data() + end_ : nullptr; }
  auto rbegin() const { return std::reverse_iterator(end()); }
  auto rend() const { return std::reverse_iterator(begin()); }
  size_t size() const { return end() - begin(); }
  bool empty() const { return size() == 0; }
  const T& operator[](size_t place) const { return begin()[place]; }
  const T& front() const { return *begin(); }
  const T& back() const { return *rbegin(); }
  std::vector<T> to_vector() const { return {begin(), end()}; }

  void push_back(T item) {
    if (!claim_next_slot()) move_to_larger_slots();
    slots_->items[end_++] = std::move(item);
  }

  void drop_first(size_t count) { begin_ += std::min(count, size()); }

  void erase_if(const auto& is_unwanted) {
    std::vector<T> kept;
    std::remove_copy_if(begin(), end(), std::back_inserter(kept), is_unwanted);
    *this = SharedList(std::move(kept));
  }

 private:
  /// A slot is written once, by the first list that grows into it.
  struct Slots {
    Slots(std::vector<T> all, size_t used) : items(std::move(all)), claimed(used) {}

    std::vector<T> items;
    std::atomic<size_t> claimed;
  };

  bool claim_next_slot() {
    size_t unclaimed = end_;
    return slots_ && end_ < slots_->items.size() &&
           slots_->claimed.compare_exchange_strong(unclaimed, end_ + 1);
  }

  void move_to_larger_slots() {
    const size_t count = size();
    std::vector<T> items(count + count / 4 + 4);
    std::copy(begin(), end(), items.begin());
    slots_ = std::make_shared<Slots>(std::move(items), count + 1);
    begin_ = 0;
    end_ = count;
  }

  std::shared_ptr<Slots> slots_;
  size_t begin_ = 0;
  size_t end_ = 0;
};

}  // namespace serac
