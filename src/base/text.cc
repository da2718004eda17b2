#include "base/text.h"

#include <fmt/format.h>
#include <iconv.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>
#include <memory>

namespace joust {
namespace {

constexpr char32_t kReplacement = 0xFFFD;

bool IsContinuation(char c) { return (static_cast<unsigned char>(c) & 0xC0) == 0x80; }

// `bytes` in UTF-8, if they are valid in `encoding`.
std::optional<std::string> Transcode(std::string_view bytes, const char* encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<intptr_t>(converter) == -1) return std::nullopt;
  std::string input(bytes);
  std::string output(3 * bytes.size(), '\0');
  char* from = input.data();
  char* to = output.data();
  size_t unread = input.size();
  size_t room = output.size();
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  if (unread != 0) return std::nullopt;
  output.resize(output.size() - room);
  return output;
}

bool IsUtf8(std::string_view text) {
  while (true) {
    const auto is_ascii = [](char c) { return static_cast<unsigned char>(c) < 0x80; };
    text = {std::ranges::find_if_not(text, is_ascii), text.end()};
    if (text.empty()) return true;
    int32_t point = 0;
    const auto size =
        utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &point);
    if (size < 0) return false;
    text.remove_prefix(size);
  }
}

// Separators of lines and paragraphs, and the controls that make text run backwards.
bool Rearranges(char32_t point) {
  return (point >= 0x2028 && point <= 0x202E) || (point >= 0x2066 && point <= 0x2069);
}

// A Hugging Face token is "hf_" and 34 letters. It may have been pasted anywhere.
std::string WithoutHubTokens(std::string text) {
  constexpr std::string_view kMark = "hf_";
  constexpr ptrdiff_t kShortest = 16;
  for (size_t at = text.find(kMark); at != std::string::npos; at = text.find(kMark, at + 1)) {
    const auto secret = text.begin() + static_cast<ptrdiff_t>(at + kMark.size());
    const auto end =
        std::find_if_not(secret, text.end(), [](char c) { return IsAlphanumericOr({&c, 1}, ""); });
    if (end - secret >= kShortest) text.replace(secret, end, "***");
  }
  return text;
}

}  // namespace

std::string_view Trim(std::string_view text, std::string_view characters) {
  text.remove_prefix(std::min(text.find_first_not_of(characters), text.size()));
  return TrimEnd(text, characters);
}

std::string_view TrimEnd(std::string_view text, std::string_view characters) {
  return text.substr(0, text.find_last_not_of(characters) + 1);
}

std::string AsciiLower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

std::string ReplaceAll(std::string_view text, std::string_view from, std::string_view to) {
  std::string replaced;
  for (size_t at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    replaced.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return replaced.append(text);
}

std::vector<std::string_view> Split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t at = text.find(separator); at != std::string_view::npos; at = text.find(separator)) {
    parts.push_back(text.substr(0, at));
    text.remove_prefix(at + 1);
  }
  parts.push_back(text);
  return parts;
}

bool IsAlphanumericOr(std::string_view text, std::string_view others) {
  return std::ranges::all_of(text, [&](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || others.contains(c);
  });
}

bool IsAscii(std::string_view text) {
  // Without an early exit, the compiler reads many bytes at a time.
  unsigned char any_bits = 0;
  for (const char c : text) any_bits |= static_cast<unsigned char>(c);
  return any_bits < 0x80;
}

std::u32string DecodeUtf8(std::string_view text) {
  if (IsAscii(text)) return {text.begin(), text.end()};
  std::u32string decoded;
  while (!text.empty()) {
    int32_t point = 0;
    const auto size =
        utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &point);
    decoded.push_back(size > 0 ? static_cast<char32_t>(point) : kReplacement);
    text.remove_prefix(size > 0 ? size : 1);
  }
  return decoded;
}

