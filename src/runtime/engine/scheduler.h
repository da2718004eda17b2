// Runs generation requests on one backend, together in shared batches.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "model/caller.h"
#include "model/generation.h"
#include "net/message.h"
#include "runtime/backends/backend.h"
#include "runtime/engine/prefix_cache.h"
#include "runtime/engine/stop_words.h"
#include "runtime/engine/token_score.h"
#include "runtime/engine/traffic.h"
#include "runtime/tokenizer/tokenizer.h"

namespace joust::runtime {

// Receives the next piece of a candidate's text, on the scheduler's thread, so it must not block.
// The pieces are whole characters, and together they are the candidate's text.
using CandidateSink = std::function<void(size_t candidate, std::string_view text)>;

struct GenerationRequest {
  Tokens prompt;
  size_t candidates = 1;
  size_t max_tokens = 1;
  model::Sampling sampling;
  StopRule stop;
  bool ignore_eos = false;
  uint64_t seed = 0;
  net::Cancelled cancelled;
  CandidateSink sink;
  bool cache_prompt = true;  // It may read the prefix cache, and add to it.
  // If set, each token gets a score, with so many of the likeliest tokens beside it.
  std::optional<size_t> scores;
  bool scores_prompt = false;  // So do the prompt's, which then passes the prefix cache by.
  bool background = false;     // An upstream server may put live requests first.
  std::shared_ptr<const LoraWeights> adapter;  // From the generator that is asked, or null.
  model::Caller caller;
};

// kInvalid unless the prompt has tokens, the model knows them all, and its context has room for
// them and the new ones.
Result<> CheckPrompt(const GenerationRequest& request, const ModelTraits& model);

struct Generated {
  std::string text;
  size_t tokens = 0;
  bool hit_limit = false;
  double mean_log_probability = 0;
  size_t cached_tokens = 0;        // Of its prompt, which came from the prefix cache.
  std::vector<TokenScore> scores;  // If asked for. A prompt's first token has none.
};

// A request is admitted once the cache has room for all that it can need and the batch is not full
// by the backend's limits(). Its prompt is then computed once, in chunks, from where the prefix
// cache leaves off, and forked into its candidates. Each batch holds one token of every unfinished
// candidate and one chunk of prompts.
//
// Applications are admitted first, then the caller who holds the least of the cache, and one
// caller's requests in order of arrival. To make room, a request may send back to the queue one
// that it goes ahead of. While an application is being served on this machine, the other callers
// together get an eighth of the time.
class Scheduler {
 public:
  static constexpr size_t kMaxWaiting = 256;

  struct Usage {
    size_t waiting = 0;  // Requests.
    size_t running = 0;
    size_t reserved = 0;  // Tokens of the cache.
    size_t capacity = 0;
    size_t input_tokens = 0;  // Computed for the requests that have ended.
    size_t output_tokens = 0;
    size_t cached_tokens = 0;  // What the prefix cache spared them.
    size_t idle = 0;           // Tokens that it keeps beside the reserved ones.
  };

  // Both must outlive the scheduler, which must outlive its calls. The prefix cache keeps up to
  // `idle_limit` tokens, in room that no request has reserved.
  Scheduler(Backend& backend, const Tokenizer& tokenizer, size_t idle_limit = 0,
            std::shared_ptr<const Traffic> traffic = nullptr);
  Scheduler(const Scheduler&) = delete;
  ~Scheduler();

  // Blocks until every candidate has ended. Thread-safe.
  //   kInvalid    It fails CheckPrompt(), or could not fit even in an empty cache.
  //   kBusy       kMaxWaiting requests are waiting already, or a stream had to make room.
  //   kCancelled  `request.cancelled` said so.
  //   kCorrupt    The model's logits are not finite.
  // A failure of the backend is passed on to every request that was running.
  Result<std::vector<Generated>> Generate(GenerationRequest request);

  Usage usage() const;  // Thread-safe.

 private:
  struct Candidate;
  struct Job;
  struct Batch;
  using RoomByCaller = std::map<model::Caller, size_t>;

  void Run(const std::stop_token& stop);
  // These four need `mutex_`.
  void Admit();
  bool Fits(const Job& job) const;
  bool PreemptFor(const Job& job, const RoomByCaller& held);
  void ReleaseRoom(Job& job);

  bool IsBatchFullFor(const model::Caller& caller) const;
  // How many prompt tokens the next batch may hold for others than applications. With 0 they rest.
  size_t BudgetOfOthers();
  void RestOthersAfter(Seconds worked);
  Batch PlanBatch(size_t others_budget);
  void RunBatch(const Batch& batch);
  void FinishEndedJobs();

  Backend& backend_;
  const Tokenizer& tokenizer_;
  std::shared_ptr<const Traffic> traffic_;  // Or null.
  mutable std::mutex mutex_;
  std::condition_variable_any arrived_;
  std::list<Job> waiting_;  // Guarded by mutex_.
  Usage usage_;             // Likewise.
  PrefixCache prefixes_;    // The thread's own.
  std::list<Job> running_;  // Likewise.
  Stopwatch since_others_ran_;
  Seconds others_rest_{0};
  std::optional<Stopwatch> since_application_;
  std::jthread thread_;
};

}  // namespace joust::runtime
