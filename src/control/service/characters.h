#pragma once

#include <string>
#include <vector>

#include "control/store/store.h"

namespace joust::control {

// The characters that the console offers in place of its built-in ones. Thread-safe.
class Characters {
 public:
  // The page of the arena holds them all.
  static constexpr size_t kMostInstalled = 100;
  static constexpr size_t kMaxBytes = 64'000;  // Of one character's texts together.

  explicit Characters(Store& store) : store_(store) {}

  Result<std::vector<wire::Character>> List() { return store_.characters().List(); }  // By name.

  // These are for admins. The first takes a card's file, as PNG or JSON, and returns
  // {name, replaced, warnings}.
  Result<Json> Install(const Principal& caller, std::string_view card);
  Result<> Remove(const Principal& caller, const std::string& name);

 private:
  Store& store_;
};

}  // namespace joust::control
