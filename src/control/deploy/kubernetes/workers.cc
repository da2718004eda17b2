#include "control/deploy/kubernetes/workers.h"

#include <mutex>

#include "base/periodic.h"
#include "base/text.h"
#include "control/deploy/kubernetes/pods.h"
#include "control/deploy/kubernetes/worker_objects.h"
#include "wire/adapters.h"
#include "wire/worker_event.h"

namespace joust::control::kubernetes {
namespace {

using enum WorkerState::Phase;

// What keeps a worker from getting pods, or KServe from accepting them.
std::optional<Error> FailureOfOwner(const Json& owner) {
  const Json& model = At(owner, {"status", "modelStatus"});
  const std::string transition = StringOr(model, "transitionStatus");
  if (transition == "InvalidSpec" || transition == "BlockedByFailedLoad") {
    return Error{Code::kUnavailable,
                 fmt::format("KServe reports {}: {}", transition,
                             Excerpt(StringOr(Member(model, "lastFailureInfo"), "message",
                                              "see `kubectl describe inferenceservices`."),
                                     400))};
  }
  const Json& refused = ConditionOf(owner, "ReplicaFailure");
  if (refused.is_null()) return std::nullopt;
  return Error{Code::kUnavailable,
               fmt::format("Its pods are refused ({}). Check the namespace's quota and policies.",
                           Excerpt(StringOr(refused, "message"), 400))};
}

// What the cluster shows of one worker.
struct WorkerView {
  WorkerState state;
  std::string uid;
  std::string ready_pod;
};

// It is ready while one replica is, and down once none can be expected to get there.
WorkerView SightOf(const Json& owner, const Json& pods) {
  WorkerView view{.state = {.name = LabelOf(owner, kWorkerLabel)}, .uid = UidOf(owner)};
  WorkerState& state = view.state;
  if (LabelOf(owner, kProtocolLabel) != kProtocolVersion) {
    state.phase = kDown;
    state.failure = {Code::kUnavailable, "It runs another version of Joust, so it is replaced."};
    return view;
  }
  std::optional<Error> failure;
  bool hope = false;
  for (const Json& pod : pods) {
    if (IsBeingDeleted(pod) || LabelOf(pod, kRunLabel) != LabelOf(owner, kRunLabel)) continue;
    if (const std::optional<std::string> url = UrlOf(pod)) {
      state.replicas.push_back(*url);
      view.ready_pod = NameOf(pod);
    } else if (const std::optional<Error> own = FailureOf(pod, Now())) {
      failure = own;
    } else {
      hope = true;
      state.obstacle = ObstacleOf(pod);
    }
  }
  if (!failure) failure = FailureOfOwner(owner);
  if (!state.replicas.empty()) {
    state.phase = kReady;
    state.endpoint.url = state.replicas.front();
  } else if (failure && !hope) {
    state.phase = kDown;
    state.failure = *failure;
  } else if (failure && state.obstacle.empty()) {
    state.obstacle = failure->message;
  }
  return view;
}

// Start() and Stop() leave orders. One thread carries them out and then looks at the cluster, so
// that no look is older than an order that it should show.
class PodDeployer final : public Deployer {
 public:
  explicit PodDeployer(WorkerObjects objects)
      : objects_(std::move(objects)),
        loop_(Seconds(2), std::bind_front(&PodDeployer::Turn, this)),
        watcher_(Seconds(1), [this](const std::stop_token& stop) {
          // The loop reports an API that is away, and does without the watch meanwhile.
          std::ignore = api().Watch(kPods, ours(), stop, [this] { loop_.Wake(); });
        }) {}

  void Start(const WorkerSpec& spec) override {
    const std::scoped_lock lock(mutex_);
    const auto [found, is_new] = known_.try_emplace(spec.name);
    Known& known = found->second;
    if (!is_new && known.state.phase != kDown) return;  // Another server has seen to it.
    orders_[spec.name] = {spec, known.uid};
    known = {{.name = spec.name, .since = Now(), .failures = known.state.failures}, known.uid};
    loop_.Wake();
  }

  void Stop(const std::string& name) override {
    const std::scoped_lock lock(mutex_);
    known_.erase(name);
    orders_[name] = {};
    loop_.Wake();
  }

  std::vector<WorkerState> Observe() override {
    const std::scoped_lock lock(mutex_);
    std::vector<WorkerState> states;
    states.reserve(known_.size());
    for (const auto& [name, known] : known_) states.push_back(known.state);
    return states;
  }

  Result<> SendAdapter(const wire::Endpoint& worker, const std::string& artifact,
                       const net::Cancelled& cancelled) override {
    return wire::UploadAdapter(worker, artifact, JOUST_TRY(objects_.artifacts().Locate(artifact)),
                               cancelled);
  }

 private:
  struct Order {
    std::optional<WorkerSpec> spec;  // Nothing to stop the worker.
    // The UID of the run that was seen to be down. Servers that all see it so replace it once.
    std::string replaces;
  };
  struct Known {
    WorkerState state;
    std::string uid;
    bool refused = false;  // It is down for a reason that no object in the cluster shows.
  };

