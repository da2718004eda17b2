#include "control/service/worker_activity.h"

namespace joust::control {

bool WorkerActivity::Begin(const Request& request) {
  const std::scoped_lock lock(mutex_);
  Work& long_requests = workers_[request.worker].long_requests;
  if (request.is_long) ++long_requests.under_way;
  if (request.is_applications) ++applications_.under_way;
  return long_requests.under_way > 0;
}

bool WorkerActivity::End(const Request& request, bool answered, Time now) {
  const std::scoped_lock lock(mutex_);
  Worker& worker = workers_[request.worker];
  Work other_long_requests = worker.long_requests;
  if (request.is_long) --other_long_requests.under_way;
  const bool had_to_wait = worker.last_answer > request.began ||
                           other_long_requests.Overlaps(request) ||
                           (!request.is_applications && applications_.Overlaps(request));
  if (request.is_long) worker.long_requests.End(now);
  if (request.is_applications) applications_.End(now);
  if (answered) worker.last_answer = now;
  return had_to_wait;
}

}  // namespace joust::control
