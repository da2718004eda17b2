// Errors are returned values. Each says what went wrong and what to do about it.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <expected>
#include <string>
#include <string_view>
#include <utility>

namespace joust {

enum class Code : uint8_t {
  kInvalid,          // The request is wrong.
  kUnauthenticated,  // No key, or an unknown one.
  kForbidden,        // The key or token lacks the right.
  kNotFound,
  kConflict,     // The request does not fit the present state.
  kUnsupported,  // Well-formed, but beyond what Joust does.
  kCorrupt,      // A file is cut or damaged.
  kNoSpace,
  kBusy,
  kUnavailable,  // Something that we depend on did not answer.
  kCrashed,      // A process of ours died without a word.
  kTimeout,
  kCancelled,
  kInternal,
};

struct Error {
  Code code = Code::kInternal;
  std::string message;  // Whole sentences: the cause, then the remedy.
};

template <typename T = void>
using Result = std::expected<T, Error>;

template <typename... Args>
std::unexpected<Error> Fail(Code code, fmt::format_string<Args...> format, Args&&... args) {
  return std::unexpected(Error{code, fmt::format(format, std::forward<Args>(args)...)});
}

// How a code appears outside the process.
struct CodeTraits {
  Code code;
  std::string_view name;
  int http_status;
  int exit_status;
  bool transient;  // Trying again may help.
};

const CodeTraits& TraitsOf(Code code);
Code CodeNamed(std::string_view name);  // kInternal if there is none.
Code CodeOfHttpStatus(int status);      // Likewise.

}  // namespace joust

// The value of a Result, or a return of its error from the enclosing function.
#define JOUST_TRY(...) JOUST_TRY_AS(JOUST_JOIN(joust_tried_, __COUNTER__), __VA_ARGS__)
#define JOUST_TRY_AS(name, ...)                                 \
  ({                                                            \
    auto name = (__VA_ARGS__);                                  \
    if (!name) return std::unexpected(std::move(name).error()); \
    *std::move(name);                                           \
  })
#define JOUST_JOIN(a, b) JOUST_JOIN_EXPANDED(a, b)
#define JOUST_JOIN_EXPANDED(a, b) a##b
