#include "runtime/upstream/choices.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>

namespace joust::runtime::upstream {
namespace {

// vLLM and SGLang answer in the shape of OpenAI's text API, and llama-server in that of its chat.
std::vector<double> LogProbabilitiesOf(const Json& choice) {
  const Json& all = Member(choice, "logprobs");
  std::vector<double> values;
  for (const Json& value : Member(all, "token_logprobs")) {
    if (value.is_number()) values.push_back(value.get<double>());
  }
  for (const Json& token : Member(all, "content")) values.push_back(NumberOr(token, "logprob"));
  return values;
}

void CountToken(double log_probability, Generated& result) {
  result.mean_log_probability +=
      (log_probability - result.mean_log_probability) / static_cast<double>(++result.tokens);
}

}  // namespace

Choices::Choices(const GenerationRequest& request, size_t spare_tokens, const Tokenizer* tokenizer)
    : request_(request),
      spare_tokens_(spare_tokens),
      tokenizer_(tokenizer),
      candidates_(request.candidates, {ReplyBuilder(request.stop)}) {}

void Choices::Add(size_t candidate, const Json& choice) {
  const std::scoped_lock lock(mutex_);
  Candidate& draft = candidates_[candidate];
  if (draft.ended) return;
  draft.begun = true;
  ++draft.received;
  const bool has_tokens = tokenizer_ != nullptr && Member(choice, "token_ids").is_array();
  const bool stopped = !(has_tokens ? AddTokens(draft, choice) : AddText(draft, choice));
  const std::string reason = StringOr(choice, "finish_reason");
  draft.result.hit_limit = !stopped && (reason == "length" || IsOverLimit(draft));
  Update(candidate, stopped || draft.result.hit_limit || !reason.empty());
}

// These two return whether the reply goes on.
bool Choices::AddText(Candidate& draft, const Json& choice) {
  const Json& delta = Member(choice, "delta");
  const std::string text = delta.is_object() ? draft.filter.Read(delta) : StringOr(choice, "text");
  const std::vector<double> log_probabilities = LogProbabilitiesOf(choice);
  for (const double value : log_probabilities) CountToken(value, draft.result);
  if (log_probabilities.empty() && !text.empty()) ++draft.result.tokens;
  draft.bytes += text.size();
  return text.empty() || draft.reply.Append(text, /*control=*/false);
}

bool Choices::AddTokens(Candidate& draft, const Json& choice) const {
  const Json& ids = Member(choice, "token_ids");
  std::vector<double> log_probabilities = LogProbabilitiesOf(choice);
  log_probabilities.resize(ids.size());
  for (size_t i = 0; i < ids.size(); ++i) {
    CountToken(log_probabilities[i], draft.result);
    const uint64_t id = AsCount(ids[i]).value_or(UINT64_MAX);
    if (id >= tokenizer_->size()) continue;
    const auto token = static_cast<Token>(id);
    if (tokenizer_->IsEnd(token) && !request_.ignore_eos) return false;
    draft.bytes += tokenizer_->BytesOf(token).size();
    if (!draft.reply.Append(tokenizer_->BytesOf(token), tokenizer_->IsControl(token))) return false;
  }
  return true;
}

bool Choices::IsOverLimit(const Candidate& draft) const {
  // More bytes or pieces than this for each token show a server that ignores the limit.
  constexpr size_t kMostPerToken = 256;
  // Most servers send a piece for each token, and some send several sentences in one.
  constexpr size_t kAmpleBytesPerToken = 8;
  const size_t limit = request_.max_tokens;
  if (draft.received > (limit + spare_tokens_) * kMostPerToken) return true;
  if (spare_tokens_ == 0) return draft.bytes > limit * kMostPerToken;
  return draft.result.tokens >= limit || draft.bytes >= limit * kAmpleBytesPerToken;
}

void Choices::End(size_t candidate) {
  const std::scoped_lock lock(mutex_);
  Update(candidate, true);
}

void Choices::Update(size_t index, bool ended) {
  Candidate& draft = candidates_[index];
  draft.ended = ended;
  if (ended) {
    const std::string held = draft.filter.Finish();
    if (!held.empty()) draft.reply.Append(held, /*control=*/false);
    draft.result.text = draft.reply.Text();
  }
  if (!request_.sink) return;
  const std::string text = ended ? draft.result.text : draft.reply.Settled();
  if (text.size() <= draft.told) return;
  request_.sink(index, text.substr(std::exchange(draft.told, text.size())));
}

bool Choices::HasBegun(size_t candidate) const {
  const std::scoped_lock lock(mutex_);
  return candidates_[candidate].begun;
}

bool Choices::HasEnded(size_t candidate) const {
  const std::scoped_lock lock(mutex_);
  return candidates_[candidate].ended;
}

bool Choices::SawReasoning() const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(candidates_, [](const Candidate& draft) {
    const bool wrote_nothing = draft.bytes == 0 && draft.result.text.empty();
    return draft.filter.saw_reasoning() || (draft.result.hit_limit && wrote_nothing);
  });
}

std::vector<Generated> Choices::Results() const {
  const std::scoped_lock lock(mutex_);
  return {std::from_range, std::views::transform(candidates_, &Candidate::result)};
}

}  // namespace joust::runtime::upstream
