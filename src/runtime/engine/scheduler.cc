#include "runtime/engine/scheduler.h"

#include <algorithm>
#include <future>
#include <optional>

#include "model/fair_share.h"
#include "runtime/engine/sampler.h"

namespace joust::runtime {
namespace {

// A prompt that is scored gives a row of logits for each token, so it goes in smaller chunks.
constexpr size_t kScoredChunk = 32;

size_t CountOutputs(const Step& step) {
  if (step.wants_every_output) return step.tokens.size();
  return step.wants_output ? 1 : 0;
}

bool IsCancelled(const GenerationRequest& request) {
  return request.cancelled && request.cancelled();
}

std::unexpected<Error> Cancellation() {
  return Fail(Code::kCancelled, "The request was cancelled.");
}

}  // namespace

struct Scheduler::Candidate {
  std::optional<Sequence> sequence;  // Closed as soon as the candidate ends.
  Sampler sampler;
  ReplyBuilder reply;
  Token last = 0;
  Generated result;
  size_t streamed = 0;  // The bytes that the sink has been given.
};

struct Scheduler::Job {
  GenerationRequest request;
  size_t room = 0;
  std::promise<Result<std::vector<Generated>>> promise;
  std::unique_ptr<Prefill> prefill;   // From its admission.
  std::vector<Candidate> candidates;  // From the end of its prompt.
  std::vector<TokenScore> prompt_scores;
  Result<> status;

  const model::Caller& caller() const { return request.caller; }
  bool has_streamed() const { return std::ranges::any_of(candidates, &Candidate::streamed); }

  // The candidates that have not ended.
  size_t rows() const {
    if (candidates.empty()) return request.candidates;
    return std::ranges::count_if(candidates, [](auto& c) { return c.sequence.has_value(); });
  }

  Step NextChunk(size_t budget) const {
    Step chunk = prefill->Next(request.scores_prompt ? std::min(budget, kScoredChunk) : budget);
    chunk.wants_every_output = request.scores_prompt;
    return chunk;
  }

  // Takes the next output that its prompt was asked for.
  void ReadPrompt(std::span<const float> logits, const Tokenizer& tokenizer) {
    const size_t next = prompt_scores.size() + 1;
    if (request.scores_prompt && next < request.prompt.size()) {
      prompt_scores.push_back(ScoreToken(logits, request.prompt[next], request.scores.value_or(0)));
    } else {
      Branch(logits, tokenizer);
    }
  }

  void Branch(std::span<const float> logits, const Tokenizer& tokenizer) {
    const Sequence root = prefill->TakeSequence();
    for (size_t i = 0; i < request.candidates; ++i) {
      candidates.emplace_back(
          root.Fork(),
          Sampler(request.sampling, request.seed, i, request.prompt, tokenizer.unused()),
          ReplyBuilder(request.stop));
      candidates.back().result.cached_tokens = prefill->cached_tokens();
      candidates.back().result.scores = prompt_scores;
      Advance(candidates.back(), logits, tokenizer);
    }
  }

  void Advance(Candidate& candidate, std::span<const float> logits, const Tokenizer& tokenizer) {
    const std::optional<Sampler::Draw> draw = candidate.sampler.Sample(logits);
    if (draw && request.scores) {
      candidate.result.scores.push_back(ScoreToken(logits, draw->token, *request.scores));
    }
    Append(candidate, draw, tokenizer);
  }

  void Append(Candidate& candidate, const std::optional<Sampler::Draw>& draw,
              const Tokenizer& tokenizer) {
    if (!draw) {
      status = Fail(Code::kCorrupt, "The model's output is not finite. Try another checkpoint.");
      return;
    }
    Generated& result = candidate.result;
    candidate.last = draw->token;
    result.mean_log_probability += (draw->log_probability - result.mean_log_probability) /
                                   static_cast<double>(++result.tokens);
    const bool stopped =
        (tokenizer.IsEnd(draw->token) && !request.ignore_eos) ||
        !candidate.reply.Append(tokenizer.BytesOf(draw->token), tokenizer.IsControl(draw->token));
    result.hit_limit = !stopped && result.tokens == request.max_tokens;
    if (stopped || result.hit_limit) {
      result.text = candidate.reply.Text();
      candidate.sequence.reset();
    }
    if (request.sink) StreamText(candidate);
  }

