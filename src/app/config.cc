#include "app/config.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/settings_file.h"
#include "protocol/fields.h"

namespace joust {
namespace {

Result<> SetCount(std::string_view value, size_t max, size_t& field) {
  field = ParseNumber<size_t>(value).value_or(0);
  if (field >= 1 && field <= max) return {};
  return Fail(Code::kInvalid, "'{}' is not a whole number from 1 to {}.", Excerpt(value), max);
}

Result<> SetSeconds(std::string_view value, std::optional<Seconds>& field) {
  const double seconds = ParseNumber<double>(TrimEnd(value, " s")).value_or(0);
  field = Seconds(seconds);
  if (seconds > 0 && seconds <= 1e6) return {};
  return Fail(Code::kInvalid, "'{}' is not a positive number of seconds.", Excerpt(value));
}

std::vector<std::string> ListOf(std::string_view value) {
  std::vector<std::string> items;
  for (const std::string_view item : Split(value, ',')) {
    if (!Trim(item).empty()) items.emplace_back(Trim(item));
  }
  return items;
}

constexpr auto kSettings = std::to_array<Setting>({
    {"listen", "127.0.0.1:8700", "The address to serve on, as HOST:PORT",
     [](std::string_view value, ServerConfig& config) -> Result<> {
       config.listen = JOUST_TRY(http::ParseAddress(value));
       return {};
     }},
    {"data", "", "The folder for the database and converted models [~/.local/share/joust]",
     [](std::string_view value, ServerConfig& config) -> Result<> {
       config.data = value;
       return {};
     }},
    {"database-url", "", "Reserved for PostgreSQL",
     [](std::string_view, ServerConfig&) -> Result<> {
       return Fail(Code::kUnsupported,
                   "This version stores its data in SQLite only. Leave it unset.");
     }},
    {"reward-models", "Skywork/Skywork-Reward-V2-Qwen3-0.6B,cross-encoder/ms-marco-MiniLM-L6-v2",
     "What `reward_model: default` tries, in order",
     [](std::string_view value, ServerConfig& config) -> Result<> {
       config.pipeline.default_rewards = ListOf(value);
       for (const std::string& repo : config.pipeline.default_rewards)
         JOUST_TRY(ParseModelRef(repo));
       return {};
     }},
    {"request-timeout", "", "Seconds for one reply [ten warm-up requests, at least 20]",
     [](std::string_view value, ServerConfig& config) {
       return SetSeconds(value, config.pipeline.timeouts.request);
     }},
    {"start-timeout", "", "Seconds for a worker to load [120, and 100 per billion parameters]",
     [](std::string_view value, ServerConfig& config) {
       return SetSeconds(value, config.pipeline.timeouts.start);
     }},
    {"pipeline-slots", "2", "Submissions that go through the pipeline at once",
     [](std::string_view value, ServerConfig& config) {
       return SetCount(value, 64, config.pipeline.slots);
     }},
    {"threads", "", "Threads of each worker [all processors]",
     [](std::string_view value, ServerConfig& config) {
       return SetCount(value, 1024, config.workers.threads);
     }},
    {"cache-mb", "2048", "The most memory that a worker's attention cache may take",
     [](std::string_view value, ServerConfig& config) {
       return SetCount(value, 1 << 24, config.workers.cache_mb);
     }},
    {"internal-developers", "", "Key names whose records say is_internal_developer",
     [](std::string_view value, ServerConfig& config) -> Result<> {
       config.internal_developers = ListOf(value);
       return {};
     }},
});

// A file's value, as it would be typed after a flag.
std::string AsTyped(const Json& value) {
  std::vector<std::string> items;
  for (const Json& item : value)
    items.push_back(item.is_string() ? item.get<std::string>() : DumpJson(item));
  return fmt::format("{}", fmt::join(items, ","));
}

std::string VariableOf(std::string_view name) {
  std::string variable = "JOUST_" + ReplaceAll(name, "-", "_");
  for (char& c : variable) c = static_cast<char>(std::toupper(c));
  return variable;
}

}  // namespace

std::span<const Setting> ServerSettings() { return kSettings; }

Result<ServerConfig> LoadConfig(const std::map<std::string, std::string>& flags,
                                const Environment& env) {
  struct Given {
    std::string value;
    std::string origin;
  };
  const auto outside_file = [&](std::string_view name) -> Given {
    const auto flag = flags.find(std::string(name));
    if (flag != flags.end() && !flag->second.empty()) return {flag->second, "--" + flag->first};
    return {env(VariableOf(name)).value_or(""), VariableOf(name)};
  };
  const std::string path = outside_file("config").value;
  const Json file = path.empty() ? Json() : JOUST_TRY(ReadSettingsFile(path));
  Fields fields(file);

  ServerConfig config{.data = UserFolder(env, "XDG_DATA_HOME", ".local/share") / "joust",
                      .workers = {SiblingProgram("joust-worker"), UsableProcessors()}};
  for (const Setting& setting : kSettings) {
    const std::string key = ReplaceAll(setting.name, "-", "_");
    const Given in_file{AsTyped(fields.Take(key)), fmt::format("{} in {}", key, path)};
    Given given = outside_file(setting.name);
    if (given.value.empty()) given = in_file;
    if (given.value.empty()) given.value = setting.fallback;
    if (given.value.empty()) continue;
    if (const Result<> applied = setting.apply(given.value, config); !applied) {
      return Fail(applied.error().code, "{}: {}", given.origin, applied.error().message);
    }
  }
  fields.RejectUnread();
  if (const Result<> known = fields.Check(); !known) {
    return Fail(Code::kInvalid, "In {}, {}", path, known.error().message);
  }

  // No shell has expanded a path from the file.
  if (const std::string data = config.data; data.starts_with("~/")) {
    config.data = env("HOME").value_or("~") + data.substr(1);
  }
  std::error_code no_working_folder;
  config.data = absolute(config.data, no_working_folder);
  config.pipeline.worker_program = config.workers.program;
  config.pipeline.scratch = config.data / "joust-downloads.tmp";
  return config;
}

}  // namespace joust
