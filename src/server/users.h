#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "catalog/table_state.h"

namespace serac::server {

/// A right to a namespace holds for those inside it. The empty one stands for all.
struct User {
  std::string name;
  /// SHA-256, as bytes.
  std::string token_hash{};
  std::vector<Namespace> reads{};
  std::vector<Namespace> writes{};

  bool may_read(const Namespace& space) const;
  bool may_write(const Namespace& space) const;
  /// Whether it may read it, or a namespace inside it.
  bool may_see(const Namespace& space) const;
};
using UserPtr = std::shared_ptr<const User>;

/// Throws, naming the file and the entry, at anything that it does not understand.
std::vector<User> read_tokens_file(const std::string& path);

}  // namespace serac::server
