#pragma once

#include <initializer_list>
#include <optional>
#include <stop_token>

#include "base/runtime.h"
#include "catalog/metastore/thrift.h"
#include "catalog/table_state.h"
#include "serac/error.h"

namespace serac::hms {

// The numbers of fields in hive_metastore.thrift.
namespace database {
inline constexpr int16_t kName = 1, kDescription = 2, kLocation = 3, kParameters = 4, kOwner = 6,
                         kOwnerType = 7;
}
namespace table {
inline constexpr int16_t kName = 1, kDatabase = 2, kOwner = 3, kCreated = 4, kAccessed = 5,
                         kRetention = 6, kStorage = 7, kPartitionKeys = 8, kParameters = 9,
                         kViewText = 10, kExpandedViewText = 11, kType = 12;
}
namespace storage {
inline constexpr int16_t kColumns = 1, kLocation = 2, kInputFormat = 3, kOutputFormat = 4,
                         kSerde = 7;
}
namespace serde {
inline constexpr int16_t kLibrary = 2, kParameters = 3;
}
namespace column {
inline constexpr int16_t kName = 1, kType = 2, kComment = 3;
}
namespace partition {
inline constexpr int16_t kValues = 1, kStorage = 6;
}

/// The calls of a Hive Metastore, from version 2.3 on. Thread-safe.
class Client {
 public:
  /// What a method's exceptions mean, in the order that it declares them. Any further one is
  /// ErrorKind::Io, or ErrorKind::CommitUnknown for a change.
  using Exceptions = std::initializer_list<ErrorKind>;
  using Arguments = std::initializer_list<thrift::Value>;

  explicit Client(const Properties& settings);

  const std::string& user() const { return user_; }

  thrift::Value ask(std::string_view method, Arguments arguments, Exceptions exceptions = {});
  /// Nothing where that would throw ErrorKind::NotFound.
  std::optional<thrift::Value> find(std::string_view method, Arguments arguments,
                                    Exceptions exceptions);
  thrift::Value change(std::string_view method, Arguments arguments, Exceptions exceptions = {});

 private:
  thrift::Value call(std::string_view method, Arguments arguments, Exceptions exceptions,
                     bool changes);

  std::string user_;
  thrift::Client thrift_;
};

/// The exclusive lock on a table that every Iceberg writer takes for its commit.
class TableLock {
 public:
  /// Throws ErrorKind::Conflict if it has to wait longer.
  TableLock(Client& client, const Runtime& runtime, const TableId& id, int64_t timeout_ms,
            const std::stop_token& stop);
  TableLock(const TableLock&) = delete;
  ~TableLock() { release(); }

  /// Whether the metastore still has it, which it then does for some minutes more.
  bool is_held();

 private:
  void release() noexcept;

  Client& client_;
  int64_t id_ = 0;
};

}  // namespace serac::hms
