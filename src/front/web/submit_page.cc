#include <ranges>

#include <fmt/ranges.h>
#include "base/text.h"
#include "front/web/submit_form.h"
#include "front/web/visit.h"
#include "model/format_presets.h"
#include "wire/envelope.h"

namespace joust::front::web {
namespace {

bool IsAuto(const net::Form& form) { return net::FieldOf(form, "preset") == "auto"; }

// Each with the fields that choosing it fills, as a query.
Json PresetsView(const net::Form& form) {
  Json presets = Json::array();
  for (const model::FormatPreset& preset : model::FormatPresets()) {
    net::Form fields = FormOf(
        {.generation = {.stopping_words = preset.stopping_words}, .formatter = preset.formatter});
    std::erase_if(fields, [](const auto& field) {
      return !field.first.starts_with("formatter.") && !field.first.ends_with("stopping_words");
    });
    const bool chosen = !IsAuto(form) && std::ranges::all_of(fields, [&](const auto& field) {
      return !field.first.ends_with("_template") || net::FieldOf(form, field.first) == field.second;
    });
    presets.push_back({{"name", preset.name},
                       {"title", preset.title},
                       {"fields", net::EncodeForm(fields)},
                       {"chosen", chosen}});
  }
  return presets;
}

Json PreviewOf(const model::Formatter& formatter) {
  const model::Conversation sample{
      .memory = "Marlow keeps a lighthouse, and loves a story.",
      .prompt = "A storm is rising.",
      .bot_name = "Marlow",
      .history = {{"Marlow", "Come in, the kettle is on."}, {"user", "Do ships still pass here?"}}};
  Json pieces = Json::array();
  for (const auto& [text, from_template] : model::Format(formatter, sample)) {
    pieces.push_back({{"text", text}, {"from_template", from_template}});
  }
  return pieces;
}

net::Response SubmitPage(const Visit& visit, const net::Form& form, const Faults& faults = {},
                         std::optional<Error> problem = {}) {
  if (problem && !visit.Field("hf_auth_token").empty()) {
    problem->message += " Paste the Hub token again too: Joust never puts it into a page.";
  }
  return visit.Render(
      "submit.html",
      {{"fields", FormView(form, faults)},
       {"presets", PresetsView(form)},
       {"auto", IsAuto(form)},
       {"reward_faults", std::ranges::any_of(faults | std::views::keys,
                                             [](const auto& name) {
                                               return name.starts_with("reward_formatter");
                                             })}},
      problem);
}

Page BlendPage(const Visit& visit, const model::Settings& blend,
               const std::optional<Error>& problem) {
  Json choices = Json::array();
  for (const control::Submission& each :
       JOUST_TRY(visit.services.submissions.List(JOUST_TRY(visit.Account())))) {
    const bool chosen = std::ranges::contains(blend.members, each.id);
    if (!chosen && (!control::IsServing(each.status) || each.settings.is_blend())) continue;
    choices.push_back({{"id", each.id}, {"name", control::DisplayName(each)}, {"chosen", chosen}});
  }
  return visit.Render("blend.html",
                      {{"choices", std::move(choices)},
                       {"name", blend.model_name},
                       {"is_private", blend.audience.is_private},
                       {"readers", fmt::format("{}", fmt::join(blend.audience.readers, "\n"))}},
                      problem);
}

Page ShowSubmit(const Visit& visit) {
  const control::Principal caller = JOUST_TRY(visit.Account());
  JOUST_TRY(control::RequireRole(caller, control::Role::kDeveloper, "submit models"));
  const std::string from = visit.Field("from");
  const model::Settings settings =
      from.empty() ? model::Settings()
                   : JOUST_TRY(visit.services.submissions.Get(caller, from)).settings;
  return settings.is_blend() ? BlendPage(visit, settings, {}) : SubmitPage(visit, FormOf(settings));
}

Page TakeSubmit(const Visit& visit) {
  const control::Principal caller = JOUST_TRY(visit.Account());
  JOUST_TRY(control::RequireRole(caller, control::Role::kDeveloper, "submit models"));
  const Error marked{Code::kInvalid, "Nothing was submitted. Fix the marked fields."};
  const auto request = ReadForm(visit.form);
  if (!request) return SubmitPage(visit, visit.form, request.error(), marked);
  const Result<std::string> id = visit.services.submissions.Submit(caller, *request);
  if (id) return Redirect("/models/" + *id);
  const Faults faults = FaultsOf(id.error());
  return SubmitPage(visit, visit.form, faults, faults.empty() ? id.error() : marked);
}

// The faults so far, and the prompt unless its format has one.
Page TakePreview(const Visit& visit) {
  const auto whole = ReadForm(visit.form);
  net::Form format{{"model_repo", "owner/name"}};
  for (const auto& field : visit.form) {
    if (field.first.starts_with("formatter.")) format.insert(field);
  }
  const auto alone = ReadForm(format);
  return wire::JsonResponse({{"faults", whole.error_or({})},
                             {"pieces", alone ? PreviewOf(alone->settings.formatter) : Json()}});
}

Page ShowBlend(const Visit& visit) { return BlendPage(visit, {}, {}); }

Page TakeBlend(const Visit& visit) {
  const control::Principal caller = JOUST_TRY(visit.Account());
  JOUST_TRY(control::RequireRole(caller, control::Role::kDeveloper, "submit models"));
  model::Settings blend{.model_name = visit.Field("model_name")};
  for (const auto& [name, id] : visit.form) {
    if (name == "member") blend.members.push_back(id);
  }
  blend.audience.is_private = !visit.Field("private").empty();
  const std::string readers = visit.Field("readers");
  for (const std::string_view line : Split(readers, '\n')) {
    if (!Trim(line).empty()) blend.audience.readers.emplace_back(Trim(line));
  }
  const Json body{{"submissions", blend.members},
                  {"model_name", blend.model_name},
                  {"private", blend.audience.is_private},
                  {"readers", blend.audience.readers}};
  const Result<std::string> id =
      wire::ParseBlendRequest(body).and_then([&](const wire::SubmitRequest& request) {
        return visit.services.submissions.Submit(caller, request);
      });
  return id ? Redirect("/models/" + *id) : BlendPage(visit, blend, id.error());
}

}  // namespace

std::vector<ConsoleRoute> SubmitRoutes() {
  using enum ConsoleRoute::Kind;
  return {{kView, "/submit", ShowSubmit},
          {kForm, "/submit", TakeSubmit},
          {kCall, "/submit/preview", TakePreview},
          {kView, "/blend", ShowBlend},
          {kForm, "/blend", TakeBlend}};
}

}  // namespace joust::front::web
