#include "changelog/row_matching.h"

#include <array>
#include <cstdlib>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace serac {
namespace {

constexpr uint32_t kNone = UINT32_MAX;

template <typename Item>
int64_t bytes_of_vector(const std::vector<Item>& items) {
  return static_cast<int64_t>(items.capacity() * sizeof(Item));
}

/// Numbers distinct strings in the order they come.
class DistinctBytes {
 public:
  size_t size() const { return ends_.size() - 1; }
  std::string_view operator[](size_t number) const {
    return {bytes_.data() + ends_[number], ends_[number + 1] - ends_[number]};
  }
  int64_t memory_bytes() const {
    return static_cast<int64_t>(bytes_.capacity()) + bytes_of_vector(ends_) +
           bytes_of_vector(slots_);
  }

  uint32_t number_of(std::string_view bytes) {
    const auto hash = static_cast<uint32_t>(hash_of(bytes));
    size_t at = hash & (slots_.size() - 1);
    for (; slots_[at].number != kNone; at = (at + 1) & (slots_.size() - 1)) {
      if (slots_[at].hash == hash && (*this)[slots_[at].number] == bytes) return slots_[at].number;
    }
    const auto number = static_cast<uint32_t>(size());
    slots_[at] = {hash, number};
    bytes_ += bytes;
    ends_.push_back(bytes_.size());
    if (size() * 2 > slots_.size()) grow();
    return number;
  }

 private:
  struct Slot {
    uint32_t hash = 0;
    uint32_t number = kNone;
  };

  void grow() {
    std::vector<Slot> larger(slots_.size() * 4);
    for (const Slot& slot : slots_) {
      if (slot.number == kNone) continue;
      size_t at = slot.hash & (larger.size() - 1);
      while (larger[at].number != kNone) at = (at + 1) & (larger.size() - 1);
      larger[at] = slot;
    }
    slots_ = std::move(larger);
  }

  /// Open addressing: a power of two, at most half full.
  std::vector<Slot> slots_ = std::vector<Slot>(64);
  std::string bytes_;
  std::vector<size_t> ends_{0};
};

/// How often each distinct row of a bucket was inserted, less how often it was deleted.
class Balances {
 public:
  Balances(SpoolSpace& space, RowSpool& bucket) : memory_(space.runtime.memory) {
    while (bucket.take_piece([&](const ChangedRow& row) { add(row); })) {
      memory_.resize(rows_.memory_bytes() + bytes_of_vector(accounts_) + bytes_of_vector(runs_));
    }
  }

  void pass_on(const TakeRow& take) {
    for (size_t number = 0; number < accounts_.size(); ++number) {
      Account& account = accounts_[number];
      settle(account);
      for (uint32_t at = account.last_run; at != kNone; at = runs_[at].previous) {
        const Run& run = runs_[at];
        const ChangedRow row{rows_[number], account.key_size, run.ordinal, run.balance > 0};
        for (int64_t i = 0; i < std::abs(run.balance); ++i) take(row);
      }
    }
  }

 private:
  /// One snapshot's changes to a row. A row's earlier runs are settled, and all have one sign.
  struct Run {
    int64_t balance = 0;
    int32_t ordinal = 0;
    uint32_t previous = kNone;
  };
  struct Account {
    uint32_t key_size = 0;
    uint32_t last_run = kNone;
  };

  void add(const ChangedRow& row) {
    const uint32_t number = rows_.number_of(row.bytes);
    if (number == accounts_.size()) accounts_.emplace_back(row.key_size);
    Account& account = accounts_[number];
    if (account.last_run == kNone || runs_[account.last_run].ordinal != row.ordinal) {
      settle(account);
      runs_.emplace_back(0, row.ordinal, account.last_run);
      account.last_run = runs_.size() - 1;
    }
    runs_[account.last_run].balance += row.is_insert ? 1 : -1;
  }

  /// Sets the last run off against those before it.
  void settle(Account& account) {
    if (account.last_run == kNone) return;
    Run& last = runs_[account.last_run];
    while (last.balance != 0 && last.previous != kNone &&
           (runs_[last.previous].balance > 0) != (last.balance > 0)) {
      Run& earlier = runs_[last.previous];
      if (std::abs(earlier.balance) > std::abs(last.balance)) {
        earlier.balance += std::exchange(last.balance, 0);
      } else {
        last.balance += earlier.balance;
        last.previous = earlier.previous;
      }
    }
    if (last.balance == 0) account.last_run = last.previous;
  }

  DistinctBytes rows_;
  std::vector<Account> accounts_;
  std::vector<Run> runs_;
  Reservation memory_;
};

/// The first delete and the first insert of each key of a bucket.
class Pairs {
 public:
  Pairs(SpoolSpace& space, RowSpool& bucket, const PairedRows& take)
      : take_(take), repeats_(space), memory_(space.runtime.memory) {
    while (bucket.take_piece([&](const ChangedRow& row) { add(row); })) {
      memory_.resize(keys_.memory_bytes() + bytes_of_vector(changes_) + std::ssize(bytes_));
    }
  }

  void pass_on() {
    for (size_t number = 0; number < changes_.size(); ++number) {
      const auto row = [&](bool is_insert) {
        const Side& side = changes_[number][is_insert ? 1 : 0];
        return ChangedRow{std::string_view(bytes_).substr(side.offset, side.size),
                          static_cast<uint32_t>(keys_[number].size()), side.ordinal, is_insert};
      };
      const auto& [deleted, inserted] = changes_[number];
      if (deleted.count > 0 && inserted.count > 0) {
        take_.pair(row(false), row(true));
      } else {
        take_.single(row(inserted.count > 0));
      }
    }
    repeats_.take_all(take_.single);
  }

 private:
  struct Side {
    int64_t count = 0;
    size_t offset = 0;
    uint32_t size = 0;
    int32_t ordinal = 0;
  };

  void add(const ChangedRow& row) {
    const uint32_t number = keys_.number_of(row.key());
    if (number == changes_.size()) changes_.emplace_back();
    auto& [deleted, inserted] = changes_[number];
    Side& side = row.is_insert ? inserted : deleted;
    if (side.count == 0) {
      side = {0, bytes_.size(), static_cast<uint32_t>(row.bytes.size()), row.ordinal};
      bytes_ += row.bytes;
    } else {
      repeats_.add(row);
      repeats_.end_piece();
    }
    ++side.count;
    if (deleted.count > 0 && inserted.count > 0 && deleted.count + inserted.count > 2) {
      take_.ambiguous(row);
    }
  }

  const PairedRows& take_;
  DistinctBytes keys_;
  std::vector<std::array<Side, 2>> changes_;
  std::string bytes_;
  RowSpool repeats_;
  Reservation memory_;
};

}  // namespace

void drop_undone_changes(SpoolSpace& space, RowBuckets& rows, const TakeRow& take) {
  rows.drain([&](RowSpool& bucket) {
    return
        [&take, balances = std::make_unique<Balances>(space, bucket)] { balances->pass_on(take); };
  });
}

void pair_by_key(SpoolSpace& space, RowBuckets& rows, const PairedRows& take) {
  rows.drain([&](RowSpool& bucket) {
    return [pairs = std::make_unique<Pairs>(space, bucket, take)] { pairs->pass_on(); };
  });
}

}  // namespace serac
