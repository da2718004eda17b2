#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "wire/character.h"

namespace joust::control {

// The part of the Store that holds the arena's characters.
class CharacterStore {
 public:
  virtual ~CharacterStore() = default;

  virtual Result<> Put(const wire::Character& character) = 0;  // It replaces one of the same name.
  virtual Result<std::vector<wire::Character>> List() = 0;     // By name.
  virtual Result<> Remove(const std::string& name) = 0;        // Or kNotFound.
};

}  // namespace joust::control
