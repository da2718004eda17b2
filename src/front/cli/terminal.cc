#include "front/cli/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "base/env.h"
#include "base/text.h"

namespace joust::front {
namespace {

void Write(std::FILE* stream, std::string_view text) {
  std::ignore = std::fwrite(text.data(), 1, text.size(), stream);
  std::ignore = std::fflush(stream);
}

// Narrower than the terminal, as a line that wraps could not be erased.
std::string Bar(const Progress& progress) {
  constexpr uint64_t kCells = 24;
  winsize window{};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
  const auto total = std::max<uint64_t>({progress.total, progress.done, 1});
  const std::string line =
      fmt::format("[{:<{}}] {:3}% {}", std::string(kCells * progress.done / total, '#'), kCells,
                  100 * progress.done / total, Printable(progress.activity));
  return std::string(Head(line, window.ws_col > 0 ? window.ws_col - 1 : 79));
}

}  // namespace

void PrintLine(std::string_view text) { Write(stdout, Printable(text) + "\n"); }

void PrintJson(const Json& value) { Write(stdout, DumpAsciiJson(value) + "\n"); }

void PrintTable(const std::vector<std::vector<std::string>>& rows, size_t last_texts) {
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], DecodeUtf8(Printable(row[i])).size());
    }
  }
  for (const auto& row : rows) {
    std::string line = fmt::format("{:<{}}", Printable(row[0]), widths[0]);
    for (size_t i = 1; i < row.size(); ++i) {
      line += i + last_texts < widths.size()
                  ? fmt::format("  {:>{}}", Printable(row[i]), widths[i])
                  : fmt::format("  {:<{}}", Printable(row[i]), widths[i]);
    }
    PrintLine(TrimEnd(line));
  }
}

bool PrintData(std::string_view lines) {
  Write(stdout, isatty(STDOUT_FILENO) != 0 ? PrintableLines(lines) : lines);
  return std::ferror(stdout) == 0;
}

std::string PrintableLines(std::string_view text) {
  std::string printable;
  for (const std::string_view line : Split(text, '\n')) printable += Printable(line) + '\n';
  printable.pop_back();
  return printable;
}

int Conclude(const Result<>& outcome) {
  if (outcome) return 0;
  Write(stderr, "joust: " + Printable(outcome.error().message) + "\n");
  return TraitsOf(outcome.error().code).exit_status;
}

void ProgressDisplay::Note(std::string_view text) {
  Show({});
  Write(stderr, Printable(text) + "\n");
}

void ProgressDisplay::Show(const std::vector<Progress>& bars) {
  if (isatty(STDERR_FILENO) == 0 || GetEnv("TERM") == "dumb") return;
  std::string screen = lines_shown_ > 0 ? fmt::format("\x1b[{}F\x1b[J", lines_shown_) : "";
  for (const Progress& bar : bars) screen += Bar(bar) + "\n";
  lines_shown_ = bars.size();
  Write(stderr, screen);
}

}  // namespace joust::front
