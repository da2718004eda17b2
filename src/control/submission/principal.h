#pragma once

#include <cstdint>
#include <string>

#include <optional>
#include "base/names.h"
#include "model/caller.h"

namespace joust::control {

enum class Role : uint8_t { kDeveloper, kApp, kAdmin };
inline constexpr Names<Role, 3> kRoleNames{{"developer", "app", "admin"}};

// Whom a key stands for. Keys with the same name own the same submissions and battles.
struct Principal {
  std::string name;
  Role role = Role::kDeveloper;
};

// Whoever is asking. It is empty for someone without a key or a login.
using Viewer = std::optional<Principal>;

inline model::Caller CallerOf(const Principal& principal) {
  using enum model::CallerKind;
  return {principal.role == Role::kDeveloper ? kDeveloper : kApplication, principal.name};
}

}  // namespace joust::control
