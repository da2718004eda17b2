#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <stop_token>
#include <thread>

#include "base/subprocess.h"
#include "model/upstream.h"
#include "model/vllm.h"
#include "wire/vllm_failure.h"

namespace joust::runtime::upstream {

// A vLLM on loopback, with a key of its own. It and all that it starts end with this object, or
// with this process. Thread-safe.
class VllmProcess {
 public:
  // Returns at once. The launch's folder must hold an unpacked checkpoint. If vLLM ends by itself,
  // `ended` is asked to stop.
  static Result<std::unique_ptr<VllmProcess>> Start(const model::VllmLaunch& launch,
                                                    std::stop_source ended);

  const model::Upstream& address() const { return address_; }

  // From now on, its end is a crash and no failure to start.
  void MarkReady();

  // Why it has ended, if it has. Its last lines then go to standard error, for the operator.
  Result<> Check() const;

 private:
  VllmProcess(std::unique_ptr<Subprocess> child, model::Upstream address, std::string folder,
              std::stop_source ended);

  void Watch(const std::stop_token& stop);
  void Note(const std::string& line);

  std::unique_ptr<Subprocess> child_;  // The watcher's own.
  model::Upstream address_;
  std::string folder_;
  std::stop_source ended_;
  mutable std::mutex mutex_;
  bool ready_ = false;
  wire::VllmFailure failure_;
  std::deque<std::string> last_lines_;
  std::optional<Subprocess::End> ending_;
  std::jthread watcher_;
};

}  // namespace joust::runtime::upstream
