#include "front/api/paging.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "net/form.h"
#include "wire/envelope.h"

namespace joust::front {

Result<Pager> Pager::For(const net::Request& request) {
  constexpr size_t kUsualPage = 100;
  constexpr size_t kLargestPage = 1000;
  Pager pager(request);
  pager.cursor_ = net::FieldOf(request.query, "cursor");
  const std::string limit = net::FieldOf(request.query, "limit");
  if (limit.empty() && pager.cursor_.empty()) return pager;
  const size_t size = limit.empty() ? kUsualPage : ParseNumber<size_t>(limit).value_or(0);
  if (size == 0 || size > kLargestPage) {
    return Fail({.code = Code::kInvalid, .subject = "limit"},
                "limit must be a whole number from 1 to {}, not '{}'.", kLargestPage,
                Excerpt(limit));
  }
  pager.limit_ = size;
  return pager;
}

net::Response Pager::Respond(const Json& listing) const {
  net::Response response = wire::JsonResponse(listing);
  if (!next_) return response;
  net::Form query = request_->query;
  query.erase("cursor");
  query.emplace("cursor", *next_);
  response.headers["link"] =
      fmt::format("<{}?{}>; rel=\"next\"", request_->path, net::EncodeForm(query));
  return response;
}

Result<net::Response> PageOfList(const net::Request& request, const Json& list,
                                 std::string_view id_key) {
  Pager pager = JOUST_TRY(Pager::For(request));
  const Json page = pager.Select(list.get<std::vector<Json>>(),
                                 [&](const Json& each) { return StringOr(each, id_key); });
  return pager.Respond(page);
}

}  // namespace joust::front
