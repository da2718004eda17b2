#include "base/json.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <boost/json/src.hpp>
#include <nlohmann/json.hpp>

#include "base/text.h"

namespace joust {
namespace {

constexpr int kMaxDepth = 64;

struct JsonShape {
  bool is_too_deep = false;
  size_t values = 1;
};

// Where the string that starts at `quote` ends.
size_t EndOfJsonString(std::string_view text, size_t quote) {
  while (true) {
    quote = text.find('"', quote + 1);
    if (quote == std::string_view::npos) return text.size();
    const size_t backslashes = quote - text.find_last_not_of('\\', quote - 1) - 1;
    if (backslashes % 2 == 0) return quote;
  }
}

// It is exact for valid JSON, and takes no memory.
JsonShape ShapeOf(std::string_view text) {
  JsonShape shape;
  int depth = 0;
  bool just_opened = false;
  for (size_t i = 0; i < text.size() && depth <= kMaxDepth; ++i) {
    const char c = text[i];
    if (c == ' ' || c == '\n' || c == '\r' || c == '\t') continue;
    const bool closes = c == ']' || c == '}';
    if (c == ',' || (just_opened && !closes)) ++shape.values;
    just_opened = c == '[' || c == '{';
    if (just_opened) ++depth;
    if (closes) --depth;
    if (c == '"') i = EndOfJsonString(text, i);
  }
  shape.is_too_deep = depth > kMaxDepth;
  return shape;
}

// It is what Boost.JSON makes of a number that is too large, such as 1e999.
bool HasInfinity(const boost::json::value& value) {
  if (value.is_array()) return std::ranges::any_of(value.get_array(), HasInfinity);
  if (value.is_object())
    return std::ranges::any_of(value.get_object(),
                               [](const auto& member) { return HasInfinity(member.value()); });
  return value.is_double() && !std::isfinite(value.get_double());
}

Json Converted(const boost::json::value& value) {
  return boost::json::visit(
      []<typename T>(const T& held) -> Json {
        if constexpr (std::is_same_v<T, boost::json::object>) {
          Json::object_t members;
          for (const auto& member : held)
            members.emplace(std::string_view(member.key()), Converted(member.value()));
          return members;
        } else if constexpr (std::is_same_v<T, boost::json::array>) {
          Json::array_t items;
          items.reserve(held.size());
          for (const boost::json::value& item : held) items.push_back(Converted(item));
          return items;
        } else if constexpr (std::is_same_v<T, boost::json::string>) {
          return std::string_view(held);
        } else if constexpr (std::is_same_v<T, int64_t>) {
          return held < 0 ? Json(held) : Json(static_cast<uint64_t>(held));
        } else {
          return held;
        }
      },
      value);
}

// Boost.JSON reads a request several times as fast. But it needs a second copy of the document, and
// its errors say less, so nlohmann's parser gets the long texts and the faulty ones.
std::optional<Json> ParseShortText(std::string_view text) {
  constexpr size_t kLongestText = 1 << 20;
  if (text.size() > kLongestText) return std::nullopt;
  boost::json::parse_options options;
  options.max_depth = kMaxDepth;
  options.numbers = boost::json::number_precision::precise;
  boost::json::monotonic_resource memory(2 * text.size());
  boost::system::error_code error;
  const boost::json::value value = boost::json::parse(text, error, &memory, options);
  if (error || HasInfinity(value)) return std::nullopt;
  return Converted(value);
}

std::string DumpedByLibrary(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

void AppendJson(const Json& value, std::string& out) {
  if (value.is_string()) {
    AppendJsonString(value.get_ref<const std::string&>(), out);
  } else if (value.is_object() && !value.empty()) {
    for (char before = '{'; const auto& [key, member] : value.get_ref<const Json::object_t&>()) {
      out += std::exchange(before, ',');
      AppendJsonString(key, out);
      AppendJson(member, out += ':');
    }
    out += '}';
  } else if (value.is_array() && !value.empty() && !value.front().is_number()) {
    for (char before = '['; const Json& item : value)
      AppendJson(item, out += std::exchange(before, ','));
    out += ']';
  } else if (value.is_number_unsigned()) {
    out += std::to_string(value.get<uint64_t>());
  } else {
    out += DumpedByLibrary(value);
  }
}

}  // namespace

Result<Json> ParseJsonBody(std::string_view body) {
  return ParseJson(body, "The body", kMaxValuesInBody);
}

Result<Json> ParseJson(std::string_view text, std::string_view what, size_t max_values) {
  if (text.size() <= max_values) {
    if (std::optional<Json> parsed = ParseShortText(text)) return *std::move(parsed);
  }
  const JsonShape shape = ShapeOf(text);
  if (shape.is_too_deep) {
    // Checking the syntax does not recurse.
    return Fail(Json::accept(text) ? Code::kUnsupported : Code::kInvalid,
                "{} nests deeper than {} levels. Flatten it.", what, kMaxDepth);
  }
  if (shape.values > max_values) {
    return Fail(Code::kUnsupported, "{} has {} JSON values, and the limit is {}. Make it smaller.",
                what, shape.values, max_values);
  }
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    std::string_view reason = error.what();
    reason.remove_prefix(reason.find("] ") + 2);
    reason = reason.substr(0, reason.find("; last read"));  // That may be a token.
    return Fail(Code::kInvalid, "{} is not valid JSON ({}).", what, Excerpt(reason, 200));
  }
}

// nlohmann's writer decodes every text byte by byte, which ASCII does not need.
void AppendJsonString(std::string_view text, std::string& out) {
  unsigned char all_bits = 0;
  unsigned char needs_escape = 0;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    all_bits |= byte;
    needs_escape |= static_cast<unsigned char>(byte < ' ' || byte == '"' || byte == '\\');
  }
  if (all_bits >= 0x80) {
    out += DumpedByLibrary(text);
  } else if (needs_escape != 0) {
    out += boost::json::serialize(boost::json::string_view(text));
  } else {
    out.append(1, '"').append(text).append(1, '"');
  }
}

std::string DumpJson(const Json& value) {
  std::string text;
  AppendJson(value, text);
  return text;
}

std::string DumpAsciiJson(const Json& value) {
  return value.dump(-1, ' ', true, Json::error_handler_t::replace);
}

const Json& Member(const Json& object, std::string_view key) {
  static const Json kNull;
  const auto found = object.find(key);
  return found == object.end() ? kNull : *found;
}

std::string StringOr(const Json& object, std::string_view key, std::string_view fallback) {
  const Json& value = Member(object, key);
  return value.is_string() ? value.get<std::string>() : std::string(fallback);
}

double NumberOr(const Json& object, std::string_view key, double fallback) {
  const Json& value = Member(object, key);
  return value.is_number() ? value.get<double>() : fallback;
}

bool BoolOr(const Json& object, std::string_view key, bool fallback) {
  const Json& value = Member(object, key);
  return value.is_boolean() ? value.get<bool>() : fallback;
}

uint64_t CountOr(const Json& object, std::string_view key, uint64_t fallback) {
  return AsCount(Member(object, key)).value_or(fallback);
}

std::optional<uint64_t> AsCount(const Json& value) {
  if (!value.is_number_integer() || value.get<int64_t>() < 0) return std::nullopt;
  return value.get<uint64_t>();
}

}  // namespace joust
