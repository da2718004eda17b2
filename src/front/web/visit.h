// What the console's pages have in common: who is looking, and how an answer is sent.
#pragma once

#include <nlohmann/json.hpp>

#include "front/api/routes.h"
#include "front/web/templates.h"
#include "net/form.h"

namespace joust::front::web {

using Page = Result<net::Response>;

struct Console {
  Services& services;
  Templates templates;
  Json built_in_characters;
};

// One request from a browser. A cookie stands for a key here, and nowhere else in the server.
struct Visit {
  const Console& console;
  Services& services;
  const net::Request& request;
  std::string cookie;
  control::Viewer viewer;
  net::Form form;  // What was posted, or else the query.

  const std::string& parameter() const { return request.parameter; }
  std::string Field(const std::string& name) const { return net::FieldOf(form, name); }

  Result<control::Principal> Account() const;  // kUnauthenticated without a login.
  bool Manages(const std::string& owner) const;
  Result<Json> Characters() const;  // Those that are installed, or else the built-in ones.

  // Another site can make a browser send the cookie, but cannot read this off our pages.
  std::string CsrfToken() const;
  Result<> CheckCsrfToken() const;

  // With the problem's status, and its message above the page, if there is one.
  net::Response Render(const std::string& name, Json data,
                       const std::optional<Error>& problem = {}) const;
  // An empty value removes the cookie.
  void SetCookie(net::Response& response, std::string_view value) const;
};

net::Response Redirect(const std::string& path);

struct ConsoleRoute {
  enum class Kind : uint8_t {
    kView,      // GET. One that needs a login leads to it.
    kForm,      // POST, with a login and its CSRF token.
    kOpenForm,  // POST, which the page checks itself.
    kCall,      // As kForm, from a script: errors are JSON.
    kOpenCall,
  };

  Kind kind;
  std::string pattern;
  std::function<Page(const Visit&)> answer;
};

Page Answer(const Console& console, const ConsoleRoute& route, const net::Request& request);
// For a request that no page has answered.
net::Response ErrorPage(const Console& console, const Error& error, const net::Request& request);

std::vector<ConsoleRoute> LoginRoutes();
std::vector<ConsoleRoute> LeaderboardRoutes();
std::vector<ConsoleRoute> ArenaPageRoutes();
std::vector<ConsoleRoute> ModelPageRoutes();
std::vector<ConsoleRoute> SubmitRoutes();
std::vector<ConsoleRoute> CompareRoutes();
std::vector<ConsoleRoute> BattlePageRoutes();
std::vector<ConsoleRoute> SlicePageRoutes();
std::vector<ConsoleRoute> ExperimentPageRoutes();
std::vector<ConsoleRoute> TrialPageRoutes();
std::vector<ConsoleRoute> AdminRoutes();

}  // namespace joust::front::web
