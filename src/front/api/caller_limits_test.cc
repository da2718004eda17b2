#include "front/api/caller_limits.h"

#include <atomic>
#include <latch>
#include <thread>

#include "support/testing.h"

namespace joust::front {
namespace {

std::optional<control::Principal> HolderOf(std::string_view key) {
  if (key.empty()) return std::nullopt;
  return control::Principal{"ada", key == "app" ? control::Role::kApp : control::Role::kDeveloper};
}

net::Handler Limited(net::Handler handler) {
  std::vector<net::Route> routes{{"GET", "/things", std::move(handler)}};
  LimitCallers(routes, HolderOf, std::nullopt, "");
  return routes.front().handler;
}

net::Request VisitFrom(std::string peer) {
  return {.peer = std::move(peer), .cancelled = [] { return false; }, .method = "GET"};
}

TEST(CallerLimits, AStreamKeepsItsPlaceUntilItHasEnded) {
  const net::Handler handle = Limited([](const net::Request&) {
    return net::Response{.stream = [] { return std::optional<std::string>("more"); }};
  });
  std::vector<net::Response> streams(64);
  for (net::Response& stream : streams) stream = Must(handle(VisitFrom("greedy")));
  EXPECT_TRUE(Fails(handle(VisitFrom("greedy")), Code::kBusy, "You are asking too much"));
  streams.pop_back();
  EXPECT_EQ(Must(Must(handle(VisitFrom("greedy"))).stream()), "more");
}

TEST(CallerLimits, VisitorsListFourAtOnceAndNobodyElseWaitsForThem) {
  std::atomic<int> begun = 0;
  std::latch four_have_begun(4);
  std::latch may_end(1);
  const net::Handler handle = Limited([&](const net::Request& request) {
    if (!request.Bearer().empty()) return net::Response{.body = "at once"};
    if (++begun <= 4) four_have_begun.count_down();
    may_end.wait();
    return net::Response();
  });
  std::vector<std::jthread> visitors(8);
  for (int number = 0; std::jthread& visitor : visitors) {
    visitor = std::jthread(handle, VisitFrom(std::to_string(++number)));
  }
  four_have_begun.wait();
  for (const char* bearer : {"Bearer app", "Bearer developer"}) {
    net::Request request = VisitFrom("1");
    request.headers["authorization"] = bearer;
    EXPECT_EQ(Must(handle(request)).body, "at once");
  }
  SleepFor(Seconds(0.1));  // A fifth would have begun by now.
  EXPECT_EQ(begun, 4);
  may_end.count_down();
  visitors.clear();
  EXPECT_EQ(begun, 8);
}

}  // namespace
}  // namespace joust::front