  void StreamText(Candidate& candidate) {
    const std::string text = candidate.sequence ? candidate.reply.Settled() : candidate.result.text;
    if (text.size() <= candidate.streamed) return;
    request.sink(&candidate - candidates.data(),
                 text.substr(std::exchange(candidate.streamed, text.size())));
  }

  // Frees the job's sequences before its caller hears of the end.
  void Finish() {
    std::vector<Generated> results;
    results.reserve(candidates.size());
    for (Candidate& candidate : candidates) results.push_back(std::move(candidate.result));
    candidates.clear();
    promise.set_value(status.transform([&] { return std::move(results); }));
  }
};

struct Scheduler::Batch {
  struct Reader {
    Job* job;
    Candidate* candidate;  // Null for a prompt.
  };

  std::vector<Step> steps;
  std::vector<Prefill*> prefills;
  std::vector<Reader> of_outputs;  // One for each, in order.
  std::vector<Reader> of_top_logits;
  bool has_others = false;                 // Than applications.
  std::optional<model::Caller> prefilled;  // Whose prompt came first.

  // Without `top_logits`, each gets its whole row of logits.
  void AddCandidates(Job& job, std::optional<size_t> top_logits) {
    for (Candidate& candidate : job.candidates) {
      if (!candidate.sequence) continue;
      const bool top =
          top_logits && !job.request.scores && candidate.sampler.CanSampleFromTop(*top_logits);
      steps.push_back({.sequence = candidate.sequence->id(),
                       .tokens = {&candidate.last, 1},
                       .wants_output = !top,
                       .role = Role::kReply,
                       .wants_top = top,
                       .adapter = job.request.adapter.get()});
      (top ? of_top_logits : of_outputs).push_back({&job, &candidate});
    }
  }
};

Scheduler::Scheduler(Backend& backend, const Tokenizer& tokenizer, size_t idle_limit,
                     std::shared_ptr<const Traffic> traffic)
    : backend_(backend),
      tokenizer_(tokenizer),
      traffic_(std::move(traffic)),
      prefixes_(backend, idle_limit),
      thread_(std::bind_front(&Scheduler::Run, this)) {}

Scheduler::~Scheduler() = default;

Result<> CheckPrompt(const GenerationRequest& request, const ModelTraits& model) {
  if (request.prompt.empty())
    return Fail(Code::kInvalid, "The prompt is empty. Give it some text.");
  for (const Token token : request.prompt) {
    if (token < 0 || std::cmp_greater_equal(token, model.vocabulary)) {
      return Fail(Code::kInvalid, "The prompt holds the token id {}. Use ids from 0 to {}.", token,
                  model.vocabulary - 1);
    }
  }
  if (request.prompt.size() + request.max_tokens > model.context_length) {
    return Fail(
        Code::kInvalid,
        "A prompt of {} tokens and {} new ones exceed the model's context of {}. Shorten one "
        "of them.",
        request.prompt.size(), request.max_tokens, model.context_length);
  }
  return {};
}

Result<std::vector<Generated>> Scheduler::Generate(GenerationRequest request) {
  JOUST_TRY(CheckPrompt(request, backend_.traits()));
  const size_t room =
      backend_.RoomFor(request.prompt.size(), request.candidates, request.max_tokens);
  if (room > backend_.capacity()) {
    return Fail(Code::kInvalid,
                "The request needs a cache of {} tokens, and the worker's holds {}. Ask for fewer "
                "candidates or tokens, or raise --cache-mb.",
                room, backend_.capacity());
  }
  std::unique_lock lock(mutex_);
  if (waiting_.size() >= kMaxWaiting) {
    return Fail(Code::kBusy, "The model has too many requests waiting. Try again in a moment.");
  }
  auto outcome = waiting_.emplace_back(std::move(request), room).promise.get_future();
  arrived_.notify_one();
  lock.unlock();
  return outcome.get();
}

void Scheduler::Run(const std::stop_token& stop) {
  constexpr std::chrono::milliseconds kBetweenLooks{2};
  while (true) {
    {
      std::unique_lock lock(mutex_);
      if (!arrived_.wait(lock, stop, [this] { return !waiting_.empty() || !running_.empty(); }))
        return;
      Admit();
    }
    const Stopwatch stopwatch;
    const Batch batch = PlanBatch(BudgetOfOthers());
    if (batch.steps.empty()) {
      std::unique_lock lock(mutex_);
      arrived_.wait_for(lock, kBetweenLooks);
    } else {
      RunBatch(batch);
    }
    if (batch.has_others) RestOthersAfter(stopwatch.Elapsed());
    FinishEndedJobs();
    // Callers take turns at the prompts' part of a batch.
    if (batch.prefilled) {
      running_.sort([&](const Job& a, const Job& b) {
        return a.caller() != batch.prefilled && b.caller() == batch.prefilled;
      });
    }
  }
}

// Beside an application, the others have one share of the machine's time, however many workers they
// keep busy.
void Scheduler::RestOthersAfter(Seconds worked) {
  constexpr double kShare = 0.125;
  const size_t workers = 1 + (traffic_ ? traffic_->WorkersServingOthers() : 0);
  others_rest_ = worked * static_cast<double>(workers) / kShare - worked;
  since_others_ran_ = {};
}

// An application's request must wait for the batch that is running. So for as long as one is likely
// to come, the others' prompts go in small pieces.
size_t Scheduler::BudgetOfOthers() {
  constexpr Seconds kLikelyFor{10};
  constexpr size_t kPieces = 8;
  const size_t whole = backend_.limits().prefill;
  if (traffic_ && traffic_->HasApplication()) {
    since_application_.emplace();
    if (since_others_ran_.Elapsed() < others_rest_) return 0;
  }
  const bool is_likely = since_application_ && since_application_->Elapsed() < kLikelyFor;
  return is_likely ? std::max<size_t>(whole / kPieces, 1) : whole;
}

// An application counts only applications' rows, and a caller's first request never waits for rows.
bool Scheduler::IsBatchFullFor(const model::Caller& caller) const {
  size_t rows = 0;
  for (const Job& job : running_) {
    if (job.caller().is_application() || !caller.is_application()) rows += job.rows();
  }
  return rows >= backend_.limits().candidates &&
         std::ranges::contains(running_, caller, &Job::caller);
}

bool Scheduler::Fits(const Job& job) const {
  // A job takes a sequence for each candidate, and may keep one of the prefix cache's from going.
  constexpr size_t kOtherSequences = PrefixCache::kMaxPrompts + 4;
  size_t sequences = kOtherSequences + job.rows() + 1;
  for (const Job& each : running_) sequences += each.rows() + 1;
  return usage_.reserved + job.room <= backend_.capacity() &&
         sequences <= backend_.limits().sequences;
}

// Among one caller's jobs it takes the newest. A seed gives a job the same text when it starts
// again, but a stream cannot start again.
bool Scheduler::PreemptFor(const Job& job, const RoomByCaller& held) {
  const model::Share wanted{job.caller().is_application(), job.room,
                            held.at(job.caller()) + job.room};
  auto victim = running_.end();
  std::optional<model::Claim> strongest_claim;
  for (auto other = running_.begin(); other != running_.end(); ++other) {
    const std::optional<model::Claim> claim =
        model::ClaimOn({other->caller().is_application(), other->room, held.at(other->caller())},
                       other->has_streamed(), wanted);
    if (!claim || claim < strongest_claim) continue;
    victim = other;
    strongest_claim = claim;
  }
  if (victim == running_.end()) return false;
  ReleaseRoom(*victim);
  if (victim->has_streamed()) {
    victim->status = Fail(
        Code::kBusy, "The reply had to make room for an application's. Try again in a moment.");
    victim->Finish();
    running_.erase(victim);
    return true;
  }
  victim->candidates.clear();
  victim->prompt_scores.clear();
  waiting_.splice(waiting_.begin(), running_, victim);
  return true;
}

void Scheduler::Admit() {
  std::erase_if(waiting_, [](Job& job) {
    if (!IsCancelled(job.request)) return false;
    job.promise.set_value(Cancellation());
    return true;
  });
  while (!waiting_.empty()) {
    RoomByCaller held;
    for (const Job& job : running_) held[job.caller()] += job.room;
    for (const Job& job : waiting_) held.try_emplace(job.caller());
    const auto next = std::ranges::min_element(waiting_, {}, [&](const Job& job) {
      return std::pair(!job.caller().is_application(), held.at(job.caller()));
    });
    Job& job = *next;
    if (IsBatchFullFor(job.caller())) break;
    if (!Fits(job)) {
      if (PreemptFor(job, held)) continue;
      break;
    }
    ++usage_.running;
    usage_.reserved += job.room;
    const bool shared = job.request.cache_prompt && !job.request.scores_prompt;
    job.prefill =
        std::make_unique<Prefill>(prefixes_, job.request.prompt, shared, job.request.adapter.get(),
                                  job.caller().is_application());
    running_.splice(running_.end(), waiting_, next);
  }
  // Only now, so that no newcomer evicts the very blocks that it begins with.
  prefixes_.Reserve(usage_.reserved);
  usage_.idle = prefixes_.idle_tokens();
}

Scheduler::Batch Scheduler::PlanBatch(size_t others_budget) {
  const BackendLimits limits = backend_.limits();
  const bool scores_a_prompt = std::ranges::any_of(
      running_, [](const Job& job) { return job.request.scores_prompt && !job.prefill->done(); });
  Batch batch;
  size_t budget = limits.prefill;
  const bool others_rest = others_budget == 0;
  for (Job& job : running_) {
    const bool is_others = !job.caller().is_application();
    if (is_others && others_rest) continue;
    batch.has_others |= is_others;
    const size_t allowed = is_others ? std::min(budget, others_budget) : budget;
    if (!job.prefill->done() && allowed > 0) {
      if (!batch.prefilled) batch.prefilled = job.caller();
      const Step& chunk = batch.steps.emplace_back(job.NextChunk(allowed));
      budget = job.request.scores_prompt ? 0 : budget - chunk.tokens.size();
      if (is_others) others_budget -= chunk.tokens.size();
      batch.prefills.push_back(job.prefill.get());
      batch.of_outputs.insert(batch.of_outputs.end(), CountOutputs(chunk), {&job, nullptr});
    }
    batch.AddCandidates(job, scores_a_prompt ? std::nullopt : std::optional(limits.top_logits));
  }
  return batch;
}

void Scheduler::RunBatch(const Batch& batch) {
  const Result<std::span<const float>> outputs = backend_.Forward(batch.steps);
  if (!outputs) {
    for (Job& job : running_) job.status = std::unexpected(outputs.error());
    prefixes_.Invalidate();
    return;
  }
  for (Prefill* prefill : batch.prefills) prefill->Commit();
  const size_t count = backend_.limits().top_logits;
  for (size_t i = 0; i < batch.of_top_logits.size(); ++i) {
    const auto& [job, candidate] = batch.of_top_logits[i];
    const std::span<const Logit> top = backend_.top_logits().subspan(i * count, count);
    job->Append(*candidate, candidate->sampler.SampleFromTop(top), tokenizer_);
  }
  const size_t width = backend_.traits().vocabulary;
  for (size_t i = 0; i < batch.of_outputs.size(); ++i) {
    const auto& [job, candidate] = batch.of_outputs[i];
    const std::span<const float> logits = outputs->subspan(i * width, width);
    if (candidate != nullptr) {
      job->Advance(*candidate, logits, tokenizer_);
    } else {
      job->ReadPrompt(logits, tokenizer_);
    }
  }
}

void Scheduler::FinishEndedJobs() {
  std::erase_if(running_, [this](Job& job) {
    if (IsCancelled(job.request)) job.status = Cancellation();
    if (job.status && job.rows() > 0) return false;
    {
      const std::scoped_lock lock(mutex_);
      ReleaseRoom(job);
    }
    job.Finish();
    return true;
  });
}

void Scheduler::ReleaseRoom(Job& job) {
  --usage_.running;
  usage_.reserved -= job.room;
  usage_.input_tokens += job.prefill->computed_tokens();
  usage_.cached_tokens += job.prefill->cached_tokens();
  for (const Candidate& candidate : job.candidates) usage_.output_tokens += candidate.result.tokens;
  job.prefill.reset();
  prefixes_.Reserve(usage_.reserved);
  usage_.idle = prefixes_.idle_tokens();
}

Scheduler::Usage Scheduler::usage() const {
  const std::scoped_lock lock(mutex_);
  Usage usage = usage_;
  usage.waiting = waiting_.size();
  usage.capacity = backend_.capacity();
  return usage;
}

}  // namespace joust::runtime
