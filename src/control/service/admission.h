#pragma once

#include <array>
#include <map>
#include <mutex>

#include "base/clock.h"
#include "base/result.h"
#include "model/caller.h"

namespace joust::control {

// Divides the server's own threads, memory and processor time among callers. A request counts
// against its caller, and against all callers of that kind together, so no kind can use up
// another's part. docs/operations/limits.md has the amounts. Thread-safe.
class Admission {
 public:
  struct Pass {
    model::Caller caller;
    uint64_t memory = 0;
    Seconds delay{0};  // The request must wait so long before it is handled.
    Seconds expected_cpu{0};
    double pace = 1;  // The part of a processor that its caller's overlapping requests may take.
  };

  // `clock` is any steady one. Fails with kBusy. A caller who holds next to no memory may take any.
  Result<Pass> Enter(const model::Caller& caller, uint64_t memory, Seconds clock);
  void Leave(const Pass& pass, Seconds cpu, Seconds clock);

 private:
  struct Account {
    size_t requests = 0;
    uint64_t memory = 0;
    Seconds paid_until{0};  // When its share will have earned the processor time that it has taken.
    Seconds next_start{0};
    Seconds last_cpu{0.005};  // Of its latest request, as a guess at the next.
  };

  void NoteArrival(const model::Caller& caller, Seconds clock);

  std::mutex mutex_;
  std::map<model::Caller, Account> callers_;
  std::array<Account, 3> kinds_;
  model::Caller last_caller_;
  Seconds contended_until_{0};
  Seconds has_application_until_{0};
  Seconds next_sweep_{0};
};

// About the most that a request takes while its body is parsed, as JSON or as a form, and passed
// on.
uint64_t MemoryToHandle(std::string_view body);

}  // namespace joust::control
