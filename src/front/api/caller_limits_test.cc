#include "front/api/caller_limits.h"

#include <atomic>
#include <latch>
#include <thread>

#include "control/store/sqlite_store.h"
#include "support/testing.h"

namespace joust::front {
namespace {

class CallerLimitsTest : public testing::Test {
 protected:
  net::Handler Limited(net::Handler handler) {
    std::vector<net::Route> routes{{"GET", "/things", std::move(handler)}};
    LimitCallers(routes, keys_, std::nullopt, "");
    return routes.front().handler;
  }

  static net::Request VisitFrom(std::string peer) {
    return {.peer = std::move(peer), .cancelled = [] { return false; }, .method = "GET"};
  }

  TempFolder folder_;
  std::unique_ptr<control::Store> store_ = Must(control::OpenSqliteStore(folder_ / "db"));
  control::Keys keys_{*store_};
};

TEST_F(CallerLimitsTest, AStreamKeepsItsPlaceUntilItHasEnded) {
  const net::Handler handle = Limited([](const net::Request&) {
    return net::Response{.stream = [] { return std::optional<std::string>("more"); }};
  });
  std::vector<net::Response> streams(64);
  for (net::Response& stream : streams) stream = Must(handle(VisitFrom("greedy")));
  EXPECT_TRUE(Fails(handle(VisitFrom("greedy")), Code::kBusy, "You are asking too much"));
  streams.pop_back();
  EXPECT_EQ(Must(Must(handle(VisitFrom("greedy"))).stream()), "more");
}

TEST_F(CallerLimitsTest, VisitorsListFourAtOnceAndNobodyElseWaitsForThem) {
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
  for (const control::Role role : {control::Role::kApp, control::Role::kDeveloper}) {
    net::Request request = VisitFrom("1");
    request.headers["authorization"] = "Bearer " + Must(keys_.Create({"ada", role}));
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
