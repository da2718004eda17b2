// Pages of the listings that are whole unless the request has `limit` or `cursor`. A page has the
// form of the whole listing, and its items are in the order of their ids. While there are more, the
// header `Link` has the address of the next page.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "net/server.h"

namespace joust::front {

class Pager {
 public:
  // The request must outlive it.
  static Result<Pager> For(const net::Request& request);

  // Leaves only the items of the page.
  template <typename T, typename IdOf>
  std::vector<T> Select(std::vector<T> items, IdOf id_of) {
    if (!limit_) return items;
    std::erase_if(items, [&](const T& each) { return std::invoke(id_of, each) <= cursor_; });
    std::ranges::sort(items, {}, id_of);
    if (items.size() <= *limit_) return items;
    items.resize(*limit_);
    next_ = std::invoke(id_of, items.back());
    return items;
  }

  net::Response Respond(const Json& listing) const;

 private:
  explicit Pager(const net::Request& request) : request_(&request) {}

  const net::Request* request_;
  std::optional<size_t> limit_;
  std::string cursor_;  // The id that the page comes after.
  std::optional<std::string> next_;
};

// The answer with a JSON list of objects, each of which has its id under `id_key`.
Result<net::Response> PageOfList(const net::Request& request, const Json& list,
                                 std::string_view id_key);

}  // namespace joust::front
