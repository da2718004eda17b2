#pragma once

#include <string>
#include <string_view>
#include <unordered_map>

#include "engine/token.h"

namespace joust {

// BERT's tokenizer. libllama's always lowers the case, and keeps only the first part of a
// decomposed character, so it gives other ids for cased models and for Hangul.
struct WordPiece {
  std::unordered_map<std::string, Token> pieces;  // One that begins a word begins with U+2581.
  Token unknown = 0;
  bool lowercase = true;
  bool strip_accents = true;

  void Encode(std::string_view text, Tokens& out) const;
};

}  // namespace joust
