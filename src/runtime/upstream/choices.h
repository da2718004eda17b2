#pragma once

#include <mutex>

#include "base/json.h"
#include "runtime/engine/scheduler.h"
#include "runtime/upstream/reasoning.h"

namespace joust::runtime::upstream {

// Builds one request's candidates from the choices of OpenAI's streams, text or chat, and ends
// them at our stop words. Thread-safe, as each may come in a stream of its own.
class Choices {
 public:
  // `request` must outlive this. If the server was given `spare_tokens` beyond the request's limit,
  // for reasoning, then that limit is applied here. A `tokenizer`, which must outlive this too,
  // spells the choices that have token_ids.
  Choices(const GenerationRequest& request, size_t spare_tokens, const Tokenizer* tokenizer);

  void Add(size_t candidate, const Json& choice);
  void End(size_t candidate);  // Its stream is over, and gave no reason.

  bool HasBegun(size_t candidate) const;
  bool HasEnded(size_t candidate) const;
  bool SawReasoning() const;  // Or a candidate that reached the limit with nothing to show for it.
  std::vector<Generated> Results() const;

 private:
  struct Candidate {
    ReplyBuilder reply;
    Generated result;
    ReasoningFilter filter;
    size_t bytes = 0;     // Of the reply.
    size_t received = 0;  // The pieces, with those of the reasoning.
    size_t told = 0;      // The bytes that the sink has heard.
    bool begun = false;
    bool ended = false;
  };

  static bool AddText(Candidate& draft, const Json& choice);
  bool AddTokens(Candidate& draft, const Json& choice) const;
  bool IsOverLimit(const Candidate& draft) const;
  void Update(size_t index, bool ended);

  const GenerationRequest& request_;
  size_t spare_tokens_;
  const Tokenizer* tokenizer_;
  mutable std::mutex mutex_;
  std::vector<Candidate> candidates_;
};

}  // namespace joust::runtime::upstream
