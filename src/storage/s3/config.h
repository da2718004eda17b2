// Where a bucket is, and who we are to it.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "base/clock.h"
#include "base/env.h"
#include "base/names.h"
#include "base/result.h"

namespace joust::storage::s3 {

// Whether the bucket's name stands in a URL's path or in its host.
enum class Addressing : uint8_t { kAuto, kPath, kVirtual };
inline constexpr Names<Addressing, 3> kAddressingNames{{"auto", "path", "virtual"}};

// What the operator has said. AWS's variables and files fill in what is empty.
struct Settings {
  std::string url;  // s3://BUCKET/PREFIX
  std::string endpoint;
  std::string region;
  Addressing addressing = Addressing::kAuto;
  std::string access_key;
  std::string secret_key;
};

struct Credentials {
  std::string access_key;
  std::string secret_key;
  std::string session_token;

  bool operator==(const Credentials&) const = default;
};

struct Config {
  std::string bucket;
  std::string prefix;  // Empty, or ending in '/', so that "v1" never takes in "v10".
  std::string endpoint;
  std::string region;
  bool path_style = false;
  std::string ca_bundle;  // A file; empty for the system's certificates.
  // Asked before each request, so that a file's rotated keys take effect.
  std::function<Result<Credentials>()> credentials;
  bool uses_role = false;  // They are temporary.

  uint64_t part_bytes = uint64_t{16} << 20;
  size_t page_keys = 1000;
  Seconds first_pause{0.25};  // Between attempts. It doubles each time.

  std::string BucketUrl() const;
};

// Reads only variables and files. Keys that are given win over a role. The instance metadata
// service is never asked.
Result<Config> Configure(const Settings& settings, const Environment& env);

// The variables from which ConfigFromVariables() makes the same Config on another machine.
// A role's keys would expire there, so that machine needs a role of its own.
Result<std::map<std::string, std::string>> VariablesOf(const Config& config);
Result<Config> ConfigFromVariables(const Environment& env);

}  // namespace joust::storage::s3
