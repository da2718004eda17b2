#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace joust::wire {

// Finds in vLLM's output why it did not start. The last exception that it prints says only that its
// engine has failed, so the first one counts.
class VllmFailure {
 public:
  void Read(std::string_view line);

  // With a remedy. `ending` is such as "exited with status 1". A cause that another try cannot cure
  // is not kCrashed.
  Error AtStart(std::string_view ending) const;

 private:
  std::string Cause(std::string_view ending) const;

  std::string exception_;
  std::string last_line_;
};

}  // namespace joust::wire
