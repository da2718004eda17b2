#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <vector>

namespace joust::front {

// For every command that reads a file of records. `columns` is records::Source's.
inline CLI::Option* AddColumnsFlag(CLI::App& command, std::vector<std::string>& columns,
                                   const std::string& name = "--columns") {
  return command
      .add_option(name, columns, "Which of the file's columns to read, if not the usual ones")
      ->allow_extra_args(false)
      ->delimiter(',')
      ->default_str("")
      ->type_name("NAME=YOUR_COLUMN");
}

}  // namespace joust::front
