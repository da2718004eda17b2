// Sends our own prompts, as token ids, so that people's text can spell no control token there.
#include <nlohmann/json.hpp>

#include "base/hash.h"
#include "base/log.h"
#include "runtime/upstream/generators.h"
#include "runtime/upstream/peft_folder.h"
#include "wire/field_json.h"

namespace joust::runtime::upstream {
namespace {

constexpr std::string_view kCompletionsRoute = "/completions";

// An adapter that vLLM has under a name of its own, for as long as this lives. vLLM may drop it
// from its memory meanwhile, and read the folder again.
class VllmLora final : public LoraWeights {
 public:
  VllmLora(model::Upstream server, const Path& parent)
      : client_(std::move(server)),
        folder_(parent / ("adapter-" + RandomHex(8))),
        unload_{{"lora_name", name()}} {}
  VllmLora(const VllmLora&) = delete;

  ~VllmLora() override {
    constexpr Seconds kPatience{2};
    // A vLLM that does not answer is on its way out, with all its adapters.
    std::ignore = client_.Post("/unload_lora_adapter", unload_, kPatience);
    LogIfFailed(RemoveAll(folder_));
  }

  std::string name() const { return folder_.filename(); }

  Result<> Load(const GgufFile& file, const ModelConfig& base) const {
    JOUST_TRY(WritePeftFolder(file, base, folder_));
    return client_.Post("/load_lora_adapter",
                        {{"lora_name", name()}, {"lora_path", folder_.string()}}, kProbeTime);
  }

 private:
  Client client_;
  Path folder_;
  Json unload_;  // The body of that call.
};

class CompletionsGenerator final : public TokenGenerator {
 public:
  CompletionsGenerator(const ServedModel& model, const Tokenizer& ours)
      : TokenGenerator(ours), model_(model), client_(model.upstream) {
    for (Token token = 0; std::cmp_less(token, ours.size()); ++token) {
      if (ours.IsEnd(token)) end_tokens_.push_back(token);
    }
  }

  size_t context_length() const override { return model_.context_length; }
  Scheduler::Usage usage() const override { return client_.usage(); }
  Result<> CheckReady() override { return client_.CheckReady(Seconds(1)); }

  Result<std::shared_ptr<const LoraWeights>> LoadAdapter(const GgufFile& file) override {
    if (!model_.answers_in_tokens || model_.adapter_folder.empty())
      return Generator::LoadAdapter(file);
    auto adapter = std::make_shared<const VllmLora>(model_.upstream, model_.adapter_folder);
    JOUST_TRY(adapter->Load(file, model_.config));
    return adapter;
  }

  // Ids of another vocabulary would be taken without a word, and give nonsense.
  Result<> CheckTokenizer(const net::Cancelled& cancelled) const {
    constexpr double kLeeway = 2;  // For a BOS and a leading space.
    const std::string text =
        "In 1847, Zoë's neighbours unhesitatingly paid 12345678 crowns.\n\n    Привет, 世界!";
    const Json trial{
        {"model", model_.upstream.model}, {"prompt", text}, {"max_tokens", 1}, {"temperature", 0}};
    const Json answer = JOUST_TRY(client_.Call(kCompletionsRoute, trial, kProbeTime, cancelled));
    const auto ours = static_cast<double>(tokenizer().EncodeWithBos({{text}}).size());
    const double theirs = NumberOr(Member(answer, "usage"), "prompt_tokens", ours);
    if (std::abs(ours - theirs) <= kLeeway) return {};
    return Fail(Code::kInvalid,
                "The upstream server splits a sample text into {} tokens, and MODEL into {}. Give "
                "a GGUF file of the model that the server runs.",
                theirs, ours);
  }

  // A server without a tokenizer can only show that it writes.
  Result<> CheckItWrites(const net::Cancelled& cancelled) {
    JOUST_TRY(Generate({.prompt = {0}, .ignore_eos = true, .cancelled = cancelled}));
    return {};
  }

  Result<std::vector<Generated>> Generate(GenerationRequest request) override {
    if (request.scores) {
      return Fail({.code = Code::kUnsupported, .subject = "logprobs"},
                  "This model runs on an upstream server, whose log-probabilities Joust does not "
                  "pass on. Leave logprobs out, or ask that server.");
    }
    JOUST_TRY(CheckPrompt(request, {tokenizer().size(), context_length()}));
    const Client::Extras extras{.tokenizer = model_.answers_in_tokens ? &tokenizer() : nullptr};
    return JOUST_TRY(client_.Generate(kCompletionsRoute, BodyOf(request), request, extras))
        .generation.candidates;
  }

 private:
  // Each server ignores the others' names.
  Json BodyOf(const GenerationRequest& request) const {
    constexpr double kLeastTopP = 1e-6;  // vLLM refuses 0.
    const model::Sampling& sampling = request.sampling;
    Json body{{"model", model_.upstream.model},
              {"prompt", request.prompt},
              {"max_tokens", request.max_tokens},
              {"repeat_penalty", sampling.repetition_penalty},
              {"samplers", {"penalties", "temperature", "min_p", "top_k", "top_p"}},
              {"cache_prompt", request.cache_prompt},
              {"ignore_eos", request.ignore_eos},
              {"logprobs", 1}};
    sampling.VisitFields(wire::JsonWriter{body});
    body["top_p"] = std::max(sampling.top_p, kLeastTopP);
    if (sampling.top_k <= 0) body["top_k"] = -1;
    // Servers leave control tokens out of their text, where we would miss such a stop word. vLLM
    // and SGLang can stop at one, and llama-server can spell it.
    Tokens stops = request.ignore_eos ? Tokens() : end_tokens_;
    for (const std::string& word : request.stop.words) {
      const Tokens tokens = tokenizer().Encode({{.text = word, .from_template = true}});
      if (tokens.size() != 1 || !tokenizer().IsControl(tokens.front())) continue;
      stops.push_back(tokens.front());
      body["preserved_tokens"].push_back(word);
    }
    body["stop_token_ids"] = stops;
    if (!model_.answers_in_tokens) return body;

    body["return_token_ids"] = body["return_tokens_as_token_ids"] = true;
    body["logprobs"] = 0;  // Only that of the token itself.
    if (request.adapter) body["model"] = static_cast<const VllmLora&>(*request.adapter).name();
    if (!request.caller.is_application()) body["priority"] = 1;  // The lowest goes first.
    if (request.background) body["priority"] = 2;
    // vLLM cannot pass its prefix cache by, but no other request shares a salt's blocks.
    if (!request.cache_prompt) body["cache_salt"] = RandomHex(16);
    return body;
  }

  ServedModel model_;
  Client client_;
  Tokens end_tokens_;
};

}  // namespace

Result<std::unique_ptr<Generator>> OpenCompletions(const ServedModel& model,
                                                   const Tokenizer& tokenizer,
                                                   const net::Cancelled& cancelled) {
  auto generator = std::make_unique<CompletionsGenerator>(model, tokenizer);
  JOUST_TRY(model.answers_in_tokens ? generator->CheckItWrites(cancelled)
                                    : generator->CheckTokenizer(cancelled));
  return generator;
}

}  // namespace joust::runtime::upstream
