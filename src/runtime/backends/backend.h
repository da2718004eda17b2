// What the scheduler and the reranker need from a forward pass.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <span>
#include <string>

#include <atomic>
#include "base/clock.h"
#include "base/result.h"
#include "runtime/arch/token.h"
#include "runtime/backends/role.h"

namespace joust::runtime {

class GgufFile;

// What a loaded model takes and gives. It may be less than its file's ModelConfig promises, where a
// backend cannot run all of the context.
struct ModelTraits {
  size_t vocabulary = 0;
  size_t context_length = 0;
  size_t labels = 0;           // 0 for a language model.
  bool causal = true;          // Otherwise a sequence must arrive whole, in one step.
  size_t trained_context = 0;  // Set for a reward head of our own: the context that it reads.

  // The length of one output: the logits of the next token, or of the labels.
  size_t outputs() const { return labels > 0 ? labels : vocabulary; }
};

// How much work suits a backend at once. The defaults are a CPU's.
struct BackendLimits {
  // Candidates that fill a batch. More would add no throughput, and would make a burst of requests
  // all finish last.
  size_t candidates = 32;
  // Prompt tokens in one batch: enough to reuse weights well, few enough to keep decoding going.
  size_t prefill = 256;
  size_t sequences = std::numeric_limits<size_t>::max();  // No more may be open.
  size_t top_logits = 0;  // How many a step gets with `wants_top`. With 0, no step may ask.
};

struct Logit {
  float value = 0;
  Token token = 0;
};

// An adapter in the form in which one backend and its clones apply it. It never changes, so threads
// may share it.
class LoraWeights {
 public:
  LoraWeights() = default;
  LoraWeights(const LoraWeights&) = delete;
  virtual ~LoraWeights() = default;

  // Never 0, and never used again in this process, though its address may be.
  uint64_t id() const { return id_; }

 private:
  static inline std::atomic<uint64_t> last_id_ = 0;
  uint64_t id_ = ++last_id_;
};

using SequenceId = uint64_t;

// Tokens to append to one sequence.
struct Step {
  SequenceId sequence = 0;
  std::span<const Token> tokens;  // Not empty.
  bool wants_output = false;      // After its last token; an encoder pools its first.
  size_t second_segment = std::numeric_limits<size_t>::max();  // Where an encoder's text B begins.
  Role role = Role::kPrompt;
  bool wants_every_output = false;  // After each of its tokens, from a language model.
  // In place of an output: only the highest logits after its last token, which spares copying the
  // rest from a GPU. Not in a batch in which a step wants every output.
  bool wants_top = false;
  // One that this backend has loaded. All steps of a sequence and of its forks must have the same.
  const LoraWeights* adapter = nullptr;
};

// Called after each small part of a forward pass, with the time that the part took. It may block.
using PauseHook = std::function<void(Seconds worked)>;

// A model and the attention cache of its open sequences. Not thread-safe, except that traits(),
// limits(), capacity() and RoomFor() may be called at any time. It must outlive its Sequence
// objects.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual const ModelTraits& traits() const = 0;
  virtual std::string Describe() const = 0;
  virtual BackendLimits limits() const { return {}; }

  // A backend that shares the weights and nothing else, so that another thread may use it. Its
  // cache has the same capacity, and its outputs are the same.
  virtual std::unique_ptr<Backend> CloneSharingWeights(PauseHook pause) const = 0;

  // Thread-safe, and it fails as ReadLoraFactors() does. The file may be closed afterwards.
  virtual Result<std::shared_ptr<const LoraWeights>> LoadAdapter(const GgufFile& file) const = 0;

  // In tokens: the cache's size, and the most of it that `branches` continuations of one prompt can
  // take. The caller keeps the sum over its requests within the capacity.
  virtual size_t capacity() const = 0;
  virtual size_t RoomFor(size_t prompt, size_t branches, size_t new_tokens) const = 0;

  // Takes now the memory for a full load of requests, if growing to it later would be costly.
  virtual Result<> Preallocate() { return {}; }

  // The most tokens that are worth keeping for later requests. If it is 0, forks must be whole.
  virtual size_t idle_limit() const { return capacity(); }

  // Each id must be closed once, which Sequence sees to. A fork starts with the first `length`
  // tokens of its parent, shares their cache, and may outlive the parent.
  virtual SequenceId Open() = 0;
  virtual SequenceId Fork(SequenceId sequence, size_t length) = 0;
  virtual void Close(SequenceId sequence) = 0;

  // Runs steps of different sequences as one batch. The wanted outputs come in order, back to back,
  // and stay valid until the next call. Tokens and lengths must be within traits(). After a
  // failure the steps' sequences are in an unknown state, and can only be closed.
  virtual Result<std::span<const float>> Forward(std::span<const Step> steps) = 0;
  // For the last batch's steps with `wants_top`, back to back. Each step's come in any order.
  virtual std::span<const Logit> top_logits() const { return {}; }
};

// Owns an open sequence.
class Sequence {
 public:
  explicit Sequence(Backend& backend) : Sequence(backend, backend.Open()) {}
  Sequence(Sequence&& other) noexcept
      : backend_(std::exchange(other.backend_, nullptr)), id_(other.id_) {}
  Sequence& operator=(Sequence&& other) noexcept {
    std::swap(backend_, other.backend_);
    std::swap(id_, other.id_);
    return *this;
  }
  ~Sequence() {
    if (backend_ != nullptr) backend_->Close(id_);
  }

  SequenceId id() const { return id_; }
  Sequence Fork(size_t length = std::numeric_limits<size_t>::max()) const {
    return {*backend_, backend_->Fork(id_, length)};
  }

 private:
  Sequence(Backend& backend, SequenceId id) : backend_(&backend), id_(id) {}

  Backend* backend_;
  SequenceId id_;
};

// Forks share whole blocks of so many tokens for good. An unfinished one may be copied.
inline constexpr size_t kCacheBlock = 64;

}  // namespace joust::runtime
