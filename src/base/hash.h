#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace joust {

// A digest of bytes that arrive in pieces.
// For one thread, and for one digest: add nothing after Finish().
class Hasher {
 public:
  enum class Algorithm : uint8_t { kSha1, kSha256 };

  explicit Hasher(Algorithm algorithm);
  void Add(std::string_view bytes);
  std::string Finish();  // In lower-case hexadecimal.

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

std::string Sha256(std::string_view bytes);
std::string HmacSha256(std::string_view key, std::string_view bytes);  // As 32 raw bytes.

// Compares in a time that tells nothing about where the two differ.
bool SameSecret(std::string_view a, std::string_view b);

// From the system's secure source.
std::string RandomHex(size_t bytes);
uint64_t RandomSeed();

}  // namespace joust
