#include "net/client.h"

#include <curl/curl.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "base/env.h"
#include "base/file.h"
#include "base/text.h"
#include "net/idle_pool.h"
#include "net/loopback_client.h"

namespace joust::net {
namespace {

constexpr size_t kMaxBody = size_t{256} << 20;

struct EndSession {
  void operator()(CURLM* multi) const { curl_multi_cleanup(multi); }
};

// libcurl keeps a connection open in the multi handle that made it.
using Session = std::unique_ptr<CURLM, EndSession>;

struct Transfer {
  const Call* call;
  CURL* curl;
  Response response;
  Result<> sunk;

  int Status() const {
    long status = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    return static_cast<int>(status);
  }
};

size_t OnHeader(const char* data, size_t /*one*/, size_t size, void* context) {
  Headers& headers = static_cast<Transfer*>(context)->response.headers;
  const std::string_view line(data, size);
  if (line.starts_with("HTTP/")) {
    headers.clear();
  } else if (const size_t colon = line.find(':'); colon != std::string_view::npos) {
    headers[AsciiLower(line.substr(0, colon))] = Trim(line.substr(colon + 1));
  }
  return size;
}

size_t OnBody(const char* data, size_t /*one*/, size_t size, void* context) {
  Transfer& transfer = *static_cast<Transfer*>(context);
  if (transfer.call->sink && transfer.Status() / 100 == 2) {
    transfer.sunk = transfer.call->sink(transfer.Status(), {data, size});
    return transfer.sunk ? size : CURL_WRITEFUNC_ERROR;
  }
  transfer.response.body.append(data, size);
  return transfer.response.body.size() <= kMaxBody ? size : CURL_WRITEFUNC_ERROR;
}

// As curl_easy_perform(), which on a silent connection would notice a cancellation only each
// second.
CURLcode Perform(const Session& multi, CURL* curl, const Cancelled& cancelled) {
  constexpr int kPollMilliseconds = 50;
  CURLcode outcome = CURLE_FAILED_INIT;
  CURLMcode health = curl_multi_add_handle(multi.get(), curl);
  while (health == CURLM_OK) {
    if (cancelled && cancelled()) {
      outcome = CURLE_ABORTED_BY_CALLBACK;
      break;
    }
    int left = 0;
    health = curl_multi_perform(multi.get(), &left);
    if (const CURLMsg* done = curl_multi_info_read(multi.get(), &left)) {
      outcome = done->data.result;
      break;
    }
    if (health == CURLM_OK)
      health = curl_multi_poll(multi.get(), nullptr, 0, kPollMilliseconds, nullptr);
  }
  curl_multi_remove_handle(multi.get(), curl);
  return outcome;
}

CURLcode Perform(CURL* curl, const Call& call) {
  if (!call.reuses_connection) return Perform(Session(curl_multi_init()), curl, call.cancelled);
  static IdlePool<Session> pool;
  const std::string origin = call.url.substr(0, call.url.find('/', call.url.find("//") + 2));
  Session session = pool.Take(origin).value_or(nullptr);
  if (!session) session.reset(curl_multi_init());
  const CURLcode outcome = Perform(session, curl, call.cancelled);
  if (outcome == CURLE_OK) pool.Keep(origin, std::move(session));
  return outcome;
}

bool IsLoopback(std::string_view url) {
  url.remove_prefix(std::min(url.find("//") + 2, url.size()));
  return url.starts_with("localhost:") || url.starts_with("[::1]:") ||
         (url.starts_with("127.") && Trim(url.substr(0, url.find(':')), "0123456789.").empty());
}

// libcurl leaves these variables to its caller. Its own default is a path on the machine that it
// was installed on, so a relocated copy of Joust has the authorities beside its programs.
std::optional<std::string> CertificateBundle() {
  for (const char* name : {"REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE"}) {
    if (std::optional<std::string> file = GetEnv(name)) return file;
  }
  static const Path kBundled = SiblingProgram("../share/joust/cacert.pem");
  return Exists(kBundled) ? std::optional(kBundled.string()) : std::nullopt;
}

void SetTls(CURL* curl, const Tls& tls) {
  const auto set = [&](CURLoption option, std::string pem) {
    curl_blob blob{pem.data(), pem.size(), CURL_BLOB_COPY};
    if (!pem.empty()) curl_easy_setopt(curl, option, &blob);
  };
  const auto bundle = tls.authority_file.empty() ? CertificateBundle() : tls.authority_file;
  if (!tls.authority.empty()) {
    curl_easy_setopt(curl, CURLOPT_CAINFO, nullptr);
    curl_easy_setopt(curl, CURLOPT_CAPATH, nullptr);
  } else if (bundle) {
    curl_easy_setopt(curl, CURLOPT_CAINFO, bundle->c_str());
  }
  set(CURLOPT_CAINFO_BLOB, tls.authority);
  set(CURLOPT_SSLCERT_BLOB, tls.certificate);
  set(CURLOPT_SSLKEY_BLOB, tls.key);
  if (!tls.verify) {
    curl_easy_setopt(curl, CURLOPT_SSL_VERIFYPEER, 0L);
    curl_easy_setopt(curl, CURLOPT_SSL_VERIFYHOST, 0L);
  }
}

void Sign(CURL* curl, const S3Signer& signer) {
  curl_easy_setopt(curl, CURLOPT_AWS_SIGV4, fmt::format("aws:amz:{}:s3", signer.region).c_str());
  curl_easy_setopt(curl, CURLOPT_USERNAME, signer.access_key.c_str());
  curl_easy_setopt(curl, CURLOPT_PASSWORD, signer.secret_key.c_str());
}

}  // namespace

Result<Response> Send(const Call& call) {
  if (call.reuses_connection && call.json && IsOnLoopback(call.url)) return PostOnLoopback(call);
  const std::unique_ptr<CURL, void (*)(CURL*)> handle(curl_easy_init(), curl_easy_cleanup);
  CURL* curl = handle.get();
  Transfer transfer{.call = &call, .curl = curl};

  std::unique_ptr<curl_slist, void (*)(curl_slist*)> lines(nullptr, curl_slist_free_all);
  const auto add_header = [&](std::string_view name, std::string_view value) {
    const std::string line = fmt::format("{}: {}", name, Printable(value));
    lines.reset(curl_slist_append(lines.release(), line.c_str()));
  };
  for (const auto& [name, value] : call.headers) add_header(name, value);
  if (!call.bearer.empty()) add_header("Authorization", "Bearer " + call.bearer);
  if (call.json) add_header("Content-Type", "application/json");
  if (const std::optional<std::string_view> body =
          call.json ? std::string_view(*call.json) : call.bytes) {
    add_header("Expect", "");
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): its size follows.
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body->data());
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body->size()));
  }
  if (call.method == "HEAD") curl_easy_setopt(curl, CURLOPT_NOBODY, 1L);
  if (!call.method.empty()) curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, call.method.c_str());
  if (call.signer) Sign(curl, *call.signer);
  curl_easy_setopt(curl, CURLOPT_URL, call.url.c_str());
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, lines.get());
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "joust");
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, call.follow_redirects ? 1L : 0L);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  if (IsLoopback(call.url)) curl_easy_setopt(curl, CURLOPT_NOPROXY, "*");
  SetTls(curl, call.tls);

  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, 10L);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, std::lround(std::ceil(call.timeout.count() * 1000)));
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, std::lround(std::ceil(call.stall.count())));

  curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, OnHeader);
  curl_easy_setopt(curl, CURLOPT_HEADERDATA, &transfer);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, OnBody);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &transfer);

  const CURLcode outcome = Perform(curl, call);
  JOUST_TRY(transfer.sunk);
  if (outcome == CURLE_ABORTED_BY_CALLBACK) return Fail(Code::kCancelled, "cancelled");
  if (outcome != CURLE_OK) {
    return Fail(outcome == CURLE_OPERATION_TIMEDOUT ? Code::kTimeout : Code::kUnavailable, "{}",
                curl_easy_strerror(outcome));
  }
  transfer.response.status = transfer.Status();
  return std::move(transfer.response);
}

}  // namespace joust::net
