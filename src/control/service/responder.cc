#include "control/service/responder.h"

#include <future>
#include <ranges>

#include "base/hash.h"
#include "base/text.h"
#include "control/pipeline/residency.h"
#include "control/submission/reply_request.h"

namespace joust::control {
namespace {

Result<> RequireServing(const Submission& submission) {
  if (IsServing(submission.status)) return {};
  return Fail(Code::kConflict, "{} is {}, so it cannot chat. Choose a deployed submission.",
              submission.id, kStatusNames[submission.status]);
}

// The arena has picked a battle's sides among those that were loaded a moment ago.
Result<> RequireStillServing(Store& store, const std::string& id, bool in_battle) {
  const auto serving = JOUST_TRY(store.Serving());
  const auto found = std::ranges::find(*serving, id, &Submission::id);
  if (found == serving->end()) return store.GetSubmission(id).and_then(RequireServing);
  if (found->findings.residency.unloaded && !in_battle) return AskToLoad(store, *found);
  return {};
}

// vLLM's context is sized for the submission's own limits. A longer reply must not cost it the
// prompt.
size_t MostOutputTokens(const Submission& member) {
  const size_t context = member.findings.weights.vllm_context;
  if (context == 0 || context == member.findings.model.context_length) return SIZE_MAX;
  return context - member.settings.generation.max_input_tokens;
}

// A text completion may ask for as much work as the largest chat can.
Result<> CheckCompletion(const Submission& member, const wire::CompletionRequest& request) {
  if (member.settings.is_hosted()) {
    return Fail({.code = Code::kUnsupported, .subject = "model"},
                "{} is a hosted model, which takes only chats. Use /v1/chat/completions.",
                member.id);
  }
  if (request.max_tokens > model::kMaxOutputTokens) {
    return Fail({.code = Code::kUnsupported, .subject = "max_tokens"},
                "max_tokens may be at most {}. Lower it.", model::kMaxOutputTokens);
  }
  if (const size_t texts = request.prompts.size() * request.best_of;
      texts > model::kMaxCandidates) {
    return Fail({.code = Code::kUnsupported, .subject = "prompt"},
                "The request asks for {} texts, and the limit is {}. Send fewer prompts at once.",
                texts, model::kMaxCandidates);
  }
  return {};
}

// How many of the member's usual replies it is worth, at worst.
double EffortOf(const Submission& member, const wire::CompletionRequest& request) {
  const model::GenerationParams& usual = member.settings.generation;
  double prompts = 0;
  for (const wire::CompletionRequest::Input& input : request.prompts) {
    // A text has at most about as many tokens as bytes.
    const size_t length = std::visit([](const auto& prompt) { return prompt.size(); }, input);
    const size_t tokens = std::min<size_t>(length, member.findings.model.context_length);
    prompts +=
        std::max(1.0, static_cast<double>(tokens) / static_cast<double>(usual.max_input_tokens));
  }
  const model::GenerationParams asked{.max_output_tokens = request.max_tokens.value_or(0),
                                      .best_of = request.best_of};
  return prompts * model::Effort(asked, usual);
}

}  // namespace

std::string ConversationIdOf(const ChatRequest& request) {
  if (!request.conversation_id.empty()) return Sha256(request.conversation_id).substr(0, 16);
  const model::Conversation& conversation = request.conversation;
  const auto opening = std::ranges::find_if_not(
      conversation.history,
      [&](const model::Message& each) { return conversation.IsFromBot(each) || each.is_system; });
  return Sha256(fmt::format("{:?}{:?}{:?}{}", conversation.bot_name, conversation.memory,
                            conversation.prompt,
                            opening == conversation.history.end() ? "" : opening->text))
      .substr(0, 16);
}

model::Conversation Abridged(const model::Conversation& conversation) {
  constexpr size_t kSettingBytes = 16 << 10;
  constexpr size_t kHistoryBytes = 64 << 10;
  constexpr size_t kBytesPerMessage = 32;
  model::Conversation kept{std::string(Head(conversation.memory, kSettingBytes)),
                           std::string(Head(conversation.prompt, kSettingBytes)),
                           conversation.bot_name, conversation.user_name};
  size_t used = 0;
  for (const auto& [sender, text, name, is_system] : std::views::reverse(conversation.history)) {
    used += kBytesPerMessage + sender.size() + name.size();
    if (used >= kHistoryBytes) break;
    kept.history.push_back(
        {sender, std::string(Tail(text, kHistoryBytes - used)), name, is_system});
    used += text.size();
  }
  std::ranges::reverse(kept.history);
  kept.continue_final_message = conversation.continue_final_message;
  return kept;
}

template <typename T>
Result<T> Responder::Send(const Dispatch& dispatch,
                          const std::function<Result<T>(const ModelClient&)>& call) {
  const auto worker = reconciler_.HoldWorker(capacity_.WorkerOf(dispatch.member));
  JOUST_TRY(RequireStillServing(store_, dispatch.submission.id, dispatch.in_battle));
  ModelClient client(deployer_, *worker, dispatch.timeout, dispatch.affinity);
  client.ReportSilence();
  Result<T> outcome = call(client);
  if (outcome || dispatch.begun || outcome.error().code != Code::kUnavailable) return outcome;
  // The worker may have died under the request. If nothing has been passed on yet, its successor
  // gets one try.
  SleepFor(Deployer::kTimeToNotice);
  return call(client);
}

Result<Answer> Responder::AskWorker(const Submission& submission, const ChatRequest& request,
                                    bool in_battle) {
  JOUST_TRY(RequireServing(submission));
  const std::vector<Submission> members = JOUST_TRY(MembersOf(store_, submission));
  // With a seed, a blend still changes member from turn to turn.
  const Submission& member = PickMember(
      members, request.seed.value_or(RandomSeed()) + request.conversation.history.size());
  wire::PredictRequest predict = RequestFor(member, request.conversation);
  predict.seed = request.seed;
  predict.generation = request.overrides.Over(member.settings.generation);
  size_t& output_tokens = predict.generation.max_output_tokens;
  output_tokens = std::min(output_tokens, MostOutputTokens(member));
  const Seconds timeout = timeouts_.ForRequest(
      member.findings, model::Effort(predict.generation, member.settings.generation));

  Dispatch dispatch{submission, member, timeout, ConversationIdOf(request), in_battle};
  const wire::TextSink sink = [&](std::string_view text) {
    dispatch.begun = true;
    request.sink(text);
  };
  const auto call = [&](const ModelClient& client) {
    return client.Predict(predict, timeout, request.cancelled, request.sink ? sink : nullptr);
  };
  return Answer{JOUST_TRY(Send<wire::Prediction>(dispatch, call)), member.id};
}

Result<wire::CompletionUsage> Responder::Complete(const Submission& submission,
                                                  wire::CompletionRequest request,
                                                  const net::Cancelled& cancelled,
                                                  const wire::SendEvent& send) {
  JOUST_TRY(RequireServing(submission));
  const std::vector<Submission> members = JOUST_TRY(MembersOf(store_, submission));
  const Submission& member = PickMember(members, request.seed.value_or(RandomSeed()));
  request.max_tokens = request.max_tokens.value_or(member.settings.generation.max_output_tokens);
  JOUST_TRY(CheckCompletion(member, request));
  const Seconds timeout = timeouts_.ForRequest(member.findings, EffortOf(member, request));

  const GenerationQueue::Ticket ticket = JOUST_TRY(queue_.Enter(1));
  const Stopwatch stopwatch;
  Dispatch dispatch{submission, member, timeout, RandomHex(8)};
  const wire::SendEvent relay = [&](const Json& chunk) {
    dispatch.begun = true;
    send(chunk);
  };
  auto answer = Send<wire::CompletionUsage>(dispatch, [&](const ModelClient& client) {
    return client.Complete(request, timeout, cancelled, relay);
  });
  if (answer) {
    meter_.Replied(stopwatch.Elapsed(), answer->prompt_tokens, answer->completion_tokens);
  } else {
    meter_.Failed(answer.error().code);
  }
  return answer;
}

// The caller holds a place in the queue.
Result<Answer> Responder::AskAndMeter(const Submission& submission, const ChatRequest& request,
                                      bool in_battle) {
  const Stopwatch stopwatch;
  Result<Answer> answer = AskWorker(submission, request, in_battle);
  if (answer) {
    const wire::Prediction& reply = answer->prediction;
    meter_.Replied(stopwatch.Elapsed(), reply.input_tokens, reply.output_tokens);
  } else {
    meter_.Failed(answer.error().code);
  }
  return answer;
}

Result<Answer> Responder::Respond(const Submission& submission, const ChatRequest& request) {
  JOUST_TRY(RequireServing(submission));
  const GenerationQueue::Ticket ticket = JOUST_TRY(queue_.Enter(1));
  return AskAndMeter(submission, request, false);
}

Result<std::pair<Result<Answer>, Result<Answer>>> Responder::RespondWithBoth(
    const Submission& a, const Submission& b, const ChatRequest& request) {
  const GenerationQueue::Ticket ticket = JOUST_TRY(queue_.Enter(2));
  using Task = std::packaged_task<Result<Answer>()>;
  Task ask_a([&] { return AskAndMeter(a, request, true); });
  const auto ask_b = std::make_shared<Task>([&] { return AskAndMeter(b, request, true); });
  std::future<Result<Answer>> from_b = ask_b->get_future();
  second_sides_.Run([ask_b] { (*ask_b)(); });
  // A task keeps its exception, so this frame outlasts the other thread's use of it.
  ask_a();
  from_b.wait();
  return std::pair(ask_a.get_future().get(), from_b.get());
}

}  // namespace joust::control
