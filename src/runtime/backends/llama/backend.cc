#include "runtime/backends/llama/backend.h"

#include <algorithm>
#include <cassert>
#include <numeric>

#include "base/text.h"
#include "runtime/arch/gguf_file.h"
#include "runtime/arch/gguf_keys.h"
#include "runtime/backends/llama/context.h"
#include "runtime/backends/llama/devices.h"

namespace joust::runtime::llama {
namespace {

struct Weights {
  llama_model_ptr model;
  ModelTraits traits;
  std::vector<float> classifier;  // Labels by hidden size. We apply it ourselves.
  std::vector<model::Gpu> gpus;
  ModelConfig config;
};

class LlamaBackend final : public Backend {
 public:
  LlamaBackend(std::shared_ptr<const Weights> weights, Context::Options options)
      : weights_(std::move(weights)), context_(*weights_->model, std::move(options)) {}

  const ModelTraits& traits() const override { return weights_->traits; }

  std::string Describe() const override {
    if (weights_->gpus.empty()) {
      return fmt::format("libllama, with {} and {} threads", InstructionSet(),
                         context_.options().threads);
    }
    return fmt::format("libllama, on {}, with a cache of up to {} tokens",
                       model::Describe(weights_->gpus), capacity());
  }

  // On a GPU, a full batch of candidates and a chunk of prompts make one pass.
  BackendLimits limits() const override {
    const Context::Options& options = context_.options();
    if (options.top_logits == 0) return {.sequences = Context::kSequences};
    return {.candidates = model::kGpuCandidates,
            .prefill = options.batch_tokens - model::kGpuCandidates,
            .sequences = Context::kSequences,
            .top_logits = options.top_logits};
  }

  // To grow, the cache would pass through the host, and lie on the GPU twice meanwhile.
  Result<> Preallocate() override {
    const Context::Options& options = context_.options();
    if (!options.on_gpu) return {};
    return context_.Preallocate(
        std::clamp(options.capacity, options.batch_tokens, model::kGpuCacheTokens));
  }

  std::unique_ptr<Backend> CloneSharingWeights(PauseHook pause) const override {
    Context::Options options = context_.options();
    options.pause = std::move(pause);
    return std::make_unique<LlamaBackend>(weights_, std::move(options));
  }

  Result<std::shared_ptr<const LoraWeights>> LoadAdapter(const GgufFile& file) const override {
    return GgmlLora::Load(file, weights_->config);
  }

  size_t capacity() const override { return context_.options().capacity; }

  size_t RoomFor(size_t prompt, size_t branches, size_t new_tokens) const override {
    return prompt + branches * new_tokens;
  }

  // Attention reads every cell of the cache, if only to mask it, so idle ones slow all requests. In
  // a sliding layer, libllama reuses the cells that a sequence's window has left behind.
  size_t idle_limit() const override {
    constexpr size_t kIdleCells = 4096;
    return llama_model_n_swa(weights_->model.get()) > 0 ? 0 : kIdleCells;
  }

  SequenceId Open() override {
    const auto free = std::ranges::find(lengths_, kClosed);
    assert(free != lengths_.end());
    *free = 0;
    return free - lengths_.begin();
  }

  SequenceId Fork(SequenceId sequence, size_t length) override {
    const SequenceId fork = Open();
    lengths_.at(fork) = static_cast<llama_pos>(std::min<size_t>(lengths_.at(sequence), length));
    context_.Copy(static_cast<llama_seq_id>(sequence), static_cast<llama_seq_id>(fork),
                  lengths_.at(fork));
    return fork;
  }

  void Close(SequenceId sequence) override {
    context_.Remove(static_cast<llama_seq_id>(sequence));
    lengths_.at(sequence) = kClosed;
  }

  Result<std::span<const float>> Forward(std::span<const Step> steps) override {
    std::vector<Context::Input> inputs;
    for (const Step& step : steps) {
      for (const Token token : step.tokens) {
        inputs.push_back({token, lengths_.at(step.sequence)++,
                          static_cast<llama_seq_id>(step.sequence), step.wants_every_output, false,
                          step.adapter});
      }
      if (step.wants_output || step.wants_top) inputs.back().wants_output = true;
      inputs.back().only_top = step.wants_top;
    }
    outputs_.whole.clear();
    outputs_.top.clear();
    for (std::span<const Context::Input> rest = inputs; !rest.empty();) {
      const auto batch = rest.first(std::min(rest.size(), context_.options().batch_tokens));
      JOUST_TRY(context_.Decode(batch, outputs_));
      rest = rest.subspan(batch.size());
    }
    if (traits().labels > 0) outputs_.whole = Classify(outputs_.whole);
    return outputs_.whole;
  }

  std::span<const Logit> top_logits() const override { return outputs_.top; }

 private:
  static constexpr llama_pos kClosed = -1;

  std::vector<float> Classify(std::span<const float> hidden_states) const {
    const size_t hidden = weights_->classifier.size() / traits().labels;
    std::vector<float> logits;
    for (size_t start = 0; start < hidden_states.size(); start += hidden) {
      const std::span<const float> state = hidden_states.subspan(start, hidden);
      for (size_t label = 0; label < traits().labels; ++label) {
        const float* weights = &weights_->classifier[label * hidden];
        logits.push_back(std::inner_product(state.begin(), state.end(), weights, 0.0F));
      }
    }
    return logits;
  }

