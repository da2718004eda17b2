// Has one model write its turn of every conversation, under all of its contenders' settings.
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "control/submission/reply_request.h"
#include "control/trial/conclusion.h"
#include "control/trial/simulated_user.h"
#include "control/trial_jobs/part_run.h"
#include "model/format_check.h"
#include "wire/settings.h"

namespace joust::control {
namespace {

// A contender that has mostly failed is given up after so many failures in a row: at its start, or
// later.
constexpr size_t kFailuresAtStart = 5;
constexpr size_t kFailuresLater = 20;

// Shares the time out evenly among the requests in flight. Thread-safe.
class SharedClock {
 public:
  // A request's share is the difference of the two.
  Seconds Enter() { return Change(1); }
  Seconds Leave() { return Change(-1); }

 private:
  Seconds Change(int by) {
    const std::scoped_lock lock(mutex_);
    const Seconds passed = std::exchange(since_change_, {}).Elapsed();
    if (in_flight_ > 0) share_ += passed / in_flight_;
    in_flight_ += by;
    return share_;
  }

  std::mutex mutex_;
  Stopwatch since_change_;
  int in_flight_ = 0;
  Seconds share_{0};
};

class Writer {
 public:
  explicit Writer(PartRun& run) : run_(run), is_user_(run.part.role == PartRole::kUser) {}

  Result<> Write() {
    JOUST_TRY(ProvideWriter(run_));
    JOUST_TRY(ChooseContenders());
    for (size_t number = 0; number < run_.trial.plan.conversations; ++number) {
      if (run_.job.Stopped()) return Fail(Code::kCancelled, "The job was stopped.");
      JOUST_TRY(run_.with.store.Together([&] { return ReuseStored(number); }));
    }
    if (!missing_.empty()) {
      JOUST_TRY(run_.StartWorker(LargestWorker()));
      JOUST_TRY(run_.InParallel(missing_.size(), RequestsAtOnce(),
                                [this](size_t i) { return Generate(missing_[i]); }));
    }
    Report();
    return {};
  }

 private:
  struct Task {
    size_t conversation = 0;
    size_t contender = 0;
  };
  // A contender that this part writes for.
  struct Subject {
    Submission model;      // The part's, with the settings to write under.
    size_t successes = 0;  // With those that were stored before this run.
    size_t failures = 0;
    size_t failures_in_a_row = 0;
    std::string last_error;
  };

  const std::string& NameOf(size_t contender) const {
    return run_.trial.plan.contenders[contender].name;
  }

  Result<> ChooseContenders() {
    const std::vector<TrialPart> parts = JOUST_TRY(run_.with.store.trials().Parts(run_.trial.id));
    const std::vector<Contender>& contenders = run_.trial.plan.contenders;
    std::set<std::string> said;
    for (size_t number = 0; number < contenders.size(); ++number) {
      const Contender& contender = contenders[number];
      const bool is_own = contender.has_model() && (is_user_ || contender.part == run_.part.number);
      if (!is_own || !FailureOf(contender, parts).empty()) continue;
      Submission model = run_.job.submission;
      if (!is_user_) model.settings = contender.settings;
      const Capacity& capacity = run_.with.options.capacity;
      if (const Result<> fits =
              capacity.CheckAlone({"", run_.trial.owner, {capacity.WorkerOf(model)}});
          !fits) {
        if (is_user_) return fits;
        run_.part.failed_contenders[contender.name] = fits.error().message;
        continue;
      }
      for (const std::string& problem : SettleFormat(model)) {
        if (!run_.is_first || is_user_ || !said.insert(problem).second) continue;
        run_.job.Log(fmt::format("For {}: {}", contender.name, problem), Level::kWarning);
      }
      subjects_[number].model = std::move(model);
    }
    run_.part.progress.total = subjects_.size() * run_.trial.plan.conversations;
    return {};
  }

  // As the template stage does. Returns what its owner should be warned of.
  static std::vector<std::string> SettleFormat(Submission& model) {
    model::Settings& settings = model.settings;
    const model::ModelFacts& facts = model.findings.model;
    if (settings.is_hosted()) {
      model::ResolveHostedFormatter(settings);
      return {};
    }
    if (settings.auto_formatter) model::ResolveAutoFormatter(facts, settings);
    std::vector<std::string> problems = model::FindFormatProblems(facts, settings);
    const auto budget = model::BudgetInput(settings.generation, facts.context_length);
    if (const auto warning = budget.value_or(model::InputBudget()).warning) {
      problems.push_back(*warning);
    }
    return problems;
  }

  // Nothing if the message is written already, or if the one before it is missing.
  Result<std::optional<wire::PredictRequest>> RequestOf(Task task) const {
    const size_t turn = run_.part.phase;
    AnsweredConversation answered =
        JOUST_TRY(run_.texts().Read(run_.trial.id, task.conversation, task.contender));
    const std::optional<wire::Answer> so_far = answered.TextsOf(task.contender, turn);
    if (!so_far || answered.messages[task.contender].size() > turn) return std::nullopt;
    model::Conversation conversation = wire::Continued(std::move(answered.conversation), *so_far);
    wire::PredictRequest request =
        RequestFor(subjects_.at(task.contender).model,
                   is_user_ ? FromUsersSide(conversation) : std::move(conversation));
    request.seed = answered.seed + turn;
    request.background = true;
    return request;
  }

