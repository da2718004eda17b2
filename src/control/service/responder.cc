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

Result<> RequireStillServing(Store& store, const std::string& id) {
  const auto serving = JOUST_TRY(store.Serving());
  const auto found = std::ranges::find(*serving, id, &Submission::id);
  if (found == serving->end()) return store.GetSubmission(id).and_then(RequireServing);
  if (found->findings.residency.unloaded) return AskToLoad(store, *found);
  return {};
}

std::string_view OpeningOf(const model::Conversation& conversation) {
  const auto opening = std::ranges::find_if_not(
      conversation.history,
      [&](const model::Message& each) { return conversation.IsFromBot(each) || each.is_system; });
  return opening == conversation.history.end() ? std::string_view() : opening->text;
}

// Requests that begin alike get the same one, and so find each other's prompts in a replica's
// cache.
std::string AffinityOf(const ChatRequest& request) {
  if (!request.conversation_id.empty()) return request.conversation_id;
  const model::Conversation& conversation = request.conversation;
  return conversation.bot_name + conversation.memory + conversation.prompt +
         std::string(OpeningOf(conversation));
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
  return Sha256(fmt::format("{:?}{:?}{:?}{}", conversation.bot_name, conversation.memory,
                            conversation.prompt, OpeningOf(conversation)))
      .substr(0, 16);
}

template <typename T>
Result<T> Responder::Send(const Dispatch& dispatch, const Call<T>& call) {
  const auto worker = reconciler_.HoldWorker(capacity_.WorkerOf(dispatch.member));
  // The arena has picked a battle's sides among those that served a moment ago. At worst the handle
  // has a stopped worker started again.
  if (!dispatch.in_battle) JOUST_TRY(RequireStillServing(store_, dispatch.submission.id));
  const GenerationQueue::Request& place = dispatch.place;
  const net::Cancelled cancelled = [&] {
    return place.is_displaced || (dispatch.cancelled && dispatch.cancelled());
  };
  const Seconds timeout = timeouts_.ForRequest(dispatch.member.findings, dispatch.effort);
  ModelClient client(deployer_, *worker, timeout, dispatch.affinity);

  const WorkerActivity::Request activity{worker->name, place.caller.is_application(),
                                         dispatch.effort > 1, Now()};
  // Else a developer's long requests could pass a worker off as hung, and have it killed.
  if (const bool meets_long_request = activity_.Begin(activity);
      activity.is_applications || !meets_long_request)
    client.ReportSilence();
  Result<T> outcome = call(client, timeout, cancelled);
  if (!outcome && !place.has_begun && outcome.error().code == Code::kUnavailable) {
    // The worker may have died under the request. Nothing has been passed on yet, so its successor
    // gets one try.
    SleepFor(Deployer::kTimeToNotice);
    outcome = call(client, timeout, cancelled);
  }
  const bool had_to_wait = activity_.End(activity, outcome.has_value(), Now());
  if (outcome) return outcome;
  if (place.is_displaced) return Displaced();
  if (outcome.error().code != Code::kTimeout || !had_to_wait) return outcome;
  return Fail(Code::kBusy,
              "The model was busy with other requests, and gave no reply within {:.3g} s. Try "
              "again in a moment.",
              timeout.count());
}

Result<Answer> Responder::AskWorker(const Submission& submission, const ChatRequest& request,
                                    GenerationQueue::Request& place, bool in_battle) {
  JOUST_TRY(RequireServing(submission));
  const bool is_blend = submission.settings.is_blend();
  const auto members =
      is_blend ? JOUST_TRY(MembersOf(store_, submission)) : std::vector<Submission>();
  // With a seed, a blend still changes member from turn to turn.
  const Submission& member = is_blend ? PickMember(members, request.seed.value_or(RandomSeed()) +
                                                                request.conversation.history.size())
                                      : submission;
  model::GenerationParams generation = request.overrides.Over(member.settings.generation);
  generation.max_output_tokens = std::min(generation.max_output_tokens, MostOutputTokens(member));
  const double effort = model::Effort(generation, member.settings.generation);

  const Dispatch dispatch{submission,          member,   place, request.cancelled, effort,
                          AffinityOf(request), in_battle};
  const wire::TextSink sink = [&](std::string_view text) {
    place.has_begun = true;
    request.sink(text);
  };
  const auto call = [&](const ModelClient& client, Seconds timeout,
                        const net::Cancelled& cancelled) {
    wire::PredictRequest predict = RequestFor(member, request.conversation);
    predict.generation = generation;
    predict.seed = request.seed;
    predict.caller = request.caller;
    return client.Predict(std::move(predict), timeout, cancelled, request.sink ? sink : nullptr);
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

  const GenerationQueue::Ticket ticket = JOUST_TRY(queue_.Enter(request.caller, 1));
  const Stopwatch stopwatch;
  const Dispatch dispatch{submission,  member, *ticket, cancelled, EffortOf(member, request),
                          RandomHex(8)};
  const wire::SendEvent relay = [&](const Json& chunk) {
    ticket->has_begun = true;
    send(chunk);
  };
  auto answer = Send<wire::CompletionUsage>(
      dispatch, [&](const ModelClient& client, Seconds timeout, const net::Cancelled& gone) {
        return client.Complete(request, timeout, gone, relay);
      });
  if (answer) {
    meter_.Replied(stopwatch.Elapsed(), answer->prompt_tokens, answer->completion_tokens);
  } else {
    meter_.Failed(answer.error().code);
  }
  return answer;
}

Result<Answer> Responder::AskAndMeter(const Submission& submission, const ChatRequest& request,
                                      GenerationQueue::Request& place, bool in_battle) {
  const Stopwatch stopwatch;
  Result<Answer> answer = AskWorker(submission, request, place, in_battle);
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
  const GenerationQueue::Ticket ticket = JOUST_TRY(queue_.Enter(request.caller, 1));
  return AskAndMeter(submission, request, *ticket, false);
}

Result<std::pair<Result<Answer>, Result<Answer>>> Responder::RespondWithBoth(
    const Submission& a, const Submission& b, const ChatRequest& request) {
  const GenerationQueue::Ticket ticket = JOUST_TRY(queue_.Enter(request.caller, 2));
  using Task = std::packaged_task<Result<Answer>()>;
  Task ask_a([&] { return AskAndMeter(a, request, *ticket, true); });
  const auto ask_b = std::make_shared<Task>([&] { return AskAndMeter(b, request, *ticket, true); });
  std::future<Result<Answer>> from_b = ask_b->get_future();
  second_sides_.Run([ask_b] { (*ask_b)(); });
  // A task keeps its exception, so this frame outlasts the other thread's use of it.
  ask_a();
  from_b.wait();
  if (ticket->is_displaced) return Displaced();
  return std::pair(ask_a.get_future().get(), from_b.get());
}

}  // namespace joust::control
