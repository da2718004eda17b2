// What the process learns from its surroundings.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

namespace joust {

// Looks up a variable. Tests pass their own.
using Environment = std::function<std::optional<std::string>(const std::string& name)>;

// The process's own variable; an empty one counts as unset.
std::optional<std::string> GetEnv(const std::string& name);

// An XDG base folder: `variable`, else `fallback` under the home folder.
std::filesystem::path UserFolder(const Environment& env, const std::string& variable,
                                 const std::filesystem::path& fallback);

// A program that is installed beside the running one.
std::filesystem::path SiblingProgram(const std::string& name);

// The processors that this process may run on.
size_t UsableProcessors();

}  // namespace joust
