#include <algorithm>
#include <array>
#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <semaphore>
#include <set>

#include "base/error.h"
#include "base/properties.h"
#include "base/text.h"
#include "net/aws.h"
#include "net/digests.h"
#include "net/url.h"
#include "net/xml.h"
#include "storage/remote/object_store.h"

namespace serac::remote {
namespace {

/// S3 can report a failure in the body of a reply that began as a success.
bool fails_late(const net::Response& response) {
  return response.status == 200 &&
         net::parse_xml(response.body).value_or(net::Xml{"Error"}).name == "Error";
}

bool refuses_old_keys(const net::Response& response) {
  return response.status / 100 == 4 &&
         std::ranges::any_of(std::array{">ExpiredToken<", ">TokenRefreshRequired<", ">InvalidToken",
                                        ">InvalidAccessKeyId<"},
                             [&](const char* code) { return response.body.contains(code); });
}

/// As a bucket with Object Lock does.
bool asks_for_md5(const net::Response& response) {
  return response.status == 400 && to_lower(response.body).contains("content-md5");
}

/// For a key of the user's own, which every request for the object must bring.
Properties customer_key_headers(const Properties& settings) {
  if (to_lower(first_property(settings, {"s3.sse.type"})) != "custom") return {};
  const std::string key = first_property(settings, {"s3.sse.key"});
  if (key.empty()) fail(ErrorKind::Invalid, "s3.sse.type is custom, so s3.sse.key must be set");
  return {{"x-amz-server-side-encryption-customer-algorithm", "AES256"},
          {"x-amz-server-side-encryption-customer-key", key},
          {"x-amz-server-side-encryption-customer-key-md5",
           to_base64(net::md5(from_base64(key).value_or("")))}};
}

Properties new_object_headers(const Properties& settings) {
  Properties headers = customer_key_headers(settings);
  const auto add = [&](const char* name, const std::string& value) {
    if (!value.empty()) headers[name] = value;
  };
  const Properties encryptions{{"", ""},         {"none", ""},       {"custom", ""},
                               {"s3", "AES256"}, {"kms", "aws:kms"}, {"dsse-kms", "aws:kms:dsse"}};
  const std::string type = to_lower(first_property(settings, {"s3.sse.type"}));
  if (!encryptions.contains(type)) {
    fail(ErrorKind::Invalid, "s3.sse.type must be none, s3, kms, dsse-kms or custom, not '{}'",
         type);
  }
  add("x-amz-server-side-encryption", first_property(settings, {"s3.server-side-encryption"}));
  add("x-amz-server-side-encryption", encryptions.at(type));
  add("x-amz-server-side-encryption-aws-kms-key-id",
      first_property(settings, {type.ends_with("kms") ? "s3.sse.key" : "s3.sse-kms-key-id"}));
  add("x-amz-acl", first_property(settings, {"s3.acl"}));
  add("x-amz-storage-class", first_property(settings, {"s3.write.storage-class"}));
  add("x-amz-tagging", net::form_text(properties_under(settings, "s3.write.tags.")));
  headers["content-type"] = "application/octet-stream";
  return headers;
}

class S3Upload final : public Upload {
 public:
  S3Upload(ObjectStore& store, std::string url, Properties part_headers)
      : store_(store), url_(std::move(url)), part_headers_(std::move(part_headers)) {}

  bool is_parallel() const override { return true; }

  void add(int number, int64_t /*offset*/, std::string_view bytes, bool /*is_last*/) override {
    const net::Response response =
        store_.must({"PUT", std::format("{}&partNumber={}", url_, number), part_headers_, bytes});
    const std::lock_guard lock(mutex_);
    tags_[number] = response.header("etag");
  }

  void finish(int /*parts*/) override {
    std::string body = "<CompleteMultipartUpload>";
    for (const auto& [number, tag] : tags_) {
      body += std::format("<Part><PartNumber>{}</PartNumber><ETag>{}</ETag></Part>", number,
                          net::xml_escape(tag));
    }
    body += "</CompleteMultipartUpload>";
    store_.must(
        {"POST", url_, overlaid(part_headers_, {{"content-type", "application/xml"}}), body});
  }

  void abort() override { store_.call({"DELETE", url_}); }

 private:
  ObjectStore& store_;
  const std::string url_;
  const Properties part_headers_;
  std::mutex mutex_;
  std::map<int, std::string> tags_;
};

/// Requests are built with a path and a query alone, since the host depends on the region.
class S3Store final : public ObjectStore {
 public:
  explicit S3Store(StoreSetup setup)
      : ObjectStore(std::move(setup)),
        endpoint_(net::aws_endpoint(settings_, "s3.", "S3")),
        own_keys_(net::find_aws_keys(setup_.runtime, settings_, "s3.")),
        region_(net::aws_region(settings_, "s3.")) {}

