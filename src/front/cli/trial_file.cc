#include "front/cli/trial_file.h"

#include <nlohmann/json.hpp>

#include "base/env.h"
#include "base/text.h"
#include "control/trial/request.h"
#include "front/cli/trial_conversations.h"
#include "front/cli/trial_sources.h"
#include "wire/chat.h"
#include "wire/settings_file.h"
#include "wire/typed_values.h"

namespace joust::front {
namespace {

class TrialFileReader {
 public:
  TrialFileReader(const Path& path, Json trial) : trial_(std::move(trial)) {
    std::error_code no_working_folder;
    folder_ = absolute(path, no_working_folder).parent_path();
    if (Member(trial_, "name").is_null()) trial_["name"] = path.stem().string();
    if (trial_["name"].is_number()) trial_["name"] = DumpJson(trial_["name"]);
  }

  Result<Json> Read(bool runs_here) {
    for (const char* key : {"sample", "seed", "turns", "max_verdicts"}) {
      if (trial_.contains(key)) wire::ConvertTextToNumber(trial_[key]);
    }
    if (trial_.contains("reuse")) wire::ConvertTextToBool(trial_["reuse"]);
    columns_ = TakeColumns(trial_);
    ReadConversations();
    faults_.append_range(ResolveSources(folder_, runs_here, trial_));
    ReadReplyFiles();
    ReadRubricFile();
    AddKeys();
    if (!warnings_.empty()) trial_["warnings"] = warnings_;
    if (faults_.empty()) return std::move(trial_);

    // Whether a submission exists is for the server to say, once the file is mended.
    const auto any_submission = [](const std::string&) {
      return control::Submission{.settings = {"any/repo"}};
    };
    faults_.append_range(control::ReadTrialRequest(trial_, any_submission).faults);
    return std::unexpected(control::CheckNoFaults(faults_).error());
  }

 private:
  Reporter Warnings() {
    constexpr size_t kMostWarnings = 250;
    return {.log = [this](Level, const std::string& text) {
      if (warnings_.size() < kMostWarnings) warnings_.emplace_back(Head(text, 4096));
    }};
  }

  // One text or several. Nothing, with a fault, for anything else.
  std::vector<std::string> TextsOf(const Json& object, std::string_view key,
                                   std::string_view what) {
    const Json& given = Member(object, key);
    std::vector<std::string> texts;
    if (given.is_null()) return texts;
    if (given.is_object() || given.empty() || !std::ranges::all_of(given, &Json::is_string)) {
      faults_.push_back(fmt::format("{} must be {}, or a list of such.", key, what));
      return texts;
    }
    for (const Json& each : given) texts.emplace_back(Trim(each.get_ref<const std::string&>()));
    return texts;
  }

  // The reader of records speaks of the flag that other commands have.
  void FaultInFile(std::string_view key, const Error& error) {
    faults_.push_back(
        fmt::format("{}: {}", key, ReplaceAll(error.message, "--columns ", "columns: ")));
  }

  std::vector<std::string> TakeColumns(Json& object) {
    std::vector<std::string> columns;
    if (const Json& given = Member(object, "columns"); given.is_object()) {
      for (const auto& [ours, theirs] : given.items()) {
        columns.push_back(fmt::format("{}={}", ours, StringOr(given, ours)));
      }
    } else {
      columns = TextsOf(object, "columns", "a mapping such as prompt=Question");
    }
    object.erase("columns");
    return columns;
  }

  void ReadConversations() {
    constexpr const char* kKey = "conversations";
    const Json& given = Member(trial_, kKey);
    const bool written_out = given.is_array() && !given.empty() && given.front().is_object();
    if (written_out || StringOr(trial_, kKey) == control::kStoredSource) return;
    if (given.is_null()) {
      warnings_.emplace_back("The file names no conversations, so the built-in ones are used.");
      trial_[kKey] = control::kBuiltInSource;
    }
    control::ConversationSample sample = control::SampleAskedFor(trial_);
    for (const std::string& source : TextsOf(trial_, kKey, "a file, a folder, builtin or stored")) {
      if (const Result<> added = AddSource(source, sample); !added) {
        FaultInFile(kKey, added.error());
      }
    }
    if (const std::optional<std::string> note = sample.Describe()) warnings_.push_back(*note);
    Json list = Json::array();
    for (auto& [each, place] : std::move(sample).Take()) {
      list.push_back(wire::ToJson(each.conversation));
      list.back().update({{"tags", each.tags}, {"origin", each.origin}});
      if (!each.user_id.empty()) list.back()["user_id"] = each.user_id;
      conversations_.push_back(std::move(each));
    }
    trial_[kKey] = list.empty() ? Json(control::kBuiltInSource) : std::move(list);
  }

