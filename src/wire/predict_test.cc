#include "wire/predict.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "net/server.h"
#include "support/testing.h"
#include "wire/envelope.h"
#include "wire/events.h"
#include "wire/field_json.h"
#include "wire/field_text.h"

namespace joust::wire {
namespace {

TEST(PredictRequest, SurvivesARoundTrip) {
  const Json sent = ToJson(PredictRequest{.conversation = {"m", "p", "B", "U", {{"user", "hi"}}},
                                          .formatter = {.bot_template = "{message}"},
                                          .generation = {.best_of = 3},
                                          .seed = UINT64_MAX,
                                          .ignore_eos = true});
  const PredictRequest received = Must(ParsePredictRequest(sent));
  EXPECT_EQ(received.seed, UINT64_MAX);
  EXPECT_EQ(received.conversation.history.at(0).text, "hi");
  EXPECT_EQ(ToJson(received), sent);
}

TEST(PredictRequest, IsDumpedAsNlohmannWouldDumpIt) {
  std::string ascii;
  for (char c = 0; c < 0x7F; ++c) ascii += c;
  const PredictRequest full{
      .conversation =
          {ascii, "{", "é\xF0\x9F", "[", {{"user", "\x7F"}, {"bot", "", "Ann", true}}, true},
      .generation =
          {.sampling = {.temperature = 0.1 + 0.2, .top_p = NAN, .min_p = 1e-7, .top_k = -1},
           .stopping_words = {"", "\n"}},
      .seed = UINT64_MAX,
      .cache_prompt = false,
      .adapter = "a",
      .caller = {model::CallerKind::kVisitor, "Ann"}};
  for (const PredictRequest& request :
       {full, PredictRequest{.generation = {.stopping_words = {}}}}) {
    EXPECT_EQ(Json::parse(DumpFields(request)),
              Json::parse(ToJson(request).dump(-1, ' ', false, Json::error_handler_t::replace)));
  }
  EXPECT_EQ(DumpJson(ascii), Json(ascii).dump());
}

TEST(JsonTextWriter, SpellsABoolAsTheFieldsWord) {
  constexpr std::array<std::string_view, 2> kWords{"off", "on"};
  std::string text = "{";
  JsonTextWriter{text}({.key = "word", .choices = kWords}, true);
  JsonTextWriter{text}({.key = "plain"}, true);
  EXPECT_EQ(text, R"({"word":"on","plain":true)");
}

TEST(PredictRequest, AFaultInTheHistoryNamesItsTurn) {
  const auto parse = [](const char* text) { return ParsePredictRequest(Json::parse(text)); };
  EXPECT_TRUE(Fails(parse("{}"), Code::kInvalid, "chat_history is missing"));
  EXPECT_TRUE(
      Fails(parse(R"({"chat_history": "hi"})"), Code::kInvalid, "a list of {sender, message}"));
  EXPECT_TRUE(
      Fails(parse(R"({"chat_history": [{"sender": "user", "message": "a"}, {"sender": "user"}]})"),
            Code::kInvalid, "chat_history[1].message is missing"));
}

TEST(Predict, KeepsTheSubjectOfAWorkersRefusal) {
  const Error refusal{
      .code = Code::kInvalid, .message = "No room.", .subject = "max_output_tokens"};
  const net::Handler at_once = [&](const net::Request&) { return KServeErrorResponse(refusal); };
  const net::Handler midway = [&](const net::Request& request) {
    const auto produce = [&](const SendEvent& send, const net::Cancelled&) -> Result<> {
      send({{"text", "Hel"}});
      return std::unexpected(refusal);
    };
    return StreamEvents(produce, request.cancelled, WorkerStreamErrorResponse);
  };
  const auto ask = [](const net::Handler& handler, const TextSink& sink) {
    const auto worker = Must(net::Server::Start(
        {"127.0.0.1", 0}, {{"POST", "/v1/models/{}", handler}},
        [](const Error& error, const net::Request&) { return ErrorResponse(error); }));
    return Predict({worker->url()}, {}, Seconds(20), {}, sink);
  };
  std::string heard;
  const TextSink listen = [&](std::string_view text) { heard += text; };
  for (const Result<Prediction>& outcome :
       {ask(at_once, {}), ask(at_once, listen), ask(midway, listen)}) {
    ASSERT_TRUE(Fails(outcome, Code::kInvalid, "No room."));
    EXPECT_EQ(outcome.error().subject, "max_output_tokens");
  }
  EXPECT_EQ(heard, "Hel");
}

TEST(Prediction, RanksRealRepliesAboveEchoesWhateverTheirRewards) {
  const Prediction made{
      .candidates = {
          {"", 9}, {.text = "Bot:", .reward = 8, .is_echo = true}, {"Hi.", 1}, {"Hi there.", 2}}};
  std::vector<std::string> texts;
  for (const auto& candidate : FromJson<Prediction>(ToJson(made)).Ranked())
    texts.push_back(candidate.text);
  EXPECT_THAT(texts, testing::ElementsAre("Hi there.", "Hi.", "Bot:", ""));
}

TEST(Prediction, SpellsItsFinishReasonsAsOpenAiDoes) {
  const Json json = ToJson(Prediction{.candidates = {{"a", 0.5, 2, true}, {"b"}}});
  EXPECT_EQ(json["candidates"], Json::parse(R"([
    {"text": "a", "reward": 0.5, "tokens": 2, "finish_reason": "length"},
    {"text": "b", "reward": 0, "tokens": 0, "finish_reason": "stop"}])"));
  EXPECT_EQ(ToJson(FromJson<Prediction>(json)), json);
}

}  // namespace
}  // namespace joust::wire