  void put(const std::string& key, std::string_view bytes) override {
    must({"PUT", path_of(key), new_object_headers(settings_), bytes});
  }

  std::unique_ptr<Upload> start_upload(const std::string& key) override {
    const std::string id =
        reply_to({"POST", path_of(key) + "?uploads=", new_object_headers(settings_)})["UploadId"]
            .text;
    return std::make_unique<S3Upload>(*this, path_of(key) + "?uploadId=" + net::url_escape(id),
                                      customer_key_headers(settings_));
  }

  int64_t part_bytes() const override {
    return size_property(settings_, "s3.multipart.part-size-bytes", 32 << 20);
  }

  void remove(const std::string& key) override {
    const net::Response response = call({"DELETE", path_of(key)});
    if (!response.succeeded() && !response.body.contains("NoSuchKey")) refuse(response);
  }

  size_t batch_size() const override {
    return std::min<int64_t>(integer_property(settings_, "s3.delete.batch-size", 1000, 1), 1000);
  }

  std::vector<std::string> remove_batch(std::span<const std::string> keys) override {
    const int failed_before = failed_batches_;
    batch_turns_.acquire();
    const auto release = [](auto* turns) { turns->release(); };
    const std::unique_ptr<std::counting_semaphore<>, decltype(release)> turn(&batch_turns_);
    // Or each that waited would use up its retries in turn.
    if (failed_batches_ != failed_before) fail(ErrorKind::Io, "the store is refusing deletions");
    try {
      return remove_together({keys.begin(), keys.end()});
    } catch (const Error&) {
      ++failed_batches_;
      throw;
    }
  }

  void list(const std::string& prefix, bool is_deep,
            const std::function<void(Listed)>& visit) override {
    Properties query{{"list-type", "2"}, {"prefix", prefix}, {"encoding-type", "url"}};
    if (!is_deep) query["delimiter"] = "/";
    for (;;) {
      const net::Xml page = reply_to({"GET", "/?" + net::form_text(query)});
      for (const net::Xml& item : page.children) {
        const bool is_file = item.name == "Contents";
        if (!is_file && item.name != "CommonPrefixes") continue;
        std::string key = item[is_file ? "Key" : "Prefix"].text;
        if (page["EncodingType"].text == "url") key = net::url_unescape(key, true);
        if (key.ends_with('/')) {
          visit({.key = key.substr(0, key.size() - 1), .is_folder = true});
        } else {
          visit({key, parse_store_size(item["Size"].text),
                 parse_store_time(item["LastModified"].text)});
        }
      }
      if (page["IsTruncated"].text != "true") return;
      const std::string& next = page["NextContinuationToken"].text;
      if (next.empty() || std::exchange(query["continuation-token"], next) == next) {
        fail(ErrorKind::Io, "the store does not say where its listing goes on");
      }
    }
  }

 private:
  static std::string path_of(const std::string& key) { return '/' + net::url_escape_path(key); }

  net::Response send_batch(std::span<const std::string> keys) {
    std::string body = "<Delete><Quiet>true</Quiet>";
    for (const std::string& key : keys) {
      body += std::format("<Object><Key>{}</Key></Object>", net::xml_escape(key));
    }
    body += "</Delete>";
    // Every store takes this checksum, and older ones refuse the newer kinds.
    const Properties headers{{"content-md5", to_base64(net::md5(body))},
                             {"content-type", "application/xml"}};
    return call({"POST", "/?delete=", headers, body});
  }

  /// S3 also throttles single keys of a batch that succeeds. Those make up the next.
  std::vector<std::string> remove_together(std::vector<std::string> keys) {
    std::vector<std::string> left;
    const net::Response last = retrying([&]() -> net::Response {
      const net::Response response = send_batch(keys);
      refuse_if_busy(response);
      if (!response.succeeded()) {
        left.insert(left.end(), keys.begin(), keys.end());
        return {.status = 200};
      }
      keys.clear();
      for (const net::Xml reply = net::parse_xml(response.body).value();
           const net::Xml& item : reply.children) {
        if (item.name != "Error") continue;
        (item["Code"].text.starts_with("SlowDown") ? keys : left).push_back(item["Key"].text);
      }
      return {.status = keys.empty() ? 200 : 503, .is_throttled = !keys.empty()};
    });
    if (last.is_throttled)
      fail(ErrorKind::Io, "SlowDown: {} files of a batch are left", keys.size());
    return left;
  }

