#include "net/form.h"

#include <curl/curl.h>

#include <algorithm>
#include <memory>

#include "base/text.h"

namespace joust::net {
namespace {

using CurlText = std::unique_ptr<char, decltype(&curl_free)>;

std::string Unescaped(std::string_view field) { return UnescapeUrl(ReplaceAll(field, "+", " ")); }

std::string Escaped(const std::string& field) {
  const CurlText text(curl_easy_escape(nullptr, field.c_str(), static_cast<int>(field.size())),
                      curl_free);
  return text ? text.get() : "";
}

std::pair<std::string_view, std::string_view> NameAndValue(std::string_view pair) {
  const size_t equals = std::min(pair.find('='), pair.size());
  return {pair.substr(0, equals), pair.substr(std::min(equals + 1, pair.size()))};
}

}  // namespace

std::string UnescapeUrl(std::string_view text) {
  if (!text.contains('%')) return std::string(text);
  int size = 0;
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): its size follows.
  const CurlText plain(
      curl_easy_unescape(nullptr, text.data(), static_cast<int>(text.size()), &size), curl_free);
  return plain ? std::string(plain.get(), size) : "";
}

Form ParseForm(std::string_view body) {
  Form form;
  for (const std::string_view pair : Split(body, '&')) {
    const auto [name, value] = NameAndValue(pair);
    if (!name.empty()) form.emplace(Unescaped(name), Unescaped(value));
  }
  return form;
}

std::string EncodeForm(const Form& form) {
  std::string body;
  for (const auto& [name, value] : form) {
    body += fmt::format("{}{}={}", body.empty() ? "" : "&", Escaped(name), Escaped(value));
  }
  return body;
}

std::string FieldOf(const Form& form, const std::string& name) {
  const auto found = form.find(name);
  return found == form.end() ? "" : found->second;
}

std::string_view CookieOf(const Headers& headers, std::string_view name) {
  for (const std::string_view pair : Split(HeaderOf(headers, "cookie"), ';')) {
    if (const auto [each, value] = NameAndValue(Trim(pair)); each == name) return value;
  }
  return {};
}

}  // namespace joust::net
