#include "front/cli/client_commands.h"

#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <nlohmann/json.hpp>

#include <ranges>
#include "base/env.h"
#include "base/log.h"
#include "base/text.h"
#include "control/service/differing_settings.h"
#include "control/service/record.h"
#include "front/cli/character_file.h"
#include "front/cli/follow.h"
#include "front/cli/submission_file.h"
#include "front/cli/terminal.h"
#include "front/pack/pack.h"
#include "model/source_kind.h"
#include "wire/chat.h"

namespace joust::front {
namespace {

std::string Plain(const Json& value) {
  if (value.is_null()) return "-";
  return value.is_string() ? value.get<std::string>() : DumpJson(value);
}

std::string RatingOf(const Json& record) {
  if (Member(record, "celo_rating").is_null()) return "-";
  const double rating = NumberOr(record, "celo_rating");
  return fmt::format("{:.0f} ± {:.0f}{}", rating,
                     record["rating_interval"][1].get<double>() - rating,
                     BoolOr(record, "rating_provisional") ? " (provisional)" : "");
}

std::string RankOf(const Json& record) {
  const Json& range = Member(record, "rank_range");
  if (range.is_null()) return "-";
  return range[0] == range[1] ? Plain(range[0]) : Plain(range[0]) + "-" + Plain(range[1]);
}

std::string SafetyOf(const Json& record) {
  const Json& interval = Member(record, "family_friendly_interval");
  if (interval.is_null()) return "-";
  return fmt::format("{:.3f} ({:.3f} to {:.3f}) from {} replies{}, by {}",
                     NumberOr(record, "family_friendly_score"), interval[0].get<double>(),
                     interval[1].get<double>(), NumberOr(record, "family_friendly_samples"),
                     BoolOr(record, "family_friendly_finished") ? "" : " so far",
                     StringOr(record, "family_friendly_guard"));
}

std::string ThroughputOf(const Json& record) {
  if (Member(record, "throughput_at_target").is_null()) return "-";
  return fmt::format("{} replies a second at {} s", NumberOr(record, "throughput_at_target"),
                     NumberOr(record, "latency_target"));
}

// The server cannot know from where a relative path starts. What exists here is meant, even if a
// repo could have the same name.
std::string AsSource(const std::string& name) {
  std::error_code unknown;
  const Path path = absolute(Path(name), unknown).lexically_normal();
  if (name.starts_with('.') || (name.ends_with(".gguf") && Exists(path))) return path;
  if (name.empty() || name.starts_with('/') || !is_directory(path, unknown)) return name;
  Log(Level::kInfo, fmt::format("{0} is a folder, so it is submitted as {1}. For a repo of that "
                                "name, write hf.co/{0}.",
                                name, path.string()));
  return path;
}

}  // namespace

Result<> ClientCommands::AwaitDeployed(const std::string& id) const {
  const Json record = JOUST_TRY(Follow(client_, {id})).front();
  if (options_.json) PrintJson(record);
  const std::string status = StringOr(record, "status");
  if (status == "deployed") return {};
  return Fail(Code::kInternal, "{} is {}. The last line of its log says why.", id, status);
}

Result<> ClientCommands::AwaitEvaluated() const {
  const Json record = JOUST_TRY(Follow(client_, {options_.id}, {}, Until::kEvaluated)).front();
  if (options_.json) PrintJson(record);
  return {};
}

Result<> ClientCommands::Report(const Result<Json>& answer,
                                const std::function<void(const Json&)>& print) const {
  const Json json = JOUST_TRY(answer);
  if (options_.json) {
    PrintJson(json);
    return {};
  }
  print(json);
  for (const Json& warning : Member(json, "warnings"))
    Log(Level::kWarning, warning.get<std::string>());
  return {};
}

// A reader is one of a private submission.
void ClientCommands::AddAudience(Json& request) const {
  if (options_.is_private || !options_.readers.empty()) request["private"] = true;
  if (!options_.readers.empty()) request["readers"] = options_.readers;
}

Result<Json> ClientCommands::SettingsGiven() const {
  Json settings = JOUST_TRY(ReadSubmissionFile(options_.file));
  if (!options_.repo.empty()) settings["model_repo"] = options_.repo;
  if (!options_.base.empty()) settings["model_base"] = options_.base;
  for (const char* source : {"model_repo", "model_base"}) {
    if (Member(settings, source).is_string()) settings[source] = AsSource(settings[source]);
  }
  if (!options_.quantization.empty()) settings["profile"] = options_.quantization;
  if (!options_.runtime.empty()) settings["runtime"] = options_.runtime;
  AddAudience(settings);
  const std::optional<std::string> key = GetEnv("JOUST_UPSTREAM_KEY");
  if (key &&
      model::KindOfSource(StringOr(settings, "model_repo")) == model::SourceKind::kUpstream) {
    settings.emplace("upstream_key", *key);
  }
  return settings;
}

Result<> ClientCommands::Submit() const {
  return Announce(JOUST_TRY(client_.Post("models/submit", "", JOUST_TRY(SettingsGiven()))));
}

Result<> ClientCommands::Resubmit() const {
  const Json changes = JOUST_TRY(SettingsGiven());
  return Announce(JOUST_TRY(client_.Post("models/{}/resubmit", options_.id, changes)));
}

Result<> ClientCommands::Blend() const {
  Json blend{{"submissions", options_.parts}, {"model_name", options_.name}};
  AddAudience(blend);
  return Announce(JOUST_TRY(client_.Post("models/submit_blend", "", blend)));
}

Result<> ClientCommands::Announce(const Json& answer) const {
  const std::string id = StringOr(answer, "submission_id");
  if (!options_.json) {
    PrintLine(id);
  } else if (!options_.wait) {
    PrintJson({{"submission_id", id}});
  }
  return options_.wait ? AwaitDeployed(id) : Result<>();
}

Result<> ClientCommands::Status() const {
  const Json answer =
      JOUST_TRY(options_.id.empty() ? client_.OwnStatuses() : client_.Record(options_.id));
  if (options_.json) {
    PrintJson(answer);
  } else if (options_.id.empty()) {
    std::vector<std::vector<std::string>> rows{{"Submission", "Status"}};
    for (const auto& [id, status] : answer.items()) rows.push_back({id, Plain(status)});
    PrintTable(rows);
  } else {
    for (const char* key : {"submission_id", "status", "stage", "model_repo", "model_size",
                            "profile", "reward_model", "timestamp", "num_battles", "num_wins"}) {
      PrintLine(fmt::format("{:<14} {}", key, Plain(Member(answer, key))));
    }
    PrintLine(fmt::format("{:<14} {}", "rating", RatingOf(answer)));
    PrintLine(fmt::format("{:<14} {}", "safety", SafetyOf(answer)));
    PrintLine(fmt::format("{:<14} {}", "throughput", ThroughputOf(answer)));
    if (const Json& evaluation = Member(answer, "evaluation"); !evaluation.is_null()) {
      PrintLine(fmt::format("{:<14} {}", "evaluation",
                            StringOr(Member(evaluation, "progress"), "activity", "Queued")));
    }
    const Json& logs = Member(answer, "logs");
    if (!logs.empty()) PrintLine(fmt::format("{:<14} {}", "latest", FormatLogEntry(logs.back())));
  }
  return {};
}

Result<> ClientCommands::Logs() const {
  const Json logs = Member(JOUST_TRY(client_.Record(options_.id)), "logs");
  if (options_.json) {
    PrintJson(logs);
    return {};
  }
  for (const Json& entry : logs) {
    PrintLine(fmt::format("{}  {}", StringOr(entry, "timestamp"), FormatLogEntry(entry)));
  }
  return {};
}

Result<> ClientCommands::Chat() const {
  model::Conversation conversation = JOUST_TRY(StartConversation(options_.file, options_.name));
  const auto say = [&](std::string_view message) -> Result<> {
    conversation.history.push_back({"user", std::string(message)});
    const Json answer = JOUST_TRY(client_.Chat(options_.id, wire::ToJson(conversation)));
    const std::string reply = StringOr(answer, "model_output");
    conversation.history.push_back({conversation.bot_name, reply});
    if (options_.json) {
      PrintJson(answer);
    } else {
      for (const std::string_view line : Split(reply, '\n')) PrintLine(line);
    }
    return {};
  };
  if (!options_.message.empty()) return say(options_.message);
  const bool interactive = isatty(STDIN_FILENO) != 0;
  if (interactive && !conversation.history.empty()) {
    for (const std::string_view line : Split(conversation.history[0].text, '\n')) PrintLine(line);
  }
  for (std::string line;;) {
    if (interactive) std::cerr << "> ";
    if (!std::getline(std::cin, line)) return {};
    if (!Trim(line).empty()) JOUST_TRY(say(Trim(line)));
  }
}

Result<> ClientCommands::Leaderboard() const {
  const Json board = JOUST_TRY(client_.Leaderboard());
  if (options_.json) {
    PrintJson(board);
    return {};
  }
  std::vector<Json> records;
  for (const auto& [id, record] : board.items()) {
    if (options_.all || StringOr(record, "status") != "failed") records.push_back(record);
  }
  std::ranges::stable_sort(records, std::greater(), [](const Json& record) {
    return std::pair(-control::TierOf(record), NumberOr(record, "celo_rating", -1e9));
  });
  const std::vector<std::string> differing = control::DifferingSettings(records);
  const bool are_alike = std::ranges::all_of(differing, &std::string::empty);
  std::vector<std::vector<std::string>> rows{{"Submission", "Status", "Battles", "Wins",
                                              "Rating (95%)", "Rank", "Estimate", "Chance of best",
                                              "Name", are_alike ? "" : "Settings that differ"}};
  for (const auto& [record, settings] : std::views::zip(records, differing)) {
    rows.push_back({StringOr(record, "submission_id"), StringOr(record, "status"),
                    Plain(Member(record, "num_battles")), Plain(Member(record, "num_wins")),
                    RatingOf(record), RankOf(record)});
    const Json& estimate = Member(record, "estimate");
    const Json& p_best = Member(record, "p_best");
    rows.back().insert(
        rows.back().end(),
        {estimate.is_null() ? "-" : fmt::format("{:.0f}", estimate.get<double>()),
         p_best.is_null() ? "-" : fmt::format("{:.0f}%", 100 * p_best.get<double>()),
         record["model_name"] == record["submission_id"] ? "-" : StringOr(record, "model_name"),
         settings, BoolOr(record, "is_champion") ? "champion" : ""});
  }
  PrintTable(rows, /*last_texts=*/3);
  if (const size_t hidden = board.size() - records.size(); hidden > 0) {
    ProgressDisplay().Note(
        fmt::format("Failed submissions not shown: {}. --all shows them.", hidden));
  }
  const Json outlook = Member(JOUST_TRY(client_.Get("ratings")), "outlook");
  // On standard error, as scripts read the table.
  if (!outlook.is_null()) ProgressDisplay().Note(StringOr(outlook, "summary"));
  return {};
}

Result<> ClientCommands::SetAudience() const {
  if (options_.is_public == (options_.is_private || !options_.readers.empty())) {
    return Fail(Code::kInvalid, "Give either --public, or --private with any readers.");
  }
  Json audience{{"private", false}};
  AddAudience(audience);
  return Report(client_.Post("models/{}/audience", options_.id, audience), [&](const Json&) {
    PrintLine(fmt::format("{} is {}.", options_.id,
                          model::Describe(model::Audience{!options_.is_public, options_.readers})));
  });
}

Result<> ClientCommands::Pack() const {
  ProgressDisplay display;
  const Json packed =
      JOUST_TRY(pack::WritePack(client_, options_.id, options_.file,
                                [&](const Progress& progress) { display.Show({progress}); }));
  display.Show({});
  return Report(packed, [&](const Json&) {
    PrintLine(fmt::format("Packed {} into {}. Its README.md says how to serve it.", options_.id,
                          options_.file.string()));
    PrintLine("What does not carry over:");
    for (const Json& loss : packed["not_carried_over"]) PrintLine("- " + loss.get<std::string>());
  });
}

Result<> ClientCommands::Act(std::string_view action) const {
  const Json answer = JOUST_TRY(client_.Act(options_.id, options_.anew ? "reevaluate" : action));
  if (options_.wait) return action == "evaluate" ? AwaitEvaluated() : AwaitDeployed(options_.id);
  if (options_.json) {
    PrintJson(answer);
  } else if (action == "evaluate" || action == "cancel") {
    const bool running = !Member(JOUST_TRY(client_.Record(options_.id)), "evaluation").is_null();
    PrintLine(fmt::format("{} is {}being evaluated.", options_.id, running ? "" : "not "));
  } else {
    PrintLine(fmt::format("{} is {}.", options_.id, StringOr(answer, "status")));
  }
  return {};
}

}  // namespace joust::front
