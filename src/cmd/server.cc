#include "cmd/server.h"

#include <gperftools/malloc_extension.h>

#include <nlohmann/json.hpp>

#include <algorithm>
#include "cmd/local_trials.h"
#include "control/pipeline/repair_job.h"
#include "control/pipeline/stages.h"
#include "control/pipeline/worker_converter.h"
#include "control/server/database.h"
#include "control/service/teardown.h"
#include "control/service/webhook_job.h"
#include "front/api/caller_limits.h"
#include "front/api/handler.h"
#include "front/api/metrics_route.h"
#include "front/api/openapi.h"
#include "front/web/routes.h"
#include "wire/envelope.h"
#include "wire/openai.h"

namespace joust::cmd {
namespace {

net::Response ErrorForAudience(const net::ErrorRenderer& page, const Error& error,
                               const net::Request& request) {
  if (request.path.starts_with("/v1/")) return wire::OpenAiErrorResponse(error);
  const bool browsing = !request.path.starts_with("/api/") &&
                        net::HeaderOf(request.headers, "accept").starts_with("text/html");
  return browsing ? page(error, request) : wire::ErrorResponse(error);
}

// A text or a battle outlasts its retention period by at most a tenth of that, or ten minutes.
Seconds IntervalOfCleaning(const control::PrivacyOptions& privacy) {
  constexpr Seconds kLongest{600};
  const Seconds retention = std::min(privacy.text_retention.value_or(10 * kLongest),
                                     privacy.unvoted_retention.value_or(10 * kLongest));
  return std::clamp(retention / 10, Seconds(1), kLongest);
}

}  // namespace

Result<std::unique_ptr<Server>> Server::Start(const control::ServerConfig& config) {
  net::PrepareForManyThreads();
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
  // With tcmalloc's usual 32 MiB, a hundred threads keep taking their caches from each other.
  MallocExtension::instance()->SetNumericProperty("tcmalloc.max_total_thread_cache_bytes",
                                                  size_t{128} << 20);
#endif
  std::unique_ptr<control::Store> store = JOUST_TRY(control::OpenStore(config));
  std::unique_ptr<control::DataFolderLock> folder_lock =
      JOUST_TRY(control::DataFolderLock::Acquire(config, *store));
  if (const auto& anchor = config.arena.anchor; anchor && !store->GetSubmission(anchor->id)) {
    Log(Level::kWarning,
        fmt::format("The anchor {} is not a submission, so it has no effect yet.", anchor->id));
  }
  // SQLite has only this server, so whatever is leased belongs to one that has gone.
  if (!config.uses_postgres()) JOUST_TRY(store->jobs().ExpireLeases());

  std::string salt = JOUST_TRY(store->Salt());
  control::Backends backends = JOUST_TRY(control::OpenBackends(config, salt, GetEnv));
  std::unique_ptr<Server> server(new Server(config, std::move(folder_lock), std::move(store),
                                            std::move(backends), std::move(salt)));
  std::vector<net::Route> routes = front::ModelRoutes(server->services_);
  for (const auto more :
       {front::HealthRoutes, front::ChatRoutes, front::ArenaRoutes, front::LeaderboardRoutes,
        front::RatingRoutes, front::VoteRoutes, front::VoterRoutes, front::ChampionRoutes,
        front::ExperimentRoutes, front::TrialRoutes, front::RewardRoutes, front::OpenAiRoutes,
        front::BattleRoutes, front::UserRoutes, front::CharacterRoutes, front::WebhookRoutes}) {
    routes.append_range(more(server->services_));
  }
  routes.push_back(JOUST_TRY(front::OpenApiRoute()));
  routes.push_back(front::MetricsRoute(server->services_, server->http_meter_,
                                       config.metrics == control::MetricsReaders::kAdmin));
  if (config.privacy.is_private) front::RequireKeys(routes, server->services_.keys);
  const front::WebConsole console = front::MakeWebConsole(server->services_);
  const net::ErrorRenderer render = std::bind_front(ErrorForAudience, console.error_page);
  routes.append_range(console.routes);
  front::LimitCallers(routes, std::bind_front(&control::Keys::Recognize, &server->services_.keys),
                      config.request_rate, config.arena.address_header);
  // The console's routes stay closed to other sites, as they go by cookies and addresses.
  const net::CorsPolicy cors{.origins = config.cors_origins, .path_prefixes = {"/v1/", "/api/"}};
  server->http_ = JOUST_TRY(
      net::Server::Start(config.listen, std::move(routes), render, &server->http_meter_, {}, cors));
  LogIfFailed(server->folder_lock_->Announce(server->url()));
  return server;
}

Server::Server(const control::ServerConfig& config,
               std::unique_ptr<control::DataFolderLock> folder_lock,
               std::unique_ptr<control::Store> store, control::Backends backends, std::string salt)
    : options_(config.pipeline),
      folder_lock_(std::move(folder_lock)),
      store_(std::move(store)),
      backends_(std::move(backends)),
      converter_(control::MakeWorkerConverter(options_.worker_program, options_.timeouts.freeze,
                                              *backends_.artifacts, backends_.remote_runner.get())),
      reconciler_(*store_, *backends_.artifacts, *backends_.deployer, options_.capacity),
      artifact_checker_(*store_, *backends_.artifacts, *backends_.deployer,
                        [this] { reconciler_.Wake(); }),
      pipeline_(*store_, MakeStages(), options_.evaluation, options_.private_folders),
      jobs_(store_->jobs(), MakeJobQueues(), [this] { reconciler_.Wake(); }),
      storage_quota_(config.quotas),
      health_(*store_, *backends_.deployer, artifact_checker_, breaker_, config.data),
      responder_(*store_, *backends_.deployer, reconciler_, options_.capacity, options_.timeouts,
                 config.generation_queue),
      audit_(*store_, config.arena),
      leaderboard_(*store_, audit_, options_.evaluation, config.arena.anchor),
      compactor_(*store_),
      services_{
          .keys = control::Keys(*store_),
          .submissions = {*store_, options_.evaluation, [this] { Wake(); },
                          options_.convert.runtimes, config.quotas.records},
          .experiments = {*store_, *backends_.artifacts, options_.capacity, config.experiment_slots,
                          storage_quota_, [this] { Wake(); }},
          .trials = {*store_, options_.evaluation, config.arena.screening, [this] { Wake(); },
                     options_.convert.runtimes, &storage_quota_, config.quotas.records},
          .trial_votes = {*store_, config.arena.screening},
          .rewards = {*store_, options_.convert.default_rewards},
          .chats = {*store_, responder_, storage_quota_, config.privacy.stores_texts},
          .leaderboard = leaderboard_,
          .arena = {*store_, *backends_.deployer, responder_, leaderboard_, breaker_,
                    storage_quota_, options_.evaluation, config.arena, config.privacy.stores_texts},
          .votes = {*store_, storage_quota_},
          .voter_rules = {*store_, audit_, leaderboard_, config.arena},
          .champion = {*store_, leaderboard_, audit_, options_.evaluation, config.records},
          .retirements = {*store_, audit_, options_.evaluation, config.arena, [this] { Wake(); }},
          .monitor = {*store_, *backends_.deployer, options_.capacity, responder_},
          .health = health_,
          .battles = {*store_, config.privacy.owners_read},
          .diagnosis = {*store_, leaderboard_},
          .users = {*store_, audit_, compactor_},
          .characters = control::Characters(*store_),
          .webhooks = {*store_, [this] { Wake(); }},
          .downloads = control::Downloads(*backends_.artifacts),
          .privacy = config.privacy,
          .records = config.records,
          .salt = std::move(salt)},
      rotation_(*store_, *backends_.deployer, leaderboard_, options_, config.arena.matching),
      rater_(Seconds(1), std::bind_front(&Server::Rate, this)),
      auditor_(Seconds(1), std::bind_front(&Server::Audit, this)),
      maintenance_(Seconds(1),
                   [this, grace = config.teardown_after](const std::stop_token&) {
                     LogIfFailed(services_.experiments.Advance(Now()));
                     const Result<bool> rotated = rotation_.Advance(services_.arena.battles_held());
                     LogIfFailed(rotated);
                     if (rotated.value_or(false)) reconciler_.Wake();
                     if (grace) LogIfFailed(control::TearDownExpired(*store_, *grace, Now()));
                     LogIfFailed(folder_lock_->Sweep());
                   }),
      // The wait lets most battles get their vote first, so that they are indexed once.
      indexer_(Seconds(30),
               [this](const std::stop_token& stop) { LogIfFailed(services_.battles.Index(stop)); }),
      cleaner_(IntervalOfCleaning(config.privacy), std::bind_front(&Server::Clean, this)),
      health_checker_(Seconds(0.5), [this](const std::stop_token&) { health_.Check(); }) {}

control::ArtifactBuilder::Tools Server::MakeTools() {
  return {*store_,          *backends_.artifacts, *converter_,
          options_.scratch, options_.disk_quota,  options_.developer_disk_quota};
}

control::Stages Server::MakeStages() {
  using enum control::Stage;
  control::Store& store = *store_;
  control::Deployer& deployer = *backends_.deployer;
  const control::ArtifactBuilder::Tools tools = MakeTools();
  const control::Reservations reservations{store, options_.capacity,
                                           [this] { reconciler_.Wake(); }};
  const control::Timeouts& timeouts = options_.timeouts;
  const control::EvaluationOptions& evaluation = options_.evaluation;
  return {
      {kConvert, control::ConvertStage{store, tools, options_.capacity, options_.convert}},
      {kTemplate, control::TemplateStage{store, deployer, reservations}},
      {kDeploy, control::DeployStage{store, *backends_.artifacts, deployer, timeouts}},
      {kStressCheck, control::StressCheckStage{deployer, timeouts}},
      {kLatencyProfile,
       control::LatencyProfileStage{store, deployer, reservations, timeouts, evaluation}},
      {kSafetyScore,
       control::SafetyScoreStage{store, tools, deployer, reservations, timeouts, evaluation}},
  };
}

std::vector<control::JobQueue> Server::MakeJobQueues() {
  return {
      {.kind = control::JobKind::kDeployment,
       .slots = options_.slots,
       .handler = std::bind_front(&control::Pipeline::Deploy, &pipeline_),
       .has_spare_slot = true},
      {control::JobKind::kRepair, 1,
       [this, repair = control::RepairJob{MakeTools(), options_.private_folders}](
           const control::Job& job, const std::stop_token& stop) {
         return repair(job, stop).transform([this] { artifact_checker_.Wake(); });
       }},
      {control::JobKind::kEvaluation, options_.evaluation.slots,
       std::bind_front(&control::Pipeline::Evaluate, &pipeline_)},
      TrialQueue(*store_, backends_, *converter_, reconciler_, options_),
      {control::JobKind::kWebhook, 2,
       std::bind_front(control::DeliverWebhook, std::ref(store_->webhooks()))},
  };
}

void Server::Rate(const std::stop_token& stop) {
  const Stopwatch stopwatch;
  LogIfFailed(leaderboard_.Refresh());
  // However large the arena, fitting takes at most a fifth of one processor.
  SleepFor(4 * stopwatch.Elapsed(), stop);
}

void Server::Audit(const std::stop_token& stop) {
  const Stopwatch stopwatch;
  LogIfFailed(ActOnVotes(stop));
  // This takes at most a tenth.
  SleepFor(9 * stopwatch.Elapsed(), stop);
}

void Server::Clean(const std::stop_token& stop) {
  LogIfFailed(control::RemoveWhatHasExpired(*store_, services_.privacy, stop));
  LogIfFailed(compactor_.CompactIfDue());
}

// After an upgrade, the champion must be settled before screening moves the ratings. And as it is
// never retired, it must be reviewed before the others are.
Result<> Server::ActOnVotes(const std::stop_token& stop) {
  JOUST_TRY(services_.champion.Current());
  const control::VoteAudit::Ratings ratings = JOUST_TRY(audit_.Screen(stop));
  if (!ratings) return {};
  JOUST_TRY(services_.champion.Review(*ratings));
  return services_.retirements.Enforce(*ratings);
}

void Server::Wake() {
  jobs_.Wake();
  reconciler_.Wake();
}

}  // namespace joust::cmd
