#pragma once

#include <sys/types.h>

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <functional>
#include <string_view>
#include "base/clock.h"
#include "base/file.h"

namespace joust {

struct Command {
  Path program;                                         // A bare name is looked up in PATH.
  std::vector<std::string> arguments;                   // Passed as they are; no shell sees them.
  std::map<std::string, std::string> variables;         // Set on top of our own.
  std::function<bool(std::string_view name)> inherits;  // Which of our own it gets; else all.
  Path folder;                                          // Its working folder, if that is not ours.
  bool is_background = false;  // It gets the processors after our other children.
};

// A child process, killed and reaped on destruction. Not thread-safe.
//
// It leads a process group, and whatever it has started there ends with it. Its standard input is a
// pipe that we hold open and never write to. When we end, however we end, that pipe closes, and the
// kernel kills the group.
class Subprocess {
 public:
  struct End {
    bool succeeded = false;
    std::string description;  // "exited with status 1"
  };

  // Fails if the program cannot be started. What goes wrong later shows in Ending().
  static Result<std::unique_ptr<Subprocess>> Start(const Command& command);
  Subprocess(const Subprocess&) = delete;
  ~Subprocess();

  // The next line of its standard output and error, if one comes in time. The child blocks when
  // nobody reads.
  std::optional<std::string> ReadLine(Seconds timeout);

  // How it ended, once it has and all its lines have been read.
  std::optional<End> Ending();

  pid_t pid() const { return pid_; }

 private:
  Subprocess(pid_t pid, Descriptor input, Descriptor output)
      : pid_(pid), input_(std::move(input)), output_(std::move(output)) {}

  pid_t pid_;
  Descriptor input_;
  Descriptor output_;  // Closed at its end.
  std::string unread_;
  std::optional<End> ending_;
};

// Ends this process as soon as its standard input closes.
void ExitWithParent();

}  // namespace joust
