#include "net/http.h"

#include <curl/curl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <vector>

#include "base/error.h"
#include "base/properties.h"
#include "base/text.h"
#include "serac/version.h"

namespace serac::net {
namespace {

using Handle = std::unique_ptr<CURL, decltype(&curl_easy_cleanup)>;
using HeaderList = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;

struct Transfer {
  const Request& request;
  CURL* handle;
  Response response{};
};

size_t take_header(char* data, size_t /*one*/, size_t size, void* transfer) {
  Properties& headers = static_cast<Transfer*>(transfer)->response.headers;
  const std::string_view line(data, size);
  if (line.starts_with("HTTP/")) {
    headers.clear();
  } else if (const size_t colon = line.find(':'); colon != line.npos) {
    headers[to_lower(line.substr(0, colon))] = trim(line.substr(colon + 1));
  }
  return size;
}

size_t take_body(char* data, size_t /*one*/, size_t size, void* context) {
  auto& [request, handle, response] = *static_cast<Transfer*>(context);
  long status = 0;
  curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &status);
  if (!request.into.empty() && status / 100 == 2) {
    if (size > request.into.size() - response.filled) return CURL_WRITEFUNC_ERROR;
    std::copy_n(data, size, request.into.data() + response.filled);
    response.filled += size;
    return size;
  }
  if (response.body.size() + size > HttpClient::kMaxBodyBytes) return CURL_WRITEFUNC_ERROR;
  response.body.append(data, size);
  return size;
}

int count_delivery(void* context, char* /*ip*/, char* /*own_ip*/, int /*port*/, int /*own_port*/) {
  auto& [request, handle, response] = *static_cast<Transfer*>(context);
  if (request.is_sent_once && response.deliveries > 0) return CURL_PREREQFUNC_ABORT;
  ++response.deliveries;
  return CURL_PREREQFUNC_OK;
}

HeaderList header_list(const Request& request) {
  HeaderList list(nullptr, curl_slist_free_all);
  const auto add = [&](const std::string& line) {
    list.reset(curl_slist_append(list.release(), line.c_str()));
  };
  // A name with nothing after it takes out the header that curl would add.
  add("Expect:");
  if (!request.headers.contains("content-type")) add("Content-Type:");
  for (const auto& [name, value] : request.headers) {
    if ((name + value).find_first_of(std::string_view("\r\n\0", 3)) != std::string::npos) {
      fail(ErrorKind::Invalid, "the value for the HTTP header {} holds a line break", name);
    }
    add(value.empty() ? name + ';' : std::format("{}: {}", name, value));
  }
  return list;
}

void set_text(CURL* handle, CURLoption option, const std::string& value) {
  if (!value.empty()) curl_easy_setopt(handle, option, value.c_str());
}

/// The library's own default is the bundle that it was built beside.
std::string usual_ca_file() {
  std::string file = environment_variable("SSL_CERT_FILE");
  for (const char* path :
       {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt"}) {
    if (file.empty() && ::access(path, R_OK) == 0) file = path;
  }
  return file;
}

Handle new_handle(const HttpOptions& options) {
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  Handle owner(started == CURLE_OK ? curl_easy_init() : nullptr, curl_easy_cleanup);
  if (!owner) fail(ErrorKind::Io, "the HTTP library does not start");
  CURL* handle = owner.get();
  curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(handle, CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
  curl_easy_setopt(handle, CURLOPT_PATH_AS_IS, 1L);
  curl_easy_setopt(handle, CURLOPT_TCP_KEEPALIVE, 1L);
  curl_easy_setopt(handle, CURLOPT_BUFFERSIZE, 256L << 10);
  curl_easy_setopt(handle, CURLOPT_UPLOAD_BUFFERSIZE, 256L << 10);
  // Stores close idle connections after about 20 s, and a request that meets that is sent twice.
  curl_easy_setopt(handle, CURLOPT_MAXAGE_CONN, 15L);
  curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT_MS, long{options.connect_timeout_ms});
  curl_easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(handle, CURLOPT_LOW_SPEED_TIME, long{(options.stall_timeout_ms + 999) / 1000});
  curl_easy_setopt(handle, CURLOPT_HEADERFUNCTION, take_header);
  curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, take_body);
  curl_easy_setopt(handle, CURLOPT_PREREQFUNCTION, count_delivery);
  set_text(handle, CURLOPT_USERAGENT, std::format("serac/{}", version()));
  set_text(handle, CURLOPT_CAINFO, options.ca_file.empty() ? usual_ca_file() : options.ca_file);
  set_text(handle, CURLOPT_SSLCERT, options.client_certificate);
  set_text(handle, CURLOPT_SSLKEY, options.client_key);
  set_text(handle, CURLOPT_PROXY, options.proxy);
  if (options.is_direct) curl_easy_setopt(handle, CURLOPT_PROXY, "");
  if (options.negotiates) {
    curl_easy_setopt(handle, CURLOPT_HTTPAUTH, CURLAUTH_NEGOTIATE | CURLAUTH_ONLY);
    curl_easy_setopt(handle, CURLOPT_USERPWD, ":");
  }
  return owner;
}

void set_method_and_body(CURL* handle, const Request& request) {
  curl_easy_setopt(handle, CURLOPT_HTTPGET, 1L);
  curl_easy_setopt(handle, CURLOPT_CUSTOMREQUEST, request.method.c_str());
  if (request.method == "HEAD") curl_easy_setopt(handle, CURLOPT_NOBODY, 1L);
  if (request.method == "PUT" || request.method == "POST") {
    curl_easy_setopt(handle, CURLOPT_POSTFIELDSIZE_LARGE, curl_off_t{std::ssize(request.body)});
    curl_easy_setopt(handle, CURLOPT_POSTFIELDS, request.body.empty() ? "" : &request.body[0]);
  }
}

std::string describe_failure(CURLcode code, std::string_view cause) {
  if (code == CURLE_WRITE_ERROR) return "the reply is longer than it may be";
  // curl quotes a proxy's URL that it cannot use, password and all.
  if (cause.contains('@')) return "the proxy's URL cannot be used";
  return cause.empty() ? curl_easy_strerror(code) : std::string(cause);
}

bool is_hopeless(CURLcode code) {
  return std::ranges::contains(
      std::array{CURLE_UNSUPPORTED_PROTOCOL, CURLE_URL_MALFORMAT, CURLE_WRITE_ERROR,
                 CURLE_PEER_FAILED_VERIFICATION, CURLE_SSL_CERTPROBLEM, CURLE_SSL_CACERT_BADFILE,
                 CURLE_BAD_FUNCTION_ARGUMENT, CURLE_AUTH_ERROR},
      code);
}

}  // namespace

