#pragma once

#include <atomic>

#include "base/json.h"
#include "model/upstream.h"
#include "net/client.h"
#include "runtime/engine/generator.h"

namespace joust::runtime::upstream {

// Calls an OpenAI-compatible server. Its errors reach developers and voters, so they hold neither
// the address nor the key. Once the server has asked for a pause with Retry-After, calls fail at
// once until that is over, each with the time that is left. Thread-safe.
class Client {
 public:
  explicit Client(model::Upstream upstream) : upstream_(std::move(upstream)) {}

  // A GET if `body` is null. kForbidden if the key is refused, and kNotFound for the route or the
  // model.
  Result<Json> Call(std::string_view route, const Json& body, Seconds timeout,
                    const net::Cancelled& cancelled = {}) const;

  // The same, for a route whose answer need not be JSON.
  Result<> Post(std::string_view route, const Json& body, Seconds timeout) const;

  struct Extras {
    bool seed = true;             // Whether each call gets one.
    size_t reasoning_tokens = 0;  // By which the body's token limit is above the request's.
    const Tokenizer* tokenizer = nullptr;  // For a server that answers with token ids.
  };
  struct Drafts {
    Generation generation;
    bool reasoned = false;  // Tokens went to something other than the replies.
  };

  // Streams the request's candidates, and hangs up once the last has met a stop word. `body` has
  // the model, the prompt and the sampling settings. A server that cannot write all candidates in
  // one call is asked for each alone.
  Result<Drafts> Generate(std::string_view route, const Json& body,
                          const GenerationRequest& request, const Extras& extras);

  // Whether the server answers. A yes stands for `trust`, and a no for a second.
  Result<> CheckReady(Seconds trust);
  Scheduler::Usage usage() const;

 private:
  struct Order;

  Result<> Fill(Order& order);
  Result<> AskSingly(Order& order, std::span<const size_t> candidates) const;
  Result<> Ask(Order& order, size_t first, size_t count) const;
  Result<std::string> Send(std::string_view route, net::Call call) const;
  Error RefusalOf(const net::Response& response) const;
  std::string Complaint(std::string_view body) const;
  Result<> CheckNotPaused() const;

  model::Upstream upstream_;
  std::atomic<size_t> too_many_ = SIZE_MAX;  // The fewest candidates that one call could not give.
  mutable std::mutex usage_mutex_;
  Scheduler::Usage usage_;
  mutable std::mutex pause_mutex_;
  mutable Error pause_;  // The last refusal that asked for one.
  mutable Stopwatch since_pause_;
  std::mutex probe_mutex_;
  std::optional<Stopwatch> since_probe_;
  Result<> probed_;
};

}  // namespace joust::runtime::upstream
