#pragma once

#include <map>
#include <mutex>
#include <string>

#include "base/clock.h"

namespace joust::control {

// Remembers enough of the requests to each worker to tell whether one that timed out was kept
// waiting by others. That is no fault of the model. Thread-safe.
class WorkerActivity {
 public:
  struct Request {
    std::string worker;
    bool is_applications = true;
    bool is_long = false;  // It asks for more work than the submission's own settings do.
    Time began;
  };

  // Returns whether a long request is under way there, this one included.
  bool Begin(const Request& request);
  // Returns whether others may have kept it waiting: meanwhile its worker has answered one or
  // worked on a long one, or it has had to give way to an application.
  bool End(const Request& request, bool answered, Time now);

 private:
  struct Work {
    size_t under_way = 0;
    Time last_ended;

    bool Overlaps(const Request& request) const {
      return under_way > 0 || last_ended > request.began;
    }
    void End(Time now) { *this = {under_way - 1, now}; }
  };
  struct Worker {
    Work long_requests;
    Time last_answer;
  };

  std::mutex mutex_;
  std::map<std::string, Worker> workers_;
  Work applications_;
};

}  // namespace joust::control
