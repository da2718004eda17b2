#include "front/cli/trial_commands.h"

#include <unistd.h>

#include <iostream>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "front/cli/client_commands.h"
#include "front/cli/follow.h"
#include "front/cli/terminal.h"
#include "front/cli/trial_file.h"
#include "front/cli/trial_print.h"
#include "front/web/trial_view.h"

namespace joust::front {
namespace {

// A list of faults goes to standard error line by line, and its first line is the failure.
Result<Json> ListingFaults(Result<Json> result) {
  if (result) return result;
  const std::vector<std::string_view> lines = Split(result.error().message, '\n');
  for (const std::string_view fault : std::span(lines).subspan(1)) ProgressDisplay().Note(fault);
  return Fail(result.error(), "{}", lines.front());
}

// A script is never asked.
bool IsConfirmed(const TrialOptions& options, const Json& cost) {
  if (options.yes || !BoolOr(cost, "is_large") || isatty(STDIN_FILENO) == 0) return true;
  ProgressDisplay().Note("That is a large run. Type yes to start it.");
  std::string answer;
  std::getline(std::cin, answer);
  return AsciiLower(Trim(answer)).starts_with('y');
}

// Shows a trial's log and its progress, and does its work if this process is to.
class TrialFollower {
 public:
  TrialFollower(const TrialCommands& command, std::string id)
      : command_(command), id_(std::move(id)) {}

  Result<> UntilEnded() {
    // Often at first, as a second run may be over at once.
    for (Seconds pause{0.02};; pause = std::min(1.2 * pause, Seconds(0.5))) {
      const Json status = JOUST_TRY(Patiently(
          [this] { return command_.client.Get("trials/{}/status", id_); }, command_.stop));
      const Json& logs = Member(status, "logs");
      for (; shown_ < logs.size(); ++shown_) display_.Note(FormatLogEntry(logs[shown_]));
      if (StringOr(status, "state") != "running") return {};
      JOUST_TRY(TakeWork());
      ShowProgress(Member(status, "progress"));
      if (SleepFor(pause, command_.stop)) continue;
      return Fail(Code::kCancelled, "Interrupted. {} The same command follows it again.",
                  command_.client.local() ? "The trial is paused, and what it has done is kept."
                                          : "The trial goes on at the server.");
    }
  }

 private:
  Result<> TakeWork() {
    const LocalTrials* local = command_.client.local();
    if (local == nullptr || JOUST_TRY(local->work_on(id_)) || std::exchange(said_busy_, true)) {
      return {};
    }
    display_.Note(
        "Another process is using the data folder. A server will run this trial, and otherwise it "
        "starts when that process has ended.");
    return {};
  }

  // Where no bar can be drawn, as in a CI job's log, a line is written now and then.
  void ShowProgress(const Json& progress) {
    constexpr Seconds kBetweenLines{60};
    const std::string text = web::DescribeProgress(progress);
    display_.Show({{text, CountOr(progress, "done"), CountOr(progress, "total")}});
    if (isatty(STDERR_FILENO) != 0 || since_line_.Elapsed() < kBetweenLines) return;
    display_.Note(text);
    since_line_ = {};
  }

