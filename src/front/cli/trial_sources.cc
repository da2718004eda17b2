#include "front/cli/trial_sources.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>
#include <set>

#include "base/env.h"
#include "base/text.h"
#include "control/trial/contenders.h"
#include "model/judge_ref.h"
#include "model/source_kind.h"

namespace joust::front {
namespace {

constexpr const char* kModelKey = "model_repo";

bool HoldsModel(const Path& folder) {
  return Exists(folder / "config.json") || Exists(folder / "adapter_config.json");
}

bool HoldsWeights(const Path& folder) {
  std::error_code absent;
  return std::ranges::any_of(
      std::filesystem::directory_iterator(folder, absent),
      [](const auto& entry) { return entry.path().extension() == ".safetensors"; });
}

// The folders such as checkpoint-500 or epoch_2 in a training run's, in the order of their numbers.
// Any other models in it follow, such as "final", and then the run's own. None if `source` is no
// such folder.
std::vector<std::string> CheckpointsOf(const Json& source) {
  const std::string run = source.is_string() ? source.get<std::string>() : "";
  if (!run.starts_with('/') || run.ends_with("/.")) return {};
  std::set<std::pair<uint64_t, std::string>> found;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(run, absent)) {
    const std::string name = entry.path().filename();
    const auto step = ParseNumber<uint64_t>(name.substr(name.find_last_not_of("0123456789") + 1));
    const bool is_checkpoint = name.starts_with("checkpoint-") || HoldsModel(entry.path());
    // transformers writes a checkpoint as tmp-checkpoint-N until it is whole.
    if (is_checkpoint && !name.starts_with("tmp-") && entry.is_directory(absent)) {
      found.emplace(step.value_or(UINT64_MAX), entry.path());
    }
  }
  const bool is_model = HoldsModel(run) && HoldsWeights(run);
  // A model's folder may have copies in other formats, and is no run for that.
  if (found.empty() || (is_model && found.begin()->first == UINT64_MAX)) return {};
  std::vector<std::string> checkpoints(std::from_range, std::views::values(found));
  if (is_model) checkpoints.push_back(run);
  return checkpoints;
}

class SourceResolver {
 public:
  SourceResolver(Path folder, bool runs_here) : folder_(std::move(folder)), runs_here_(runs_here) {}

  std::vector<std::string> Resolve(Json& trial) {
    for (const char* key : {"user_model", "guard"}) ResolveMember(trial, key);
    ResolveJudge(trial);
    if (trial.contains("settings")) ResolveSettings(trial["settings"]);
    if (trial.contains("grid")) ResolveSettings(trial["grid"]);
    const bool is_inherited = ExpandListed(trial);
    ExpandGrid(trial, is_inherited);
    if (trial.contains("settings")) ForgetDot(trial["settings"]);
    return std::move(faults_);
  }

 private:
  // A name such as run7/checkpoint-100 could be a repo's. It is a folder's if its start is there.
  std::string Resolved(std::string_view key, const std::string& typed) {
    std::string source(Trim(typed));
    const model::SourceKind kind = model::KindOfSource(source);
    const bool is_word =
        std::ranges::contains(std::array{"", "default", "none", "longest"}, AsciiLower(source));
    if (is_word || kind == model::SourceKind::kUpstream || source.contains("://")) return source;
    std::error_code absent;
    const bool is_path = kind == model::SourceKind::kFolder || Exists(folder_ / source) ||
                         is_directory(folder_ / Split(source, '/').front(), absent);
    if (!is_path) return source;
    const std::string path(TrimEnd(PathInTrial(folder_, source).native(), "/"));
    // An absolute path may be one on a server. If a contender's is wrong, that shows at once, and
    // costs only that contender. The other models are needed last.
    const bool is_needed_last = key == "judge" || key == "guard" || key == "user_model";
    if ((!source.starts_with('/') || (runs_here_ && is_needed_last)) && !Exists(path)) {
      faults_.push_back(fmt::format(
          "{} is {}, but {} does not exist. Check the path{}.", key, Excerpt(source),
          Printable(path),
          kind == model::SourceKind::kHub ? ", or write hf.co/ before a repo of that name" : ""));
    }
    return source.ends_with("/.") ? path + "/." : path;
  }

