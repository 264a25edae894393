#include <pwd.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>

#include "base/error.h"
#include "base/json.h"
#include "base/properties.h"
#include "base/text.h"
#include "net/url.h"
#include "net/xml.h"
#include "storage/remote/object_store.h"

namespace serac::remote {
namespace {

Properties hadoop_configuration() {
  std::string folder = environment_variable("HADOOP_CONF_DIR");
  if (folder.empty()) folder = "/etc/hadoop/conf";
  Properties values;
  for (const char* name : {"/core-site.xml", "/hdfs-site.xml"}) {
    if (std::error_code missing; !std::filesystem::exists(folder + name, missing)) continue;
    const auto file = net::parse_xml(local_file_io()->read_file(folder + name));
    if (!file) fail(ErrorKind::Invalid, "'{}{}' is not well-formed XML", folder, name);
    for (const net::Xml& property : file->children) {
      values[std::string(trim(property["name"].text))] = trim(property["value"].text);
    }
  }
  return values;
}

/// The web addresses of the name nodes, of which one is active.
std::vector<std::string> name_nodes(const RemoteLocation& root, const Properties& settings) {
  constexpr std::string_view kKey = "hdfs.webhdfs.endpoint";
  if (root.scheme != "hdfs" && root.authority.contains(':')) {
    return {(root.scheme == "webhdfs" ? "http://" : "https://") + root.authority};
  }
  std::vector<std::string> urls;
  const std::string given = first_property(
      settings,
      {std::format("{}.{}", kKey, root.authority.substr(0, root.authority.find(':'))), kKey});
  if (!given.empty()) {
    for (const std::string& url : split(given, ',')) urls.push_back(net::endpoint_url(kKey, url));
    return urls;
  }
  const Properties hadoop = hadoop_configuration();
  std::string host =
      root.authority.empty() ? first_property(settings, {"hdfs.host"}) : root.authority;
  if (host.empty()) host = net::split_url(first_property(hadoop, {"fs.defaultFS"})).host;
  host = host.substr(0, host.find(':'));
  if (host.empty()) fail(ErrorKind::Invalid, "the name node is not known: set {}", kKey);
  const bool is_secure =
      root.scheme == "swebhdfs" || first_property(hadoop, {"dfs.http.policy"}) == "HTTPS_ONLY";
  const std::string scheme = is_secure ? "https" : "http";
  const std::string key = std::format("dfs.namenode.{}-address", scheme);
  for (const auto& [node, address] : properties_under(hadoop, std::format("{}.{}.", key, host))) {
    urls.push_back(std::format("{}://{}", scheme, address));
  }
  if (!urls.empty()) return urls;
  const std::string address = first_property(hadoop, {key});
  const std::string usual_port = is_secure ? "9871" : "9870";
  return {std::format("{}://{}:{}", scheme, host,
                      address.empty() ? usual_port : address.substr(address.rfind(':') + 1))};
}

std::string hadoop_user(const Properties& settings) {
  std::string user = first_property(settings, {"hdfs.user"});
  if (user.empty()) user = environment_variable("HADOOP_USER_NAME");
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> text{};
  ::getpwuid_r(::geteuid(), &entry, text.data(), text.size(), &found);
  return user.empty() && found != nullptr ? found->pw_name : user;
}

net::Request hdfs_request(const char* method, const std::string& key, const Properties& query,
                          std::string_view body = {}) {
  return {method,
          std::format("/webhdfs/v1/{}?{}", net::url_escape_path(key), net::form_text(query)),
          Properties(), body};
}

/// The file shows from its first part on, as HDFS has it.
class HdfsUpload final : public Upload {
 public:
  HdfsUpload(ObjectStore& store, std::string key) : store_(store), key_(std::move(key)) {}

  bool is_parallel() const override { return false; }

  void add(int number, int64_t offset, std::string_view bytes, bool /*is_last*/) override {
    size_ = offset + std::ssize(bytes);
    if (number == 1) return store_.put(key_, bytes);
    store_.must(hdfs_request("POST", key_, {{"op", "APPEND"}}, bytes));
  }

  /// An append that was sent again has left the file too long.
  void finish(int /*parts*/) override {
    char first = 0;
    if (const int64_t size = store_.read(key_, 0, {&first, 1}, std::nullopt); size != size_) {
      fail(ErrorKind::Io, "it has {} bytes after {} were sent", size, size_);
    }
  }

  void abort() override { store_.remove(key_); }

 private:
  ObjectStore& store_;
  const std::string key_;
  int64_t size_ = 0;
};

class HdfsStore final : public ObjectStore {
 public:
  explicit HdfsStore(StoreSetup setup)
      : ObjectStore(std::move(setup)),
        nodes_(name_nodes(setup_.root, settings_)),
        user_(hadoop_user(settings_)) {}

