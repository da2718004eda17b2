// Whom a request is for, so that shared resources can be divided fairly.
#pragma once

#include <compare>
#include <cstdint>
#include <string>

#include "base/field.h"
#include "base/names.h"

namespace joust::model {

// An application goes ahead of the other two. An admin counts as one.
enum class CallerKind : uint8_t { kApplication, kDeveloper, kVisitor };
inline constexpr Names<CallerKind, 3> kCallerKindNames{{"application", "developer", "visitor"}};

struct Caller {
  CallerKind kind = CallerKind::kApplication;
  std::string name;  // A key's, or what stands for a visitor.

  bool is_application() const { return kind == CallerKind::kApplication; }

  auto operator<=>(const Caller&) const = default;

  void VisitFields(this auto& self, auto&& visit) {
    visit({.key = "kind", .choices = kCallerKindNames.names}, self.kind);
    visit({"name"}, self.name);
  }
};

}  // namespace joust::model