std::string_view Response::header(std::string_view name) const {
  return find_property(headers, name).value_or("");
}

bool Response::is_transient() const {
  return !is_hopeless && (status == 0 || status == 408 || status == 429 || status == 500 ||
                          status == 502 || status == 503 || status == 504);
}

std::string Response::summary() const {
  return status == 0 ? failure : std::format("HTTP {}", status);
}

/// Each handle has its own connections. The last one used is the likeliest to be open still.
struct HttpClient::Connections {
  std::mutex mutex;
  std::vector<Handle> idle;

  Handle take(const HttpOptions& options) {
    const std::lock_guard lock(mutex);
    if (idle.empty()) return new_handle(options);
    Handle handle = std::move(idle.back());
    idle.pop_back();
    return handle;
  }

  void give_back(Handle handle) {
    const std::lock_guard lock(mutex);
    idle.push_back(std::move(handle));
  }
};

HttpClient::HttpClient(HttpOptions options)
    : options_(std::move(options)), connections_(std::make_unique<Connections>()) {}

HttpClient::~HttpClient() = default;

Response HttpClient::send(const Request& request) const {
  const HeaderList headers = header_list(request);
  Handle owner = connections_->take(options_);
  CURL* handle = owner.get();
  Transfer transfer{request, handle};
  std::array<char, CURL_ERROR_SIZE> cause{};
  curl_easy_setopt(handle, CURLOPT_URL, request.url.c_str());
  curl_easy_setopt(handle, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, cause.data());
  for (const CURLoption option : {CURLOPT_HEADERDATA, CURLOPT_WRITEDATA, CURLOPT_PREREQDATA}) {
    curl_easy_setopt(handle, option, &transfer);
  }
  set_method_and_body(handle, request);

  Response& response = transfer.response;
  if (const CURLcode code = curl_easy_perform(handle); code == CURLE_OK) {
    long status = 0;
    curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &status);
    response.status = static_cast<int>(status);
  } else {
    response.is_hopeless = is_hopeless(code);
    response.failure = code == CURLE_ABORTED_BY_CALLBACK ? "the connection broke before a reply"
                                                         : describe_failure(code, cause.data());
    response.body.clear();
  }
  curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, nullptr);
  connections_->give_back(std::move(owner));
  return std::move(response);
}

Response with_retries(const Runtime& runtime, int64_t retries,
                      const std::function<Response()>& attempt, const RetryWaits& waits) {
  int deliveries = 0;
  for (int64_t failures = 0;; ++failures) {
    Response response = attempt();
    response.deliveries = deliveries += response.deliveries;
    if (!response.is_transient() || failures >= retries) return response;
    const int64_t first = response.is_throttled ? waits.first_throttled_ms : waits.first_ms;
    const int64_t wait = first << std::min<int64_t>(failures, 20);
    const int64_t varied = wait / 2 + static_cast<int64_t>(runtime.random() % wait);
    const int64_t asked = std::clamp<int64_t>(
        parse_integer(response.header("retry-after")).value_or(0), 0, waits.longest_ms);
    runtime.sleep(std::min(waits.longest_ms, std::max({waits.shortest_ms, asked * 1000, varied})));
  }
}

}  // namespace serac::net
