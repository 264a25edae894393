#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "net/aws.h"

namespace serac::net {

/// Calls the actions of a service that speaks AWS's JSON protocol. Thread-safe.
class AwsJsonClient {
 public:
  /// `service` is "glue" for the settings under "glue.", and `target` starts the names of its
  /// actions. The runtime must outlive this.
  AwsJsonClient(const Runtime& runtime, Properties settings, std::string service,
                std::string target);

  /// Retries after throttling, outages and expired credentials.
  Response send(std::string_view action, std::string_view body) const;
  /// What went wrong, without secrets.
  std::string describe(const Response& failure) const;

 private:
  const Runtime& runtime_;
  const Properties settings_;
  const std::string service_;
  const std::string target_;
  const std::string region_;
  std::string endpoint_;
  const std::unique_ptr<Renewed<AwsKeys>> keys_;
  const HttpClient http_;
};

/// Such as "EntityNotFoundException". Empty if the reply names none.
std::string aws_error_type(const Response& failure);

}  // namespace serac::net
