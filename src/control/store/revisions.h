// Copies in memory of what nearly every request reads and hardly any changes.
#pragma once

#include <memory>

#include "control/store/batcher.h"

namespace joust::control::sql {

// The table `revisions`, in which triggers give a subject a new random number with each change,
// whoever makes it. Thread-safe.
class Revisions {
 public:
  explicit Revisions(Database& db);

  // As it has stood at some moment after `since` was started.
  Result<int64_t> Of(std::string_view subject, const Stopwatch& since);

 private:
  struct Reading {
    Stopwatch age;  // From before the query.
    std::vector<Row> rows;
  };
  using SharedReading = std::shared_ptr<const Reading>;

  Result<SharedReading> ReadingAfter(const Stopwatch& since);
  Result<> ReadFor(std::span<SharedReading* const> callers);

  Database& db_;
  Batcher<SharedReading> batcher_;
  std::mutex mutex_;
  SharedReading latest_;  // Guarded by mutex_.
};

// What `read` would give, at the cost of a look at its subject's revision. Thread-safe.
template <typename T>
class Replica {
 public:
  Replica(Revisions& revisions, std::string_view subject, std::function<Result<T>()> read)
      : revisions_(revisions), subject_(subject), read_(std::move(read)) {}

  // It has every change that was made before `since` was started.
  Result<std::shared_ptr<const T>> Get(const Stopwatch& since = {}) {
    // The revision comes first, so that a value is never older than its label.
    const int64_t revision = JOUST_TRY(revisions_.Of(subject_, since));
    std::shared_ptr<const Labelled> known = Known();
    if (!known || known->revision != revision) {
      T value = JOUST_TRY(read_());
      known = std::make_shared<const Labelled>(revision, std::move(value));
      const std::scoped_lock lock(mutex_);
      known_ = known;
    }
    return std::shared_ptr<const T>(known, &known->value);
  }

  // What Get() has read last, or null. It does not look at the database.
  std::shared_ptr<const T> Last() {
    const std::shared_ptr<const Labelled> known = Known();
    return known ? std::shared_ptr<const T>(known, &known->value) : nullptr;
  }

 private:
  struct Labelled {
    int64_t revision;
    T value;
  };

  std::shared_ptr<const Labelled> Known() {
    const std::scoped_lock lock(mutex_);
    return known_;
  }

  Revisions& revisions_;
  std::string_view subject_;
  std::function<Result<T>()> read_;
  std::mutex mutex_;
  std::shared_ptr<const Labelled> known_;
};

}  // namespace joust::control::sql
