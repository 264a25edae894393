#include <aws/core/Aws.h>
#include <aws/core/auth/AWSCredentialsProviderChain.h>
#include <aws/core/auth/SSOCredentialsProvider.h>
#include <aws/core/config/ConfigAndCredentialsCacheManager.h>
#include <unistd.h>

#include <mutex>

#include "base/properties.h"
#include "net/aws.h"

namespace serac::net {
namespace {

/// It is never shut down: a program that embeds Serac may use the library too.
void start_aws_library() {
  static std::once_flag started;
  std::call_once(started, [] {
    static Aws::SDKOptions options;
    options.httpOptions.initAndCleanupCurl = false;
    options.cryptoOptions.initAndCleanupOpenSSL = false;
    Aws::InitAPI(options);
  });
}

/// Unlike the default chain, it never settles for another identity than the profile's.
class ProfileChain final : public Aws::Auth::AWSCredentialsProviderChain {
 public:
  explicit ProfileChain(const std::string& profile) {
    AddProvider(
        std::make_shared<Aws::Auth::ProfileConfigFileAWSCredentialsProvider>(profile.c_str()));
    AddProvider(std::make_shared<Aws::Auth::ProcessCredentialsProvider>(profile));
    AddProvider(std::make_shared<Aws::Auth::SSOCredentialsProvider>(profile));
  }
};

}  // namespace

Lease<AwsKeys> aws_default_keys(const std::string& profile) {
  start_aws_library();
  const Aws::Auth::AWSCredentials found =
      profile.empty() ? Aws::Auth::DefaultAWSCredentialsProviderChain().GetAWSCredentials()
                      : ProfileChain(profile).GetAWSCredentials();
  return {AwsKeys{found.GetAWSAccessKeyId(), found.GetAWSSecretKey(), found.GetSessionToken()},
          found.GetExpiration().Millis()};
}

std::string aws_profile_value(const std::string& profile, const std::string& key) {
  const auto exists = [](const char* variable, const char* usual) {
    std::string file = environment_variable(variable);
    if (file.empty()) file = environment_variable("HOME") + usual;
    return ::access(file.c_str(), R_OK) == 0;
  };
  if (!exists("AWS_CONFIG_FILE", "/.aws/config") &&
      !exists("AWS_SHARED_CREDENTIALS_FILE", "/.aws/credentials")) {
    return {};
  }
  start_aws_library();
  const std::string name = profile.empty() ? Aws::Auth::GetConfigProfileName() : profile;
  const std::string value = Aws::Config::GetCachedConfigValue(name, key);
  return value.empty() ? Aws::Config::GetCachedCredentialsProfile(name).GetValue(key) : value;
}

}  // namespace serac::net
