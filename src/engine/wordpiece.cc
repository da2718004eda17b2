#include "engine/wordpiece.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <span>
#include <utility>

#include "base/text.h"

namespace joust {
namespace {

constexpr size_t kLongestWord = 100;

utf8proc_category_t CategoryOf(char32_t c) { return utf8proc_category(static_cast<int32_t>(c)); }

bool IsSpace(char32_t c) {
  return c == U'\t' || c == U'\n' || c == U'\r' ||
         (CategoryOf(c) >= UTF8PROC_CATEGORY_ZS && CategoryOf(c) <= UTF8PROC_CATEGORY_ZP);
}

bool IsInvisible(char32_t c) {
  return c == 0xFFFD || (CategoryOf(c) >= UTF8PROC_CATEGORY_CC && !IsSpace(c));
}

// Punctuation and Chinese characters.
bool StandsAlone(char32_t c) {
  constexpr auto kChinese = std::to_array<std::pair<char32_t, char32_t>>({{0x3400, 0x4DBF},
                                                                          {0x4E00, 0x9FFF},
                                                                          {0xF900, 0xFAFF},
                                                                          {0x20000, 0x2A6DF},
                                                                          {0x2A700, 0x2B81F},
                                                                          {0x2B920, 0x2CEAF},
                                                                          {0x2F800, 0x2FA1F}});
  if (c < 0x80) return std::ispunct(static_cast<int>(c)) != 0;
  return (CategoryOf(c) >= UTF8PROC_CATEGORY_PC && CategoryOf(c) <= UTF8PROC_CATEGORY_PO) ||
         std::ranges::any_of(kChinese,
                             [c](auto range) { return c >= range.first && c <= range.second; });
}

std::u32string Normalize(const WordPiece& rules, std::string_view text) {
  std::u32string normal;
  for (const char32_t c : DecodeUtf8(text)) {
    if (IsInvisible(c)) continue;
    std::array<int32_t, 8> parts{static_cast<int32_t>(c)};
    const auto count = rules.strip_accents
                           ? utf8proc_decompose_char(parts[0], parts.data(), parts.size(),
                                                     UTF8PROC_DECOMPOSE, nullptr)
                           : 1;
    for (const int32_t part : std::span(parts).first(count)) {
      if (rules.strip_accents && utf8proc_category(part) == UTF8PROC_CATEGORY_MN) continue;
      normal += static_cast<char32_t>(rules.lowercase ? utf8proc_tolower(part) : part);
    }
  }
  return normal;
}

// Takes the longest known piece each time. A word that cannot be spelt is one unknown token.
Tokens Spell(const WordPiece& rules, std::u32string_view word) {
  if (word.size() > kLongestWord) return {rules.unknown};
  Tokens tokens;
  while (!word.empty()) {
    for (size_t length = word.size();; --length) {
      if (length == 0) return {rules.unknown};
      const auto piece =
          rules.pieces.find((tokens.empty() ? "▁" : "") + EncodeUtf8(word.substr(0, length)));
      if (piece == rules.pieces.end()) continue;
      tokens.push_back(piece->second);
      word.remove_prefix(length);
      break;
    }
  }
  return tokens;
}

}  // namespace

void WordPiece::Encode(std::string_view text, Tokens& out) const {
  std::u32string word;
  const auto flush = [&] { out.append_range(Spell(*this, std::exchange(word, {}))); };
  for (const char32_t c : Normalize(*this, text)) {
    if (IsSpace(c) || StandsAlone(c)) flush();
    if (!IsSpace(c)) word += c;
    if (StandsAlone(c)) flush();
  }
  flush();
}

}  // namespace joust
