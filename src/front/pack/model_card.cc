#include "front/pack/model_card.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/clock.h"
#include "base/text.h"

namespace joust::front::pack {
namespace {

constexpr std::string_view kHowToServe = R"(## Serving it

| Server | Command |
|---|---|
| llama.cpp | `./serve-llama.sh --port 8080` |
| Ollama | `ollama create NAME -f Modelfile` |
| vLLM | `./serve-vllm.sh --port 8000` |

All three take OpenAI's `/v1/chat/completions`. Put the character into the first system message. With llama.cpp and vLLM,
`chat_template_kwargs` can give `bot_name`, `user_name`, and the scene as `prompt`.

| File | Holds |
|---|---|
| `model.gguf` | The weights that Joust served. Any chat template inside it is the model's original one, so use `chat_template.jinja` |
| `checkpoint/` | Only if the model was rated on vLLM: the safetensors that it served, of which `model.gguf` was made |
| `chat_template.jinja` | The prompt format that was rated |
| `sampling.json` | The sampling settings, as fields of a request. vLLM needs them for the stop words and two of the penalties |
| `submission.json` | All settings, for `joust submit --file` |
)";

// Someone's text, which Markdown then shows as it is.
std::string InMarkdown(std::string_view text) {
  constexpr std::string_view kMarkup = "\\`*_[]<>|#&~!$";
  std::string escaped;
  for (const char each : Printable(text)) {
    if (kMarkup.contains(each)) escaped += '\\';
    escaped += each;
  }
  return escaped;
}

std::string AsPercent(const Json& share) {
  return share.is_null() ? "-" : fmt::format("{:.1f}%", 100 * share.get<double>());
}

std::string TableOfFigures(const Json& record) {
  std::string table = "| | |\n|---|---|\n";
  const auto add = [&](const char* field, std::string_view label, const std::string& value) {
    if (!Member(record, field).is_null())
      table += fmt::format("| {} | {} |\n", label, InMarkdown(value));
  };
  const auto end = [&](const char* interval, size_t which) {
    return Member(record, interval).is_array() ? record[interval][which].get<double>() : 0;
  };
  add("submission_id", "Submission", StringOr(record, "submission_id"));
  add("model_repo", "Source", StringOr(record, "model_repo"));
  add("model_commit", "Commit", StringOr(record, "model_commit"));
  add("model_base", "Adapter merged into", StringOr(record, "model_base"));
  add("profile", "Weights", StringOr(record, "model_file", StringOr(record, "profile")));
  add("quantization_cost", "KL divergence from the original",
      fmt::format("{:.3g}", NumberOr(Member(record, "quantization_cost"), "kl_divergence")));
  add("celo_rating", "Rating",
      fmt::format("{:.0f} (95% interval: {:.0f} to {:.0f}){}", NumberOr(record, "celo_rating"),
                  end("rating_interval", 0), end("rating_interval", 1),
                  BoolOr(record, "rating_provisional") ? ", provisional" : ""));
  add("celo_rating", "Votes",
      fmt::format("{}, of which it won {}", CountOr(record, "num_battles"),
                  CountOr(record, "num_wins")));
  add("family_friendly_score", "Safe replies",
      fmt::format("{} of {}, by {}", AsPercent(Member(record, "family_friendly_score")),
                  CountOr(record, "family_friendly_samples"),
                  StringOr(record, "family_friendly_guard")));
  return table;
}

std::string TableOfRivals(const Json& rivals) {
  if (rivals.empty()) return "";
  std::string table = "\n| Against | Won | Drawn | Lost |\n|---|---:|---:|---:|\n";
  for (const Json& rival : rivals) {
    table += fmt::format("| {} | {} | {} | {} |\n", InMarkdown(StringOr(rival, "model_name")),
                         CountOr(rival, "wins"), CountOr(rival, "draws"), CountOr(rival, "losses"));
  }
  return table;
}

std::string_view AnswerOf(const Json& goes_with_losses) {
  if (goes_with_losses.is_null()) return "too few to tell";
  return goes_with_losses.get<bool>() ? "yes" : "not clearly";
}

std::string TableOfChecks(const Json& evidence) {
  if (Member(evidence, "checks").empty()) return "";
  std::string table = fmt::format(
      "\n| Check, on its latest {} voted replies | Failed | Goes with losses |\n|---|---:|---|\n",
      CountOr(evidence, "replies"));
  for (const Json& check : evidence["checks"]) {
    table += fmt::format("| {} | {} | {} |\n", InMarkdown(StringOr(check, "title")),
                         AsPercent(Member(check, "rate")), AnswerOf(check["goes_with_losses"]));
  }
  return table;
}

}  // namespace

std::string ModelCard(const Json& record, const Json& evidence,
                      std::span<const std::string> losses) {
  std::string card = fmt::format(
      "---\npipeline_tag: text-generation\ntags: [gguf, conversational]\n---\n\n# {}\n\n{}\n\n## "
      "Evidence\n\n"
      "As of {}, from blind votes on a Joust server. A rating compares only with others of that "
      "server, "
      "and a lead of 100 points wins 64% of battles. The source's licence applies to these "
      "weights.\n\n{}{}{}\n{}\n## What does not carry over\n\n",
      InMarkdown(StringOr(record, "model_name")), InMarkdown(StringOr(evidence, "verdict")),
      FormatTime(Now()).substr(0, 10), TableOfFigures(record),
      TableOfRivals(Member(evidence, "rivals")), TableOfChecks(evidence), kHowToServe);
  for (const std::string& loss : losses) card += fmt::format("- {}\n", InMarkdown(loss));
  return card;
}

}  // namespace joust::front::pack
