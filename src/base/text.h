#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace joust {

// Text is UTF-8. A function that returns a string_view returns a part of its argument, which must
// outlive it.
inline constexpr std::string_view kWhitespace = " \t\n\r\f\v";

std::string_view Trim(std::string_view text, std::string_view characters = kWhitespace);
std::string_view TrimEnd(std::string_view text, std::string_view characters = kWhitespace);
std::string AsciiLower(std::string_view text);
std::string ReplaceAll(std::string_view text, std::string_view from, std::string_view to);
// Keeps empty parts, so there is always at least one.
std::vector<std::string_view> Split(std::string_view text, char separator);

// Whether every byte is an ASCII letter, a digit, or one of `others`.
bool IsAlphanumericOr(std::string_view text, std::string_view others);

// The number that is all of `text`.
template <typename T>
std::optional<T> ParseNumber(std::string_view text) {
  T value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return value;
}

// Invalid bytes become U+FFFD.
std::u32string DecodeUtf8(std::string_view text);
std::string EncodeUtf8(std::u32string_view text);

// Valid UTF-8: an unfinished last character is dropped, and other bad bytes become U+FFFD.
std::string RepairUtf8(std::string_view text);

// Valid UTF-8 in its composed form, NFC, so that names that look alike are alike.
std::string ComposeUtf8(std::string_view text);

bool IsAscii(std::string_view text);

// At most `bytes` from the start or the end, without cutting a character.
std::string_view Head(std::string_view text, size_t bytes);
std::string_view Tail(std::string_view text, size_t bytes);

// UTF-8 with "\n" line ends, from a file as editors save it: with a byte-order mark, in UTF-16 or
// Windows-1252, with CRLF or CR.
std::string NormalizeTextFile(std::string_view bytes);

// One line that is safe to print on a terminal: control characters are escaped.
std::string Printable(std::string_view text);

// Someone's text for a message: printable, and shortened if it is long.
std::string Excerpt(std::string_view text, size_t bytes = 80);

// One word for a POSIX shell, in quotes if it needs them.
std::string ShellWord(std::string_view text);

std::string FormatBytes(uint64_t bytes);  // "269 MB"

}  // namespace joust