  Result<> AddSource(const std::string& source, control::ConversationSample& sample) {
    if (source == control::kStoredSource) {
      return Fail(Code::kInvalid, "stored cannot go with files. Give it alone.");
    }
    if (source != control::kBuiltInSource) {
      return AddConversationsOf(PathInTrial(folder_, source), columns_, Warnings(), sample);
    }
    for (control::TrialConversation& each : JOUST_TRY(control::BuiltInConversations())) {
      sample.Add(std::move(each));
    }
    return {};
  }

  void ReadReplyFiles() {
    if (!trial_.contains("contenders")) return;
    for (Json& contender : trial_["contenders"]) {
      if (!Member(contender, "replies").is_string()) continue;
      const Path path = PathInTrial(folder_, Trim(StringOr(contender, "replies")));
      const std::vector<std::string> columns =
          contender.contains("columns") ? TakeColumns(contender) : columns_;
      Result<Json> replies = FindRepliesIn(path, columns, Warnings(), conversations_);
      // Without conversations, the fault that is worth naming is another.
      if (!replies && (!conversations_.empty() || faults_.empty())) {
        FaultInFile("replies", replies.error());
      }
      contender["replies_file"] = path.filename().string();
      contender["replies"] = std::move(replies).value_or(Json::array());
    }
  }

  void ReadRubricFile() {
    const std::string rubric(Trim(StringOr(trial_, "rubric")));
    if (rubric.contains('\n') || (!rubric.ends_with(".md") && !rubric.ends_with(".txt"))) return;
    if (const Result<std::string> bytes = ReadFile(PathInTrial(folder_, rubric))) {
      trial_["rubric"] = std::string(Trim(NormalizeTextFile(*bytes)));
    } else {
      FaultInFile("rubric", bytes.error());
    }
  }

  // A key goes into the request only if there is a hosted model for it.
  void AddKeys() {
    const auto is_hosted = [](const Json& sources) {
      return std::ranges::any_of(sources, [](const Json& each) {
        return each.is_string() && model::Settings{each.get<std::string>()}.is_hosted();
      });
    };
    const auto has_hosted = [&](const Json& settings) {
      return is_hosted(Member(settings, "model_repo"));
    };
    const bool has_hosted_contender = has_hosted(Member(trial_, "settings")) ||
                                      has_hosted(Member(trial_, "grid")) ||
                                      std::ranges::any_of(Member(trial_, "contenders"), has_hosted);
    const std::optional<std::string> upstream_key = GetEnv("JOUST_UPSTREAM_KEY");
    std::optional<std::string> judge_key = GetEnv("JOUST_JUDGE_KEY");
    if (!judge_key && !has_hosted_contender) judge_key = upstream_key;
    if (judge_key && is_hosted(Member(trial_, "judge"))) trial_.emplace("judge_key", *judge_key);
    if (upstream_key && has_hosted_contender) trial_.emplace("upstream_key", *upstream_key);
  }

  Json trial_;
  Path folder_;
  std::vector<std::string> columns_;
  std::vector<control::TrialConversation> conversations_;
  std::vector<std::string> warnings_;
  std::vector<std::string> faults_;
};

}  // namespace

Result<Json> ReadTrialFile(const Path& path, bool runs_here) {
  std::vector<std::string> keys(control::kTrialKeys.begin(), control::kTrialKeys.end());
  keys.emplace_back("columns");
  return TrialFileReader(path, JOUST_TRY(wire::ReadSettingsFile(path, keys))).Read(runs_here);
}

}  // namespace joust::front
