#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <utility>

#include "base/runtime.h"
#include "serac/error.h"

namespace serac::net {

inline constexpr int64_t kNeverExpires = INT64_MAX;

template <typename T>
struct Lease {
  T value;
  int64_t expires_ms = kNeverExpires;
};

/// A token or key that is fetched when first needed, and again shortly before it expires.
/// Thread-safe. The runtime must outlive it.
template <typename T>
class Renewed {
 public:
  /// It is given the value that is to be replaced, if there is one.
  using Fetch = std::function<Lease<T>(const T*)>;

  Renewed(const Runtime& runtime, Fetch fetch, std::optional<Lease<T>> first = {})
      : runtime_(runtime), fetch_(std::move(fetch)) {
    if (first) take(*std::move(first));
  }

  T get() {
    const std::lock_guard lock(mutex_);
    const int64_t now = runtime_.now_ms();
    if (lease_ && now < renew_ms_) return lease_->value;
    try {
      take(fetch_(lease_ ? &lease_->value : nullptr));
    } catch (const Error&) {
      if (!lease_ || now >= lease_->expires_ms) throw;
      take(*lease_);
    }
    return lease_->value;
  }

  /// Replaces a value that was refused. Returns whether there is now another.
  bool replace(const T& refused) {
    const std::lock_guard lock(mutex_);
    if (lease_->value == refused) take(fetch_(&refused));
    return !(lease_->value == refused);
  }

 private:
  void take(Lease<T> lease) {
    constexpr int64_t kMarginMs = 300'000;
    constexpr int64_t kLeastPauseMs = 200;
    const int64_t now = runtime_.now_ms();
    const int64_t left = std::max(lease.expires_ms, now) - now;
    renew_ms_ = now + std::max(kLeastPauseMs, left - std::min(kMarginMs, left / 2));
    lease_ = std::move(lease);
  }

  const Runtime& runtime_;
  const Fetch fetch_;
  std::mutex mutex_;
  std::optional<Lease<T>> lease_;
  int64_t renew_ms_ = 0;
};

}  // namespace serac::net
