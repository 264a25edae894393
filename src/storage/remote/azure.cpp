#include <chrono>

#include "base/error.h"
#include "base/properties.h"
#include "base/text.h"
#include "net/digests.h"
#include "net/url.h"
#include "net/xml.h"
#include "storage/remote/azure_account.h"
#include "storage/remote/batch.h"
#include "storage/remote/object_store.h"

namespace serac::remote {
namespace {

constexpr const char* kAzureVersion = "2021-12-02";

Properties md5_header(std::string_view bytes) {
  return {{"content-md5", to_base64(net::md5(bytes))}};
}

class AzureUpload final : public Upload {
 public:
  AzureUpload(ObjectStore& store, std::string url) : store_(store), url_(std::move(url)) {}

  bool is_parallel() const override { return true; }

  void add(int number, int64_t /*offset*/, std::string_view bytes, bool /*is_last*/) override {
    store_.must({"PUT", url_ + "?comp=block&blockid=" + net::url_escape(block_id(number)),
                 md5_header(bytes), bytes});
  }

  void finish(int parts) override {
    std::string body = R"(<?xml version="1.0" encoding="utf-8"?><BlockList>)";
    for (int number = 1; number <= parts; ++number) {
      body += std::format("<Latest>{}</Latest>", block_id(number));
    }
    store_.must({"PUT", url_ + "?comp=blocklist", Properties(), body + "</BlockList>"});
  }

  /// Committing no blocks discards them all.
  void abort() override {
    finish(0);
    store_.call({"DELETE", url_});
  }

 private:
  static std::string block_id(int number) { return to_base64(std::format("{:06}", number)); }

  ObjectStore& store_;
  const std::string url_;
};

/// Uses the blob service, which accounts with and without a hierarchical namespace both have.
class AzureStore final : public ObjectStore {
 public:
  explicit AzureStore(StoreSetup setup)
      : ObjectStore(std::move(setup)),
        url_(find_azure_account(setup_.root, settings_).url),
        default_token_(setup_.runtime, [this](const std::string* /*old*/) {
          return settings_.contains("adls.client-secret")
                     ? azure_principal_token(setup_.runtime, *setup_.http, settings_)
                     : azure_default_token(settings_);
        }) {}

  void put(const std::string& key, std::string_view bytes) override {
    must({"PUT", url_of(key), overlaid(md5_header(bytes), {{"x-ms-blob-type", "BlockBlob"}}),
          bytes});
  }

  std::unique_ptr<Upload> start_upload(const std::string& key) override {
    return std::make_unique<AzureUpload>(*this, url_of(key));
  }

  int64_t part_bytes() const override {
    return size_property(settings_, "adls.write.block-size-bytes", 16 << 20);
  }

  void remove(const std::string& key) override {
    const net::Response response = call({"DELETE", url_of(key)});
    if (!response.succeeded() && response.status != 404) refuse(response);
  }

  size_t batch_size() const override { return 256; }

  std::vector<std::string> remove_batch(std::span<const std::string> keys) override {
    const Properties current = setup_.settings->get();
    std::vector<net::Request> parts;
    for (const std::string& key : keys)
      add_credentials(parts.emplace_back("DELETE", url_of(key)), current);
    const net::Response response =
        call({"POST", url_ + "?restype=container&comp=batch",
              Properties{{"content-type", kBatchContentType}}, batch_body(parts)});
    refuse_if_busy(response);
    if (batch_has_deleted(response, keys.size())) return {};
    return {keys.begin(), keys.end()};
  }

  void list(const std::string& prefix, bool is_deep,
            const std::function<void(Listed)>& visit) override {
    Properties query{{"restype", "container"},
                     {"comp", "list"},
                     {"include", "metadata"},
                     {"maxresults", "1000"}};
    if (!prefix.empty()) query["prefix"] = prefix;
    if (!is_deep) query["delimiter"] = "/";
    do {
      const std::optional<net::Xml> page =
          net::parse_xml(must({"GET", url_ + '?' + net::form_text(query)}).body);
      if (!page || page->name != "EnumerationResults")
        fail(ErrorKind::Io, "the reply is not Azure's");
      for (const net::Xml& item : (*page)["Blobs"].children) {
        const std::string& name = item["Name"].text;
        if (name.ends_with('/') || item["Metadata"]["hdi_isfolder"].text == "true") {
          visit({.key = std::string(without_trailing_slashes(name)), .is_folder = true});
        } else {
          visit({name, parse_store_size(item["Properties"]["Content-Length"].text),
                 parse_store_time(item["Properties"]["Last-Modified"].text)});
        }
      }
      query["marker"] = (*page)["NextMarker"].text;
    } while (!query["marker"].empty());
  }

 private:
  std::string url_of(const std::string& key) const {
    return url_ + '/' + net::url_escape_path(key);
  }

  net::Request download(const std::string& key) override { return {"GET", url_of(key)}; }

  void add_credentials(net::Request& request, const Properties& current_settings) {
    const AzureAccount account = find_azure_account(setup_.root, current_settings);
    const std::chrono::sys_seconds now(std::chrono::seconds(setup_.runtime.now_ms() / 1000));
    request.headers["x-ms-date"] = std::format("{:%a, %d %b %Y %T} GMT", now);
    if (!account.sas_token.empty()) {
      request.url += (request.url.contains('?') ? '&' : '?') + account.sas_token;
    } else if (!account.key.empty()) {
      sign_for_azure(request, account);
    } else if (!account.bearer_token.empty()) {
      request.headers["authorization"] = "Bearer " + account.bearer_token;
    } else if (!bool_property(current_settings, "adls.anon", false)) {
      request.headers["authorization"] = "Bearer " + default_token_.get();
    }
  }

  void authorize(net::Request& request, const Properties& current_settings) override {
    request.headers["x-ms-version"] = kAzureVersion;
    add_credentials(request, current_settings);
  }

  std::string complaint(const net::Response& response) const override {
    const net::Xml error = net::parse_xml(response.body).value_or(net::Xml{});
    const std::string& message = error["Message"].text;
    return error["Code"].text + ' ' + message.substr(0, message.find('\n'));
  }

  const std::string url_;
  net::Renewed<std::string> default_token_;
};

}  // namespace

std::shared_ptr<ObjectStore> open_azure(StoreSetup setup) {
  return std::make_shared<AzureStore>(std::move(setup));
}

}  // namespace serac::remote