  const TrialCommands& command_;
  std::string id_;
  ProgressDisplay display_;
  size_t shown_ = 0;
  bool said_busy_ = false;
  Stopwatch since_line_;
};

// The file is opened before the work, so that a wrong path does not show only after it.
Result<std::optional<AtomicFile>> OpenReportFile(const Path& path) {
  std::error_code absent;
  if (path.empty()) return std::nullopt;
  if (is_directory(path, absent)) return FileError(EISDIR, "write", path);
  return JOUST_TRY(AtomicFile::Create(path));
}

Result<Json> ShowReport(const TrialCommands& command, const std::string& id,
                        std::optional<AtomicFile> page) {
  Json report = JOUST_TRY(command.client.Get("trials/{}", id));
  command.options.json ? PrintJson(report) : PrintTrialReport(report);
  if (page) {
    JOUST_TRY(page->Write(web::TrialReportFile(report)));
    JOUST_TRY(page->Commit());
  }
  if (Member(report, "ranking").size() < 2) return report;
  const std::string path =
      StringOr(JOUST_TRY(command.client.Get("trials/{}/status", id)), "vote_path");
  const std::string& url = command.options.url;
  ProgressDisplay().Note(
      command.client.local()
          ? fmt::format("To vote, start `joust serve`, and open {}{}", ClientOptions().url, path)
          : fmt::format("Your team can vote at {}{}", TrimEnd(url, "/"), path));
  return report;
}

Result<> RequirePassed(const Json& report) {
  if (BoolOr(report, "passed")) return {};
  std::string reason = "No contender has replies.";
  if (StringOr(report, "state") == "cancelled") {
    reason = "It was cancelled.";
  } else if (!report["error"].is_null()) {
    reason = StringOr(report, "error");
  } else if (!report["best"].is_null()) {
    reason.clear();
    for (const Json& rule : report["rules"]) {
      if (BoolOr(rule, "passed")) continue;
      reason +=
          fmt::format("The rule {} fails: {} ", StringOr(rule, "rule"), StringOr(rule, "reason"));
    }
  }
  return Fail(Code::kInternal, "The trial did not pass. {}", TrimEnd(reason));
}

Result<> PrintRecords(const Json& records) {
  for (const Json& record : records) {
    if (!PrintData(DumpJson(record) + "\n")) return FileError(errno, "write", "standard output");
  }
  return {};
}

Result<> PrintState(const Result<Json>& answer, bool as_json) {
  const Json trial = JOUST_TRY(answer);
  as_json
      ? PrintJson(trial)
      : PrintLine(fmt::format("{} is {}.", StringOr(trial, "trial_id"), StringOr(trial, "state")));
  return {};
}

}  // namespace

Result<> TrialCommands::Run() const {
  if (options.detach && client.local()) {
    return Fail(Code::kInvalid,
                "--detach leaves a trial to a server. Set JOUST_URL and JOUST_KEY.");
  }
  const Json request =
      JOUST_TRY(ListingFaults(ReadTrialFile(options.file, client.local() != nullptr)));
  const Json cost = JOUST_TRY(ListingFaults(client.Post("trial-cost", "", request)));
  if (options.dry_run) {
    options.json ? PrintJson(cost) : PrintTrialCost(cost);
    return {};
  }
  std::optional<AtomicFile> page = JOUST_TRY(OpenReportFile(options.report));
  ProgressDisplay().Note(StringOr(cost, "summary"));
  if (!IsConfirmed(options, cost) || stop.stop_requested()) {
    return Fail(Code::kCancelled, "Nothing was started.");
  }
  const Json started = JOUST_TRY(ListingFaults(client.Post("trials", "", request)));
  const std::string id = StringOr(started, "trial_id");
  if (options.detach) {
    options.json ? PrintJson(started) : PrintLine(id);
    return {};
  }
  ProgressDisplay().Note(
      fmt::format("{} {}.", BoolOr(started, "resumed") ? "Resuming" : "Started", id));
  JOUST_TRY(TrialFollower(*this, id).UntilEnded());
  return RequirePassed(JOUST_TRY(ShowReport(*this, id, std::move(page))));
}

Result<> TrialCommands::List() const {
  const Json list = JOUST_TRY(client.Get("trials"));
  if (options.json) {
    PrintJson(list);
    return {};
  }
  std::vector<std::vector<std::string>> rows{{"Trial", "Name", "Owner", "State", "Started"}};
  for (const Json& each : list) {
    rows.push_back({StringOr(each, "trial_id"), StringOr(each, "name"), StringOr(each, "owner"),
                    StringOr(each, "state"), StringOr(each, "created")});
  }
  PrintTable(rows);
  return {};
}

Result<> TrialCommands::Show() const {
  const Json progress = Member(JOUST_TRY(client.Get("trials/{}/status", options.id)), "progress");
  if (!progress.is_null()) ProgressDisplay().Note(web::DescribeProgress(progress));
  JOUST_TRY(ShowReport(*this, options.id, JOUST_TRY(OpenReportFile(options.report))));
  return {};
}

Result<> TrialCommands::Export() const {
  if (options.what != "replies") {
    return PrintRecords(
        Member(JOUST_TRY(client.Get("trials/{}/comparisons", options.id)), options.what));
  }
  for (std::optional<size_t> from = 0; from && !stop.stop_requested();) {
    const Json page = JOUST_TRY(client.Get("trials/{}/replies", options.id, from));
    JOUST_TRY(PrintRecords(page["conversations"]));
    from = AsCount(page["next"]);
  }
  if (stop.stop_requested()) return Fail(Code::kCancelled, "Interrupted.");
  return {};
}

Result<> TrialCommands::Promote() const {
  Json choice{{"contenders", options.contenders}};
  if (options.top > 0) choice["top"] = options.top;
  const Json entered = JOUST_TRY(client.Post("trials/{}/promote", options.id, choice));
  if (options.json) PrintJson(entered);
  bool any = false;
  for (const Json& each : entered["submissions"]) {
    const std::string id = StringOr(each, "submission_id");
    any |= !id.empty();
    ProgressDisplay().Note(
        fmt::format("{}: {}", StringOr(each, "contender"), StringOr(each, "note")));
    if (!id.empty() && !options.json) PrintLine(id);
  }
  if (!any)
    return Fail(Code::kConflict, "No contender entered the arena. The lines above say why.");
  if (client.local()) ProgressDisplay().Note("`joust serve` deploys what is submitted.");
  return {};
}

Result<> TrialCommands::Cancel() const {
  return PrintState(client.Post("trials/{}/cancel", options.id, Json::object()), options.json);
}

Result<> TrialCommands::Delete() const {
  return PrintState(client.Post("trials/{}/delete", options.id, Json::object()), options.json);
}

}  // namespace joust::front
