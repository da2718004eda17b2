#include "base/text.h"
#include "front/api/handler.h"
#include "front/api/paging.h"
#include "wire/chat.h"
#include "wire/envelope.h"
#include "wire/nullable.h"

namespace joust::front {
namespace {

Result<control::Submission> Own(const KeyedCall& call) {
  return call.services.submissions.Get(call.caller, call.parameter());
}

Result<Json> Enter(const KeyedCall& call, const wire::SubmitRequest& request) {
  const std::string id = JOUST_TRY(call.services.submissions.Submit(call.caller, request));
  return Json{{"submission_id", id}};
}

Result<Json> Submit(const KeyedCall& call) {
  return Enter(call, JOUST_TRY(call.Body().and_then(wire::ParseSubmitRequest)));
}

Result<Json> SubmitBlend(const KeyedCall& call) {
  return Enter(call, JOUST_TRY(call.Body().and_then(wire::ParseBlendRequest)));
}

// Chaiverse runs a developer's Python function on its servers.
Result<Json> RefuseFunction(const KeyedCall& call) {
  JOUST_TRY(control::RequireRole(call.caller, control::Role::kDeveloper, "submit models"));
  return Fail(Code::kUnsupported,
              "Joust never runs submitted Python source. Submit a Hugging Face repo with a "
              "formatter, or a blend of deployed submissions.");
}

Result<Json> Resubmit(const KeyedCall& call) {
  const control::Submission original = JOUST_TRY(Own(call));
  const Json changes = Trim(call.request.body).empty() ? Json() : JOUST_TRY(call.Body());
  wire::SubmitRequest request = JOUST_TRY(wire::Amend(original.settings, changes));
  // A key never follows to another address.
  const auto address = [](const model::Settings& settings) {
    return Split(settings.model_repo, '#')[0];
  };
  if (request.upstream_key.empty() && address(request.settings) == address(original.settings)) {
    request.upstream_key = original.upstream_key;
  }
  return Enter(call, request);
}

Result<net::Response> ListOwn(const KeyedCall& call) {
  std::vector<control::Submission> own = JOUST_TRY(call.services.submissions.List(call.caller));
  Pager pager = JOUST_TRY(Pager::For(call.request));
  Json statuses = Json::object();
  for (const control::Submission& submission :
       pager.Select(std::move(own), &control::Submission::id)) {
    statuses[submission.id] = control::kStatusNames[submission.status];
  }
  return pager.Respond(statuses);
}

Result<Json> DeleteModel(const KeyedCall& call) {
  JOUST_TRY(call.services.submissions.Delete(call.caller, call.parameter()));
  return Json{{"submission_id", call.parameter()}, {"status", "deleted"}};
}

Result<Json> ShowModel(const KeyedCall& call) {
  // The log is read second, so a final status always comes with the line that explains it.
  const control::Submission submission = JOUST_TRY(Own(call));
  const std::vector<LogEntry> log =
      JOUST_TRY(call.services.submissions.ReadLog(call.caller, submission.id));
  const control::Standing standing = JOUST_TRY(call.services.Standings({submission})).front();
  Json record = control::RecordOf(standing, call.services.records);
  Json& logs = record["logs"] = Json::array();
  for (const auto& [time, level, text] : log) {
    logs.push_back(
        {{"timestamp", FormatTime(time)}, {"level", kLevelNames[level]}, {"entry", text}});
  }
  return record;
}

Result<Json> ShowFlagged(const KeyedCall& call) {
  Json list = Json::array();
  for (const control::FlaggedReply& flagged :
       JOUST_TRY(call.services.submissions.ReadFlagged(call.caller, call.parameter()))) {
    list.push_back({{"conversation", wire::ToJson(flagged.conversation)},
                    {"reply", flagged.reply},
                    {"unsafe", flagged.unsafe},
                    {"label", flagged.label}});
  }
  return list;
}

Result<Json> SetAudience(const KeyedCall& call) {
  const model::Audience audience = JOUST_TRY(call.Body().and_then(wire::ParseAudience));
  JOUST_TRY(call.services.submissions.SetAudience(call.caller, call.parameter(), audience));
  return Json{{"submission_id", call.parameter()},
              {"private", audience.is_private},
              {"readers", audience.readers}};
}

Result<Json> ShowSource(const KeyedCall& call) {
  const model::ModelFacts model = JOUST_TRY(Own(call)).findings.model;
  if (model.commit.empty()) {
    return Fail(Code::kConflict,
                "{} has no converted source. Choose a model that Joust has run itself.",
                call.parameter());
  }
  return Json{{"source", model::PinnedSource(model)}, {"base", wire::OrNull(model.base)}};
}

Result<net::Response> SendWeights(const KeyedCall& call) {
  static constexpr uint64_t kPieceBytes = 1 << 20;
  const auto file = std::make_shared<File>(
      JOUST_TRY(call.services.downloads.OpenWeights(call.caller, JOUST_TRY(Own(call)))));
  const uint64_t size = JOUST_TRY(file->Size());
  auto next_piece = [file, size, sent = uint64_t{0}] mutable -> Result<std::optional<std::string>> {
    if (sent == size) return std::nullopt;
    std::string piece(std::min(kPieceBytes, size - sent), '\0');
    JOUST_TRY(file->ReadAt(sent, std::as_writable_bytes(std::span(piece))));
    sent += piece.size();
    return piece;
  };
  return net::Response{.headers = {{"content-type", "application/octet-stream"}},
                       .stream = std::move(next_piece)};
}

Result<Json> Act(control::Action action, const KeyedCall& call) {
  const control::Status status =
      JOUST_TRY(call.services.submissions.Act(call.caller, call.parameter(), action));
  return Json{{"submission_id", call.parameter()}, {"status", control::kStatusNames[status]}};
}

}  // namespace

std::vector<net::Route> ModelRoutes(Services& services) {
  std::vector<net::Route> routes{
      {"POST", "/api/models/submit", Keyed(services, Submit)},
      {"POST", "/api/models/submit_blend", Keyed(services, SubmitBlend)},
      {"POST", "/api/models/submit_function", Keyed(services, RefuseFunction)},
      {"GET", "/api/models", KeyedResponse(services, ListOwn)},
      {"GET", "/api/models/", KeyedResponse(services, ListOwn)},
      {"GET", "/api/models/{}", Keyed(services, ShowModel)},
      {"GET", "/api/models/{}/flagged", Keyed(services, ShowFlagged)},
      {"POST", "/api/models/{}/resubmit", Keyed(services, Resubmit)},
      {"POST", "/api/models/{}/delete", Keyed(services, DeleteModel)},
      {"POST", "/api/models/{}/audience", Keyed(services, SetAudience)},
      {"GET", "/api/models/{}/source", Keyed(services, ShowSource)},
      {"GET", "/api/models/{}/weights", KeyedResponse(services, SendWeights)},
  };
  for (size_t i = 0; i < control::kActionNames.names.size(); ++i) {
    const auto action = static_cast<control::Action>(i);
    for (const char* method : {"GET", "POST"}) {
      routes.push_back({method, fmt::format("/api/models/{{}}/{}", control::kActionNames[action]),
                        Keyed(services, std::bind_front(Act, action)), /*takes_head=*/false});
    }
  }
  return routes;
}

}  // namespace joust::front
