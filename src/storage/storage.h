#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "net/http.h"
#include "storage/context.h"

namespace serac {

using SignRequest = std::function<void(net::Request& request, const std::string& region)>;

/// How to reach some files. Its functions must not own the runtime.
struct StorageAccess {
  /// By Iceberg's names: s3.endpoint, adls.sas-token.HOST, gcs.oauth2.token.
  Properties settings;
  /// More of them, for the locations with a prefix. The longest prefix counts.
  std::map<std::string, Properties> credentials{};
  /// For credentials that a catalog has lent: asks for fresh ones.
  std::function<StorageAccess()> renew{};
  /// For a catalog that signs requests to S3 itself.
  SignRequest sign{};
};

/// Local disks and object stores. What it hands out shares connections and uploads, so one may sync
/// what another wrote. Thread-safe.
class Storage {
 public:
  explicit Storage(std::shared_ptr<Runtime> runtime);

  Context context(StorageAccess access) const;

  struct Shared;

 private:
  std::shared_ptr<Shared> shared_;
};

/// With a runtime of its own. `conf` has the settings of both.
Context open_context(const Properties& conf);

}  // namespace serac
