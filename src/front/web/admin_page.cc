#include "base/hash.h"
#include "base/text.h"
#include "front/web/timeline.h"
#include "front/web/visit.h"
#include "wire/envelope.h"
#include "wire/nullable.h"

namespace joust::front::web {
namespace {

Result<> RequireAdmin(const Visit& visit) {
  return control::RequireRole(JOUST_TRY(visit.Account()), control::Role::kAdmin,
                              "look after the server");
}

// Those that should run, each with what the deployer says of it.
Result<Json> WorkersView(control::Monitor& monitor) {
  Json workers = Json::object();
  const std::vector<control::Allocation> allocations = JOUST_TRY(monitor.Allocations());
  for (const control::Allocation& allocation : allocations) {
    for (const control::WorkerSpec& spec : control::WithRewardWorkers(allocation.workers)) {
      if (!workers.contains(spec.name)) {
        const control::WorkerState state =
            monitor.FindWorker(spec.name).value_or(control::WorkerState{.since = Now()});
        const bool down = state.phase == control::WorkerState::Phase::kDown;
        workers[spec.name] = {{"phase", control::kPhaseNames[state.phase]},
                              {"since", FormatTime(state.since)},
                              {"failure", down ? state.failure.message : ""},
                              {"memory", spec.memory}};
      }
      workers[spec.name]["submissions"].push_back(allocation.submission_id);
    }
  }
  return Json{{"each", std::move(workers)},
              {"memory", control::MemoryOf(allocations)},
              {"budget", wire::OrNull(monitor.memory_budget())}};
}

Result<Json> WorkView(control::Submissions& submissions) {
  Json work = Json::array();
  for (const control::Submission& each : JOUST_TRY(submissions.ListAll(
           {control::Status::kPending, control::Status::kDeployed, control::Status::kProtected}))) {
    if (each.stage == control::Stage::kDone) continue;
    const std::string doing = each.progress ? each.progress->activity : "Queued";
    work.push_back({{"id", each.id},
                    {"evaluation", control::IsEvaluation(each.stage)},
                    {"stage", TitleOf(each.stage)},
                    {"doing", each.findings.waiting.empty() ? doing : each.findings.waiting}});
  }
  return work;
}

Page AdminPage(const Visit& visit, const std::string& new_key,
               const std::optional<Error>& problem) {
  Services& services = visit.services;
  Json keys = Json::array();
  for (const control::StoredKey& key : JOUST_TRY(services.keys.List())) {
    keys.push_back({{"id", control::KeyId(key)},
                    {"name", key.principal.name},
                    {"role", control::kRoleNames[key.principal.role]},
                    {"created", FormatTime(key.created)}});
  }
  Json workers = JOUST_TRY(WorkersView(services.monitor));
  Json work = JOUST_TRY(WorkView(services.submissions));
  Json voters = JOUST_TRY(services.voter_rules.Overview());
  for (Json& each : voters["excluded"]) each["digest"] = Sha256(StringOr(each, "voter"));
  Json champion = JOUST_TRY(services.champion.Show());
  Json characters = Json::array();
  for (const wire::Character& each : JOUST_TRY(services.characters.List())) {
    characters.push_back({{"name", each.name},
                          {"digest", Sha256(each.name)},
                          {"memory", Excerpt(each.memory, 200)}});
  }
  Json webhooks = JOUST_TRY(services.webhooks.List(JOUST_TRY(visit.Account())));
  const control::GenerationQueue::State replies = services.monitor.generation_queue();
  return visit.Render("admin.html",
                      {{"workers", std::move(workers)},
                       {"work", std::move(work)},
                       {"replies", {{"length", replies.length}, {"bound", replies.bound}}},
                       {"voters", std::move(voters)},
                       {"champion", std::move(champion)},
                       {"characters", std::move(characters)},
                       {"webhooks", std::move(webhooks["webhooks"])},
                       {"keys", std::move(keys)},
                       {"new_key", new_key},
                       {"key_name", visit.Field("name")}},
                      problem);
}

Page ShowAdmin(const Visit& visit) {
  JOUST_TRY(RequireAdmin(visit));
  return AdminPage(visit, "", {});
}

Page TakeNewKey(const Visit& visit) {
  JOUST_TRY(RequireAdmin(visit));
  const std::optional<control::Role> role = control::kRoleNames.Find(visit.Field("role"));
  if (!role)
    return Fail(Code::kInvalid, "That is not a role. Choose {}.", control::kRoleNames.Choices());
  const Result<std::string> key =
      visit.services.keys.Create({std::string(Trim(visit.Field("name"))), *role});
  return key ? AdminPage(visit, *key, {}) : AdminPage(visit, "", key.error());
}

Page TakeRevocation(const Visit& visit) {
  JOUST_TRY(RequireAdmin(visit));
  JOUST_TRY(visit.services.keys.Revoke(visit.parameter()));
  return Redirect("/admin#keys");
}

// A form could not carry every name that a voter may have, so it has a digest of theirs.
Page TakeInclusion(const Visit& visit) {
  JOUST_TRY(RequireAdmin(visit));
  control::VoterRules& rules = visit.services.voter_rules;
  for (const Json& each : JOUST_TRY(rules.ListExcluded())) {
    const std::string voter = StringOr(each, "voter");
    if (Sha256(voter) != visit.Field("digest")) continue;
    JOUST_TRY(rules.Include(JOUST_TRY(visit.Account()).name, voter));
  }
  return Redirect("/admin#voters");
}

Page TakeCard(const Visit& visit) {
  return visit.services.characters.Install(JOUST_TRY(visit.Account()), visit.request.body)
      .transform(wire::JsonResponse);
}

// It has a digest of the name, as the form above has.
Page TakeCharacterRemoval(const Visit& visit) {
  JOUST_TRY(RequireAdmin(visit));
  control::Characters& characters = visit.services.characters;
  for (const wire::Character& each : JOUST_TRY(characters.List())) {
    if (Sha256(each.name) == visit.Field("digest"))
      JOUST_TRY(characters.Remove(JOUST_TRY(visit.Account()), each.name));
  }
  return Redirect("/admin#characters");
}

}  // namespace

std::vector<ConsoleRoute> AdminRoutes() {
  using enum ConsoleRoute::Kind;
  return {{kView, "/admin", ShowAdmin},
          {kForm, "/admin/voters/include", TakeInclusion},
          {kCall, "/admin/characters", TakeCard},
          {kForm, "/admin/characters/remove", TakeCharacterRemoval},
          {kForm, "/admin/keys", TakeNewKey},
          {kForm, "/admin/keys/{}/revoke", TakeRevocation}};
}

}  // namespace joust::front::web
