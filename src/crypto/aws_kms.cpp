#include "base/error.h"
#include "base/json.h"
#include "base/properties.h"
#include "base/text.h"
#include "crypto/key_service.h"
#include "net/aws_json.h"

namespace serac::crypto {
namespace {

class AwsKms final : public KeyService {
 public:
  explicit AwsKms(const Runtime& runtime)
      : algorithm_(find_property(runtime.conf, "kms.encryption-algorithm-spec")
                       .value_or("SYMMETRIC_DEFAULT")),
        client_(runtime, runtime.conf, "kms", "TrentService") {}

  std::string wrap(std::string_view master_id, std::string_view key) override {
    return call("Encrypt", master_id, "Plaintext", key, "CiphertextBlob");
  }

  std::string unwrap(std::string_view master_id, std::string_view wrapped) override {
    return call("Decrypt", master_id, "CiphertextBlob", wrapped, "Plaintext");
  }

  void create(std::string_view /*master_id*/) override {
    fail(ErrorKind::Unsupported,
         "Serac creates keys only in a key file; `aws kms create-key` creates one in AWS KMS");
  }

 private:
  std::string call(std::string_view action, std::string_view master_id, std::string_view given,
                   std::string_view bytes, std::string_view wanted) const {
    JsonWriter out;
    out.begin_object().key("KeyId").string(master_id).key("EncryptionAlgorithm").string(algorithm_);
    out.key(given).string(to_base64(bytes)).end_object();
    const net::Response response = client_.send(action, out.take());
    if (!response.succeeded()) {
      const bool is_refusal = response.status / 100 == 4 && !response.is_transient();
      fail(is_refusal ? ErrorKind::NoKey : ErrorKind::Io, "AWS KMS cannot {} with the key '{}': {}",
           to_lower(action), master_id, client_.describe(response));
    }
    std::optional<std::string> result;
    try {
      result = from_base64(JsonDocument(response.body).root()[wanted].as_string());
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): its message might quote the key
    }
    if (!result || result->empty()) fail(ErrorKind::Io, "the reply of AWS KMS has no {}", wanted);
    return std::move(*result);
  }

  const std::string algorithm_;
  const net::AwsJsonClient client_;
};

}  // namespace

std::unique_ptr<KeyService> open_aws_kms(const Runtime& runtime) {
  return std::make_unique<AwsKms>(runtime);
}

}  // namespace serac::crypto
