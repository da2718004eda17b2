#include "net/server.h"

#include <arpa/inet.h>

#include <array>
#include <cmath>

#include "base/log.h"
#include "base/text.h"
#include "net/event_loop.h"

namespace joust::net {
namespace {

// The parameter, which is empty if the pattern has none.
std::optional<std::string_view> Match(std::string_view pattern, std::string_view path) {
  const size_t hole = pattern.find("{}");
  if (hole == std::string_view::npos) return pattern == path ? std::optional("") : std::nullopt;
  const std::string_view before = pattern.substr(0, hole);
  const std::string_view after = pattern.substr(hole + 2);
  if (path.size() <= before.size() + after.size() || !path.starts_with(before) ||
      !path.ends_with(after)) {
    return std::nullopt;
  }
  const std::string_view parameter = path.substr(hole, path.size() - hole - after.size());
  if (parameter.contains('/')) return std::nullopt;
  return parameter;
}

}  // namespace

std::string_view Request::Bearer() const {
  constexpr std::string_view kScheme = "bearer ";
  const std::string_view value = HeaderOf(headers, "authorization");
  if (AsciiLower(value.substr(0, kScheme.size())) != kScheme) return {};
  return Trim(value.substr(kScheme.size()));
}

std::string Request::Origin(const std::string& proxy_header) const {
  const std::string_view forwarded = HeaderOf(headers, proxy_header);
  std::string address(forwarded.empty() ? peer : Trim(forwarded.substr(forwarded.rfind(',') + 1)));
  std::array<uint64_t, 2> halves{};
  // The first half is zero for loopback and for an IPv4 address in IPv6's form.
  if (inet_pton(AF_INET6, address.c_str(), halves.data()) != 1 || halves[0] == 0) return address;
  return fmt::format("{:x}/64", halves[0]);
}

class Server::State {
 public:
  State(std::vector<Route> routes, ErrorRenderer render, Observer* observer, CorsPolicy cors)
      : routes_(std::move(routes)),
        render_(std::move(render)),
        observer_(observer),
        cors_(std::move(cors)) {
    for (const Route& route : routes_) Tell(&Observer::Offered, route);
  }

  Result<> Listen(const Address& address, const Limits& limits) {
    EventLoop::Callbacks callbacks{
        .answer = std::bind_front(&State::Answer, this),
        .refuse = std::bind_front(&State::Refuse, this),
        .opened = [this] { Tell(&Observer::Opened); },
        .closed = [this](CloseReason reason) { Tell(&Observer::Closed, reason); }};
    loop_ = JOUST_TRY(EventLoop::Open(address, limits, std::move(callbacks)));
    url_ = UrlOf({address.host, loop_->port()});
    return {};
  }

  const std::string& url() const { return url_; }

 private:
  void Tell(auto event, const auto&... details) const {
    if (observer_ != nullptr) (observer_->*event)(details...);
  }

  Response Refuse(const Refusal& refusal, const Request& request) const {
    const auto& [status, message] = refusal;
    Tell(&Observer::Refused, status);
    const Code code = status == 404 || status == 503 ? CodeOfHttpStatus(status) : Code::kInvalid;
    Response response = render_({code, message}, request);
    response.status = status;
    return response;
  }

  Response Answer(Request& request) const {
    const bool is_preflight =
        request.method == "OPTIONS" && request.headers.contains("access-control-request-method");
    Response response = is_preflight ? AnswerPreflight(request) : Dispatch(request);
    cors_.Share(request.path, request.headers, response);
    return response;
  }

  Response AnswerPreflight(const Request& request) const {
    Result<Response> allowed = cors_.AnswerPreflight(request.path, request.headers);
    if (allowed) return *std::move(allowed);
    Response refusal = render_(allowed.error(), request);
    Tell(&Observer::Refused, refusal.status);
    return refusal;
  }

  Response Dispatch(Request& request) const {
    const std::string& method = request.method;
    const Route* other_method = nullptr;
    for (const Route& route : routes_) {
      const auto parameter = Match(route.pattern, request.path);
      if (!parameter) continue;
      if (route.method != (method == "HEAD" && route.takes_head ? "GET" : method)) {
        other_method = &route;
        continue;
      }
      const Stopwatch stopwatch;
      Tell(&Observer::Began, route);
      request.parameter = *parameter;
      Response response = Handle(route, request);
      Tell(&Observer::Answered, route, response.status, stopwatch.Elapsed());
      return response;
    }
    if (other_method != nullptr) {
      return Refuse({405, fmt::format("{} does not take {}. Use {}.", Excerpt(request.path),
                                      Excerpt(method), other_method->method)},
                    request);
    }
    return Refuse(
        {404, fmt::format("There is no route {}. Check the path.", Excerpt(request.path))},
        request);
  }

  Response Handle(const Route& route, const Request& request) const {
    try {
      Result<Response> response = route.handler(request);
      if (response) return *std::move(response);
      Response refusal = render_(response.error(), request);
      if (const std::optional<Seconds> wait = response.error().retry_after) {
        refusal.headers["retry-after"] = fmt::format("{:.0f}", std::ceil(wait->count()));
      }
      return refusal;
    } catch (const std::exception& error) {
      Log(Level::kError, fmt::format("{} failed: {}", request.path, error.what()));
      return render_({Code::kInternal, "The server failed. Its log has the cause."}, request);
    }
  }

  std::vector<Route> routes_;
  ErrorRenderer render_;
  Observer* observer_;
  CorsPolicy cors_;
  std::string url_;
  std::unique_ptr<EventLoop> loop_;
};

Result<std::unique_ptr<Server>> Server::Start(const Address& address, std::vector<Route> routes,
                                              ErrorRenderer render, Observer* observer,
                                              const Limits& limits, CorsPolicy cors) {
  auto state =
      std::make_unique<State>(std::move(routes), std::move(render), observer, std::move(cors));
  JOUST_TRY(state->Listen(address, limits));
  return std::unique_ptr<Server>(new Server(std::move(state)));
}

Server::Server(std::unique_ptr<State> state) : state_(std::move(state)) {}

Server::~Server() = default;

const std::string& Server::url() const { return state_->url(); }

}  // namespace joust::net