  int64_t read(const std::string& key, int64_t offset, std::span<char> out,
               std::optional<int64_t> expected_size) override {
    const int64_t size = expected_size ? *expected_size : size_of(key);
    if (offset >= size) return size;
    net::Request request = hdfs_request("GET", key,
                                        {{"op", "OPEN"},
                                         {"offset", std::to_string(offset)},
                                         {"length", std::to_string(out.size())}});
    request.into = out;
    const net::Response response = call(request);
    if (response.succeeded() &&
        std::cmp_equal(response.filled, std::min(std::ssize(out), size - offset)))
      return size;
    if (response.status != 404 && size_of(key) != size) return size_of(key);
    if (!response.succeeded()) refuse(response);
    fail(ErrorKind::Io, "the store sent other bytes than were asked for");
  }

  void put(const std::string& key, std::string_view bytes) override {
    must(hdfs_request("PUT", key, {{"op", "CREATE"}, {"overwrite", "true"}}, bytes));
  }

  std::unique_ptr<Upload> start_upload(const std::string& key) override {
    return std::make_unique<HdfsUpload>(*this, key);
  }

  int64_t part_bytes() const override { return 64 << 20; }

  void remove(const std::string& key) override {
    must(hdfs_request("DELETE", key, {{"op", "DELETE"}, {"recursive", "false"}}));
  }

  void list(const std::string& prefix, bool is_deep,
            const std::function<void(Listed)>& visit) override {
    Properties query{{"op", "LISTSTATUS_BATCH"}};
    for (bool has_more = true; has_more;) {
      const net::Response response =
          call(hdfs_request("GET", std::string(without_trailing_slashes(prefix)), query));
      if (response.status == 404 && response.body.contains("FileNotFoundException")) return;
      if (!response.succeeded()) refuse(response);
      const JsonDocument document(response.body);
      const Json page = document.root()["DirectoryListing"];
      for (const Json& item : page["partialListing"]["FileStatuses"].items_at("FileStatus")) {
        const std::string name = query["startAfter"] = item.string_at("pathSuffix");
        // That is how a file lists itself.
        if (name.empty()) return;
        const bool is_folder = item["type"].as_string() != "FILE";
        visit({prefix + name, item["length"].as_long(), item["modificationTime"].as_long(),
               is_folder});
        if (is_deep && item["type"].as_string() == "DIRECTORY")
          list(prefix + name + '/', true, visit);
      }
      has_more = page["remainingEntries"].as_long() > 0;
    }
  }

 private:
  int64_t size_of(const std::string& key) {
    const JsonDocument status(must(hdfs_request("GET", key, {{"op", "GETFILESTATUS"}})).body);
    return status.root()["FileStatus"]["length"].as_long();
  }

  net::Request download(const std::string& key) override {
    return hdfs_request("GET", key, {{"op", "OPEN"}});
  }

  void authorize(net::Request& request, const Properties& current_settings) override {
    const std::string token = first_property(current_settings, {"hdfs.delegation-token"});
    request.url += token.empty() ? "&user.name=" + net::url_escape(user_)
                                 : "&delegation=" + net::url_escape(token);
  }

  /// The name node is asked without the body, and names a data node.
  net::Response exchange(net::Request request, const Properties& current_settings) override {
    authorize(request, current_settings);
    net::Response response = ask_name_node(request);
    if (response.status == 307) {
      request.url = response.header("location");
      request.headers["content-type"] = "application/octet-stream";
      response = setup_.http->send(request);
    } else if (response.succeeded() && !request.body.empty()) {
      fail(ErrorKind::Io, "the name node names no data node");
    }
    // During a failover, no name node is active.
    if (response.status == 403 &&
        (is_standby(response) || response.body.contains("RetriableException"))) {
      response.status = 503;
    }
    return response;
  }

  static bool is_standby(const net::Response& response) {
    return response.status == 403 && response.body.contains("StandbyException");
  }

  net::Response ask_name_node(const net::Request& request) {
    net::Response response;
    for (size_t first = active_, tried = 0; tried < nodes_.size(); ++tried) {
      const size_t node = (first + tried) % nodes_.size();
      response = setup_.http->send(
          {.method = request.method, .url = nodes_[node] + request.url, .into = request.into});
      if (response.status == 0 || is_standby(response)) continue;
      active_ = node;
      break;
    }
    return response;
  }

  std::string complaint(const net::Response& response) const override {
    try {
      const std::string message =
          JsonDocument(response.body).root()["RemoteException"].string_at("message");
      return message.substr(0, message.find('\n'));
    } catch (const Error&) {
      return {};
    }
  }

  const std::vector<std::string> nodes_;
  const std::string user_;
  std::atomic<size_t> active_ = 0;
};

}  // namespace

std::shared_ptr<ObjectStore> open_webhdfs(StoreSetup setup) {
  return std::make_shared<HdfsStore>(std::move(setup));
}

}  // namespace serac::remote
