// Slow, idle and unusual clients, against a real server on loopback.

#include <arpa/inet.h>
#include <poll.h>

#include <atomic>
#include <latch>

#include "net/client.h"
#include "net/server.h"
#include "support/testing.h"

namespace joust::net {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

constexpr Seconds kForEver{3600};
constexpr size_t kLargeBytes = size_t{16} << 20;  // More than the kernel buffers.

// A client that sends and reads only what it is told to.
class Wire {
 public:
  explicit Wire(const Server& server, const char* from = "127.0.0.1")
      : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    const std::string_view url = server.url();
    const uint16_t port = Must(ParseAddress(url.substr(url.rfind('/') + 1))).port;
    const sockaddr_in source{AF_INET, 0, {inet_addr(from)}};
    const sockaddr_in target{AF_INET, htons(port), {inet_addr("127.0.0.1")}};
    const timeval hang{.tv_sec = 60};
    setsockopt(socket_.get(), SOL_SOCKET, SO_RCVTIMEO, &hang, sizeof(hang));
    EXPECT_EQ(bind(socket_.get(), reinterpret_cast<const sockaddr*>(&source), sizeof(source)), 0);
    EXPECT_EQ(connect(socket_.get(), reinterpret_cast<const sockaddr*>(&target), sizeof(target)),
              0);
  }

  void Say(std::string_view bytes) {
    send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
  }

  bool HasNews(int milliseconds) {
    pollfd readable{.fd = socket_.get(), .events = POLLIN};
    return poll(&readable, 1, milliseconds) > 0;
  }

  // Until what it has read ends in `last`, or else until the server closes.
  std::string Hear(std::string_view last = "") {
    std::string heard;
    std::string buffer(1 << 16, '\0');
    while (last.empty() || !heard.ends_with(last)) {
      const ssize_t count = recv(socket_.get(), buffer.data(), buffer.size(), 0);
      EXPECT_FALSE(count < 0 && errno == EAGAIN) << "The server neither answered nor closed.";
      if (count <= 0) break;
      heard.append(buffer, 0, count);
    }
    return heard;
  }

 private:
  Descriptor socket_;
};

std::unique_ptr<Server> ServeWithin(const Limits& limits, std::vector<Route> routes = {}) {
  routes.push_back({"POST", "/echo", [](const Request& request) {
                      return Response{.body = "<" + request.body + ">"};
                    }});
  routes.push_back({"GET", "/large", [](const Request&) {
                      return Response{.body = std::string(kLargeBytes, 'x') + "<end>"};
                    }});
  const auto render = [](const Error& error, const Request&) {
    return Response{500, {}, error.message};
  };
  return Must(Server::Start({"127.0.0.1", 0}, std::move(routes), render, nullptr, limits));
}

std::string EchoOf(const Server& server, const std::string& text) {
  return Must(Send({.url = server.url() + "/echo", .json = text, .timeout = Seconds(60)})).body;
}

