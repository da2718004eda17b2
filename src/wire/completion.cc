#include "wire/completion.h"

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>

#include "wire/field_json.h"
#include "wire/nullable.h"
#include "wire/worker_call.h"

namespace joust::wire {
namespace {

std::optional<CompletionRequest::Input> AsInput(const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  const auto is_token = [](const Json& id) {
    return AsCount(id).value_or(UINT64_MAX) <= std::numeric_limits<int32_t>::max();
  };
  if (!value.is_array() || value.empty() || !std::ranges::all_of(value, is_token)) {
    return std::nullopt;
  }
  return value.get<std::vector<int32_t>>();
}

std::vector<CompletionRequest::Input> AsInputs(const Json& value) {
  if (auto one = AsInput(value)) return {*std::move(one)};
  if (!value.is_array()) return {};
  std::vector<CompletionRequest::Input> inputs;
  for (const Json& element : value) {
    auto input = AsInput(element);
    if (!input) return {};
    inputs.push_back(*std::move(input));
  }
  return inputs;
}

void ReadEchoAndLogprobs(Fields& fields, CompletionRequest& request) {
  constexpr size_t kMaxLikeliest = 20;
  fields.Read("echo", request.echo);
  if (const Json& logprobs = fields.Take("logprobs"); !logprobs.empty() && logprobs != false) {
    fields.ReadAmount("logprobs", request.logprobs.emplace(), 0, kMaxLikeliest);
  }
  if (request.streaming.wanted && (request.echo || request.logprobs)) {
    fields.Fault(request.echo ? "echo" : "logprobs", "is not supported in a stream; leave it out.");
  }
}

// A stream always ends with its usage, which the server's metrics need.
Json BodyOf(const CompletionRequest& request) {
  Json body{{"prompt", Json::array()},
            {"stop", request.stop},
            {"max_tokens", request.max_tokens ? Json(*request.max_tokens) : Json(kNoTokenLimit)},
            {"n", request.n},
            {"best_of", request.best_of},
            {"seed", OrNull(request.seed)},
            {"ignore_eos", request.ignore_eos},
            {"cache_prompt", request.cache_prompt},
            {"echo", request.echo},
            {"logprobs", OrNull(request.logprobs)},
            {"stream", request.streaming.wanted},
            {"stream_options", {{"include_usage", true}}}};
  for (const CompletionRequest::Input& input : request.prompts) {
    std::visit([&](const auto& prompt) { body["prompt"].push_back(prompt); }, input);
  }
  if (!request.adapter.empty()) body["adapter"] = request.adapter;
  if (request.caller != model::Caller())
    body["joust_caller"] = ToJson<model::Caller>(request.caller);
  request.sampling.VisitFields(JsonWriter{body});
  return body;
}

CompletionUsage UsageIn(const Json& answer) {
  const Json& usage = Member(answer, "usage");
  return {AsCount(Member(usage, "prompt_tokens")).value_or(0),
          AsCount(Member(usage, "completion_tokens")).value_or(0)};
}

}  // namespace

Result<CompletionRequest> ParseCompletionRequest(const Json& body) {
  Fields fields(body);
  CompletionRequest request{.prompts = AsInputs(fields.Take("prompt"))};
  if (request.prompts.empty()) fields.Expected("prompt", "text, token ids, or a list of either");
  fields.ReadFields(request.sampling);
  request.stop = ReadStop(fields);
  fields.ReadAmount("n", request.n, 1, model::kMaxCandidates);
  request.best_of = request.n;
  fields.ReadAmount("best_of", request.best_of, request.n, model::kMaxCandidates);
  fields.ReadSeed(request.seed);
  fields.Read("ignore_eos", request.ignore_eos);
  fields.Read("cache_prompt", request.cache_prompt);
  if (fields.Peek("adapter").is_string()) fields.Read("adapter", request.adapter);
  fields.ReadField({"joust_caller"}, request.caller);
  request.streaming = ReadStreaming(fields);
  if (request.streaming.wanted && request.best_of > request.n) {
    fields.Expected("best_of", "the same as n in a stream");
  }
  ReadEchoAndLogprobs(fields, request);
  if (const Json& limit = fields.Take("max_tokens"); limit == kNoTokenLimit) {
    request.max_tokens.reset();
  } else if (!limit.is_null()) {
    fields.Read("max_tokens", request.max_tokens.emplace(), request.echo ? 0 : 1,
                model::kMaxInputTokens);
  }
  RefuseUnless(fields, "logit_bias", {false}, "token ids differ from model to model");
  RefuseUnless(fields, "suffix", {false, ""}, "Joust's models only continue a text");
  if (fields.Take("model").is_string()) fields.Read("model", request.model);
  fields.WarnOfUnread();
  JOUST_TRY(fields.Check());
  request.warnings = fields.Warnings();
  return request;
}

Result<CompletionUsage> Complete(const Endpoint& worker, const CompletionRequest& request,
                                 Seconds timeout, const net::Cancelled& cancelled,
                                 const SendEvent& send) {
  const WorkerCall call{worker, "/v1/completions", timeout, cancelled};
  if (!request.streaming.wanted) {
    const Json answer = JOUST_TRY(call.Post(DumpJson(BodyOf(request))));
    send(answer);
    return UsageIn(answer);
  }
  CompletionUsage usage;
  JOUST_TRY(call.Stream(DumpJson(BodyOf(request)), [&](Json chunk) {
    const bool is_usage = !Member(chunk, "usage").is_null();
    if (is_usage) usage = UsageIn(chunk);
    if (!request.streaming.include_usage) chunk.erase("usage");
    if (!is_usage || request.streaming.include_usage) send(chunk);
  }));
  return usage;
}

}  // namespace joust::wire
