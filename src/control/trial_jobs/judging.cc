// Has the judge compare replies, round by round, until the race is decided or the verdicts are
// spent.
#include <nlohmann/json.hpp>
#include <ranges>

#include "arena/race.h"
#include "control/trial/conclusion.h"
#include "control/trial/standings.h"
#include "control/trial_jobs/part_run.h"
#include "wire/chat.h"
#include "wire/settings.h"

namespace joust::control {
namespace {

using Pair = std::array<size_t, 2>;

// A conversation as the judge is given it.
struct Case {
  AnsweredConversation answered;
  std::string key;
  std::map<size_t, wire::Answer> answers;  // By contender, as is the next.
  std::map<size_t, std::string> answer_keys;
};

// The same verdict with a below b, which is how a trial stores it.
TrialVerdict InOrder(TrialVerdict verdict) {
  if (verdict.a < verdict.b) return verdict;
  std::swap(verdict.a, verdict.b);
  std::swap(verdict.a_key, verdict.b_key);
  wire::Comparison& comparison = verdict.comparison;
  comparison.a_first = -std::exchange(comparison.b_first, -comparison.a_first);
  verdict.length = -verdict.length;
  return verdict;
}

class Judging {
 public:
  Judging(PartRun& run, std::span<const TrialPart> parts) : run_(run), plan_(run.trial.plan) {
    for (size_t each = 0; each < plan_.contenders.size(); ++each) {
      if (!FailureOf(plan_.contenders[each], parts).empty()) failed_.insert(each);
    }
  }

  Result<> JudgeAll() {
    if (failed_.size() + 2 > plan_.contenders.size()) return {};
    judge_ = JOUST_TRY(ProvideJudge(run_));
    for (size_t number = 0; number < plan_.conversations; ++number) {
      if (run_.job.Stopped()) return Fail(Code::kCancelled, "The job was stopped.");
      JOUST_TRY(run_.with.store.Together([&] { return ReuseStored(number); }));
    }
    outcomes_ = OutcomesOf(JOUST_TRY(run_.texts().Verdicts(run_.trial.id)));
    reused_ = run_.part.progress.done = outcomes_.size();
    while (const std::optional<arena::Round> round = PlanRound()) JOUST_TRY(JudgeRound(*round));

    if (!refused_.empty() && outcomes_.empty()) return Fail(Code::kUnavailable, "{}", last_error_);
    if (!refused_.empty()) {
      run_.job.Log(
          fmt::format("It could not compare {}. {}", Counted(refused_.size(), "pair"), last_error_),
          Level::kWarning);
    }
    run_.job.Log(fmt::format("It gave {}, and {} were stored already.",
                             Counted(outcomes_.size() - reused_, "verdict"), reused_));
    return CheckReadable();
  }

  // Otherwise a judge that says nothing would pass for one that finds all contenders equal.
  Result<> CheckReadable() const {
    const std::vector<TrialVerdict> verdicts = JOUST_TRY(run_.texts().Verdicts(run_.trial.id));
    const size_t unreadable = std::ranges::count_if(
        verdicts, [](const TrialVerdict& each) { return each.comparison.unreadable; });
    if (2 * unreadable <= verdicts.size()) return {};
    return Fail(Code::kUnsupported,
                "In {} of {} verdicts, its answer named neither reply. Choose a judge that can "
                "answer with one letter.",
                unreadable, verdicts.size());
  }

 private:
  Result<Case> ReadCase(size_t number) const {
    Case read{JOUST_TRY(run_.texts().Read(run_.trial.id, number, {}))};
    std::erase_if(read.answered.messages,
                  [this](const auto& entry) { return failed_.contains(entry.first); });
    const model::Settings& settings = run_.job.submission.settings;
    read.key = run_.KeyOf({wire::kJudgingVersion,
                           settings.is_hosted() ? settings.model_repo : judge_.weights.judge,
                           plan_.rubric, wire::ToJson(settings.reward_formatter),
                           wire::ToJson(read.answered.conversation), read.answered.seed});
    read.answers = read.answered.Answers();
    for (const auto& [contender, answer] : read.answers) {
      const std::string& written = read.answered.messages[contender][answer.size() - 1].key;
      read.answer_keys[contender] = run_.KeyOf({written, answer});
    }
    return read;
  }

  // Takes every verdict that any trial has on two of these answers, and notes who has answered.
  Result<> ReuseStored(size_t number) {
    const Case read = JOUST_TRY(ReadCase(number));
    std::vector<bool>& answered = has_answer_.emplace_back(plan_.contenders.size());
    std::map<std::string, size_t> authors;
    for (const auto& [contender, key] : read.answer_keys) {
      answered[contender] = true;
      entrants_.insert(contender);
      authors.emplace(key, contender);
    }
    for (TrialVerdict& verdict : JOUST_TRY(run_.texts().FindVerdicts(read.key))) {
      // Contenders with the same settings have the same keys, and keep their own places if they
      // can.
      const auto author = [&](size_t place, const std::string& key) -> std::optional<size_t> {
        if (read.answer_keys.contains(place) && read.answer_keys.at(place) == key) return place;
        return authors.contains(key) ? std::optional(authors.at(key)) : std::nullopt;
      };
      const std::optional<size_t> a = author(verdict.a, verdict.a_key);
      const std::optional<size_t> b = author(verdict.b, verdict.b_key);
      if (!a || !b || a == b) continue;
      verdict.conversation = number;
      verdict.a = *a;
      verdict.b = *b;
      verdict.reused = true;
      JOUST_TRY(run_.texts().AddVerdict(run_.trial.id, InOrder(std::move(verdict))));
    }
    return {};
  }

