#include "runtime/engine/traffic.h"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>

#include "base/log.h"

namespace joust::runtime {
namespace {

// Waiting for the lock itself would mean taking it, and a live request would then wait for us.
constexpr Seconds kPollInterval{0.005};

}  // namespace

Seconds Traffic::RealSleep(Seconds duration) {
  const Stopwatch stopwatch;
  SleepFor(duration);
  return stopwatch.Elapsed();
}

Result<std::shared_ptr<Traffic>> Traffic::Open(const Path& lock_file, Sleep sleep) {
  Descriptor descriptor;
  if (!lock_file.empty()) {
    descriptor = Descriptor(open(lock_file.c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, 0666));
    if (!descriptor) return FileError(errno, "open", lock_file);
  }
  return std::make_shared<Traffic>(std::move(descriptor), std::move(sleep));
}

Traffic::LiveRequest Traffic::Enter(bool is_applications) {
  const std::scoped_lock lock(count_mutex_);
  if (++live_[kAny] == 1) SetLock(kAny, F_RDLCK);
  if (is_applications && ++live_[kApplications] == 1) SetLock(kApplications, F_RDLCK);
  return {this, EndLiveRequest{is_applications}};
}

void Traffic::EndLiveRequest::operator()(Traffic* traffic) const {
  const std::scoped_lock lock(traffic->count_mutex_);
  if (--traffic->live_[kAny] == 0) traffic->SetLock(kAny, F_UNLCK);
  if (is_applications && --traffic->live_[kApplications] == 0)
    traffic->SetLock(kApplications, F_UNLCK);
}

void Traffic::SetLock(size_t kind, short type) const {
  const struct flock byte{.l_type = type, .l_start = static_cast<off_t>(kind), .l_len = 1};
  if (lock_file_ && fcntl(lock_file_.get(), F_OFD_SETLK, &byte) != 0) {
    Log(Level::kWarning,
        "The traffic lock cannot be set, so other workers will not give way to this one. Put "
        "--traffic-lock on a local disk.");
  }
}

bool Traffic::Has(size_t kind) const {
  if (live_[kind] > 0) return true;
  struct flock obstacle{.l_type = F_WRLCK, .l_start = static_cast<off_t>(kind), .l_len = 1};
  return lock_file_ && fcntl(lock_file_.get(), F_OFD_GETLK, &obstacle) == 0 &&
         obstacle.l_type != F_UNLCK;
}

void Traffic::Yield(Seconds worked) {
  const std::scoped_lock lock(pause_mutex_);
  Seconds owed = worked / kBackgroundShare - worked;
  while (owed > Seconds(0) && yielding_ && IsLive()) {
    const Seconds slept = sleep_(std::min(owed, kPollInterval));
    owed -= slept;
    yielded_ = yielded() + slept;
  }
}

}  // namespace joust::runtime
