#include "runtime/engine/prefix_cache.h"

#include <utility>
#include <vector>

namespace joust::runtime {
namespace {

bool BeginsWith(std::span<const Token> tokens, std::span<const Token> start) {
  return std::ranges::mismatch(tokens, start).in2 == start.end();
}

}  // namespace

PrefixCache::PrefixCache(Backend& backend, size_t limit)
    : backend_(backend), limit_(std::min(limit, backend.idle_limit())) {}

void PrefixCache::Reserve(size_t tokens) {
  reserved_ = tokens;
  Trim();
}

PrefixCache::Node* PrefixCache::LongestMatch(Node* from, std::span<const Token> prompt,
                                             uint64_t adapter) {
  while (true) {
    Node* best = from;
    for (Node& child : from->children) {
      if (child.adapter == adapter && child.end > best->end &&
          BeginsWith(prompt.subspan(from->end), child.tokens)) {
        best = &child;
      }
    }
    if (best == from) return best;
    from = best;
  }
}

Sequence PrefixCache::Fork(Node& node) {
  node.last_used = ++clock_;
  Node* leaf = &node;
  while (!leaf->children.empty()) leaf = &leaf->children.front();
  return leaves_.at(leaf).Fork(node.end);
}

// Null if another request has added the same tokens first.
PrefixCache::Node* PrefixCache::Add(Node& parent, std::span<const Token> tokens, uint64_t adapter,
                                    const Sequence& source) {
  std::vector<Node*> outgrown;
  for (Node& sibling : parent.children) {
    if (sibling.adapter != adapter || !BeginsWith(tokens, sibling.tokens)) continue;
    if (sibling.tokens.size() == tokens.size()) return nullptr;
    outgrown.push_back(&sibling);
  }
  Node& node = parent.children.emplace_back(Node{.parent = &parent,
                                                 .tokens = {std::from_range, tokens},
                                                 .end = parent.end + tokens.size(),
                                                 .last_used = ++clock_,
                                                 .adapter = adapter});
  ++idle_blocks_;
  leaves_.erase(&parent);
  leaves_.emplace(&node, source.Fork(node.end));
  for (Node* sibling : outgrown) Evict(*sibling);
  return &node;
}

void PrefixCache::Hold(Node* node) {
  for (; node != &root_; node = node->parent) {
    if (node->users++ == 0) --idle_blocks_;
  }
}

void PrefixCache::Release(Node* node) {
  for (++clock_; node != &root_; node = node->parent) {
    node->last_used = clock_;
    if (--node->users == 0) ++idle_blocks_;
  }
}

void PrefixCache::Trim() {
  const size_t capacity = backend_.capacity();
  const size_t room = invalidated_ ? 0 : std::min(limit_, capacity - std::min(capacity, reserved_));
  while (idle_tokens() > room || leaves_.size() > kMaxPrompts) {
    Node* oldest = NextToEvict(room);
    if (oldest == nullptr) return;
    Evict(*oldest);
  }
  if (leaves_.empty()) invalidated_ = false;
}

PrefixCache::Node* PrefixCache::NextToEvict(size_t room) const {
  Node* oldest = nullptr;
  Node* oldest_of_others = nullptr;
  size_t prompts_of_others = 0;
  size_t tokens_of_others = 0;
  for (const auto& [leaf, sequence] : leaves_) {
    if (leaf->users > 0) continue;
    if (oldest == nullptr || leaf->last_used < oldest->last_used) oldest = leaf;
    if (leaf->is_applications) continue;
    if (oldest_of_others == nullptr || leaf->last_used < oldest_of_others->last_used)
      oldest_of_others = leaf;
    ++prompts_of_others;
    tokens_of_others += leaf->end;
  }
  return prompts_of_others > kMaxPrompts / 4 || tokens_of_others > room / 4 ? oldest_of_others
                                                                            : oldest;
}

void PrefixCache::Evict(Node& leaf) {
  Node& parent = *leaf.parent;
  if (&parent != &root_ && parent.children.size() == 1) {
    leaves_.emplace(&parent, leaves_.at(&leaf).Fork(parent.end));
  }
  leaves_.erase(&leaf);
  parent.children.remove_if([&](const Node& child) { return &child == &leaf; });
  --idle_blocks_;
}

Prefill::Prefill(PrefixCache& cache, std::span<const Token> prompt, bool shared,
                 const LoraWeights* adapter, bool is_applications)
    : cache_(cache),
      prompt_(prompt),
      adapter_(adapter),
      is_applications_(is_applications),
      held_(&cache.root_),
      sequence_(cache.backend_) {
  // The last token must run for its output, and may merge with what the next turn puts after it. A
  // prompt within one block is not worth a place.
  if (shared && cache.limit_ > 0 && prompt.size() > kCacheBlock) {
    shareable_ = prompt.first(prompt.size() - 1);
  }
  CatchUp();
}

Prefill::~Prefill() { cache_.Release(held_); }

Step Prefill::Next(size_t budget) {
  CatchUp();
  const auto chunk = prompt_.subspan(length_, std::min(budget, prompt_.size() - length_));
  length_ += chunk.size();
  computed_ += chunk.size();
  return {.sequence = sequence_.id(), .tokens = chunk, .wants_output = done(), .adapter = adapter_};
}

void Prefill::Commit() {
  const size_t end =
      std::min(done() ? length_ : length_ - length_ % kCacheBlock, shareable_.size());
  while (held_->end < end) {
    const auto tokens = shareable_.subspan(held_->end, std::min(kCacheBlock, end - held_->end));
    PrefixCache::Node* node = cache_.Add(*held_, tokens, AdapterId(), sequence_);
    if (node == nullptr) break;
    node->is_applications = is_applications_;
    if (node->is_short()) break;
    MoveTo(node);
  }
  cache_.Trim();
}

// A block that two requests computed in the same batch is taken from the tree too, so that the tree
// never counts as one block what the backend holds twice.
void Prefill::CatchUp() {
  PrefixCache::Node* match = PrefixCache::LongestMatch(held_, shareable_, AdapterId());
  PrefixCache::Node* whole = match->is_short() ? match->parent : match;
  if (whole == held_ && match->end <= length_) return;
  sequence_ = cache_.Fork(*match);
  length_ = match->end;
  MoveTo(whole);
}

void Prefill::MoveTo(PrefixCache::Node* node) {
  cache_.Hold(node);
  cache_.Release(std::exchange(held_, node));
}

}  // namespace joust::runtime