  net::Xml reply_to(const net::Request& request) {
    std::optional<net::Xml> reply = net::parse_xml(must(request).body);
    if (!reply || !reply->name.ends_with("Result")) fail(ErrorKind::Io, "the reply is not S3's");
    return *std::move(reply);
  }

  net::Request download(const std::string& key) override {
    return {"GET", path_of(key), customer_key_headers(settings_)};
  }

  std::string region() {
    const std::lock_guard lock(mutex_);
    return region_;
  }

  std::string bucket_url(const std::string& region) const {
    const std::string& bucket = setup_.root.authority;
    const std::string endpoint = endpoint_.empty() ? net::amazon_endpoint("s3", region) : endpoint_;
    const bool fits_in_host =
        (endpoint_.empty() && !bucket.contains('.') && !bucket.contains('_')) ||
        bool_property(settings_, "s3.force-virtual-addressing", false);
    if (bool_property(settings_, "s3.path-style-access", !fits_in_host))
      return endpoint + '/' + bucket;
    return std::string(endpoint).insert(endpoint.find("://") + 3, bucket + '.');
  }

  void authorize(net::Request& request, const Properties& current_settings) override {
    const std::string in_region = region();
    request.url.insert(0, bucket_url(in_region));
    if (setup_.sign) return setup_.sign(request, in_region);
    net::AwsKeys keys{first_property(current_settings, {"s3.access-key-id"}),
                      first_property(current_settings, {"s3.secret-access-key"}),
                      first_property(current_settings, {"s3.session-token"})};
    if (uses_own_keys(current_settings)) keys = own_keys_->get();
    net::sign_for_aws(request, keys, in_region, "s3", setup_.runtime.now_ms());
  }

  bool uses_own_keys(const Properties& current_settings) const {
    return !setup_.sign &&
           (!setup_.is_lent || first_property(current_settings, {"s3.access-key-id"}).empty());
  }

  net::Response exchange_with_valid_keys(const net::Request& request,
                                         const Properties& current_settings) {
    if (!uses_own_keys(current_settings)) return ObjectStore::exchange(request, current_settings);
    const net::AwsKeys keys = own_keys_->get();
    net::Response response = ObjectStore::exchange(request, current_settings);
    if (!refuses_old_keys(response) || !own_keys_->replace(keys)) return response;
    return ObjectStore::exchange(request, current_settings);
  }

  net::Response exchange(net::Request request, const Properties& current_settings) override {
    const auto send = [&] {
      if (request.method == "PUT" && needs_md5_) {
        request.headers["content-md5"] = to_base64(net::md5(request.body));
      }
      return exchange_with_valid_keys(request, current_settings);
    };
    const std::string asked_in = region();
    net::Response response = send();
    if (const std::string actual = region_in(response); !actual.empty() && actual != asked_in) {
      {
        const std::lock_guard lock(mutex_);
        region_ = actual;
      }
      response = send();
    }
    if (request.method == "PUT" && !request.headers.contains("content-md5") &&
        asks_for_md5(response)) {
      needs_md5_ = true;
      response = send();
    }
    if (request.method == "POST" && fails_late(response)) response.status = 500;
    if (response.status == 400 && response.body.contains(">RequestTimeout<")) response.status = 408;
    response.is_throttled =
        response.status == 429 || (response.status >= 500 && response.body.contains(">SlowDown"));
    return response;
  }

  /// Where a failure says that the bucket is.
  static std::string region_in(const net::Response& response) {
    if (response.status != 301 && response.status != 307 && response.status != 400) return {};
    std::string region(response.header("x-amz-bucket-region"));
    if (region.empty()) region = net::parse_xml(response.body).value_or(net::Xml{})["Region"].text;
    return net::url_escape(region) == region ? region : "";
  }

  std::string complaint(const net::Response& response) const override {
    const net::Xml error = net::parse_xml(response.body).value_or(net::Xml{});
    return error["Code"].text + ' ' + error["Message"].text;
  }

  const std::string endpoint_;
  const std::unique_ptr<net::Renewed<net::AwsKeys>> own_keys_;
  std::mutex mutex_;
  std::string region_;
  std::atomic<bool> needs_md5_ = false;
  /// Each key counts against S3's 3,500 writes a second for a prefix.
  std::counting_semaphore<> batch_turns_{3};
  std::atomic<int> failed_batches_ = 0;
};

}  // namespace

std::shared_ptr<ObjectStore> open_s3(StoreSetup setup) {
  return std::make_shared<S3Store>(std::move(setup));
}

}  // namespace serac::remote
