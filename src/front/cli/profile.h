// `joust profile`
#pragma once

#include <string>

#include "base/file.h"
#include "base/names.h"
#include "control/submission/latency_profile.h"

namespace joust::front {

enum class ProfiledApi : uint8_t { kAuto, kPredict, kCompletions, kChat };
inline constexpr Names<ProfiledApi, 4> kProfiledApiNames{
    {"auto", "predict", "completions", "chat"}};

struct ProfileOptions {
  std::string url;
  std::string token;
  std::string api = "auto";
  std::string model;
  Path file;  // A submission's settings.
  std::string target = "3.7";
  std::string time = "5m";
  bool json = false;
};

// Takes the latency profile of a worker or an OpenAI-compatible server, and prints it.
Result<> ProfileUrl(const ProfileOptions& options);

// Its table, and what it comes to. It must have a level.
void PrintLevels(const control::LatencyProfile& profile);

}  // namespace joust::front
