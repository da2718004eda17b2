#include "base/text.h"
#include "protocol/nullable.h"
#include "service/keys.h"
#include "web/timeline.h"
#include "web/visit.h"

namespace joust::web {
namespace {

Result<> RequireAdmin(const Visit& visit) {
  return RequireRole(JOUST_TRY(visit.Account()), Role::kAdmin, "look after the server");
}

// Those that should run, each with what the deployer says of it.
Result<Json> WorkersView(const Workshop& shop) {
  Json workers = Json::object();
  const std::vector<Holding> holdings = JOUST_TRY(AllHoldings(shop.store, shop.options.capacity));
  for (const Holding& holding : holdings) {
    for (const WorkerSpec& spec : holding.workers) {
      if (!workers.contains(spec.name)) {
        const WorkerState state =
            shop.deployer.Find(spec.name).value_or(WorkerState{.since = Now()});
        const bool down = state.phase == WorkerState::Phase::kDown;
        workers[spec.name] = {{"phase", kPhaseNames[state.phase]},
                              {"since", FormatTime(state.since)},
                              {"failure", down ? state.failure.message : ""},
                              {"memory", spec.memory}};
      }
      workers[spec.name]["submissions"].push_back(holding.submission_id);
    }
  }
  return Json{{"each", std::move(workers)},
              {"memory", MemoryOf(holdings)},
              {"budget", OrNull(shop.options.capacity.memory)}};
}

Result<Json> WorkView(Store& store) {
  Json work = Json::array();
  for (const Submission& each : JOUST_TRY(
           store.ListSubmissions({Status::kPending, Status::kDeployed, Status::kProtected}))) {
    if (each.stage == Stage::kDone) continue;
    const std::string doing = each.progress ? each.progress->activity : "Queued";
    work.push_back({{"id", each.id},
                    {"evaluation", IsEvaluation(each.stage)},
                    {"stage", TitleOf(each.stage)},
                    {"doing", each.findings.waiting.empty() ? doing : each.findings.waiting}});
  }
  return work;
}

Page AdminPage(const Visit& visit, const std::string& new_key,
               const std::optional<Error>& problem) {
  const Workshop& shop = visit.console.shop;
  Json keys = Json::array();
  for (const StoredKey& key : JOUST_TRY(shop.store.keys().List())) {
    keys.push_back({{"id", KeyId(key)},
                    {"name", key.principal.name},
                    {"role", kRoleNames[key.principal.role]},
                    {"created", FormatTime(key.created)}});
  }
  Json workers = JOUST_TRY(WorkersView(shop));
  Json work = JOUST_TRY(WorkView(shop.store));
  const GenerationQueue::State replies = shop.generation_queue.state();
  return visit.Render("admin.html",
                      {{"workers", std::move(workers)},
                       {"work", std::move(work)},
                       {"replies", {{"length", replies.length}, {"bound", replies.bound}}},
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
  const std::optional<Role> role = kRoleNames.Find(visit.Field("role"));
  if (!role) return Fail(Code::kInvalid, "That is no role. Choose {}.", kRoleNames.Choices());
  const Result<std::string> key =
      CreateKey(visit.services.store, {std::string(Trim(visit.Field("name"))), *role});
  return key ? AdminPage(visit, *key, {}) : AdminPage(visit, "", key.error());
}

Page TakeRevocation(const Visit& visit) {
  JOUST_TRY(RequireAdmin(visit));
  JOUST_TRY(RevokeKey(visit.services.store, visit.parameter()));
  return Redirect("/admin#keys");
}

}  // namespace

std::vector<ConsoleRoute> AdminRoutes() {
  using enum ConsoleRoute::Kind;
  return {{kView, "/admin", ShowAdmin},
          {kForm, "/admin/keys", TakeNewKey},
          {kForm, "/admin/keys/{}/revoke", TakeRevocation}};
}

}  // namespace joust::web