  // The member may be a grid's list.
  void ResolveMember(Json& object, std::string_view key) {
    if (!object.is_object() || !object.contains(key) || object[key].is_object()) return;
    for (Json& value : object[key]) {
      if (value.is_string()) value = Resolved(key, value.get<std::string>());
    }
  }

  void ResolveSettings(Json& settings) {
    for (const char* key : {kModelKey, "model_base", "reward_model", "reward_repo"}) {
      ResolveMember(settings, key);
    }
  }

  void ResolveJudge(Json& trial) {
    const model::JudgeRef judge = model::JudgeRefOf(StringOr(trial, "judge"));
    if (judge.source.empty()) return;
    if (judge.kind == model::JudgeKind::kChat) ResolveMember(trial, "judge");
    if (judge.kind == model::JudgeKind::kReward) {
      trial["judge"] = "reward:" + Resolved("judge", judge.source);
    }
  }

  // "run7/." is the final model alone. The dot has done its work once runs are expanded.
  static void ForgetDot(Json& settings) {
    if (!settings.is_object() || !settings.contains(kModelKey)) return;
    for (Json& value : settings[kModelKey]) {
      if (!value.is_string() || !value.get_ref<std::string&>().ends_with("/.")) continue;
      value.get_ref<std::string&>().resize(value.get_ref<std::string&>().size() - 2);
    }
  }

  // Returns whether a listed contender takes its model from `settings`.
  bool ExpandListed(Json& trial) {
    const Json given = Member(trial, "contenders");
    if (given.is_null()) return false;
    bool is_inherited = false;
    Json expanded = Json::array();
    for (Json each : given.is_array() ? given : Json::array({given})) {
      // Any other word is a submission's id.
      const std::string word = each.is_string() ? each.get<std::string>() : "";
      if (word.contains('/') || (!word.empty() && Exists(folder_ / word))) {
        each = Json::object({{kModelKey, word}});
      }
      ResolveSettings(each);
      const bool inherits = control::InheritsModel(each);
      is_inherited |= inherits;
      const std::vector<std::string> checkpoints =
          CheckpointsOf(Member(inherits ? Member(trial, "settings") : each, kModelKey));
      ForgetDot(each);
      if (checkpoints.empty()) expanded.push_back(each);
      for (const std::string& checkpoint : checkpoints) {
        expanded.push_back(each);
        expanded.back()[kModelKey] = checkpoint;
        if (!each.contains("model_name")) continue;
        expanded.back()["model_name"] = fmt::format("{}/{}", StringOr(each, "model_name"),
                                                    Path(checkpoint).filename().string());
      }
    }
    trial["contenders"] = std::move(expanded);
    return is_inherited;
  }

  static void ExpandGrid(Json& trial, bool is_inherited) {
    const Json& grid = Member(trial, "grid");
    if (!grid.is_object() && !grid.is_null()) return;
    const bool varies_model = grid.contains(kModelKey);
    const Json models = Member(varies_model ? grid : Member(trial, "settings"), kModelKey);
    const bool is_used = !grid.empty() || !is_inherited;
    if (models.is_object() || (!varies_model && (!is_used || CheckpointsOf(models).empty())))
      return;
    Json expanded = Json::array();
    for (const Json& each : models) {
      const std::vector<std::string> checkpoints = CheckpointsOf(each);
      if (checkpoints.empty()) expanded.push_back(each);
      for (const std::string& checkpoint : checkpoints) expanded.push_back(checkpoint);
    }
    trial["grid"][kModelKey] = std::move(expanded);
    ForgetDot(trial["grid"]);
  }

  Path folder_;
  bool runs_here_;
  std::vector<std::string> faults_;
};

}  // namespace

Path PathInTrial(const Path& folder, std::string_view path) {
  if (path.starts_with("~/")) return Path(GetEnv("HOME").value_or("~")) / path.substr(2);
  return (folder / path).lexically_normal();
}

std::vector<std::string> ResolveSources(const Path& folder, bool runs_here, Json& trial) {
  return SourceResolver(folder, runs_here).Resolve(trial);
}

}  // namespace joust::front
