#pragma once

#include <list>

#include "base/periodic.h"
#include "pipeline/stage.h"

namespace joust {

// Claims pending submissions, and takes each from its next stage to `deployed` or `failed`.
// Destroying it leaves unfinished work pending, for the next runner to resume.
class Runner {
 public:
  explicit Runner(Workshop shop);

  void Wake();

 private:
  void Serve(const std::stop_token& stop) const;
  Result<> Process(Claim claim, const std::stop_token& stop) const;

  Workshop shop_;
  std::list<Periodic> slots_;
};

}  // namespace joust
