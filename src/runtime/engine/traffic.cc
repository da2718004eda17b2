#include "runtime/engine/traffic.h"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>

#include "base/hash.h"
#include "base/log.h"

namespace joust::runtime {
namespace {

// Waiting for the lock itself would mean taking it, and a live request would then wait for us.
constexpr Seconds kPollInterval{0.005};

constexpr off_t kBytesToLock = off_t{1} << 40;

// The locks that other workers hold on the bytes from `begin` up to `end`.
size_t CountLocks(const Descriptor& file, off_t begin, off_t end) {
  struct flock found{.l_type = F_WRLCK, .l_start = begin, .l_len = end - begin};
  if (!file || begin >= end || fcntl(file.get(), F_OFD_GETLK, &found) != 0 ||
      found.l_type == F_UNLCK) {
    return 0;
  }
  const off_t after = found.l_len == 0 ? end : found.l_start + found.l_len;
  return CountLocks(file, begin, found.l_start) + 1 + CountLocks(file, after, end);
}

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

Traffic::Traffic(Descriptor lock_file, Sleep sleep)
    : lock_file_(std::move(lock_file)),
      sleep_(std::move(sleep)),
      bytes_{kAny, kApplications,
             static_cast<off_t>(kOthers + RandomSeed() % (kBytesToLock - kOthers))} {}

Traffic::LiveRequest Traffic::Enter(bool is_applications) {
  const std::scoped_lock lock(count_mutex_);
  for (const size_t kind : {kAny, is_applications ? kApplications : kOthers}) {
    if (++live_[kind] == 1) SetLock(kind, F_RDLCK);
  }
  return {this, EndLiveRequest{is_applications}};
}

void Traffic::EndLiveRequest::operator()(Traffic* traffic) const {
  const std::scoped_lock lock(traffic->count_mutex_);
  for (const size_t kind : {kAny, is_applications ? kApplications : kOthers}) {
    if (--traffic->live_[kind] == 0) traffic->SetLock(kind, F_UNLCK);
  }
}

size_t Traffic::WorkersServingOthers() const {
  return CountLocks(lock_file_, kOthers, kBytesToLock);
}

void Traffic::SetLock(size_t kind, short type) const {
  const struct flock byte{.l_type = type, .l_start = bytes_[kind], .l_len = 1};
  if (lock_file_ && fcntl(lock_file_.get(), F_OFD_SETLK, &byte) != 0) {
    Log(Level::kWarning,
        "The traffic lock cannot be set, so other workers will not give way to this one. Put "
        "--traffic-lock on a local disk.");
  }
}

bool Traffic::Has(size_t kind) const {
  return live_[kind] > 0 || CountLocks(lock_file_, bytes_[kind], bytes_[kind] + 1) > 0;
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
