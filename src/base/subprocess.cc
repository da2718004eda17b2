#include "base/subprocess.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <thread>

namespace joust {
namespace {

struct Pipe {
  Descriptor read;
  Descriptor write;
};

Result<Pipe> MakePipe(const Path& program) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return FileError(errno, "start", program);
  return Pipe{Descriptor(ends[0]), Descriptor(ends[1])};
}

std::vector<std::string> VariablesFor(const Command& command) {
  std::vector<std::string> variables;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string name(*entry, std::strcspn(*entry, "="));
    const bool inherited = !command.inherits || command.inherits(name);
    if (inherited && !command.variables.contains(name)) variables.emplace_back(*entry);
  }
  for (const auto& [name, value] : command.variables) {
    variables.push_back(fmt::format("{}={}", name, value));
  }
  return variables;
}

std::vector<char*> NullTerminated(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  std::ranges::transform(strings, pointers.begin(), [](std::string& s) { return s.data(); });
  return pointers;
}

// Nothing is ever written to the pipe, so its closing is the only event that can raise the signal.
void KillGroupWhenClosed(const Descriptor& read_end, pid_t group) {
  fcntl(read_end.get(), F_SETOWN, -group);
  fcntl(read_end.get(), F_SETSIG, SIGKILL);
  fcntl(read_end.get(), F_SETFL, O_ASYNC);
}

// It leaves the process unreaped, so that no other can get its id.
bool HasExited(pid_t pid) {
  siginfo_t info{};
  return waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid == pid;
}

}  // namespace

Result<std::unique_ptr<Subprocess>> Subprocess::Start(const Command& command) {
  Pipe input = JOUST_TRY(MakePipe(command.program));
  Pipe output = JOUST_TRY(MakePipe(command.program));
  std::vector<std::string> arguments = command.arguments;
  arguments.insert(arguments.begin(), command.program.string());
  std::vector<std::string> variables = VariablesFor(command);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input.read.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output.write.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output.write.get(), STDERR_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  if (!command.folder.empty())
    posix_spawn_file_actions_addchdir_np(&actions, command.folder.c_str());
  // A group of its own keeps a terminal's Ctrl-C for us, who then end it in good order.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);

  pid_t pid = 0;
  const int failure =
      posix_spawnp(&pid, command.program.c_str(), &actions, &attributes,
                   NullTerminated(arguments).data(), NullTerminated(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) return FileError(failure, "start", command.program);
  KillGroupWhenClosed(input.read, pid);
  constexpr int kBackgroundNiceness = 10;
  if (command.is_background)
    setpriority(PRIO_PGRP, pid, getpriority(PRIO_PROCESS, 0) + kBackgroundNiceness);
  return std::unique_ptr<Subprocess>(
      new Subprocess(pid, std::move(input.write), std::move(output.read)));
}

Subprocess::~Subprocess() {
  if (ending_) return;
  kill(-pid_, SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(pid_, nullptr, 0));
}

std::optional<std::string> Subprocess::ReadLine(Seconds timeout) {
  const Stopwatch waited;
  while (output_ && !unread_.contains('\n')) {
    const double left = std::max(0.0, (timeout - waited.Elapsed()).count());
    pollfd readable{.fd = output_.get(), .events = POLLIN};
    if (poll(&readable, 1, static_cast<int>(left * 1000)) <= 0) return std::nullopt;
    std::array<char, 4096> buffer{};
    const ssize_t count = TEMP_FAILURE_RETRY(read(output_.get(), buffer.data(), buffer.size()));
    if (count > 0) {
      unread_.append(buffer.data(), count);
    } else {
      output_ = Descriptor();
    }
  }
  if (unread_.empty()) return std::nullopt;
  std::string line = unread_.substr(0, unread_.find('\n'));
  unread_.erase(0, line.size() + 1);
  return line;
}

std::optional<Subprocess::End> Subprocess::Ending() {
  if (ending_ || !HasExited(pid_)) return ending_;
  kill(-pid_, SIGKILL);  // What it has left behind would keep its output open.
  int status = 0;
  if (!output_ && unread_.empty() && waitpid(pid_, &status, WNOHANG) == pid_) {
    ending_ = End{status == 0, WIFSIGNALED(status)
                                   ? fmt::format("was ended by signal {}", WTERMSIG(status))
                                   : fmt::format("exited with status {}", WEXITSTATUS(status))};
  }
  return ending_;
}

void ExitWithParent() {
  std::thread([] {
    char ignored = 0;
    while (TEMP_FAILURE_RETRY(read(STDIN_FILENO, &ignored, 1)) > 0) {
    }
    _exit(1);
  }).detach();
}

}  // namespace joust
