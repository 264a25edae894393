#pragma once

#include <stdexcept>
#include <string>

namespace serac {

enum class ErrorKind {
  Invalid,        // the request, or the rows given, are at fault
  NotFound,       // no such namespace, table, snapshot or file
  AlreadyExists,  // the name is taken
  Conflict,       // another writer got there first; nothing was committed
  CommitUnknown,  // the commit may have landed: look at the table before trying again
  Corrupt,        // a file is truncated or damaged
  Unsupported,    // valid Iceberg that this version cannot handle
  Io,             // storage or the catalog failed
  Cancelled,
  NoKey,  // the key to something encrypted is missing, wrong or refused
};

/// What every Serac function throws. The message names the table, file or column concerned.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  ErrorKind kind() const noexcept { return kind_; }

 private:
  ErrorKind kind_;
};

}  // namespace serac
