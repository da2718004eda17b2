#include "net/server.h"

#include <atomic>
#include <future>

#include "net/client.h"
#include "support/testing.h"

namespace joust::net {
namespace {

Response Render(const Error& error, const Request& /*request*/) {
  return {TraitsOf(error.code).http_status, {}, error.message};
}

std::unique_ptr<Server> Serve(std::vector<Route> routes) {
  return Must(Server::Start({"127.0.0.1", 0}, std::move(routes), Render));
}

Response Echo(const Request& request) {
  return {.body =
              fmt::format("{}|{}|{}", request.parameter, request.Bearer(), request.body.size())};
}

TEST(HttpRequest, TheAddressesOfOneIpv6NetworkAreOneOrigin) {
  const auto origin = [](const char* peer) { return Request{.peer = peer}.Origin(""); };
  EXPECT_EQ(origin("2001:db8:0:1::7"), origin("2001:db8:0:1:ffff::8"));
  EXPECT_NE(origin("2001:db8:0:1::7"), origin("2001:db8:0:2::7"));
  EXPECT_EQ(origin("::ffff:192.0.2.7"), "::ffff:192.0.2.7");
  EXPECT_EQ(origin("192.0.2.7"), "192.0.2.7");
}

TEST(HttpServer, RoutesByMethodAndPattern) {
  const auto server = Serve({{"POST", "/m/{}:go", Echo}});
  const auto send = [&](const std::string& path, std::optional<std::string> body) {
    return Must(Send({.url = server->url() + path, .json = std::move(body), .bearer = "key"}));
  };
  EXPECT_EQ(send("/m/a%20b:go?x=1", "{}").body, "a b|key|2");
  EXPECT_EQ(send("/m/a/b:go", "{}").status, 404);
  EXPECT_EQ(send("/m/:go", "{}").status, 404);
  EXPECT_EQ(send("/m/a:go", std::nullopt).status, 405);
  const Response too_large = send("/m/a:go", std::string(Server::kMaxBodyBytes + 1, ' '));
  EXPECT_EQ(too_large.status, 413);
  EXPECT_THAT(too_large.body, testing::HasSubstr("Send less"));
}

TEST(HttpServer, RefusesABusyPort) {
  const auto first = Serve({});
  const Address taken = Must(ParseAddress(first->url().substr(std::string_view("http://").size())));
  EXPECT_TRUE(Fails(Server::Start(taken, {}, Render), Code::kUnavailable, "--listen"));
}

TEST(HttpServer, AHandlerLearnsThatItsClientHasGone) {
  std::promise<bool> noticed;
  const auto server = Serve({{"GET", "/", [&](const Request& request) {
                                const Stopwatch waited;
                                while (!request.cancelled() && waited.Elapsed() < Seconds(30)) {
                                  SleepFor(Seconds(0.01));
                                }
                                noticed.set_value(request.cancelled());
                                return Response();
                              }}});
  EXPECT_TRUE(Fails(Send({.url = server->url(), .timeout = Seconds(0.5)}), Code::kTimeout));
  EXPECT_TRUE(noticed.get_future().get());
}

struct ConnectionCounter final : Observer {
  void Offered(const Route&) override {}
  void Opened() override { ++opened; }
  void Closed(CloseReason) override { ++closed; }
  void Began(const Route&) override {}
  void Answered(const Route&, int, Seconds) override {}
  void Refused(int) override {}

  std::atomic<int> opened = 0;
  std::atomic<int> closed = 0;
};

TEST(HttpClient, ReusesAConnectionOnlyIfAskedAndCarriesNothingOver) {
  ConnectionCounter counter;
  const auto server = Must(Server::Start({"127.0.0.1", 0}, {{"POST", "/", Echo}}, Render, &counter,
                                         {.idle = Seconds(3600)}));
  const auto send = [&](const std::string& bearer, bool reuses) {
    const Call call{
        .url = server->url() + "/", .json = "{}", .bearer = bearer, .reuses_connection = reuses};
    return Must(Send(call)).body;
  };
  EXPECT_EQ(send("secret", true), "|secret|2");
  EXPECT_EQ(send("", true), "||2");
  EXPECT_EQ(counter.opened, 1);
  send("", false);
  EXPECT_EQ(counter.opened, 2);
}

TEST(HttpClient, ReplacesAKeptConnectionThatTheServerHasClosed) {
  ConnectionCounter counter;
  const auto server = Must(Server::Start({"127.0.0.1", 0}, {{"POST", "/", Echo}}, Render, &counter,
                                         {.idle = Seconds(0.3)}));
  const Call call{.url = server->url() + "/", .json = "{}", .reuses_connection = true};
  Must(Send(call));
  while (counter.closed == 0) SleepFor(Seconds(0.01));
  EXPECT_EQ(Must(Send(call)).body, "||2");
}

TEST(HttpClient, ATokenFollowsARedirectOnlyWithinItsOrigin) {
  const auto elsewhere = Serve({{"GET", "/echo", Echo}});
  const auto redirect = [](const std::string& target) {
    return [target](const Request&) { return Response{302, {{"location", target}}, "moved"}; };
  };
  const auto origin = Serve({{"GET", "/echo", Echo},
                             {"GET", "/near", redirect("/echo")},
                             {"GET", "/far", redirect(elsewhere->url() + "/echo")}});
  EXPECT_EQ(Must(Send({.url = origin->url() + "/near", .bearer = "secret"})).body, "|secret|0");
  EXPECT_EQ(Must(Send({.url = origin->url() + "/far", .bearer = "secret"})).body, "||0");
}

TEST(HttpClient, OnLoopbackItStreamsTimesOutAndReportsARefusal) {
  const auto slow = [](const Request& request) {
    while (!request.cancelled()) SleepFor(Seconds(0.01));
    return Response();
  };
  const auto stream = [](const Request&) {
    return Response{.stream = [left = 3] mutable {
      return left-- > 0 ? std::optional(std::string(50'000, 'x')) : std::nullopt;
    }};
  };
  const auto server = Serve({{"POST", "/slow", slow}, {"POST", "/stream", stream}});
  size_t streamed = 0;
  Call call{.url = server->url() + "/stream", .json = "{}", .reuses_connection = true};
  call.sink = [&](int, std::string_view bytes) {
    streamed += bytes.size();
    return Result<>();
  };
  EXPECT_EQ(Must(Send(call)).body, "");
  call.json = std::string(Server::kMaxBodyBytes + 1, ' ');
  EXPECT_THAT(Must(Send(call)).body, testing::HasSubstr("Send less"));
  EXPECT_EQ(streamed, 150'000);
  EXPECT_TRUE(Fails(Send({.url = server->url() + "/slow",
                          .json = "{}",
                          .timeout = Seconds(0.1),
                          .reuses_connection = true}),
                    Code::kTimeout));
}

}  // namespace
}  // namespace joust::net
