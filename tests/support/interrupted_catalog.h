#pragma once

#include <functional>
#include <optional>
#include <utility>

#include "serac/error.h"
#include "support/forwarding_catalog.h"

namespace serac::test {

/// Lets something happen between a change's work and its commit.
class InterruptedCatalog final : public ForwardingCatalog {
 public:
  using ForwardingCatalog::ForwardingCatalog;

  std::shared_ptr<void> take_turn(const TableId& /*id*/, const std::stop_token& /*stop*/) override {
    if (const auto action = std::exchange(before_commit, nullptr)) action();
    return nullptr;
  }
  std::vector<TableState> commit(std::span<const TableCommit> commits) override {
    if (failure) throw Error(*failure, "no reply");
    return ForwardingCatalog::commit(commits);
  }

  std::function<void()> before_commit;
  std::optional<ErrorKind> failure;
};

}  // namespace serac::test
