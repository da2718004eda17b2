#pragma once

#include "control/deploy/model_client.h"
#include "control/pipeline/reconciler.h"
#include "control/pipeline/timeouts.h"
#include "control/service/generation_queue.h"
#include "control/service/worker_activity.h"
#include "model/overrides.h"
#include "model/tags.h"
#include "net/limits.h"
#include "net/metrics/reply_meter.h"
#include "net/thread_pool.h"
#include "wire/completion.h"

namespace joust::control {

struct ChatRequest {
  model::Conversation conversation;
  std::string user_id;
  std::string conversation_id;
  std::optional<uint64_t> seed;
  net::Cancelled cancelled;
  model::Overrides overrides;
  wire::TextSink sink;
  model::Tags tags;
  model::Caller caller;
  Stopwatch age;  // Since it arrived.
};

// A short digest. Without an id, a conversation is known by its character and by how the user began
// it.
std::string ConversationIdOf(const ChatRequest& request);

struct Answer {
  wire::Prediction prediction;
  std::string served_by;  // The submission itself, or the member of a blend.
};

// Has submissions' workers reply to users. Thread-safe, and all that it is given must outlive it.
class Responder {
 public:
  // `queue_bound` is the most replies that may be awaited at once.
  Responder(Store& store, Deployer& deployer, Reconciler& reconciler, const Capacity& capacity,
            const Timeouts& timeouts, size_t queue_bound)
      : store_(store),
        deployer_(deployer),
        reconciler_(reconciler),
        capacity_(capacity),
        timeouts_(timeouts),
        queue_(queue_bound) {}

  // The submission must be serving at the start, and may then be deactivated without harm. Fails
  // with kBusy if the generation queue has no room for it or others keep it waiting past its
  // timeout, and as AskToLoad() says if it is unloaded.
  Result<Answer> Respond(const Submission& submission, const ChatRequest& request);
  // Has two reply at the same time. Unless the queue has room for both, neither is asked.
  Result<std::pair<Result<Answer>, Result<Answer>>> RespondWithBoth(const Submission& a,
                                                                    const Submission& b,
                                                                    const ChatRequest& request);
  // Has it continue raw prompts, with the errors of Respond(). `send` is as for wire::Complete().
  Result<wire::CompletionUsage> Complete(const Submission& submission,
                                         wire::CompletionRequest request,
                                         const net::Cancelled& cancelled,
                                         const wire::SendEvent& send);

  GenerationQueue::State queue() const { return queue_.state(); }
  const net::ReplyMeter& meter() const { return meter_; }

 private:
  // One request to the worker of `member`, which is the submission or one of its blend.
  struct Dispatch {
    const Submission& submission;
    const Submission& member;
    GenerationQueue::Request& place;
    const net::Cancelled& cancelled;
    double effort = 1;     // As model::Effort() gives it.
    std::string affinity;  // Requests with the same one go to the same replica.
    bool in_battle = false;
  };
  template <typename T>
  using Call = std::function<Result<T>(const ModelClient&, Seconds timeout, const net::Cancelled&)>;

  template <typename T>
  Result<T> Send(const Dispatch& dispatch, const Call<T>& call);
  Result<Answer> AskWorker(const Submission& submission, const ChatRequest& request,
                           GenerationQueue::Request& place, bool in_battle);
  Result<Answer> AskAndMeter(const Submission& submission, const ChatRequest& request,
                             GenerationQueue::Request& place, bool in_battle);

  Store& store_;
  Deployer& deployer_;
  Reconciler& reconciler_;
  const Capacity& capacity_;
  const Timeouts& timeouts_;
  GenerationQueue queue_;
  WorkerActivity activity_;
  net::ReplyMeter meter_;
  net::ThreadPool second_sides_{net::Limits().threads};  // Each waits for one battle's side b.
};

}  // namespace joust::control
