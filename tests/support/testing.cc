#include "support/testing.h"

#include "base/hash.h"

namespace joust {

testing::AssertionResult IsError(const Error* error, Code code, std::string_view text) {
  if (error == nullptr) return testing::AssertionFailure() << "it succeeded";
  return testing::AssertionResult(error->code == code && error->message.contains(text))
         << "it failed with " << TraitsOf(error->code).name << ": " << error->message;
}

// The variable is for tests that were carried to another machine.
Path Fixture(const Path& name) {
  return Path(GetEnv("JOUST_TEST_SOURCE").value_or(JOUST_SOURCE_DIR)) / "tests" / "fixtures" / name;
}

Environment EnvironmentOf(std::map<std::string, std::string> variables) {
  return [variables = std::move(variables)](const std::string& name) {
    return variables.contains(name) ? std::optional(variables.at(name)) : std::nullopt;
  };
}

TempFolder::TempFolder()
    : path_(std::filesystem::temp_directory_path() / ("joust test " + RandomHex(6))) {
  Must(CreateFolders(path_));
}

TempFolder::~TempFolder() { std::ignore = RemoveAll(path_); }

std::vector<std::string> TempFolder::List() const {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(path_)) {
    names.push_back(entry.path().filename());
  }
  return names;
}

}  // namespace joust
