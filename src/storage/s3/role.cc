#include "storage/s3/role.h"

#include <memory>
#include <mutex>
#include <nlohmann/json.hpp>
#include <pugixml.hpp>

#include "base/file.h"
#include "base/json.h"
#include "base/text.h"
#include "base/time_range.h"
#include "net/client.h"
#include "net/form.h"

namespace joust::storage::s3 {
namespace {

constexpr Seconds kRoleTimeout{5};

struct TemporaryKeys {
  Credentials keys;
  Time expires;
};

// `reason_in` finds the name of the error in a refusal's body.
Result<std::string> AskForKeys(const net::Call& call, std::string_view source,
                               std::string (*reason_in)(const std::string&)) {
  Result<net::Response> response = net::Send(call);
  if (response && response->ok()) return std::move(response->body);
  const std::string reason =
      response ? fmt::format("HTTP {} {}", response->status, Excerpt(reason_in(response->body)))
               : response.error().message;
  if (!response || response->status >= 500 || response->status == 429 ||
      reason.contains("Throttling") || reason.contains("IDPCommunication")) {
    return Fail({.code = Code::kUnavailable, .origin = Origin::kS3},
                "{} gave no keys for S3 ({}). Check the network, then try again.", source,
                Trim(reason));
  }
  return Fail({.code = Code::kForbidden, .origin = Origin::kS3},
              "{} refuses the keys for S3 ({}). Check that the role trusts this service account.",
              source, Trim(reason));
}

Result<TemporaryKeys> WholeKeys(Credentials keys, std::string_view expiration,
                                std::string_view source) {
  const Result<Time> expires = ParseIsoTime(expiration);
  if (expires && !keys.access_key.empty() && !keys.secret_key.empty())
    return TemporaryKeys{std::move(keys), *expires};
  return Fail({.code = Code::kUnavailable, .origin = Origin::kS3},
              "{} answered without keys for S3. Check its address.", source);
}

// The kubelet replaces a token's file before the token expires, so it is read each time.
Result<std::string> ReadToken(const Path& file) {
  return std::string(Trim(JOUST_TRY(ReadFile(file))));
}

Result<TemporaryKeys> AssumeRole(const std::string& url, const std::string& ca_bundle,
                                 const Environment& env) {
  const std::string token = JOUST_TRY(ReadToken(env("AWS_WEB_IDENTITY_TOKEN_FILE").value_or("")));
  const std::string form =
      net::EncodeForm({{"Action", "AssumeRoleWithWebIdentity"},
                       {"Version", "2011-06-15"},
                       {"RoleArn", env("AWS_ROLE_ARN").value_or("")},
                       {"RoleSessionName", env("AWS_ROLE_SESSION_NAME").value_or("joust")},
                       {"WebIdentityToken", token}});
  const auto reason_in = [](const std::string& body) -> std::string {
    pugi::xml_document refusal;
    refusal.load_string(body.c_str());
    return refusal.document_element().child("Error").child_value("Code");
  };
  const std::string body =
      JOUST_TRY(AskForKeys({.url = url,
                            .headers = {{"content-type", "application/x-www-form-urlencoded"}},
                            .timeout = kRoleTimeout,
                            .bytes = form,
                            .follow_redirects = false,
                            .tls = {.authority_file = ca_bundle}},
                           "STS", reason_in));
  pugi::xml_document answer;
  answer.load_string(body.c_str());
  const pugi::xml_node keys =
      answer.document_element().child("AssumeRoleWithWebIdentityResult").child("Credentials");
  return WholeKeys({keys.child_value("AccessKeyId"), keys.child_value("SecretAccessKey"),
                    keys.child_value("SessionToken")},
                   keys.child_value("Expiration"), "STS");
}

Result<TemporaryKeys> AskContainerAgent(const std::string& url, const Environment& env) {
  constexpr std::string_view kAgent = "The container's credentials agent";
  std::string token = env("AWS_CONTAINER_AUTHORIZATION_TOKEN").value_or("");
  if (const auto file = env("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"))
    token = JOUST_TRY(ReadToken(*file));
  net::Call call{.url = url, .timeout = kRoleTimeout, .follow_redirects = false};
  if (!token.empty()) call.headers["authorization"] = token;
  const auto reason_in = [](const std::string& body) {
    return StringOr(ParseJson(body, "").value_or(Json()), "code");
  };
  const Json answer =
      ParseJson(JOUST_TRY(AskForKeys(call, kAgent, reason_in)), "").value_or(Json());
  return WholeKeys({StringOr(answer, "AccessKeyId"), StringOr(answer, "SecretAccessKey"),
                    StringOr(answer, "Token")},
                   StringOr(answer, "Expiration"), kAgent);
}

using FetchKeys = std::function<Result<TemporaryKeys>()>;

FetchKeys SourceOfKeys(const Config& config, const Environment& env) {
  if (env("AWS_ROLE_ARN") && env("AWS_WEB_IDENTITY_TOKEN_FILE")) {
    const std::string_view domain =
        config.region.starts_with("cn-") ? "amazonaws.com.cn" : "amazonaws.com";
    const std::string regional = fmt::format("https://sts.{}.{}", config.region, domain);
    return std::bind_front(
        AssumeRole,
        env("AWS_ENDPOINT_URL_STS").value_or(env("AWS_ENDPOINT_URL").value_or(regional)),
        config.ca_bundle, env);
  }
  if (const auto path = env("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI")) {
    return std::bind_front(AskContainerAgent,
                           fmt::format("http://169.254.170.2/{}", Trim(*path, "/")), env);
  }
  if (const auto url = env("AWS_CONTAINER_CREDENTIALS_FULL_URI"))
    return std::bind_front(AskContainerAgent, *url, env);
  return {};
}

class KeyCache {
 public:
  KeyCache(FetchKeys fetch, std::function<Time()> now)
      : fetch_(std::move(fetch)), now_(std::move(now)) {}

  Result<Credentials> Get() {
    constexpr Seconds kRenewAhead{300};
    constexpr Seconds kBetweenTries{10};
    const std::scoped_lock lock(mutex_);
    const Time now = now_();
    const bool is_valid = now < held_.expires;
    if (is_valid && (After(now, kRenewAhead) < held_.expires || now < next_try_)) return held_.keys;
    next_try_ = After(now, kBetweenTries);
    const Result<TemporaryKeys> fresh = fetch_();
    if (fresh || !is_valid) held_ = JOUST_TRY(fresh);
    return held_.keys;
  }

 private:
  FetchKeys fetch_;
  std::function<Time()> now_;
  std::mutex mutex_;
  TemporaryKeys held_;
  Time next_try_;
};

}  // namespace

std::function<Result<Credentials>()> RoleCredentials(const Config& config, const Environment& env,
                                                     std::function<Time()> now) {
  FetchKeys fetch = SourceOfKeys(config, env);
  if (!fetch) return {};
  return std::bind_front(&KeyCache::Get,
                         std::make_shared<KeyCache>(std::move(fetch), std::move(now)));
}

}  // namespace joust::storage::s3
