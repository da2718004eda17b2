#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace joust {

// Whitespace is skipped, and the padding may be missing. Nothing if it is not base64.
std::optional<std::string> DecodeBase64(std::string text);
std::string EncodeBase64(std::string_view bytes);

}  // namespace joust
