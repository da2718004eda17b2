#include "front/pack/serving_files.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "front/pack/chat_templates.h"
#include "model/chat_facts.h"
#include "wire/field_json.h"

namespace joust::front::pack {
namespace {

size_t ContextOf(const model::GenerationParams& params) {
  return params.max_input_tokens + params.max_output_tokens;
}

// All three servers take 0 for no limit.
int TopKOf(const model::Sampling& sampling) { return std::max(sampling.top_k, 0); }

std::string Script(std::string_view purpose, const std::vector<std::string>& lines) {
  return fmt::format(
      "#!/bin/sh\n# {} Further arguments are passed on.\ncd \"$(dirname \"$0\")\" || exit\nexec {} "
      "\\\n  \"$@\"\n",
      purpose, fmt::join(lines, " \\\n  "));
}

// Joust adds that token unless the prompt starts with it.
bool SpellsBeginningOfText(const model::Formatter& formatter) {
  const std::string prompt = model::TextOf(model::Format(formatter, {.history = {{"user", "Hi"}}}));
  return std::ranges::any_of(std::array{"<s>", "<bos>", "<|begin_of_text|>"},
                             [&](const char* token) { return prompt.starts_with(token); });
}

// A Modelfile has no escapes, so a word cannot have what would end its quotes.
bool FitsAModelfile(std::string_view word) {
  return !word.contains(R"(""")") && !word.starts_with('"') && !word.ends_with('"') &&
         !word.contains('\0');
}

// llama-server reads C's escapes in its flags.
std::string AsLlamaArgument(std::string_view word) {
  std::string escaped;
  for (const char each : word) {
    if (each == '\n') {
      escaped += "\\n";
    } else if (each == '\\' || static_cast<uint8_t>(each) < ' ') {
      escaped += fmt::format("\\x{:02x}", static_cast<uint8_t>(each));
    } else {
      escaped += each;
    }
  }
  return ShellWord(escaped);
}

}  // namespace

Json SamplingFields(const model::Settings& settings) {
  const model::GenerationParams& params = settings.generation;
  Json fields = wire::ToJson(params.sampling);
  fields.update({{"top_k", TopKOf(params.sampling)},
                 {"repeat_penalty", params.sampling.repetition_penalty},  // As llama.cpp calls it.
                 {"max_tokens", params.max_output_tokens},
                 {"stop", params.stopping_words},
                 // Or vLLM leaves out the token that begins a text.
                 {"add_special_tokens", !SpellsBeginningOfText(settings.formatter)}});
  return fields;
}

std::string LlamaScript(const std::string& id, const model::GenerationParams& params) {
  const model::Sampling& sampling = params.sampling;
  std::vector<std::string> lines{
      fmt::format("llama-server --model {} --alias {}", kWeightsFile, ShellWord(id)),
      fmt::format("--jinja --chat-template-file {} --reasoning-format none --no-prefill-assistant",
                  kTemplateFile),
      fmt::format("--ctx-size {} --parallel 1 --n-predict {}", ContextOf(params),
                  params.max_output_tokens),
      "--samplers 'penalties;temperature;top_k;min_p;top_p'",  // The order of Joust's.
      fmt::format("--temp {} --top-k {} --min-p {} --top-p {}", sampling.temperature,
                  TopKOf(sampling), sampling.min_p, sampling.top_p),
      fmt::format(
          "--repeat-last-n -1 --repeat-penalty {} --presence-penalty {} --frequency-penalty {}",
          sampling.repetition_penalty, sampling.presence_penalty, sampling.frequency_penalty)};
  for (const std::string& word : params.stopping_words)
    lines.push_back("--reverse-prompt " + AsLlamaArgument(word));
  return Script("Serves this folder with llama.cpp.", lines);
}

std::string VllmScript(const std::string& id, const model::GenerationParams& params,
                       const std::string& weights) {
  const model::Sampling& sampling = params.sampling;
  const Json defaults{{"temperature", sampling.temperature},
                      {"top_p", sampling.top_p},
                      {"top_k", TopKOf(sampling)},
                      {"min_p", sampling.min_p},
                      {"repetition_penalty", sampling.repetition_penalty},
                      {"max_new_tokens", params.max_output_tokens}};
  const std::vector<std::string> lines{
      fmt::format("vllm serve {} --served-model-name {}", weights, ShellWord(id)),
      fmt::format("--chat-template {} --max-model-len {}", kTemplateFile, ContextOf(params)),
      "--override-generation-config " + ShellWord(DumpJson(defaults))};
  return Script("Serves this folder with vLLM. Send the fields of sampling.json with each request.",
                lines);
}

std::string Modelfile(const model::Settings& settings) {
  const model::GenerationParams& params = settings.generation;
  const model::Sampling& sampling = params.sampling;
  std::string file = fmt::format("FROM ./{}\n\nTEMPLATE \"\"\"{}\"\"\"\n\n", kWeightsFile,
                                 OllamaTemplate(settings.formatter));
  const auto set = [&](std::string_view name, const auto& value) {
    file += fmt::format("PARAMETER {} {}\n", name, value);
  };
  set("num_ctx", ContextOf(params));
  set("num_predict", params.max_output_tokens);
  set("temperature", sampling.temperature);
  set("top_k", TopKOf(sampling));
  set("top_p", sampling.top_p);
  set("min_p", sampling.min_p);
  set("repeat_last_n", ContextOf(params));
  set("repeat_penalty", sampling.repetition_penalty);
  set("presence_penalty", sampling.presence_penalty);
  set("frequency_penalty", sampling.frequency_penalty);
  for (const std::string& word : params.stopping_words) {
    if (FitsAModelfile(word)) set("stop", R"(""")" + word + R"(""")");
  }
  return file;
}

std::vector<std::string> WhatIsLost(const model::Settings& settings) {
  const model::GenerationParams& params = settings.generation;
  const model::Sampling& sampling = params.sampling;
  std::vector<std::string> losses;
  const auto add = [&](bool applies, std::string sentence) {
    if (applies) losses.push_back(std::move(sentence));
  };
  add(params.best_of > 1,
      fmt::format("Best-of-N. Joust wrote {} candidates for each reply and picked one "
                  "(reward_model: {}), and the votes were on those picks. "
                  "These servers write one. To measure that, resubmit with best_of: 1.",
                  params.best_of, settings.reward_model));
  add(true, fmt::format("Truncation. Joust cuts a long chat to {} tokens. llama.cpp and vLLM "
                        "refuse a prompt that does not fit, and Ollama drops whole messages.",
                        params.max_input_tokens));
  add(true,
      "Control tokens in users' text. Joust reads them as plain text, and these servers obey "
      "them.");
  add(std::ranges::any_of(params.stopping_words,
                          [](const std::string& word) { return Trim(word).empty(); }),
      "Leading whitespace. Joust skips it, so a stop word such as a line break cannot end a reply "
      "before its first word. Here it can.");
  add(std::ranges::any_of(
          params.stopping_words,
          [](const std::string& word) { return !model::FindMarkers(word).empty(); }),
      "Stop words that are control tokens. llama.cpp stops at one only if it is among the model's "
      "own tokens that end a reply.");
  add(sampling.presence_penalty != 0 || sampling.frequency_penalty != 0,
      "The presence and frequency penalties. In llama.cpp and Ollama they count the prompt's "
      "tokens too, and in Joust only the reply's.");
  add(!std::ranges::all_of(params.stopping_words, FitsAModelfile),
      "In Ollama, the stop words that a Modelfile cannot quote.");
  add(true,
      "In Ollama, names and the scene. Its template calls the two sides Bot and You, and it "
      "applies the temperature after top_p and min_p.");
  return losses;
}

}  // namespace joust::front::pack
