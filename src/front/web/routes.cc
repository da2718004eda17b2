#include "front/web/routes.h"

#include "base/hash.h"
#include "front/web/files.h"
#include "front/web/visit.h"

namespace joust::front {
namespace {

std::string MediaTypeOf(std::string_view path) {
  if (path.ends_with(".css")) return "text/css; charset=utf-8";
  return path.ends_with(".js") ? "text/javascript; charset=utf-8" : "image/svg+xml";
}

// A browser asks each time, so an upgrade shows at once, but gets the content only when it is new.
Result<net::Response> SendAsset(const net::Request& request) {
  const auto files = web::EmbeddedFiles();
  const auto file =
      std::ranges::find(files, "assets/" + request.parameter, &web::EmbeddedFile::path);
  if (file == files.end()) return Fail(Code::kNotFound, "There is no such file. Reload the page.");
  const std::string tag = '"' + Sha256(file->content).substr(0, 16) + '"';
  const bool known = net::HeaderOf(request.headers, "if-none-match") == tag;
  return net::Response{.status = known ? 304 : 200,
                       .headers = {{"content-type", MediaTypeOf(file->path)},
                                   {"cache-control", "no-cache"},
                                   {"etag", tag}},
                       .body = std::string(known ? "" : file->content)};
}

Json BuiltInCharacters() {
  return Json::parse(
      std::ranges::find(web::EmbeddedFiles(), "characters.json", &web::EmbeddedFile::path)
          ->content);
}

}  // namespace

WebConsole MakeWebConsole(Services& services) {
  const std::shared_ptr<const web::Console> console(
      new web::Console{services, {}, BuiltInCharacters()});
  std::vector<net::Route> routes{{"GET", "/assets/{}", SendAsset}};
  for (const auto list :
       {web::LoginRoutes, web::LeaderboardRoutes, web::ArenaPageRoutes, web::ModelPageRoutes,
        web::SubmitRoutes, web::CompareRoutes, web::BattlePageRoutes, web::SlicePageRoutes,
        web::ExperimentPageRoutes, web::TrialPageRoutes, web::AdminRoutes}) {
    for (const web::ConsoleRoute& route : list()) {
      routes.push_back({route.kind == web::ConsoleRoute::Kind::kView ? "GET" : "POST",
                        route.pattern, [console, route](const net::Request& request) {
                          return web::Answer(*console, route, request);
                        }});
    }
  }
  return {std::move(routes), [console](const Error& error, const net::Request& request) {
            return web::ErrorPage(*console, error, request);
          }};
}

}  // namespace joust::front