  TrialMessage Blank(Task task, const wire::PredictRequest& request) const {
    const Submission& model = subjects_.at(task.contender).model;
    const Weights& weights = model.findings.weights;
    const std::string writer =
        model.settings.is_hosted() ? model.settings.model_repo : WriterOf(weights);
    return {task.conversation, task.contender, run_.part.phase,
            run_.KeyOf({writer, weights.reward, wire::ToJson(request)})};
  }

  // A conversation's contenders follow each other in `missing_`, and so run at the same time. That
  // is what lets the worker compute their prompt once.
  Result<> ReuseStored(size_t conversation) {
    for (auto& [contender, subject] : subjects_) {
      const Task task{conversation, contender};
      if (const std::optional<wire::PredictRequest> request = JOUST_TRY(RequestOf(task))) {
        std::optional<TrialMessage> stored =
            JOUST_TRY(run_.texts().FindMessage(Blank(task, *request).key));
        if (!stored) {
          missing_.push_back(task);
          continue;
        }
        stored->conversation = conversation;
        stored->contender = contender;
        stored->turn = run_.part.phase;
        stored->reused = true;
        stored->guard_key.clear();  // This trial may have another guard.
        stored->unsafe.reset();
        JOUST_TRY(run_.texts().AddMessage(run_.trial.id, *stored));
        ++reused_;
      }
      ++subject.successes;
      ++run_.part.progress.done;
    }
    return {};
  }

  WorkerSpec LargestWorker() const {
    WorkerSpec largest;
    for (const auto& [contender, subject] : subjects_) {
      WorkerSpec spec = run_.with.options.capacity.WorkerOf(subject.model);
      if (spec.memory > largest.memory) largest = std::move(spec);
    }
    return largest;
  }

  // Enough to fill the worker's batch, and not much more than its memory was estimated for.
  size_t RequestsAtOnce() const {
    constexpr size_t kCandidatesInBatch = 32;
    size_t best_of = 1;
    for (const auto& [contender, subject] : subjects_) {
      best_of = std::max(best_of, subject.model.settings.generation.best_of);
    }
    return std::clamp(kCandidatesInBatch / best_of + 1, 4UZ, 8UZ);
  }

  bool IsGivenUp(size_t contender) {
    const std::scoped_lock lock(run_.mutex);
    return run_.part.failed_contenders.contains(NameOf(contender));
  }

  Result<> Generate(Task task) {
    const std::optional<wire::PredictRequest> request = JOUST_TRY(RequestOf(task));
    if (!request || IsGivenUp(task.contender)) return {};
    TrialMessage message = Blank(task, *request);
    const Stopwatch whole;
    const Seconds entered = clock_.Enter();
    const Attempt<wire::Prediction> attempt = run_.Predict(*request);
    const Seconds share = clock_.Leave() - entered;
    const Result<wire::Prediction> prediction = JOUST_TRY(attempt);
    if (prediction) {
      const bool is_silent_user = is_user_ && prediction->model_output.empty();
      message.text = is_silent_user ? kWhenUserIsSilent : prediction->model_output;
      message.tokens = prediction->output_tokens;
      message.hit_limit = !prediction->candidates.empty() && prediction->Ranked().front().hit_limit;
      message.time = share * std::max(1 - prediction->yielded / whole.Elapsed(), 1e-3);
    } else {
      message.key.clear();
      message.error = run_.job.WithoutPrivateFolders(prediction.error().message);
    }
    JOUST_TRY(run_.texts().AddMessage(run_.trial.id, message));
    return Count(message);
  }

  Result<> Count(const TrialMessage& message) {
    const std::scoped_lock lock(run_.mutex);
    Subject& subject = subjects_.at(message.contender);
    if (message.error.empty()) {
      ++subject.successes;
      ++written_;
      subject.failures_in_a_row = 0;
    } else {
      ++subject.failures;
      subject.last_error = message.error;
      const size_t tolerated = subject.successes > 0 ? kFailuresLater : kFailuresAtStart;
      if (++subject.failures_in_a_row >= tolerated && subject.failures > subject.successes) {
        if (is_user_) return Fail(Code::kUnavailable, "{}", message.error);
        run_.part.failed_contenders[NameOf(message.contender)] = message.error;
      }
    }
    run_.CountComputed(1);
    return {};
  }

  void Report() const {
    for (const auto& [contender, subject] : subjects_) {
      if (subject.failures == 0) continue;
      const bool given_up = run_.part.failed_contenders.contains(NameOf(contender));
      run_.job.Log(
          fmt::format("{} for {} failed{}. {}", Counted(subject.failures, "request"),
                      NameOf(contender), given_up ? ", so it is given up" : "", subject.last_error),
          Level::kWarning);
    }
    run_.job.Log(fmt::format("It wrote {}, and reused {}.", Counted(written_, "message"), reused_));
    if (reused_ == 0 || is_user_ || !run_.job.submission.settings.is_hosted()) return;
    run_.job.Log(
        "Its stored replies are reused. If its host has another model under that name now, "
        "set `reuse: false`.",
        Level::kWarning);
  }

  PartRun& run_;
  bool is_user_;
  std::map<size_t, Subject> subjects_;
  std::vector<Task> missing_;
  size_t written_ = 0;
  size_t reused_ = 0;
  SharedClock clock_;
};

}  // namespace

Result<> WriteMessages(PartRun& run) { return Writer(run).Write(); }

}  // namespace joust::control
