#include "base/periodic.h"

#include <utility>

namespace joust {

Periodic::Periodic(Seconds interval, std::function<void(const std::stop_token&)> task)
    : thread_([this, interval, task = std::move(task)](const std::stop_token& stop) {
        while (!stop.stop_requested()) {
          task(stop);
          std::unique_lock lock(mutex_);
          changed_.wait_for(lock, stop, interval, [this] { return std::exchange(woken_, false); });
        }
      }) {}

void Periodic::Wake() {
  const std::scoped_lock lock(mutex_);
  woken_ = true;
  changed_.notify_one();
}

}  // namespace joust
