// Keeps what a backend has computed of prompts, for later ones that begin alike.
#pragma once

#include <algorithm>
#include <cstdint>
#include <list>
#include <map>
#include <span>

#include "runtime/backends/backend.h"

namespace joust::runtime {

// A tree with a node for each block of kCacheBlock tokens, and a shorter one for a prompt's end. A
// node matches whole or not at all, so nobody can guess another's prompt token by token. Only the
// leaves hold sequences, and those share the blocks of their common path.
//
// The blocks of a running request are part of the room that it has reserved. All others are idle,
// and the least recently used of them go first, from the end of their prompt. But once other
// callers than applications have over a quarter of the cache, theirs go first. Not thread-safe.
class PrefixCache {
 public:
  static constexpr size_t kMaxPrompts = 64;  // Each takes one of libllama's 256 sequences.

  // The least limit. Requests that run at the same time share, and nothing is kept after them.
  static constexpr size_t kOnlyWhileRunning = 1;

  // Keeps at most `limit` idle tokens. With 0, it shares nothing. The backend must be causal, and
  // must outlive the cache.
  PrefixCache(Backend& backend, size_t limit);
  PrefixCache(const PrefixCache&) = delete;

  // Sets how much of the backend's capacity the running requests may need, and evicts to suit.
  void Reserve(size_t tokens);

  // For when the backend has failed. Every block goes, as soon as no request uses it.
  void Invalidate() { invalidated_ = true; }

  size_t idle_tokens() const { return idle_blocks_ * kCacheBlock; }

 private:
  friend class Prefill;

  struct Node {
    Node* parent = nullptr;
    Tokens tokens;
    size_t end = 0;    // The length of the prefix that ends with it.
    size_t users = 0;  // Always 0 in a short node, as a request extends a copy of that block.
    uint64_t last_used = 0;
    uint64_t adapter = 0;  // The id of the one that it was computed with.
    bool is_applications = true;
    std::list<Node> children;

    bool is_short() const { return end % kCacheBlock != 0; }
  };

  static Node* LongestMatch(Node* from, std::span<const Token> prompt, uint64_t adapter);
  Sequence Fork(Node& node);
  Node* Add(Node& parent, std::span<const Token> tokens, uint64_t adapter, const Sequence& source);
  void Hold(Node* node);
  void Release(Node* node);
  void Trim();
  Node* NextToEvict(size_t room) const;
  void Evict(Node& leaf);

  Backend& backend_;
  size_t limit_;
  size_t reserved_ = 0;
  size_t idle_blocks_ = 0;
  uint64_t clock_ = 0;
  bool invalidated_ = false;
  Node root_;
  std::map<Node*, Sequence> leaves_;
};

// One prompt on its way through the backend. It skips what the cache has, and adds to the cache as
// it goes, so prompts that arrive together share too. Its blocks stay in use until it is destroyed.
class Prefill {
 public:
  // All three must outlive it. Unless `shared`, it neither reads the cache nor adds to it. It
  // shares only with prompts that have the same adapter.
  Prefill(PrefixCache& cache, std::span<const Token> prompt, bool shared,
          const LoraWeights* adapter = nullptr, bool is_applications = true);
  Prefill(const Prefill&) = delete;
  ~Prefill();

  bool done() const { return length_ == prompt_.size(); }

  // The next tokens, at most `budget`. The last one is never skipped, and wants its output.
  Step Next(size_t budget);
  void Commit();  // Once that step has run.

  Sequence TakeSequence() { return std::move(sequence_); }  // Once it is done.

  size_t computed_tokens() const { return computed_; }
  size_t cached_tokens() const { return length_ - std::min(length_, computed_); }

 private:
  uint64_t AdapterId() const { return adapter_ == nullptr ? 0 : adapter_->id(); }
  void CatchUp();
  void MoveTo(PrefixCache::Node* node);

  PrefixCache& cache_;
  std::span<const Token> prompt_;
  const LoraWeights* adapter_;
  bool is_applications_;
  std::span<const Token> shareable_;
  PrefixCache::Node* held_;  // The tree and `sequence_` have the very same blocks up to its end.
  Sequence sequence_;
  size_t length_ = 0;
  size_t computed_ = 0;
};

}  // namespace joust::runtime
