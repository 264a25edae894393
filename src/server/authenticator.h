#pragma once

#include <filesystem>
#include <mutex>

#include "catalog/sql/database.h"
#include "serac/server.h"
#include "server/event_log.h"
#include "server/http/message.h"
#include "server/users.h"

namespace serac::server {

/// Finds out whom a request is from. Thread-safe.
class Authenticator {
 public:
  Authenticator(const ServerOptions& options, const Runtime& runtime, EventLog& log);

  /// Whether anyone may do anything.
  bool is_open() const { return !own_ && file_.empty(); }

  /// Fetches or makes the key that signs issued tokens, which all servers of a database share.
  void share_key(Database& database);
  /// Reads the tokens file again if it has changed. A faulty one is logged, and changes nothing.
  void refresh();

  /// Throws a Refusal. A browser sends a password to a site by itself, so only what changes nothing
  /// `takes_password`.
  UserPtr authenticate(const Request& request, bool takes_password) const;
  /// OAuth2's token endpoint. It sets `user` if it issues a token.
  Reply issue_token(const Request& request, UserPtr& user) const;

 private:
  using Users = std::vector<UserPtr>;

  void load();
  std::shared_ptr<const Users> users() const;
  UserPtr with_secret(std::string_view secret) const;
  UserPtr with_token(std::string_view token) const;
  UserPtr client_of(const Request& request, Properties& form) const;
  std::string issued_token(const User& user, int64_t expires_ms) const;

  const Runtime& runtime_;
  EventLog& log_;
  const std::string file_;
  const UserPtr own_;
  std::string key_;
  std::filesystem::file_time_type file_time_;
  mutable std::mutex mutex_;
  std::shared_ptr<const Users> users_;
};

}  // namespace serac::server
