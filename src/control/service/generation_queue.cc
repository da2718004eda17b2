#include "control/service/generation_queue.h"

#include "model/fair_share.h"

namespace joust::control {

Result<GenerationQueue::Ticket> GenerationQueue::Enter(const model::Caller& caller,
                                                       size_t replies) {
  const std::scoped_lock lock(mutex_);
  const size_t share = state_.bound / (caller.kind == model::CallerKind::kVisitor ? 4 : 2);
  if (const size_t own = HeldBy(caller);
      !caller.is_application() && own > 0 && own + replies > share) {
    ++state_.refused;
    return Fail(Code::kBusy,
                "You are waiting for {} replies, which is all that one {} may. Try again when one "
                "has come.",
                own, model::kCallerKindNames[caller.kind]);
  }
  while (state_.length > 0 && state_.length + replies > state_.bound) {
    ++state_.refused;
    if (DisplaceFor(caller, replies)) continue;
    return Fail(Code::kBusy, "The generation queue is full, at {} of {}. Try again in a moment.",
                state_.length, state_.bound);
  }
  state_.length += replies;
  held_[caller] += replies;
  Request& request = requests_.emplace_front(caller, replies);
  return Ticket(&request, [this, entry = requests_.begin()](const Request* leaving) {
    const std::scoped_lock relock(mutex_);
    if (!leaving->is_displaced) FreePlaces(*leaving);
    requests_.erase(entry);
  });
}

size_t GenerationQueue::HeldBy(const model::Caller& caller) const {
  const auto found = held_.find(caller);
  return found == held_.end() ? 0 : found->second;
}

bool GenerationQueue::DisplaceFor(const model::Caller& caller, size_t replies) {
  const model::Share wanted{caller.is_application(), replies, HeldBy(caller) + replies};
  Request* victim = nullptr;
  std::optional<model::Claim> strongest_claim;
  for (Request& other : requests_) {
    if (other.is_displaced) continue;
    const std::optional<model::Claim> claim =
        model::ClaimOn({other.caller.is_application(), other.replies, HeldBy(other.caller)},
                       other.has_begun, wanted);
    if (claim <= strongest_claim) continue;
    victim = &other;
    strongest_claim = claim;
  }
  if (victim == nullptr) return false;
  victim->is_displaced = true;
  FreePlaces(*victim);
  return true;
}

void GenerationQueue::FreePlaces(const Request& request) {
  state_.length -= request.replies;
  held_[request.caller] -= request.replies;
  if (HeldBy(request.caller) == 0) held_.erase(request.caller);
}

GenerationQueue::State GenerationQueue::state() const {
  const std::scoped_lock lock(mutex_);
  return state_;
}

std::unexpected<Error> Displaced() {
  return Fail(Code::kBusy,
              "The generation queue is full, and this request had to make room for another "
              "caller's. Try again in a moment.");
}

}  // namespace joust::control
