#include "wire/comparison.h"

#include <nlohmann/json.hpp>

#include "model/judge_ref.h"
#include "wire/chat.h"
#include "wire/field_json.h"
#include "wire/settings.h"
#include "wire/worker_call.h"

namespace joust::wire {
namespace {

bool IsAnswer(const Json& turns) {
  return turns.is_array() && turns.size() % 2 == 1 && std::ranges::all_of(turns, &Json::is_string);
}

// A list of 1 to kMaxComparedAnswers items, all of which `fits`.
bool IsListOf(const Json& list, const auto& fits) {
  return list.is_array() && !list.empty() && list.size() <= kMaxComparedAnswers &&
         std::ranges::all_of(list, fits);
}

}  // namespace

model::Conversation Continued(model::Conversation conversation,
                              std::span<const std::string> turns) {
  for (size_t i = 0; i < turns.size(); ++i) {
    conversation.history.push_back({i % 2 == 0 ? conversation.bot_name : "user", turns[i]});
  }
  return conversation;
}

Result<ComparisonRequest> ParseComparisonRequest(const Json& body) {
  Fields fields(body);
  ComparisonRequest request{.conversation = ReadConversation(fields)};
  if (const Json& answers = fields.Take("answers"); IsListOf(answers, IsAnswer)) {
    answers.get_to(request.answers);
  } else {
    fields.Expected("answers", fmt::format("1 to {} lists of texts that end with a reply",
                                           kMaxComparedAnswers));
  }
  const auto is_pair = [count = request.answers.size()](const Json& pair) {
    return pair.is_array() && pair.size() == 2 && AsCount(pair[0]).value_or(count) < count &&
           AsCount(pair[1]).value_or(count) < count;
  };
  if (const Json& pairs = fields.Take("pairs"); IsListOf(pairs, is_pair)) {
    pairs.get_to(request.pairs);
  } else {
    fields.Expected("pairs", fmt::format("1 to {} pairs of places among the answers, from 0",
                                         kMaxComparedAnswers));
  }
  fields.ReadField({.key = "rubric", .max = model::kMaxRubricBytes}, request.rubric);
  request.reward_formatter = ReadFormatter(fields.Child("reward_formatter"));
  fields.RejectUnread();
  JOUST_TRY(fields.Check());
  return request;
}

Json ToJson(std::span<const Comparison> comparisons) {
  Json list = Json::array();
  for (const Comparison& each : comparisons) list.push_back(ToJson<Comparison>(each));
  return {{"comparisons", std::move(list)}};
}

Result<std::vector<Comparison>> Compare(const Endpoint& worker, const ComparisonRequest& request,
                                        Seconds timeout, const net::Cancelled& cancelled) {
  Json body = ToJson(request.conversation);
  body.update({{"answers", request.answers},
               {"pairs", request.pairs},
               {"rubric", request.rubric},
               {"reward_formatter", ToJson(request.reward_formatter)}});
  const WorkerCall call{worker, "/v1/models/judge:compare", timeout, cancelled};
  const Json answer = JOUST_TRY(call.Post(DumpJson(body)));
  std::vector<Comparison> comparisons;
  JsonReader{answer}({"comparisons"}, comparisons);
  if (comparisons.size() == request.pairs.size()) return comparisons;
  return Fail(Code::kInternal, "The judge's worker gave no verdicts. Check its version.");
}

}  // namespace joust::wire
