#include "base/text.h"

#include "front/api/handler.h"
#include "wire/chat_completion.h"
#include "wire/completion.h"
#include "wire/envelope.h"

namespace joust::front {
namespace {

std::unexpected<Error> NoSuchModel(std::string_view name) {
  if (name == control::kChampion) {
    return Fail(Code::kNotFound,
                "There is no champion, as no model is in the arena. Deploy one, and wait for its "
                "safety score if this server asks for one.");
  }
  return Fail(Code::kNotFound,
              "There is no model '{}' to chat with. Use {}, or another id from /v1/models.",
              Excerpt(name), control::kChampion);
}

// Those that the caller can chat with now.
Result<std::vector<wire::ModelCard>> ModelCards(const KeyedCall& call) {
  std::vector<wire::ModelCard> cards;
  if (const auto champion = JOUST_TRY(call.services.champion.Current())) {
    cards.emplace_back(std::string(control::kChampion), champion->created, champion->developer,
                       champion->id);
  }
  for (const control::Submission& each : JOUST_TRY(call.services.submissions.ListVisible(
           call.caller, {control::Status::kDeployed, control::Status::kProtected}))) {
    cards.emplace_back(each.id, each.created, each.developer);
  }
  if (!control::RequireRole(call.caller, control::Role::kApp, "")) return cards;
  for (const control::Experiment& each :
       JOUST_TRY(call.services.experiments.ListRunning(call.caller))) {
    cards.emplace_back(each.name, each.created, each.owner);
  }
  return cards;
}

Result<net::Response> ListModelCards(const KeyedCall& call) {
  return wire::JsonResponse(wire::ModelList(JOUST_TRY(ModelCards(call))));
}

Result<net::Response> ShowModelCard(const KeyedCall& call) {
  const std::vector<wire::ModelCard> cards = JOUST_TRY(ModelCards(call));
  const auto found = std::ranges::find(cards, call.parameter(), &wire::ModelCard::id);
  if (found == cards.end()) return NoSuchModel(call.parameter());
  return wire::JsonResponse(wire::ToJson(*found));
}

template <typename T>
Result<bool> IsFound(const Result<T>& lookup) {
  if (lookup || lookup.error().code == Code::kNotFound) return lookup.has_value();
  return std::unexpected(lookup.error());
}

// The id of the submission that `name` stands for. Nothing if it may be an experiment, which come
// last, as their names are anyone's to choose.
Result<std::optional<std::string>> FindSubmission(const KeyedCall& call, const std::string& name) {
  Services& services = call.services;
  if (name == control::kChampion) {
    const std::optional<control::Submission> champion = JOUST_TRY(services.champion.Current());
    if (!champion) return NoSuchModel(name);
    return champion->id;
  }
  if (JOUST_TRY(IsFound(services.submissions.GetVisible(call.caller, name)))) return name;
  if (JOUST_TRY(IsFound(services.experiments.GetVisible(call.caller, name)))) return std::nullopt;
  return NoSuchModel(name);
}

Result<control::Reply> DraftReply(const KeyedCall& call,
                                  const wire::ChatCompletionRequest& request) {
  Services& services = call.services;
  const std::string& name = request.model;
  if (const auto id = JOUST_TRY(FindSubmission(call, name))) {
    return control::Reply{.owner = call.caller.name, .submission_id = *id};
  }
  JOUST_TRY(control::RequireRole(call.caller, control::Role::kApp, "chat in an experiment"));
  if (request.user_id.empty()) {
    return Fail({.code = Code::kInvalid, .subject = "user"},
                "user is missing. Add it, as it decides the experiment's arm.");
  }
  return services.chats.DraftInExperiment(call.caller, name, request.user_id);
}

Result<wire::Completion> CompleteChat(control::Chats& chats, const model::Caller& caller,
                                      const control::Reply& draft,
                                      const wire::ChatCompletionRequest& request,
                                      const net::Cancelled& cancelled, const wire::TextSink& sink) {
  const control::ChatRequest chat{.conversation = request.conversation,
                                  .user_id = request.user_id,
                                  .conversation_id = request.conversation_id,
                                  .seed = request.seed,
                                  .cancelled = cancelled,
                                  .overrides = request.overrides,
                                  .sink = sink,
                                  .tags = request.tags,
                                  .caller = caller};
  return wire::CompletionOf(JOUST_TRY(chats.Take(draft, chat)).answer.prediction, request.n);
}

Result<net::Response> AnswerChatCompletion(const KeyedCall& call) {
  wire::ChatCompletionRequest request =
      JOUST_TRY(call.Body().and_then(wire::ParseChatCompletionRequest));
  control::Reply draft = JOUST_TRY(DraftReply(call, request));
  const wire::CompletionLabel label =
      wire::NewCompletionLabel(wire::Dialect::kChat, draft.submission_id, request.warnings);
  LogWarnings(request.warnings);
  draft.id = label.id;  // So feedback needs nothing that OpenAI's clients do not keep.
  control::Chats& chats = call.services.chats;
  const model::Caller caller = CallerOf(call.caller);
  if (!request.streaming.wanted) {
    return wire::JsonResponse(wire::ToJson(
        label, JOUST_TRY(CompleteChat(chats, caller, draft, request, call.request.cancelled, {}))));
  }
  auto produce = [&chats, caller, draft, label, request = std::move(request)](
                     const wire::SendEvent& send, const net::Cancelled& cancelled) -> Result<> {
    wire::ChunkWriter chunks(label, request.streaming, send);
    const auto add = [&](std::string_view text) { chunks.Add(0, text); };
    chunks.Finish(JOUST_TRY(CompleteChat(chats, caller, draft, request, cancelled, add)));
    return {};
  };
  return wire::StreamEvents(std::move(produce), call.request.cancelled, wire::OpenAiErrorResponse);
}

Result<std::string> SubmissionToComplete(const KeyedCall& call, const std::string& name) {
  if (name.empty()) {
    return Fail({.code = Code::kInvalid, .subject = "model"},
                "model is missing. Give {}, or another id from /v1/models.", control::kChampion);
  }
  if (const auto id = JOUST_TRY(FindSubmission(call, name))) return *id;
  return Fail({.code = Code::kUnsupported, .subject = "model"},
              "{} is an experiment, which takes only chats. Use /v1/chat/completions.", name);
}

Result<net::Response> AnswerTextCompletion(const KeyedCall& call) {
  wire::CompletionRequest request = JOUST_TRY(call.Body().and_then(wire::ParseCompletionRequest));
  const std::string id = JOUST_TRY(SubmissionToComplete(call, request.model));
  request.caller = CallerOf(call.caller);
  const bool streams = request.streaming.wanted;
  LogWarnings(request.warnings);
  const auto produce = [&chats = call.services.chats, id, request = std::move(request)](
                           const wire::SendEvent& send, const net::Cancelled& cancelled) {
    wire::CompletionLabel label =
        wire::NewCompletionLabel(wire::Dialect::kText, id, request.warnings);
    return chats.Complete(id, request, cancelled, [&](const Json& part) {
      send(wire::Relabelled(label, part));
      label.warnings.clear();
    });
  };
  if (streams)
    return wire::StreamEvents(produce, call.request.cancelled, wire::OpenAiErrorResponse);
  net::Response response;
  JOUST_TRY(produce([&](const Json& whole) { response = wire::JsonResponse(whole); },
                    call.request.cancelled));
  return response;
}

}  // namespace

std::vector<net::Route> OpenAiRoutes(Services& services) {
  return {
      {"POST", "/v1/chat/completions", KeyedResponse(services, AnswerChatCompletion)},
      {"POST", "/v1/completions", KeyedResponse(services, AnswerTextCompletion)},
      {"GET", "/v1/models", KeyedResponse(services, ListModelCards)},
      {"GET", "/v1/models/{}", KeyedResponse(services, ShowModelCard)},
  };
}

}  // namespace joust::front