  // Reused verdicts count towards max_verdicts, so that a second run asks for none. A newcomer to
  // the grid then still gets most of its share.
  std::optional<arena::Round> PlanRound() const {
    const arena::Strengths strengths(plan_.contenders.size(), outcomes_);
    const bool is_spent = outcomes_.size() >= plan_.max_verdicts;
    const size_t share =
        std::min(arena::kLeastComparisons, 3 * plan_.max_verdicts / (2 * plan_.contenders.size()));
    const auto can_compare = [&](size_t conversation, size_t a, size_t b) {
      return (!is_spent || std::min(strengths.comparisons(a), strengths.comparisons(b)) < share) &&
             has_answer_[conversation][a] && has_answer_[conversation][b] &&
             !refused_.contains({conversation, a, b}) && !refused_.contains({conversation, b, a});
    };
    const std::vector<size_t> racers =
        arena::StillInRace(strengths, std::vector(std::from_range, entrants_));
    std::optional<arena::Round> round =
        arena::NextRound({plan_.conversations, racers, outcomes_, can_compare, plan_.seed});
    const size_t left =
        plan_.max_verdicts - (is_spent ? outcomes_.size() - reused_ : outcomes_.size());
    if (!round || left == 0) return std::nullopt;
    round->pairs.resize(std::min(round->pairs.size(), left));
    return round;
  }

  // A local judge reads the conversation once for all the pairs of a request. A host is asked for
  // one pair at a time, so that a failure wastes no answer that was paid for.
  Result<> JudgeRound(const arena::Round& round) {
    const bool hosted = run_.job.submission.settings.is_hosted();
    const size_t pairs_in_request = hosted ? 1 : 8;
    const size_t requests_at_once = hosted ? 4 : 1;
    JOUST_TRY(run_.StartWorker(judge_));
    const Case read = JOUST_TRY(ReadCase(round.conversation));
    if (!read.answered.has_texts) {  // Its user has been erased meanwhile.
      has_answer_[round.conversation].assign(plan_.contenders.size(), false);
      return {};
    }
    const auto requests = std::span(round.pairs) | std::views::chunk(pairs_in_request);
    return run_.InParallel(requests.size(), requests_at_once, [&](size_t i) {
      return JudgePairs(read, requests[static_cast<ptrdiff_t>(i)]);
    });
  }

  Result<> JudgePairs(const Case& read, std::span<const Pair> pairs) {
    wire::ComparisonRequest request{
        .conversation = read.answered.conversation,
        .rubric = plan_.rubric,
        .reward_formatter = run_.job.submission.settings.reward_formatter};
    for (const auto& [a, b] : pairs) {
      request.pairs.push_back({request.answers.size(), request.answers.size() + 1});
      request.answers.insert(request.answers.end(), {read.answers.at(a), read.answers.at(b)});
    }
    Result<std::vector<wire::Comparison>> comparisons =
        JOUST_TRY(run_.Send(wire::Compare, request));
    const std::scoped_lock lock(run_.mutex);
    if (!comparisons) return NoteRefusal(read.answered.number, pairs, comparisons.error());
    refusals_in_a_row_ = 0;
    for (auto&& [pair, comparison] : std::views::zip(pairs, *comparisons)) {
      const auto [a, b] = pair;
      comparison.prompts.clear();
      const TrialVerdict verdict =
          InOrder({read.answered.number, a, b, read.key, read.answer_keys.at(a),
                   read.answer_keys.at(b), std::move(comparison),
                   arena::LengthLead(CharactersOfReplies(read.answers.at(a)),
                                     CharactersOfReplies(read.answers.at(b)))});
      JOUST_TRY(run_.texts().AddVerdict(run_.trial.id, verdict));
      outcomes_.append_range(OutcomesOf({&verdict, 1}));
    }
    run_.CountComputed(pairs.size());
    return {};
  }

  // A host may refuse one conversation, as its content filter does, and still judge the rest.
  Result<> NoteRefusal(size_t conversation, std::span<const Pair> pairs, const Error& error) {
    constexpr size_t kMostInARow = 5;
    if (error.transient() || error.code == Code::kUnsupported) return std::unexpected(error);
    if (refused_.empty() || last_refused_ != conversation) ++refusals_in_a_row_;
    if (refusals_in_a_row_ >= kMostInARow) return Fail(Code::kUnavailable, "{}", error.message);
    for (const auto& [a, b] : pairs) refused_.insert({conversation, a, b});
    last_refused_ = conversation;
    last_error_ = error.message;
    return {};
  }

  PartRun& run_;
  const TrialPlan& plan_;
  std::set<size_t> failed_;
  WorkerSpec judge_;
  std::set<size_t> entrants_;
  std::vector<std::vector<bool>> has_answer_;  // By conversation, and then by contender.
  std::vector<arena::Outcome> outcomes_;
  size_t reused_ = 0;                        // Of those.
  std::set<std::array<size_t, 3>> refused_;  // A conversation, and a pair.
  size_t refusals_in_a_row_ = 0;             // In conversations.
  size_t last_refused_ = 0;
  std::string last_error_;
};

}  // namespace

Result<> JudgeReplies(PartRun& run) {
  return Judging(run, JOUST_TRY(run.with.store.trials().Parts(run.trial.id))).JudgeAll();
}

}  // namespace joust::control
