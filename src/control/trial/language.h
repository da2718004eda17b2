// A rough guess at a text's language, enough to notice a reply in the wrong one.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace joust::control {

// In lower case, without punctuation. In a script without spaces, each character is a word.
std::vector<std::string> WordsOf(std::string_view text);

// It tells scripts apart, and in the Latin script English, Spanish, French, German, Portuguese,
// Italian, Dutch and Indonesian.
class Language {
 public:
  explicit Language(std::span<const std::string> words);

  bool DiffersFrom(const Language& other) const;  // True only if both are clear enough to tell.

 private:
  std::optional<int> script_;
  std::optional<size_t> within_latin_;
};

}  // namespace joust::control
