#include "runtime/worker/worker.h"

#include <set>

#include "base/hash.h"

namespace joust::runtime {

Result<> Worker::CheckToken(const net::Request& request) const {
  if (token.empty() || SameSecret(request.Bearer(), token)) return {};
  return Fail(Code::kUnauthenticated, "This worker needs its token. Send it as a bearer token.");
}

Result<Engine*> Worker::RequireEngine() const {
  if (engine) return engine.get();
  const char* reader = guard ? "guard" : "judge";
  return Fail(Code::kNotFound, "This worker has only a {}. Start it with a model as well.",
              scorer ? "reward model" : reader);
}

Result<> Worker::CheckReady() const { return engine ? engine->CheckReady() : Result<>(); }

std::map<std::string, uint64_t> Worker::GpuCounts() const {
  std::vector<model::Gpu> gpus = vllm_cards.value_or(std::vector<model::Gpu>());
  if (engine) gpus.append_range(engine->gpus());
  if (guard) gpus.append_range(guard->gpus());
  if (scorer) gpus.append_range(scorer->gpus());
  std::set<std::string> seen;
  std::map<std::string, uint64_t> counts;
  for (const model::Gpu& gpu : gpus) {
    if (seen.insert(gpu.name).second) ++counts[gpu.description];
  }
  return counts;
}

}  // namespace joust::runtime
