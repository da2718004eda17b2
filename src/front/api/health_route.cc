#include <nlohmann/json.hpp>

#include "front/api/routes.h"
#include "wire/envelope.h"

namespace joust::front {
namespace {

// It is 200 whatever it finds, as a probe that restarts the server would mend none of it.
net::Response ShowHealth(const control::Health& health, const net::Request& /*request*/) {
  Json answer{{"status", "ok"}};
  for (const auto& [problem, message] : health.Problems()) {
    answer["status"] = "degraded";
    answer["problems"].push_back(
        {{"problem", control::kProblemNames[problem]}, {"message", message}});
  }
  return wire::JsonResponse(answer);
}

}  // namespace

std::vector<net::Route> HealthRoutes(Services& services) {
  return {{"GET", "/api/health", std::bind_front(ShowHealth, std::cref(services.health))}};
}

}  // namespace joust::front
