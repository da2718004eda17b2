// The worker's best-of-N call: KServe's V1 `:predict`.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/field.h"
#include "base/json.h"
#include "model/caller.h"
#include "model/formatter.h"
#include "model/generation.h"
#include "net/message.h"

namespace joust::wire {

struct PredictRequest {
  model::Conversation conversation;
  model::Formatter formatter;
  model::Formatter reward_formatter;
  model::GenerationParams generation;
  std::optional<uint64_t> seed;
  bool ignore_eos = false;
  bool background = false;    // It gives way to live requests.
  bool cache_prompt = true;   // It may read the prefix cache, and add to it.
  bool pick_longest = false;  // The reward is a reply's length, even if there is a reward model.
  std::string adapter;        // One that the worker has loaded.
  bool scored_elsewhere = false;  // The caller will have another worker score the candidates.
  model::Caller caller;

  // For writing only: ParsePredictRequest() reads it.
  void VisitFields(auto&& visit) const {
    conversation.VisitFields(visit);
    visit({"formatter"}, formatter);
    visit({"reward_formatter"}, reward_formatter);
    visit({"generation_params"}, generation);
    if (seed) visit({"seed"}, *seed);
    visit({"ignore_eos"}, ignore_eos);
    visit({.key = "background", .omit_if_zero = true}, background);
    if (!cache_prompt) visit({"cache_prompt"}, cache_prompt);
    visit({.key = "pick_longest", .omit_if_zero = true}, pick_longest);
    visit({.key = "adapter", .omit_if_zero = true}, adapter);
    visit({.key = "scored_elsewhere", .omit_if_zero = true}, scored_elsewhere);
    if (caller != model::Caller()) visit({"caller"}, caller);
  }
};

// OpenAI's words for a reply that ended by itself, and for one that hit its limit of tokens.
inline constexpr std::array<std::string_view, 2> kFinishReasons{"stop", "length"};

// What a reward model makes of some replies.
struct Scores {
  std::string reward_input;
  std::vector<double> rewards;
  Seconds yielded{0};

  void VisitFields(this auto& self, auto&& visit) {
    visit({"reward_input"}, self.reward_input);
    visit({"rewards"}, self.rewards);
    visit({"yielded_seconds"}, self.yielded);
  }
};

struct Prediction {
  struct Candidate {
    std::string text;
    double reward = 0;  // Without a reward model, the mean log-probability of its tokens.
    size_t tokens = 0;
    bool hit_limit = false;
    bool is_echo = false;  // Its text only repeats the prompt, or is only a name or punctuation.

    void VisitFields(this auto& self, auto&& visit) {
      visit({"text"}, self.text);
      visit({"reward"}, self.reward);
      visit({"tokens"}, self.tokens);
      visit({.key = "finish_reason", .choices = kFinishReasons}, self.hit_limit);
      visit({.key = "is_echo", .omit_if_zero = true}, self.is_echo);
    }
  };

  std::string model_input;
  std::string reward_input;  // The context on which the candidates were scored.
  std::string model_output;
  std::vector<Candidate> candidates;
  size_t input_tokens = 0;
  size_t output_tokens = 0;  // Of all candidates.
  Seconds yielded{0};        // How long a background request stood still for live ones.
  size_t cached_tokens = 0;  // Of the input, which came from the prefix cache.
  std::vector<std::string> replies_to_score;  // With `scored_elsewhere`: one for each candidate.

  // Best first: real replies, then echoes, then empty candidates, and each kind by reward.
  std::vector<Candidate> Ranked() const;
  void SetScores(Scores scores);  // It has one for each candidate. The output is chosen again.

  void VisitFields(this auto& self, auto&& visit) {
    visit({"model_input"}, self.model_input);
    visit({"reward_input"}, self.reward_input);
    visit({"model_output"}, self.model_output);
    visit({"candidates"}, self.candidates);
    visit({"input_tokens"}, self.input_tokens);
    visit({"output_tokens"}, self.output_tokens);
    visit({"yielded_seconds"}, self.yielded);
    visit({"cached_tokens"}, self.cached_tokens);
    visit({.key = "replies_to_score", .omit_if_zero = true}, self.replies_to_score);
  }
};

// Hears the next piece of a reply while it is being written, which takes best_of 1. The pieces are
// whole characters, and together they are `model_output`.
using TextSink = std::function<void(std::string_view text)>;

Result<PredictRequest> ParsePredictRequest(const Json& body);
Json ToJson(const PredictRequest& request);
Json ToJson(const Prediction& prediction);

struct Endpoint {
  std::string url;
  std::string token;
};

// Asks a worker. Its errors do not name its address, as they reach developers and voters. A
// refusal keeps the worker's code and subject, whether or not the reply is streamed to `sink`.
Result<Prediction> Predict(const Endpoint& worker, const PredictRequest& request, Seconds timeout,
                           const net::Cancelled& cancelled, const TextSink& sink = {});

}  // namespace joust::wire
