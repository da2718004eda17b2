// Output for a person. Whatever passes through here is escaped, so that a model's or a user's text
// cannot drive the terminal.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "base/progress.h"

namespace joust::front {

// These three write to standard output.
void PrintLine(std::string_view text);
void PrintJson(const Json& value);  // On one line, in ASCII.

// The first column and the `last_texts` are aligned left, and the rest right.
void PrintTable(const std::vector<std::vector<std::string>>& rows, size_t last_texts = 0);

// Writes whole lines to standard output: as they are to a file or a pipe, and escaped to a
// terminal. Returns false, with errno set, if it cannot.
bool PrintData(std::string_view lines);

std::string PrintableLines(std::string_view text);  // Only its newlines are not escaped.

// Prints the error, if there is one, and returns the exit status.
int Conclude(const Result<>& outcome);

// Notes on standard error, with progress bars below them when that is a terminal.
class ProgressDisplay {
 public:
  ProgressDisplay() = default;
  ProgressDisplay(const ProgressDisplay&) = delete;
  ~ProgressDisplay() { Show({}); }

  void Note(std::string_view text);
  void Show(const std::vector<Progress>& bars);

 private:
  size_t lines_shown_ = 0;
};

}  // namespace joust::front
