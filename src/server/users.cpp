#include "server/users.h"

#include <yaml-cpp/yaml.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "net/digests.h"
#include "storage/file_io.h"

namespace serac::server {
namespace {

bool encloses(const Namespace& outer, const Namespace& inner) {
  return outer.size() <= inner.size() && std::equal(outer.begin(), outer.end(), inner.begin());
}

bool any_encloses(const std::vector<Namespace>& spaces, const Namespace& inner) {
  return std::ranges::any_of(spaces,
                             [&](const Namespace& space) { return encloses(space, inner); });
}

void add_namespaces(const YAML::Node& node, std::vector<Namespace>& spaces) {
  if (node.IsSequence()) {
    for (const YAML::Node& item : node) {
      if (item.IsSequence()) fail(ErrorKind::Invalid, "a list of namespaces cannot hold a list");
      add_namespaces(item, spaces);
    }
    return;
  }
  if (!node.IsScalar())
    fail(ErrorKind::Invalid, "read and write take a namespace, a list of them or \"*\"");
  Namespace space = node.Scalar() == "*" ? Namespace() : split(node.Scalar(), '.');
  if (node.Scalar().empty() || std::ranges::contains(space, "") ||
      std::ranges::contains(space, "*")) {
    fail(ErrorKind::Invalid, "'{}' is not a namespace; a right to one holds for all inside it",
         node.Scalar());
  }
  spaces.push_back(std::move(space));
}

User user_from(const std::string& name, const YAML::Node& entry) {
  if (name.empty() || name.contains(':'))
    fail(ErrorKind::Invalid, "a name cannot be empty or hold a colon");
  if (!entry.IsMap()) fail(ErrorKind::Invalid, "it must have the keys sha256, and read or write");
  User user{name};
  for (const auto& member : entry) {
    const std::string key = member.first.Scalar();
    if (key == "sha256") {
      user.token_hash = from_hex(member.second.Scalar()).value_or("");
    } else if (key == "read" || key == "write") {
      add_namespaces(member.second, key == "read" ? user.reads : user.writes);
    } else {
      fail(ErrorKind::Invalid, "the key at line {} is none of sha256, read and write",
           member.first.Mark().line + 1);
    }
  }
  if (user.token_hash.size() != 32)
    fail(ErrorKind::Invalid, "sha256 must be the token's hash, as 64 hexadecimal digits");
  if (user.token_hash == net::sha256(""))
    fail(ErrorKind::Invalid, "sha256 is the hash of an empty token");
  return user;
}

std::vector<User> users_in(const YAML::Node& root) {
  if (!root.IsMap())
    fail(ErrorKind::Invalid,
         "it must give each token's name, and under that its sha256 and rights");
  std::vector<User> users;
  for (const auto& entry : root) {
    try {
      User user = user_from(entry.first.Scalar(), entry.second);
      for (const User& other : users) {
        if (other.name == user.name || other.token_hash == user.token_hash)
          fail(ErrorKind::Invalid, "it has the name or the token of an earlier one");
      }
      users.push_back(std::move(user));
    } catch (...) {
      rethrow_in("entry", entry.first.Scalar(), ErrorKind::Invalid);
    }
  }
  return users;
}

}  // namespace

bool User::may_read(const Namespace& space) const {
  return any_encloses(reads, space) || may_write(space);
}

bool User::may_write(const Namespace& space) const { return any_encloses(writes, space); }

bool User::may_see(const Namespace& space) const {
  const auto is_inside = [&](const Namespace& granted) { return encloses(space, granted); };
  return may_read(space) || std::ranges::any_of(reads, is_inside) ||
         std::ranges::any_of(writes, is_inside);
}

std::vector<User> read_tokens_file(const std::string& path) {
  const std::string text = local_file_io()->read_file(path);
  try {
    return users_in(YAML::Load(text));
  } catch (const YAML::ParserException& error) {
    fail(ErrorKind::Invalid, "the tokens file '{}' is not valid YAML, at line {}; a * needs quotes",
         path, error.mark.line + 1);
  } catch (...) {
    rethrow_in("tokens file", path, ErrorKind::Invalid);
  }
}

}  // namespace serac::server
