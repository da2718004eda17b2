#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <optional>
#include <stdexcept>

#include "base/env.h"
#include "base/file.h"

namespace joust {

// The value, or the end of the test.
template <typename T>
T Must(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  return *std::move(result);
}

template <typename T>
T Must(std::optional<T> value) {
  if (!value) throw std::runtime_error("The optional is empty.");
  return *std::move(value);
}

testing::AssertionResult IsError(const Error* error, Code code, std::string_view text);

// EXPECT_TRUE(Fails(result, Code::kInvalid, "part of the message"));
template <typename T>
testing::AssertionResult Fails(const Result<T>& result, Code code, std::string_view text = "") {
  return IsError(result ? nullptr : &result.error(), code, text);
}

Path Fixture(const Path& name);

Environment EnvironmentOf(std::map<std::string, std::string> variables);

class TempFolder {
 public:
  TempFolder();
  TempFolder(const TempFolder&) = delete;
  ~TempFolder();

  const Path& path() const { return path_; }
  Path operator/(const Path& name) const { return path_ / name; }
  std::vector<std::string> List() const;

 private:
  Path path_;
};

}  // namespace joust
