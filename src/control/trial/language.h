// A rough guess at a text's language, enough to notice a reply in the wrong one.
#pragma once

#include <string>
#include <vector>

namespace joust::control {

// In lower case, without punctuation. In a script without spaces, each character is a word.
std::vector<std::string> WordsOf(std::string_view text);

// True only if both texts are clear enough to tell. It tells scripts apart, and in the Latin script
// English, Spanish, French, German, Portuguese, Italian, Dutch and Indonesian.
bool DifferInLanguage(std::string_view a, std::string_view b);

}  // namespace joust::control