TEST(EventLoop, NoWaitingClientHoldsAThread) {
  const auto server = ServeWithin({.threads = 1, .idle = kForEver, .stall_timeout = kForEver});
  const Wire idle(*server);
  Wire in_head(*server);
  Wire in_body(*server);
  Wire in_chunk(*server);
  Wire not_reading(*server);
  in_head.Say("POST /echo HTTP/1.1\r\nContent-Le");
  in_body.Say("POST /echo HTTP/1.1\r\nContent-Length: 4\r\n\r\nbo");
  in_chunk.Say("POST /echo HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nch");
  not_reading.Say("GET /large HTTP/1.1\r\n\r\n");
  ASSERT_TRUE(not_reading.HasNews(60'000));

  EXPECT_EQ(EchoOf(*server, "first"), "<first>");

  in_head.Say("ngth: 4\r\n\r\nhead");
  in_body.Say("dy");
  in_chunk.Say("unk\r\n0\r\n\r\n");
  EXPECT_THAT(in_head.Hear(">"), testing::EndsWith("<head>"));
  EXPECT_THAT(in_body.Hear(">"), testing::EndsWith("<body>"));
  EXPECT_THAT(in_chunk.Hear(">"), testing::EndsWith("<chunk>"));
  EXPECT_GT(not_reading.Hear("<end>").size(), kLargeBytes);
}

TEST(EventLoop, ABurstOfSlowRequestsRunsAllAtOnce) {
  constexpr int kBurst = 40;
  std::latch everyone(kBurst);
  const auto server = ServeWithin({}, {{"GET", "/meet", [&](const Request&) {
                                          everyone.arrive_and_wait();
                                          return Response{.body = "met"};
                                        }}});
  std::vector<Wire> wires;
  wires.reserve(kBurst);
  for (int i = 0; i < kBurst; ++i) wires.emplace_back(*server);
  for (Wire& wire : wires) wire.Say("GET /meet HTTP/1.1\r\n\r\n");
  for (Wire& wire : wires) EXPECT_THAT(wire.Hear("met"), StartsWith("HTTP/1.1 200"));
}

TEST(EventLoop, ARequestBeyondTheBacklogGets503UntilThereIsRoom) {
  std::latch entered(1);
  std::latch released(1);
  const auto server =
      ServeWithin({.threads = 1, .backlog = 1}, {{"GET", "/hold", [&](const Request&) {
                                                    entered.count_down();
                                                    released.wait();
                                                    return Response{.body = "<held>"};
                                                  }}});
  Wire holder(*server);
  holder.Say("GET /hold HTTP/1.1\r\n\r\n");
  entered.wait();
  std::array rivals{Wire(*server), Wire(*server)};
  for (Wire& wire : rivals) wire.Say("POST /echo HTTP/1.1\r\nConnection: close\r\n\r\n");
  const Stopwatch waited;
  while (!rivals[0].HasNews(5) && !rivals[1].HasNews(5) && waited.Elapsed() < Seconds(60)) {
  }
  released.count_down();
  EXPECT_THAT(
      (std::array{rivals[0].Hear(), rivals[1].Hear()}),
      testing::UnorderedElementsAre(StartsWith("HTTP/1.1 200"),
                                    testing::MatchesRegex("HTTP/1.1 503.*retry-after: 1.*")));
  EXPECT_THAT(holder.Hear(">"), testing::EndsWith("<held>"));
  EXPECT_EQ(EchoOf(*server, "again"), "<again>");
}

TEST(EventLoop, DrippingDoesNotKeepARequestAlive) {
  const auto server = ServeWithin({.idle = kForEver, .stall_timeout = Seconds(0.2)});
  for (const char* start :
       {"POST /echo HTTP/1.1\r\nName: ", "POST /echo HTTP/1.1\r\nContent-Length: 9999\r\n\r\n"}) {
    Wire wire(*server);
    wire.Say(start);
    for (int drops = 0; drops < 5000 && !wire.HasNews(10); ++drops) wire.Say("x");
    EXPECT_THAT(wire.Hear("again."), StartsWith("HTTP/1.1 408"));
  }
}

TEST(EventLoop, AnIdleConnectionIsClosed) {
  const auto server = ServeWithin({.idle = Seconds(0.1), .stall_timeout = kForEver});
  EXPECT_EQ(Wire(*server).Hear(), "");
}

TEST(EventLoop, AStreamThatNobodyReadsGivesItsThreadBack) {
  const auto endless = [](const Request&) {
    return Response{.stream = [] { return std::optional(std::string(1 << 20, 'x')); }};
  };
  const auto server =
      ServeWithin({.threads = 1, .stall_timeout = Seconds(0.2)}, {{"GET", "/endless", endless}});
  Wire wire(*server);
  wire.Say("GET /endless HTTP/1.1\r\n\r\n");
  ASSERT_TRUE(wire.HasNews(60'000));
  EXPECT_EQ(EchoOf(*server, "next"), "<next>");
}

TEST(EventLoop, TheAddressWithTheMostConnectionsMakesRoom) {
  const auto server = ServeWithin({.connections = 6, .idle = kForEver, .stall_timeout = kForEver});
  Wire oldest(*server, "127.0.0.2");
  std::vector<Wire> crowd;
  crowd.reserve(10);
  for (int i = 0; i < 10; ++i) crowd.emplace_back(*server, "127.0.0.3").Say("POST /ec");

  EXPECT_EQ(EchoOf(*server, "new"), "<new>");
  EXPECT_EQ(crowd.front().Hear(), "");
  oldest.Say("POST /echo HTTP/1.1\r\n\r\n");
  EXPECT_THAT(oldest.Hear(">"), StartsWith("HTTP/1.1 200"));
}

TEST(EventLoop, TheLargestBufferGoesWhenMemoryIsShort) {
  const auto server = ServeWithin({.buffered_bytes = 1 << 20, .stall_timeout = kForEver});
  Wire modest(*server);
  Wire hoarder(*server);
  modest.Say("POST /echo HTTP/1.1\r\nContent-Length: 2\r\n\r\no");
  hoarder.Say("POST /echo HTTP/1.1\r\nContent-Length: 8000000\r\n\r\n" + std::string(2 << 20, 'x'));
  EXPECT_EQ(hoarder.Hear(), "");
  modest.Say("k");
  EXPECT_THAT(modest.Hear(">"), testing::EndsWith("<ok>"));
}

TEST(EventLoop, AnswersPipelinedRequestsInOrderAndOutlivesAnError) {
  const auto server = ServeWithin({.idle = kForEver});
  Wire wire(*server);
  wire.Say(
      "POST /echo HTTP/1.1\r\nContent-Length: 3\r\n\r\none"
      "GET /absent HTTP/1.1\r\n\r\n"
      "POST /echo HTTP/1.1\r\nContent-Length: 3\r\nConnection: close\r\n\r\ntwo");
  EXPECT_THAT(wire.Hear(), testing::MatchesRegex("HTTP/1.1 200.*<one>HTTP/1.1 404.*<two>"));
}

TEST(EventLoop, AsksForABodyOnlyIfItWillTakeIt) {
  const auto server = ServeWithin({});
  Wire wire(*server);
  wire.Say("POST /echo HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\n");
  EXPECT_EQ(wire.Hear("\r\n\r\n"), "HTTP/1.1 100 Continue\r\n\r\n");
  wire.Say("ok");
  EXPECT_THAT(wire.Hear("<ok>"), StartsWith("HTTP/1.1 200"));
  wire.Say("POST /echo HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 99999999\r\n\r\n");
  EXPECT_THAT(wire.Hear(), testing::AllOf(StartsWith("HTTP/1.1 413"), HasSubstr("Send less")));
}

TEST(EventLoop, TheProxysOwnHeaderNamesTheOrigin) {
  const auto server =
      ServeWithin({}, {{"GET", "/who", [](const Request& request) {
                          return Response{.body = fmt::format("<{}>", request.Origin("via"))};
                        }}});
  Wire wire(*server, "127.0.0.2");
  for (const auto& [headers, origin] :
       {std::pair("", "<127.0.0.2>"), std::pair("Via: claimed, seen\r\n", "<seen>"),
        std::pair("Via: claimed\r\nA: b\r\nVIA: seen\r\n", "<seen>")}) {
    wire.Say(fmt::format("GET /who HTTP/1.1\r\n{}\r\n", headers));
    EXPECT_THAT(wire.Hear(">"), testing::EndsWith(origin));
  }
}

std::string AnswerTo(const Server& server, const std::string& request) {
  Wire wire(server);
  wire.Say(request);
  return wire.Hear();
}

TEST(EventLoop, ReadsARequestHoweverItsBytesAreSplit) {
  const auto server = ServeWithin({});
  Wire wire(*server);
  for (const char byte :
       std::string_view("POST /echo HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n"
                        "A;name=value\r\n0\r\n\r\n12345\r\n1\r\nx\r\n0\r\nTrailer: t\r\n\r\n")) {
    wire.Say({&byte, 1});
    wire.HasNews(1);
  }
  EXPECT_THAT(wire.Hear(">"), testing::EndsWith("<0\r\n\r\n12345x>"));
}

TEST(EventLoop, RefusesWhatCouldBeFramedInTwoWays) {
  const auto server = ServeWithin({});
  for (const std::string rest : {
           "Content-Length: 1\r\nContent-Length: 2\r\n\r\n",
           "Content-Length: -1\r\n\r\n",
           "Content-Length : 1\r\n\r\n",
           "Content-Length: 1\n\r\n\r\n",
           "Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n",
           "Transfer-Encoding: gzip, chunked\r\n\r\n",
           "Transfer-Encoding: chunked\r\n\r\n0x1\r\n",
           "Transfer-Encoding: chunked\r\n\r\n1\r\nxy\r\n\r\n",
       }) {
    EXPECT_THAT(AnswerTo(*server, "POST /echo HTTP/1.1\r\n" + rest), StartsWith("HTTP/1.1 400"))
        << rest;
  }
  EXPECT_THAT(AnswerTo(*server, "HELO there\r\n\r\n"), StartsWith("HTTP/1.1 400"));
}

TEST(EventLoop, RefusesWhatIsTooLargeBeforeItHasCome) {
  const auto server = ServeWithin({});
  const std::string chunked = "POST /echo HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nx\r\n";
  for (const auto& [request, status] :
       {std::pair(chunked + "800000\r\n", "413"),
        std::pair(chunked + "1;" + std::string(70'000, 'x'), "400"),
        std::pair("GET /" + std::string(70'000, 'x'), "400"),
        std::pair("GET /" + std::string(9000, 'x') + " HTTP/1.1\r\n\r\n", "414")}) {
    EXPECT_THAT(AnswerTo(*server, request), StartsWith(std::string("HTTP/1.1 ") + status));
  }
}

TEST(EventLoop, LargeBodiesLeaveRoomForSmallOnes) {
  const auto server = ServeWithin({.handled_bytes = 100'000});
  EXPECT_EQ(Must(Send({.url = server->url() + "/echo", .json = std::string(100'001, 'x')})).status,
            503);
  EXPECT_EQ(EchoOf(*server, std::string(100'000, 'x')).size(), 100'002);
}

TEST(EventLoop, AHeadersValueCannotStartAnotherHeader) {
  const auto server =
      ServeWithin({}, {{"GET", "/go", [](const Request&) {
                          return Response{.headers = {{"location", "/\r\nset-cookie: a=b"}}};
                        }}});
  EXPECT_THAT(AnswerTo(*server, "GET /go HTTP/1.0\r\n\r\n"),
              testing::AllOf(StartsWith("HTTP/1.1 200"), testing::Not(HasSubstr("cookie"))));
}

TEST(EventLoop, AClientOfTheOlderProtocolGetsAStreamWithoutChunks) {
  const auto twice = [](const Request&) {
    return Response{.stream = [left = 2] mutable {
      return left-- > 0 ? std::optional<std::string>("ab") : std::nullopt;
    }};
  };
  const auto server = ServeWithin({}, {{"GET", "/twice", twice}});
  EXPECT_THAT(AnswerTo(*server, "GET /twice HTTP/1.0\r\n\r\n"), testing::EndsWith("\r\n\r\nabab"));
}

}  // namespace
}  // namespace joust::net
