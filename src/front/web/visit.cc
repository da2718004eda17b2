#include "front/web/visit.h"

#include <algorithm>

#include "base/hash.h"

namespace joust::front::web {
namespace {

constexpr std::string_view kLoginCookie = "joust_login";

// Nothing inline, and nothing from elsewhere.
constexpr std::string_view kSecurityPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

std::string AddressOf(const net::Request& request) {
  const std::string query = net::EncodeForm(request.query);
  return query.empty() ? request.path : request.path + "?" + query;
}

std::string LoginAddress(const net::Request& request) {
  if (request.path == "/login") return AddressOf(request);
  return "/login?" + net::EncodeForm({{"next", AddressOf(request)}});
}

Result<Visit> VisitOf(const Console& console, const net::Request& request) {
  Visit visit{console, console.services, request,
              std::string(net::CookieOf(request.headers, kLoginCookie))};
  if (!visit.cookie.empty()) {
    visit.viewer = JOUST_TRY(console.services.keys.FindLogin(visit.cookie, Now()));
  }
  return visit;
}

net::Response RenderError(const Visit& visit, const Error& error) {
  return visit.Render("error.html", {{"status", TraitsOf(error.code).http_status}}, error);
}

}  // namespace

Result<control::Principal> Visit::Account() const {
  if (viewer) return *viewer;
  return Fail(Code::kUnauthenticated, "You are not logged in. Log in, then go back and try again.");
}

bool Visit::Manages(const std::string& owner) const {
  return viewer && viewer->role != control::Role::kApp && control::Owns(*viewer, owner);
}

Result<Json> Visit::Characters() const {
  Json installed = Json::array();
  for (const wire::Character& each : JOUST_TRY(services.characters.List())) {
    installed.push_back(wire::ToChaiverseJson(each));
  }
  return installed.empty() ? console.built_in_characters : installed;
}

std::string Visit::CsrfToken() const {
  return cookie.empty() ? "" : Sha256(services.salt + "/csrf/" + cookie);
}

Result<> Visit::CheckCsrfToken() const {
  const std::string_view header = net::HeaderOf(request.headers, "x-csrf-token");
  if (!cookie.empty() && SameSecret(header.empty() ? Field("csrf") : header, CsrfToken()))
    return {};
  return Fail(Code::kForbidden,
              "That request came from an expired page or another site, or cookies are off. Reload "
              "the page, "
              "and try again.");
}

net::Response Visit::Render(const std::string& name, Json data,
                            const std::optional<Error>& problem) const {
  data["viewer"] =
      viewer ? Json{{"name", viewer->name}, {"role", control::kRoleNames[viewer->role]}} : Json();
  data["csrf"] = CsrfToken();
  data["reads_battles"] = services.battles.AreOpenTo(viewer);
  data["path"] = request.path;
  data["login"] = problem ? "/login" : LoginAddress(request);
  data["theme"] = net::CookieOf(request.headers, "joust_theme");
  data["problem"] = problem ? problem->message : "";
  return {.status = problem ? TraitsOf(problem->code).http_status : 200,
          .headers = {{"content-type", "text/html; charset=utf-8"},
                      {"cache-control", "no-store"},
                      {"content-security-policy", std::string(kSecurityPolicy)},
                      {"referrer-policy", "same-origin"}},
          .body = console.templates.Render(name, data)};
}

void Visit::SetCookie(net::Response& response, std::string_view value) const {
  const std::chrono::seconds lifetime =
      value.empty() ? std::chrono::days(0) : control::kLoginLifetime;
  const bool behind_tls = net::HeaderOf(request.headers, "x-forwarded-proto") == "https";
  response.headers["set-cookie"] =
      fmt::format("{}={}; Path=/; Max-Age={}; HttpOnly; SameSite=Lax{}", kLoginCookie, value,
                  lifetime.count(), behind_tls ? "; Secure" : "");
}

net::Response Redirect(const std::string& path) {
  return {.status = 303, .headers = {{"location", path}, {"cache-control", "no-store"}}};
}

Page Answer(const Console& console, const ConsoleRoute& route, const net::Request& request) {
  using enum ConsoleRoute::Kind;
  Visit visit = JOUST_TRY(VisitOf(console, request));
  const std::string_view type = net::HeaderOf(request.headers, "content-type");
  if (route.kind == kView) {
    visit.form = request.query;
  } else if (!type.starts_with("application/json") && type != "application/octet-stream") {
    constexpr ptrdiff_t kMaxFields = 10'000;
    if (std::ranges::count(request.body, '&') >= kMaxFields) {
      return Fail(Code::kUnsupported, "The form has over {} fields. Send fewer.", kMaxFields);
    }
    visit.form = net::ParseForm(request.body);
  }

  Page page = [&]() -> Page {
    if (console.services.privacy.is_private && route.pattern != "/login")
      JOUST_TRY(visit.Account());
    if (route.kind == kForm || route.kind == kCall) {
      JOUST_TRY(visit.Account());
      JOUST_TRY(visit.CheckCsrfToken());
    }
    return route.answer(visit);
  }();
  if (page || route.kind == kCall || route.kind == kOpenCall) return page;
  if (route.kind == kView && page.error().code == Code::kUnauthenticated) {
    return Redirect(LoginAddress(request));
  }
  return RenderError(visit, page.error());
}

net::Response ErrorPage(const Console& console, const Error& error, const net::Request& request) {
  return RenderError(VisitOf(console, request).value_or(Visit{console, console.services, request}),
                     error);
}

}  // namespace joust::front::web
