#include "base/hash.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>

#include <array>
#include <bit>
#include <cstdlib>
#include <span>
#include <vector>

namespace joust {
namespace {

std::string Hex(std::span<const unsigned char> bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string hex;
  hex.reserve(2 * bytes.size());
  for (const unsigned char byte : bytes) {
    hex += kDigits[byte / 16];
    hex += kDigits[byte % 16];
  }
  return hex;
}

void FillRandomly(std::span<unsigned char> bytes) {
  // Going on would hand out guessable keys.
  if (RAND_bytes(bytes.data(), static_cast<int>(bytes.size())) != 1) std::abort();
}

}  // namespace

Hasher::Hasher(Algorithm algorithm) : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  // To look an algorithm up takes longer than to hash a short text.
  static const EVP_MD* const kSha256 = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  EVP_DigestInit(context_.get(), algorithm == Algorithm::kSha1 ? EVP_sha1() : kSha256);
}

void Hasher::Add(std::string_view bytes) {
  EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size());
}

std::string Hasher::Finish() {
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  unsigned size = 0;
  EVP_DigestFinal(context_.get(), digest.data(), &size);
  return Hex(std::span(digest).first(size));
}

std::string Sha256(std::string_view bytes) {
  Hasher hasher(Hasher::Algorithm::kSha256);
  hasher.Add(bytes);
  return hasher.Finish();
}

std::string HmacSha256(std::string_view key, std::string_view bytes) {
  std::array<unsigned char, 32> code{};
  HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()),
       reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), code.data(), nullptr);
  return {code.begin(), code.end()};
}

bool SameSecret(std::string_view a, std::string_view b) {
  const std::string digest = Sha256(a);
  return CRYPTO_memcmp(digest.data(), Sha256(b).data(), digest.size()) == 0;
}

std::string RandomHex(size_t bytes) {
  std::vector<unsigned char> random(bytes);
  FillRandomly(random);
  return Hex(random);
}

uint64_t RandomSeed() {
  std::array<unsigned char, sizeof(uint64_t)> random{};
  FillRandomly(random);
  return std::bit_cast<uint64_t>(random);
}

}  // namespace joust
