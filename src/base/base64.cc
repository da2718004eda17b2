#include "base/base64.h"

#include <openssl/evp.h>

#include "base/text.h"

namespace joust {

std::optional<std::string> DecodeBase64(std::string text) {
  std::erase_if(text, [](char c) { return kWhitespace.contains(c); });
  const size_t digits = TrimEnd(text, "=").size();
  text.resize((digits + 3) / 4 * 4, '=');
  std::string bytes(text.size(), '\0');
  const int size = EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                                   reinterpret_cast<const unsigned char*>(text.data()),
                                   static_cast<int>(text.size()));
  if (size < 0) return std::nullopt;
  bytes.resize(digits * 3 / 4);
  return bytes;
}

std::string EncodeBase64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '\0');
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                  reinterpret_cast<const unsigned char*>(bytes.data()),
                  static_cast<int>(bytes.size()));
  return text;
}

}  // namespace joust
