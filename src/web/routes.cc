#include "web/routes.h"

namespace joust {
namespace {

constexpr std::string_view kPage =
#include "embedded/arena.html.inc"
    ;
constexpr std::string_view kStyle =
#include "embedded/style.css.inc"
    ;
constexpr std::string_view kPageScript =
#include "embedded/page.js.inc"
    ;
constexpr std::string_view kArenaScript =
#include "embedded/arena.js.inc"
    ;
constexpr std::string_view kLeaderboardScript =
#include "embedded/leaderboard.js.inc"
    ;

http::Route Asset(std::string path, std::string_view type, std::string_view content) {
  return {
      "GET", std::move(path), [type, content](const http::Request&) {
        return http::Response{
            .headers =
                {{"content-type", fmt::format("{}; charset=utf-8", type)},
                 {"cache-control", "no-cache"},
                 {"content-security-policy",
                  "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'"}},
            .body = std::string(content)};
      }};
}

}  // namespace

std::vector<http::Route> WebRoutes() {
  return {Asset("/", "text/html", kPage),
          Asset("/arena", "text/html", kPage),
          Asset("/assets/style.css", "text/css", kStyle),
          Asset("/assets/page.js", "text/javascript", kPageScript),
          Asset("/assets/arena.js", "text/javascript", kArenaScript),
          Asset("/assets/leaderboard.js", "text/javascript", kLeaderboardScript)};
}

}  // namespace joust
