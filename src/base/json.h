// JSON without exceptions. Include <nlohmann/json.hpp> too where values are built or read.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"

namespace joust {

using Json = nlohmann::json;

// `what` names the text in the error. Nesting is limited, as copying and printing recurse. So
// are the values, as three bytes of text can take a hundred of memory. The default is twice what
// the largest tokenizers have.
Result<Json> ParseJson(std::string_view text, std::string_view what, size_t max_values = 5'000'000);

// The same for a request's body.
inline constexpr size_t kMaxValuesInBody = 1'000'000;
Result<Json> ParseJsonBody(std::string_view body);

// Invalid UTF-8 becomes U+FFFD.
std::string DumpJson(const Json& value);
std::string DumpAsciiJson(const Json& value);
void AppendJsonString(std::string_view text, std::string& out);  // As DumpJson() writes it.

// A member of an object. Null if it is absent, or if `object` is no object.
const Json& Member(const Json& object, std::string_view key);

// A member of the right type, else `fallback`. For documents that we read leniently.
std::string StringOr(const Json& object, std::string_view key, std::string_view fallback = "");
double NumberOr(const Json& object, std::string_view key, double fallback = 0);
bool BoolOr(const Json& object, std::string_view key, bool fallback = false);
uint64_t CountOr(const Json& object, std::string_view key, uint64_t fallback = 0);

// A whole number from 0 to 2^63 - 1.
std::optional<uint64_t> AsCount(const Json& value);

}  // namespace joust