  std::shared_ptr<const Weights> weights_;
  Context context_;
  std::vector<llama_pos> lengths_ = std::vector(Context::kSequences, kClosed);
  Context::Outputs outputs_;
};

// libllama gives the cause of a failure only to its log.
Result<llama_model_ptr> OpenModel(const Path& path, std::span<const model::Gpu> gpus) {
  thread_local std::string first_error;
  first_error.clear();
  llama_log_set(
      [](ggml_log_level level, const char* text, void*) {
        if (level == GGML_LOG_LEVEL_ERROR && first_error.empty()) first_error = text;
      },
      nullptr);
  std::vector<ggml_backend_dev_t> devices(gpus.size() + 1);  // A null ends the list.
  std::vector<float> shares(llama_max_devices());
  for (size_t i = 0; i < std::min(gpus.size(), shares.size()); ++i) {
    devices[i] = ggml_backend_dev_by_name(gpus[i].name.c_str());
    if (devices[i] == nullptr) return Fail(Code::kNotFound, "The GPU {} is gone.", gpus[i].name);
    shares[i] = static_cast<float>(gpus[i].room());
  }
  llama_model_params params = llama_model_default_params();
  params.devices = devices.data();
  params.tensor_split = shares.data();
  params.n_gpu_layers = -1;
  llama_model_ptr model(llama_model_load_from_file(path.c_str(), params));
  if (model) return model;
  if (!gpus.empty()) {
    return Fail(Code::kUnsupported, "libllama cannot load it on {} ({}).", model::Describe(gpus),
                Excerpt(Trim(first_error), 300));
  }
  return Fail(Code::kUnsupported,
              "libllama cannot load {} ({}). Make the file with `joust convert`.", path.string(),
              Excerpt(Trim(first_error), 300));
}

// libllama's own sizes count, as it also reads files that give them layer by layer.
size_t CacheBytesPerToken(ModelConfig config, const llama_model& model) {
  config.layers = llama_model_n_layer(&model);
  config.hidden = llama_model_n_embd(&model);
  config.heads = llama_model_n_head(&model);
  config.kv_heads = llama_model_n_head_kv(&model);
  return std::max<size_t>(config.CacheBytesPerToken(), 1);
}

}  // namespace

Result<std::unique_ptr<Backend>> LoadBackend(const GgufFile& file, size_t threads,
                                             size_t cache_bytes, std::span<const model::Gpu> gpus) {
  const Path& path = file.file().path();
  const ModelConfig& config = file.config();
  auto weights = std::make_shared<Weights>(JOUST_TRY(OpenModel(path, gpus)));
  weights->gpus.assign_range(gpus);
  weights->config = config;
  const llama_model* model = weights->model.get();
  if (!config.IsCausal() || llama_model_has_encoder(model) || llama_model_is_recurrent(model) ||
      llama_model_is_hybrid(model) || llama_model_is_diffusion(model)) {
    return Fail(Code::kUnsupported,
                "{} has the architecture '{}', and Joust runs only causal transformers through "
                "libllama. Choose another model, or make the file with `joust convert`.",
                path.string(), Excerpt(config.family));
  }

  ModelTraits& traits = weights->traits;
  traits.vocabulary = llama_vocab_n_tokens(llama_model_get_vocab(model));
  traits.context_length = llama_model_n_ctx_train(model);
  traits.trained_context = config.classifier.trained_context;
  // libllama ignores the window of a Mistral or a Qwen, which is right only within that window.
  const size_t window = config.window.size;
  if (window > 0 && llama_model_n_swa(model) == 0) {
    traits.context_length = std::min(traits.context_length, window);
  }
  weights->classifier.assign_range(file.Reals(gguf_keys::kClassifierWeight));
  const size_t hidden = llama_model_n_embd(model);
  traits.labels = weights->classifier.size() / hidden;
  if (weights->classifier.size() % hidden != 0) {
    return Fail(Code::kCorrupt, "{} has a classification head of the wrong size. Convert it again.",
                path.string());
  }
  if (!gpus.empty()) {
    // A third each for the live cache, the clone's, and the one that either moves to as it grows.
    const uint64_t left =
        model::RoomOn(gpus) - std::min(model::RoomOn(gpus), llama_model_size(model));
    cache_bytes = std::min<size_t>(cache_bytes, left / 3);
  }
  Context::Options options{.threads = threads,
                           .capacity = cache_bytes / CacheBytesPerToken(config, *model),
                           .hidden_states = traits.labels > 0,
                           .on_gpu = !gpus.empty()};
  // libllama sets room aside for a row of logits for each token of a batch, so a classifier, which
  // has little to do, keeps small batches.
  if (options.on_gpu && traits.labels == 0) {
    constexpr size_t kTopLogits = 128;  // Enough for top_k 40 and the penalties of 64 tokens.
    options.batch_tokens = 1024;
    options.top_logits = std::min(kTopLogits, traits.vocabulary);
  }
  return std::make_unique<LlamaBackend>(std::move(weights), std::move(options));
}

}  // namespace joust::runtime::llama
