#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "base/json.h"
#include "net/aws_json.h"

namespace serac::glue {

/// Calls AWS Glue's actions. Thread-safe.
class Client {
 public:
  /// Writes the members of a request.
  using Members = std::function<void(JsonWriter&)>;
  using Visit = std::function<void(const Json&)>;

  Client(const Properties& settings, std::shared_ptr<Runtime> runtime);

  /// Null if what it asks for does not exist.
  std::unique_ptr<JsonDocument> find(std::string_view action, const Members& members) const;
  /// Visits the items of `list` on every page.
  void for_each(std::string_view action, const Members& members, std::string_view list,
                const Visit& visit) const;
  /// Throws ErrorKind::CommitUnknown if it may have been made although no success was reported.
  void change(std::string_view action, const Members& members) const;

 private:
  net::Response send(std::string_view action, const Members& members) const;
  [[noreturn]] void fail_with(const net::Response& response) const;

  const std::shared_ptr<Runtime> runtime_;
  const std::optional<std::string> catalog_id_;
  const net::AwsJsonClient aws_;
};

}  // namespace serac::glue
