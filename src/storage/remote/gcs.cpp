#include "base/error.h"
#include "base/json.h"
#include "base/properties.h"
#include "base/text.h"
#include "net/digests.h"
#include "net/url.h"
#include "storage/remote/batch.h"
#include "storage/remote/google_credentials.h"
#include "storage/remote/object_store.h"

namespace serac::remote {
namespace {

constexpr int kResumeIncomplete = 308;

/// A resumable upload. The store ignores bytes that it has, so a part may be sent again.
class GcsUpload final : public Upload {
 public:
  GcsUpload(ObjectStore& store, std::string url, Properties headers)
      : store_(store), url_(std::move(url)), headers_(std::move(headers)) {}

  bool is_parallel() const override { return false; }

  void add(int /*number*/, int64_t offset, std::string_view bytes, bool is_last) override {
    const int64_t end = offset + std::ssize(bytes);
    // It may keep only the start of what it is sent.
    for (int64_t kept = offset; kept < end;) {
      headers_["content-range"] =
          std::format("bytes {}-{}/{}", kept, end - 1, is_last ? std::to_string(end) : "*");
      const net::Response response =
          store_.call({"PUT", url_, headers_, bytes.substr(kept - offset)});
      if (response.succeeded() && is_last) return;
      if (response.status != kResumeIncomplete) store_.refuse(response);
      const std::string_view range = response.header("range");
      const int64_t now_kept = parse_integer(range.substr(range.rfind('-') + 1)).value_or(-1) + 1;
      if (now_kept <= kept || (is_last && now_kept >= end)) {
        fail(ErrorKind::Io, "the upload does not get on");
      }
      kept = now_kept;
    }
  }

  void finish(int /*parts*/) override {}
  void abort() override { store_.call({"DELETE", url_}); }

 private:
  ObjectStore& store_;
  const std::string url_;
  Properties headers_;
};

class GcsStore final : public ObjectStore {
 public:
  explicit GcsStore(StoreSetup setup)
      : ObjectStore(std::move(setup)),
        default_token_(setup_.runtime, [this](const std::string* /*old*/) {
          return google_default_token(setup_.runtime, *setup_.http);
        }) {
    std::string host = first_property(settings_, {"gcs.service.host"});
    if (host.empty()) host = "https://storage.googleapis.com";
    endpoint_ = net::endpoint_url("gcs.service.host", host);
  }

  void put(const std::string& key, std::string_view bytes) override {
    Properties headers = key_headers("gcs.encryption-key");
    headers["content-type"] = "application/octet-stream";
    headers["x-goog-hash"] = "md5=" + to_base64(net::md5(bytes));
    must({"POST", url("/upload", "", {{"uploadType", "media"}, {"name", key}}), headers, bytes});
  }

  std::unique_ptr<Upload> start_upload(const std::string& key) override {
    const Properties headers = key_headers("gcs.encryption-key");
    const net::Response response =
        must({"POST", url("/upload", "", {{"uploadType", "resumable"}, {"name", key}}),
              overlaid(headers, {{"content-type", "application/json"}}), "{}"});
    // The token goes to no other host than the one that was set up.
    const net::Url session = net::split_url(response.header("location"));
    const net::Url own = net::split_url(endpoint_);
    return std::make_unique<GcsUpload>(
        *this, std::format("{}://{}{}?{}", own.scheme, own.host, session.path, session.query),
        headers);
  }

  int64_t part_bytes() const override {
    return size_property(settings_, "gcs.channel.write.chunk-size-bytes", 16 << 20);
  }

  void remove(const std::string& key) override {
    const net::Response response = call({"DELETE", url("", key, {})});
    if (!response.succeeded() && response.status != 404) refuse(response);
  }

  size_t batch_size() const override {
    return std::min<int64_t>(integer_property(settings_, "gcs.delete.batch-size", 100, 1), 100);
  }

  std::vector<std::string> remove_batch(std::span<const std::string> keys) override {
    std::vector<net::Request> parts;
    for (const std::string& key : keys) parts.push_back({"DELETE", url("", key, {})});
    const net::Response response =
        call({"POST", endpoint_ + "/batch/storage/v1",
              Properties{{"content-type", kBatchContentType}}, batch_body(parts)});
    refuse_if_busy(response);
    if (batch_has_deleted(response, keys.size())) return {};
    return {keys.begin(), keys.end()};
  }

  void list(const std::string& prefix, bool is_deep,
            const std::function<void(Listed)>& visit) override {
    Properties query{{"prefix", prefix},
                     {"maxResults", "1000"},
                     {"fields", "items(name,size,updated),prefixes,nextPageToken"}};
    if (!is_deep) query["delimiter"] = "/";
    for (;;) {
      const JsonDocument document(must({"GET", url("", "", query)}).body);
      const Json page = document.root();
      for (const Json& folder : page.items_at("prefixes")) {
        visit(
            {.key = std::string(without_trailing_slashes(folder.as_string())), .is_folder = true});
      }
      for (const Json& item : page.items_at("items")) {
        if (item["name"].as_string().ends_with('/')) continue;
        visit({item.string_at("name"), parse_store_size(item.string_at("size")),
               parse_store_time(item.string_at("updated"))});
      }
      query["pageToken"] = page.string_at("nextPageToken");
      if (query["pageToken"].empty()) return;
    }
  }

 private:
  std::string url(std::string_view service, const std::string& key, Properties query) const {
    if (const auto payer = find_property(settings_, "gcs.user-project"))
      query["userProject"] = *payer;
    return std::format("{}{}/storage/v1/b/{}/o{}{}{}{}", endpoint_, service, setup_.root.authority,
                       key.empty() ? "" : "/", net::url_escape(key), query.empty() ? "" : "?",
                       net::form_text(query));
  }

  Properties key_headers(std::string_view setting) const {
    const std::string key = first_property(settings_, {setting});
    if (key.empty()) return {};
    return {
        {"x-goog-encryption-algorithm", "AES256"},
        {"x-goog-encryption-key", key},
        {"x-goog-encryption-key-sha256", to_base64(net::sha256(from_base64(key).value_or("")))}};
  }

  net::Request download(const std::string& key) override {
    return {"GET", url("/download", key, {{"alt", "media"}}), key_headers("gcs.decryption-key")};
  }

  void authorize(net::Request& request, const Properties& current_settings) override {
    std::string token = first_property(current_settings, {"gcs.oauth2.token"});
    if (token.empty() && bool_property(current_settings, "gcs.no-auth", false)) return;
    request.headers["authorization"] = "Bearer " + (token.empty() ? default_token_.get() : token);
  }

  std::string complaint(const net::Response& response) const override {
    try {
      return JsonDocument(response.body).root()["error"].string_at("message");
    } catch (const Error&) {
      return response.body;
    }
  }

  std::string endpoint_;
  net::Renewed<std::string> default_token_;
};

}  // namespace

std::shared_ptr<ObjectStore> open_gcs(StoreSetup setup) {
  return std::make_shared<GcsStore>(std::move(setup));
}

}  // namespace serac::remote
