#include "storage/s3/config.h"

#include "base/file.h"
#include "base/text.h"
#include "storage/s3/role.h"

namespace joust::storage::s3 {
namespace {

using AwsProfile = std::map<std::string, std::string>;

// Adds the keys that `profile` lacks from one section of an INI file, which need not exist.
Result<> ReadSection(const Path& file, const std::string& section, AwsProfile& profile) {
  if (!Exists(file)) return {};
  const std::string text = NormalizeTextFile(JOUST_TRY(ReadFile(file)));
  bool inside = false;
  for (const std::string_view untrimmed : Split(text, '\n')) {
    const std::string_view line = Trim(untrimmed);
    const size_t equals = line.find('=');
    if (line.starts_with('[')) {
      inside = Trim(line.substr(1, line.find(']') - 1)) == section;
    } else if (inside && equals != std::string_view::npos) {
      profile.emplace(AsciiLower(Trim(line.substr(0, equals))), Trim(line.substr(equals + 1)));
    }
  }
  return {};
}

Result<AwsProfile> ReadProfile(const Environment& env) {
  const std::string name = env("AWS_PROFILE").value_or("default");
  const auto file = [&](const std::string& variable, std::string_view leaf) {
    const std::string path = env(variable).value_or(fmt::format("~/.aws/{}", leaf));
    return path.starts_with("~/") ? env("HOME").value_or("") + path.substr(1) : path;
  };
  AwsProfile profile;
  JOUST_TRY(ReadSection(file("AWS_SHARED_CREDENTIALS_FILE", "credentials"), name, profile));
  JOUST_TRY(ReadSection(file("AWS_CONFIG_FILE", "config"),
                        name == "default" ? name : "profile " + name, profile));
  return profile;
}

// The first source that has either key must have both, so that halves never mix.
Result<Credentials> FindCredentials(const Settings& settings, const Environment& env) {
  const auto whole = [](const Credentials& given, std::string_view names) -> Result<Credentials> {
    // A Secret that was made from a file often ends in a line break.
    Credentials keys{std::string(Trim(given.access_key)), std::string(Trim(given.secret_key)),
                     std::string(Trim(given.session_token))};
    if (!keys.access_key.empty() && !keys.secret_key.empty()) return keys;
    return Fail(Code::kInvalid, "S3 needs an access key and a secret key. Set {}.", names);
  };
  if (!settings.access_key.empty() || !settings.secret_key.empty()) {
    return whole({settings.access_key, settings.secret_key}, "s3_access_key and s3_secret_key");
  }
  if (env("AWS_ACCESS_KEY_ID") || env("AWS_SECRET_ACCESS_KEY")) {
    return whole({env("AWS_ACCESS_KEY_ID").value_or(""), env("AWS_SECRET_ACCESS_KEY").value_or(""),
                  env("AWS_SESSION_TOKEN").value_or("")},
                 "both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
  }
  AwsProfile profile = JOUST_TRY(ReadProfile(env));
  return whole({profile["aws_access_key_id"], profile["aws_secret_access_key"],
                profile["aws_session_token"]},
               "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or put them into ~/.aws/credentials, "
               "or give the container a role. "
               "Joust does not get them from the instance metadata service");
}

Result<Config> ParseBucketUrl(std::string_view url) {
  constexpr std::string_view kScheme = "s3://";
  const std::string_view rest = url.starts_with(kScheme) ? url.substr(kScheme.size()) : "";
  const std::string_view bucket = rest.substr(0, rest.find('/'));
  if (bucket.empty() || !IsAlphanumericOr(bucket, ".-_")) {
    return Fail(Code::kInvalid,
                "artifacts_url names no bucket. Write s3://BUCKET or s3://BUCKET/PREFIX, and give "
                "a server's address as s3_endpoint.");
  }
  const std::string_view prefix = Trim(rest.substr(bucket.size()), "/");
  return Config{std::string(bucket), prefix.empty() ? "" : fmt::format("{}/", prefix)};
}

std::string FirstGiven(std::initializer_list<std::optional<std::string>> values) {
  for (const std::optional<std::string>& value : values) {
    if (value && !value->empty()) return *value;
  }
  return "";
}

}  // namespace

std::string Config::BucketUrl() const {
  if (path_style) return fmt::format("{}/{}", endpoint, bucket);
  return std::string(endpoint).insert(endpoint.find("//") + 2, bucket + ".");
}

Result<Config> Configure(const Settings& settings, const Environment& env) {
  Config config = JOUST_TRY(ParseBucketUrl(settings.url));
  AwsProfile profile = JOUST_TRY(ReadProfile(env));
  config.ca_bundle = FirstGiven({env("AWS_CA_BUNDLE"), profile["ca_bundle"]});
  config.region = FirstGiven({settings.region, env("AWS_REGION"), env("AWS_DEFAULT_REGION"),
                              profile["region"], "us-east-1"});
  if (!IsAlphanumericOr(config.region, "-_")) {
    return Fail(Code::kInvalid, "'{}' is not a region. Set s3_region to one such as us-east-1.",
                Excerpt(config.region));
  }

  const std::string custom = FirstGiven({settings.endpoint, env("AWS_ENDPOINT_URL_S3"),
                                         env("AWS_ENDPOINT_URL"), profile["endpoint_url"]});
  config.endpoint = FirstGiven({std::string(TrimEnd(custom, "/")),
                                fmt::format("https://s3.{}.amazonaws.com", config.region)});
  if ((!config.endpoint.starts_with("http://") && !config.endpoint.starts_with("https://")) ||
      !IsAlphanumericOr(config.endpoint, ".-_:/[]")) {
    return Fail(Code::kInvalid,
                "The S3 endpoint is not a plain address. Set s3_endpoint to https://HOST or "
                "http://HOST:PORT.");
  }
  // Few servers have a host name for each bucket, and AWS's certificates cover none with a dot.
  config.path_style = settings.addressing == Addressing::kAuto
                          ? !custom.empty() || config.bucket.contains('.')
                          : settings.addressing == Addressing::kPath;

  const bool has_keys =
      !FirstGiven({settings.access_key, settings.secret_key, env("AWS_ACCESS_KEY_ID"),
                   env("AWS_SECRET_ACCESS_KEY"), profile["aws_access_key_id"],
                   profile["aws_secret_access_key"]})
           .empty();
  if (!has_keys) config.credentials = RoleCredentials(config, env);
  config.uses_role = config.credentials != nullptr;
  if (config.uses_role) return config;
  config.credentials = std::bind_front(FindCredentials, settings, env);
  JOUST_TRY(config.credentials());
  return config;
}

Result<std::map<std::string, std::string>> VariablesOf(const Config& config) {
  const Addressing addressing = config.path_style ? Addressing::kPath : Addressing::kVirtual;
  std::map<std::string, std::string> variables{
      {"JOUST_ARTIFACTS_URL", fmt::format("s3://{}/{}", config.bucket, config.prefix)},
      {"JOUST_S3_ADDRESSING", std::string(kAddressingNames[addressing])},
      {"AWS_ENDPOINT_URL_S3", config.endpoint},
      {"AWS_REGION", config.region}};
  if (config.uses_role) return variables;
  const Credentials keys = JOUST_TRY(config.credentials());
  variables.insert({{"AWS_ACCESS_KEY_ID", keys.access_key},
                    {"AWS_SECRET_ACCESS_KEY", keys.secret_key},
                    {"AWS_SESSION_TOKEN", keys.session_token}});
  return variables;
}

Result<Config> ConfigFromVariables(const Environment& env) {
  const auto addressing = kAddressingNames.Find(env("JOUST_S3_ADDRESSING").value_or(""));
  return Configure({.url = env("JOUST_ARTIFACTS_URL").value_or(""),
                    .addressing = addressing.value_or(Addressing::kAuto)},
                   env);
}

}  // namespace joust::storage::s3
