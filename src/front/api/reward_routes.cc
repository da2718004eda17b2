#include "front/api/handler.h"
#include "front/api/paging.h"
#include "wire/reward.h"

namespace joust::front {
namespace {

Json WithoutWeights(const model::TrainedReward& reward) {
  Json json = wire::ToJson(reward);
  json["head"].erase("weights");
  return json;
}

Result<Json> Add(const KeyedCall& call) {
  const model::TrainedReward draft = JOUST_TRY(call.Body().and_then(wire::ParseTrainedReward));
  return call.services.rewards.Add(call.caller, draft).transform(WithoutWeights);
}

Result<net::Response> ListRewards(const KeyedCall& call) {
  std::vector<model::TrainedReward> rewards = JOUST_TRY(call.services.rewards.List(call.caller));
  Pager pager = JOUST_TRY(Pager::For(call.request));
  Json trained = Json::array();
  for (const model::TrainedReward& reward :
       pager.Select(std::move(rewards), &model::TrainedReward::name)) {
    trained.push_back(WithoutWeights(reward));
  }
  return pager.Respond(
      {{"defaults", call.services.rewards.defaults()}, {"trained", std::move(trained)}});
}

Result<Json> DeleteReward(const KeyedCall& call) {
  return call.services.rewards.Delete(call.caller, call.parameter()).transform(WithoutWeights);
}

Result<Json> ShowReward(const KeyedCall& call) {
  return wire::ToJson(JOUST_TRY(call.services.rewards.Get(call.caller, call.parameter())));
}

}  // namespace

std::vector<net::Route> RewardRoutes(Services& services) {
  return {
      {"POST", "/api/rewards", Keyed(services, Add)},
      {"GET", "/api/rewards", KeyedResponse(services, ListRewards)},
      {"POST", "/api/rewards/{}/delete", Keyed(services, DeleteReward)},
      {"GET", "/api/rewards/{}", Keyed(services, ShowReward)},
  };
}

}  // namespace joust::front
