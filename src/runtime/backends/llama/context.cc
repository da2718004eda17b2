#include "runtime/backends/llama/context.h"

#include <algorithm>
#include <bit>
#include <stdexcept>
#include <vector>

namespace joust::runtime::llama {
namespace {

// libllama throws if it has to allocate its buffers again, and cannot.
Result<int32_t> RunBatch(llama_context& context, const llama_batch& batch) {
  try {
    return llama_decode(&context, batch);
  } catch (const std::runtime_error& error) {
    return Fail(Code::kNoSpace, "libllama has no memory for a batch ({}). Lower --cache-mb.",
                error.what());
  }
}

}  // namespace

void Context::Copy(llama_seq_id from, llama_seq_id to, llama_pos end) {
  if (std::cmp_greater_equal(from, sequences_)) return;  // It has no tokens yet.
  if (copied_) copied_ = EnsureSequence(to);
  if (copied_) llama_memory_seq_cp(llama_get_memory(context_.get()), from, to, 0, end);
}

void Context::Remove(llama_seq_id sequence) {
  if (std::cmp_greater_equal(sequence, sequences_)) return;
  llama_memory_seq_rm(llama_get_memory(context_.get()), sequence, -1, -1);
}

Result<> Context::Decode(std::span<const Input> inputs, Outputs& outputs) {
  constexpr int32_t kCacheFull = 1;  // It leaves the cache as it was.
  JOUST_TRY(std::exchange(copied_, {}));
  JOUST_TRY(EnsureSequence(std::ranges::max(inputs, {}, &Input::sequence).sequence));
  llama_batch batch = llama_batch_init(static_cast<int32_t>(inputs.size()), 0, 1);
  const auto release = [](llama_batch* done) { llama_batch_free(*done); };
  const std::unique_ptr<llama_batch, decltype(release)> owner(&batch);
  for (const auto& [token, position, sequence, wants_output, only_top, adapter] : inputs) {
    const int32_t i = batch.n_tokens++;
    batch.token[i] = token;
    batch.pos[i] = position;
    batch.n_seq_id[i] = 1;
    batch.seq_id[i][0] = sequence;
    batch.logits[i] = wants_output ? 1 : 0;
  }
  // While it gives hidden states, libllama runs the head on every token.
  const bool hidden_states =
      options_.hidden_states && std::ranges::any_of(inputs, &Input::wants_output);
  NoteAdapters(inputs);
  while (true) {
    since_pause_ = {};
    llama_set_embeddings(context_.get(), hidden_states);
    ChooseWhereLogitsGo(inputs);
    const int32_t status = JOUST_TRY(RunBatch(*context_, batch));
    if (status == 0) break;
    if (status != kCacheFull) {
      return Fail(Code::kInternal, "libllama could not run a batch (status {}). Try again.",
                  status);
    }
    JOUST_TRY(Reallocate(NextCellCount(), sequences_));
  }
  JOUST_TRY(adapters_.status());
  Collect(inputs, outputs);
  if (options_.pause && options_.on_gpu) {
    llama_synchronize(context_.get());
    options_.pause(since_pause_.Elapsed());
  }
  return {};
}

void Context::NoteAdapters(std::span<const Input> inputs) {
  std::vector<const LoraWeights*> of_tokens;
  std::vector<const LoraWeights*> of_outputs;
  for (const Input& input : inputs) {
    of_tokens.push_back(input.adapter);
    if (input.wants_output) of_outputs.push_back(input.adapter);
  }
  adapters_.Begin(of_tokens, of_outputs);
}

// Each change makes libllama plan its graph and allocate its buffers again, so they stay on the GPU
// from the first batch on, except while a prompt is scored.
void Context::ChooseWhereLogitsGo(std::span<const Input> inputs) {
  const auto repeat_an_output = [](const Input& a, const Input& b) {
    return a.wants_output && b.wants_output && a.sequence == b.sequence;
  };
  if (std::ranges::adjacent_find(inputs, repeat_an_output) != inputs.end()) {
    device_logits_.reset();
  } else if (!device_logits_ && options_.top_logits > 0) {
    device_logits_.emplace(*context_, sequences_, options_.top_logits);
  }
}

void Context::Collect(std::span<const Input> inputs, Outputs& outputs) {
  if (device_logits_) device_logits_->Fetch(std::ranges::count_if(inputs, &Input::wants_output));
  size_t row = 0;
  for (int32_t i = 0; i < std::ssize(inputs); ++i) {
    if (!inputs[i].wants_output) continue;
    if (device_logits_ && inputs[i].only_top) {
      device_logits_->AppendTop(row, outputs.top);
    } else if (device_logits_) {
      device_logits_->AppendRow(row, outputs.whole);
    } else if (options_.hidden_states) {
      outputs.whole.append_range(
          std::span(llama_get_embeddings_ith(context_.get(), i), llama_model_n_embd(&model_)));
    } else {
      outputs.whole.append_range(std::span(llama_get_logits_ith(context_.get(), i),
                                           llama_vocab_n_tokens(llama_model_get_vocab(&model_))));
    }
    ++row;
  }
}

// libllama first asks whether to stop at a node, and calls again once it has computed one.
bool Context::AfterNode(ggml_tensor* node, bool asking, void* self) {
  auto& context = *static_cast<Context*>(self);
  const bool is_adapted = context.adapters_.Changes(*node);
  const bool pauses = context.options_.pause && !context.options_.on_gpu &&
                      std::string_view(ggml_get_name(node)).starts_with("l_out");
  if (asking) return is_adapted || pauses;
  if (is_adapted) context.adapters_.AddTo(*node);
  if (pauses) {
    context.options_.pause(context.since_pause_.Elapsed());
    context.since_pause_ = {};
  }
  return true;
}

Result<> Context::EnsureSequence(llama_seq_id sequence) {
  constexpr size_t kFirstSequences = 16;
  const size_t needed = static_cast<size_t>(sequence) + 1;
  if (needed <= sequences_) return {};
  return Reallocate(context_ ? cells_ : NextCellCount(),
                    std::max(std::bit_ceil(needed), kFirstSequences));
}

size_t Context::NextCellCount() const {
  constexpr size_t kFirstCells = 1024;
  const size_t doubled = std::max(2 * cells_, kFirstCells);
  return cells_ < options_.capacity ? std::clamp(options_.capacity, options_.batch_tokens, doubled)
                                    : doubled;
}

Result<> Context::Reallocate(size_t cells, size_t sequences) {
  llama_context_params params = llama_context_default_params();
  params.n_ctx = static_cast<uint32_t>(cells);
  params.n_batch = params.n_ubatch = static_cast<uint32_t>(options_.batch_tokens);
  params.n_seq_max = static_cast<uint32_t>(sequences);
  params.n_threads = params.n_threads_batch = static_cast<int32_t>(options_.threads);
  params.kv_unified = true;
  // Or the sliding layers' cache would not hold all that capacity promises.
  params.swa_full = true;
  params.pooling_type = LLAMA_POOLING_TYPE_NONE;  // Its own would put a softmax on Qwen3's scores.
  // On a CPU it sums in half precision. On a GPU, the scores would else outgrow the cache itself.
  params.flash_attn_type =
      options_.on_gpu ? LLAMA_FLASH_ATTN_TYPE_AUTO : LLAMA_FLASH_ATTN_TYPE_DISABLED;
  params.cb_eval = AfterNode;
  params.cb_eval_user_data = this;
  llama_context_ptr larger(llama_init_from_model(&model_, params));
  if (!larger) {
    return Fail(Code::kNoSpace,
                "libllama has no memory for a cache of {} tokens. Lower --cache-mb.", cells);
  }
  if (context_) {
    std::vector<uint8_t> state(llama_state_get_size(context_.get()));
    const size_t size = llama_state_get_data(context_.get(), state.data(), state.size());
    if (size == 0 || llama_state_set_data(larger.get(), state.data(), size) != size) {
      return Fail(Code::kInternal, "libllama could not move its cache. Try again.");
    }
  }
  device_logits_.reset();
  context_ = std::move(larger);
  cells_ = llama_n_ctx(context_.get());
  sequences_ = sequences;
  return {};
}

}  // namespace joust::runtime::llama