  const Api& api() const { return objects_.cluster().api; }
  std::string ours() const { return objects_.cluster().Selector(kWorkerLabel); }

  // While the API is away, workers stay as they were last seen, and go on answering.
  void Turn(const std::stop_token& stop) {
    const Result<> outcome = CarryOutOrders(stop).and_then([&] { return Look(); });
    const std::string trouble = outcome ? "" : outcome.error().message;
    if (std::exchange(trouble_, trouble) != trouble) LogIfFailed(outcome);
    SleepFor(Seconds(0.1), stop);  // A burst of changes makes one more turn.
  }

  Result<> CarryOutOrders(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    const std::map<std::string, Order> orders = std::exchange(orders_, {});
    lock.unlock();
    if (orders.empty()) return {};
    const Result<std::vector<WorkerObject>> objects = objects_.List();
    for (const auto& [name, order] : orders) {
      if (stop.stop_requested()) break;
      const Result<> done =
          objects ? CarryOut(name, order, *objects) : std::unexpected(objects.error());
      if (!done) NoteFailure(name, order, done.error());
    }
    return objects.transform([](auto&) {});
  }

  Result<> CarryOut(const std::string& name, const Order& order,
                    const std::vector<WorkerObject>& objects) const {
    for (const WorkerObject& object : objects) {
      if (LabelOf(object.json, kWorkerLabel) != name) continue;
      if (order.spec && UidOf(object.json) != order.replaces) return {};
      JOUST_TRY(objects_.Delete(object));
    }
    return order.spec ? objects_.Create(*order.spec) : Result<>();
  }

  void NoteFailure(const std::string& name, const Order& order, const Error& error) {
    const std::scoped_lock lock(mutex_);
    if (orders_.contains(name)) return;
    const bool transient = error.transient();
    if (transient) orders_[name] = order;
    if (!order.spec) {
      if (!transient) Log(Level::kError, error.message);
      return;
    }
    Known& known = known_[name];
    if (transient) {
      known.state.obstacle = error.message;
      return;
    }
    known.refused = true;
    known.state = {.name = name,
                   .phase = kDown,
                   .since = Now(),
                   .failure = error,
                   .failures = known.state.failures + 1};
  }

  Result<> Look() {
    const std::vector<WorkerObject> objects = JOUST_TRY(objects_.List());
    const Json pods = JOUST_TRY(api().List(kPods, ours()));
    std::vector<WorkerView> sights;
    for (const WorkerObject& object : objects) {
      WorkerView& view = sights.emplace_back(SightOf(object.json, pods));
      if (view.state.phase != kReady) continue;
      view.state.endpoint.token = objects_.TokenOf(view.state.name);
      if (const auto before = Find(view.state.name); before && before->phase != kReady) {
        view.state.notes = NotesOf(view.ready_pod);
      }
    }
    Remember(std::move(sights));
    return {};
  }

  std::vector<std::string> NotesOf(const std::string& pod) const {
    const std::string log = api().ReadLog(pod, objects_.container()).value_or("");
    std::vector<std::string> notes;
    for (const std::string_view line : Split(log, '\n')) {
      const std::optional<wire::WorkerEvent> event = wire::ParseWorkerEvent(line);
      if (!event) continue;
      if (std::holds_alternative<wire::Listening>(*event)) break;
      if (const auto* entry = std::get_if<LogEntry>(&*event)) notes.push_back(entry->text);
    }
    return notes;
  }

  void Remember(std::vector<WorkerView> sights) {
    const std::scoped_lock lock(mutex_);
    std::map<std::string, Known> before = std::exchange(known_, {});
    for (const auto& [name, known] : before) {
      if (known.refused || orders_.contains(name)) known_[name] = known;
    }
    for (WorkerView& view : sights) {
      WorkerState& state = view.state;
      if (known_.contains(state.name) || orders_.contains(state.name)) continue;
      const Known& old = before[state.name];
      const bool same = old.uid == view.uid && old.state.phase == state.phase;
      state.since = same ? old.state.since : Now();
      if (same) state.notes = old.state.notes;
      if (state.phase != kReady) state.failures = old.state.failures;
      if (state.phase == kDown && !same) ++state.failures;
      known_[state.name] = {state, view.uid};
    }
  }

  WorkerObjects objects_;
  std::mutex mutex_;
  std::map<std::string, Order> orders_;
  std::map<std::string, Known> known_;
  std::string trouble_;  // What the loop last complained of.
  Periodic loop_;
  Periodic watcher_;
};

}  // namespace

Result<std::unique_ptr<Deployer>> OpenDeployer(std::shared_ptr<const Cluster> cluster,
                                               WorkerOptions options,
                                               storage::Artifacts& artifacts) {
  return std::make_unique<PodDeployer>(
      JOUST_TRY(WorkerObjects::Open(std::move(cluster), std::move(options), artifacts)));
}

}  // namespace joust::control::kubernetes