std::string EncodeUtf8(std::u32string_view text) {
  std::string encoded;
  for (const char32_t point : text) {
    std::array<uint8_t, 4> bytes{};
    const auto size = utf8proc_encode_char(static_cast<int32_t>(point), bytes.data());
    encoded.append(bytes.begin(), bytes.begin() + size);
  }
  return encoded;
}

std::string RepairUtf8(std::string_view text) {
  for (size_t back = 1; back <= std::min<size_t>(3, text.size()); ++back) {
    const char lead = text[text.size() - back];
    if (IsContinuation(lead)) continue;
    const auto length = static_cast<uint8_t>(utf8proc_utf8class[static_cast<unsigned char>(lead)]);
    if (length > back) text.remove_suffix(back);
    break;
  }
  return EncodeUtf8(DecodeUtf8(text));
}

std::string ComposeUtf8(std::string_view text) {
  if (IsAscii(text)) return std::string(text);
  // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): the library's enum holds flags.
  constexpr auto kNfc = static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_STABLE);
  uint8_t* composed = nullptr;
  const auto size = utf8proc_map(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text),
                                 &composed, kNfc);
  const std::unique_ptr<uint8_t, void (*)(void*)> owner(composed, std::free);
  return size < 0 ? RepairUtf8(text) : std::string(composed, composed + size);
}

std::string_view Head(std::string_view text, size_t bytes) {
  while (bytes > 0 && bytes < text.size() && IsContinuation(text[bytes])) --bytes;
  return text.substr(0, bytes);
}

std::string_view Tail(std::string_view text, size_t bytes) {
  if (bytes >= text.size()) return text;
  text.remove_prefix(text.size() - bytes);
  while (!text.empty() && IsContinuation(text.front())) text.remove_prefix(1);
  return text;
}

std::string NormalizeTextFile(std::string_view bytes) {
  const bool wide = bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
  std::optional<std::string> decoded;
  if (wide) decoded = Transcode(bytes, "UTF-16");
  if (IsUtf8(bytes)) decoded = bytes;
  if (!decoded) decoded = Transcode(bytes, "WINDOWS-1252");
  std::string text = decoded ? *std::move(decoded) : RepairUtf8(bytes);
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  if (!text.contains('\r')) return text;
  return ReplaceAll(ReplaceAll(text, "\r\n", "\n"), "\r", "\n");
}

std::string Printable(std::string_view text) {
  if (std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; }))
    return std::string(text);
  std::string printable;
  for (const char32_t point : DecodeUtf8(text)) {
    if (point == U'\n') {
      printable += "\\n";
    } else if (point < 0x20 || (point >= 0x7F && point < 0xA0)) {
      printable += fmt::format("\\x{:02x}", static_cast<uint32_t>(point));
    } else if (Rearranges(point)) {
      printable += fmt::format("\\u{:04x}", static_cast<uint32_t>(point));
    } else {
      printable += EncodeUtf8({&point, 1});
    }
  }
  return printable;
}

std::string Excerpt(std::string_view text, size_t bytes) {
  constexpr size_t kLookAhead = 64;  // A token that the cut would split is hidden too.
  const std::string_view head = Head(text, bytes + kLookAhead);
  const std::string shown = WithoutHubTokens(std::string(head));
  const bool cut = shown.size() > bytes || head.size() < text.size();
  return Printable(Head(shown, bytes)) + (cut ? "..." : "");
}

std::string ShellWord(std::string_view text) {
  if (!text.empty() && IsAlphanumericOr(text, "/._-:")) return std::string(text);
  return "'" + ReplaceAll(text, "'", R"('\'')") + "'";
}

std::string FormatBytes(uint64_t bytes) {
  const auto size = static_cast<double>(bytes);
  if (size >= 1e9) return fmt::format("{:.1f} GB", size / 1e9);
  if (size >= 1e6) return fmt::format("{:.0f} MB", size / 1e6);
  if (size >= 1e3) return fmt::format("{:.0f} kB", size / 1e3);
  return fmt::format("{} bytes", bytes);
}

}  // namespace joust
