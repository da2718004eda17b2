#pragma once

#include <map>
#include <string>

namespace joust::model {

// An application's own labels for a chat or a battle, such as language: "de".
using Tags = std::map<std::string, std::string>;

inline constexpr size_t kMaxTags = 16;
inline constexpr size_t kMaxTagKeyBytes = 64;  // A key has no colon, so KEY:VALUE names a tag.
inline constexpr size_t kMaxTagValueBytes = 128;

}  // namespace joust::model
