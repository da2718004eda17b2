#pragma once

#include <algorithm>
#include <atomic>
#include <map>
#include <set>

#include "runtime/backends/backend.h"
#include "runtime/backends/cpu/kv_cache.h"

namespace joust::runtime {

// A real backend whose calls are counted, and can be made to fail.
class WatchedBackend final : public Backend {
 public:
  explicit WatchedBackend(std::unique_ptr<Backend> real) : real_(std::move(real)) {}

  const ModelTraits& traits() const override { return real_->traits(); }
  std::string Describe() const override { return real_->Describe(); }
  std::unique_ptr<Backend> CloneSharingWeights(PauseHook pause) const override {
    return real_->CloneSharingWeights(pause);
  }
  Result<std::shared_ptr<const LoraWeights>> LoadAdapter(const GgufFile& file) const override {
    return real_->LoadAdapter(file);
  }
  size_t capacity() const override { return room; }
  size_t RoomFor(size_t prompt, size_t branches, size_t new_tokens) const override {
    return real_->RoomFor(prompt, branches, new_tokens);
  }
  SequenceId Open() override { return Count(real_->Open(), {}); }
  SequenceId Fork(SequenceId sequence, size_t length) override {
    return Count(real_->Fork(sequence, length), mirror_.at(sequence).First(length));
  }
  void Close(SequenceId sequence) override {
    --open;
    mirror_.erase(sequence);
    real_->Close(sequence);
  }
  Result<std::span<const float>> Forward(std::span<const Step> steps) override {
    if (before_pass) before_pass();
    if (broken) return Fail(Code::kInternal, "The device fell over.");
    ++batches;
    if (on_steps) on_steps(steps);
    for (const Step& step : steps) {
      tokens += step.tokens.size();
      highest_token = std::max<Token>(highest_token, std::ranges::max(step.tokens));
      blocks_.Extend(mirror_.at(step.sequence), step.tokens.size());
    }
    most_held = std::max<size_t>(most_held, HeldTokens());
    return real_->Forward(steps);
  }

  // The size of the distinct blocks that the CPU backend holds for the open sequences.
  size_t HeldTokens() const {
    std::set<const cpu::KvBlock*> held;
    for (const auto& [id, sequence] : mirror_) {
      for (const auto& block : sequence.blocks) held.insert(block.get());
    }
    return held.size() * cpu::kBlockTokens;
  }

  size_t room = 1 << 20;
  std::function<void()> before_pass;
  std::function<void(std::span<const Step>)> on_steps;
  std::atomic<bool> broken = false;
  std::atomic<size_t> open = 0, most_open = 0, batches = 0, tokens = 0, most_held = 0;
  std::atomic<Token> highest_token = 0;

 private:
  SequenceId Count(SequenceId id, cpu::KvSequence sequence) {
    mirror_.emplace(id, std::move(sequence));
    most_open = std::max<size_t>(most_open, ++open);
    return id;
  }

  std::unique_ptr<Backend> real_;
  cpu::KvPool blocks_{{.layers = 1, .heads = 1, .kv_heads = 1, .head_size = 8}};
  std::map<SequenceId, cpu::KvSequence> mirror_;
};

}  // namespace joust::runtime
