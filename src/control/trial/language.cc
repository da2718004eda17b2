#include "control/trial/language.h"

#include <unicode/uchar.h>
#include <unicode/uscript.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <span>
#include <unordered_map>
#include <utility>

#include "base/text.h"

namespace joust::control {
namespace {

// For each language, frequent words that are rare in the others.
constexpr auto kCommonWords = std::to_array<std::string_view>({
    "the and you to of that it for with this are have what your my be not how can at would",
    "el los las y es pero muy qué cómo estoy tengo puedes hoy más yo hay eso también hola",
    "le les et est je vous pas une dans pour avec ce qui sur des du au mais très suis",
    "der das und ist ich nicht ein eine zu mit sie auf für auch wie mir dir bin habe",
    "não você uma com é os em muito eu meu minha ao isso estou tem são hoje também olá",
    "il che è non per sono della gli più ho anche questo sei cosa molto mio nel ti oggi",
    "het een ik niet van zijn voor maar ook jij wat naar heb hoe mijn dat op er vandaag",
    "yang dan saya tidak ini itu untuk dengan kamu aku ada bisa apa dari akan anda hari",
});

// Japanese mixes three scripts, of which it shares one with Chinese.
UScriptCode ScriptOf(char32_t character) {
  UErrorCode status = U_ZERO_ERROR;
  const UScriptCode script = uscript_getScript(static_cast<UChar32>(character), &status);
  return script == USCRIPT_HIRAGANA || script == USCRIPT_KATAKANA ? USCRIPT_HAN : script;
}

// The key that has two thirds of the count, if the count is enough to tell.
template <typename Key>
std::optional<Key> ClearMajority(const std::map<Key, size_t>& counts, size_t enough) {
  size_t total = 0;
  for (const auto& [key, count] : counts) total += count;
  for (const auto& [key, count] : counts) {
    if (count >= enough && 3 * count >= 2 * total) return key;
  }
  return std::nullopt;
}

std::optional<UScriptCode> MainScript(std::span<const std::string> words) {
  std::map<UScriptCode, size_t> counts;
  for (const std::string& word : words) {
    const bool is_plain = word[0] >= 'a' && word[0] <= 'z';
    const UScriptCode script = is_plain ? USCRIPT_LATIN : ScriptOf(DecodeUtf8(word).front());
    if (script != USCRIPT_COMMON) ++counts[script];
  }
  return ClearMajority(counts, 3);
}

std::optional<size_t> LatinLanguage(std::span<const std::string> words) {
  static const auto kLanguageOfWord = [] {
    std::unordered_map<std::string_view, size_t> table;
    for (size_t language = 0; language < kCommonWords.size(); ++language) {
      for (const std::string_view word : Split(kCommonWords[language], ' ')) table[word] = language;
    }
    return table;
  }();
  std::map<size_t, size_t> counts;
  for (const std::string& word : words) {
    if (const auto found = kLanguageOfWord.find(word); found != kLanguageOfWord.end())
      ++counts[found->second];
  }
  return ClearMajority(counts, 2);
}

// The common case, without ICU's tables.
std::vector<std::string> WordsOfAscii(std::string_view text) {
  const std::string lower = AsciiLower(text);
  const auto is_part = [](char c) { return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9'); };
  std::vector<std::string> words;
  words.reserve(text.size() / 4);
  const char* const last = lower.data() + lower.size();
  for (const char* start = std::find_if(lower.data(), last, is_part); start != last;) {
    const char* const end = std::find_if_not(start, last, is_part);
    words.emplace_back(start, end);
    start = std::find_if(end, last, is_part);
  }
  return words;
}

}  // namespace

std::vector<std::string> WordsOf(std::string_view text) {
  if (IsAscii(text)) return WordsOfAscii(text);
  std::vector<std::string> words;
  bool within_word = false;
  for (const char32_t character : DecodeUtf8(text)) {
    if (character >= 'a' && character <= 'z') {
      if (!std::exchange(within_word, true)) words.emplace_back();
      words.back() += static_cast<char>(character);
      continue;
    }
    const auto point = static_cast<UChar32>(character);
    const bool is_part = (U_GET_GC_MASK(point) & (U_GC_L_MASK | U_GC_M_MASK | U_GC_N_MASK)) != 0;
    const bool stands_alone = is_part && uscript_breaksBetweenLetters(ScriptOf(character)) != 0;
    if (is_part) {
      if (!within_word || stands_alone) words.emplace_back();
      words.back() += EncodeUtf8(std::u32string(1, static_cast<char32_t>(u_tolower(point))));
    }
    within_word = is_part && !stands_alone;
  }
  return words;
}

Language::Language(std::span<const std::string> words) : script_(MainScript(words)) {
  if (script_ == USCRIPT_LATIN) within_latin_ = LatinLanguage(words);
}

bool Language::DiffersFrom(const Language& other) const {
  if (!script_ || !other.script_) return false;
  return script_ != other.script_ ||
         (within_latin_ && other.within_latin_ && within_latin_ != other.within_latin_);
}

}  // namespace joust::control
