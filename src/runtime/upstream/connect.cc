#include "runtime/upstream/connect.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "runtime/arch/gguf_file.h"
#include "runtime/upstream/generators.h"

namespace joust::runtime::upstream {
namespace {

constexpr uint32_t kUnknownContext = UINT32_MAX;

// Fills in the model's name and context from the server's list. A name that is not listed may be an
// alias, so the first call checks that.
Result<ServedModel> LookUp(ServedModel model, const net::Cancelled& cancelled) {
  std::string& name = model.upstream.model;
  const Result<Json> list = Client(model.upstream).Call("/models", nullptr, kProbeTime, cancelled);
  if (!list) {
    if (name.empty() || list.error().transient()) return std::unexpected(list.error());
    return model;
  }
  std::vector<std::string> names;
  for (const Json& card : Member(*list, "data")) {
    names.push_back(StringOr(card, "id"));
    if (!name.empty() && names.back() != name) continue;
    // vLLM and SGLang say the first, and llama-server the second.
    for (const Json& length :
         {Member(card, "max_model_len"), Member(Member(card, "meta"), "n_ctx")}) {
      const size_t tokens = AsCount(length).value_or(0);
      if (tokens > 0) model.context_length = std::min(model.context_length, tokens);
    }
  }
  if (name.empty() && names.size() != 1) {
    return Fail(Code::kInvalid, "The upstream server has {} models ({}). Name one, as URL#MODEL.",
                names.size(), Excerpt(fmt::format("{}", fmt::join(names, ", ")), 200));
  }
  if (name.empty()) name = names.front();
  return model;
}

// It waits as long as the server asks, within the options' patience, and logs each new obstacle.
WaitToRetry Waiter(const Options& options, const Reporter& reporter) {
  return [&, waited = Stopwatch(), obstacle = std::string()](const Error& error) mutable {
    constexpr Seconds kStep{0.5};
    const Seconds end = waited.Elapsed() + error.retry_after.value_or(Seconds(0));
    if (end >= options.patience) return false;
    if (std::exchange(obstacle, error.message) != error.message) {
      reporter.log(Level::kInfo, "Waiting. " + obstacle);
    }
    while (!options.cancelled || !options.cancelled()) {
      SleepFor(kStep);
      if (waited.Elapsed() >= end) return true;
    }
    return false;
  };
}

}  // namespace

Result<std::unique_ptr<Generator>> Connect(const Options& options, const Reporter& reporter) {
  ServedModel wanted{options.upstream, kUnknownContext, options.answers_in_tokens,
                     options.adapter_folder};
  std::optional<Tokenizer> tokenizer;
  if (!options.model.empty()) {
    const GgufFile file = JOUST_TRY(GgufFile::Open(options.model));
    tokenizer = JOUST_TRY(Tokenizer::Load(file));
    wanted.config = file.config();
    const std::string family = file.Text("general.architecture").value_or("");
    wanted.context_length = file.Integer(family + ".context_length").value_or(kUnknownContext);
  }
  const WaitToRetry wait = Waiter(options, reporter);
  const auto open = [&]() -> Result<std::unique_ptr<Generator>> {
    const ServedModel model = JOUST_TRY(LookUp(wanted, options.cancelled));
    std::unique_ptr<Generator> generator =
        JOUST_TRY(tokenizer ? OpenCompletions(model, *tokenizer, options.cancelled)
                            : OpenChat(model, wait, reporter, options.cancelled));
    reporter.log(Level::kInfo,
                 fmt::format("The model runs on an upstream server, as '{}', which is sent {}.",
                             Excerpt(model.upstream.model), tokenizer ? "token ids" : "messages"));
    return generator;
  };
  while (true) {
    Result<std::unique_ptr<Generator>> generator = open();
    if (generator || !generator.error().transient() || !wait(generator.error())) return generator;
  }
}

}  // namespace joust::runtime::upstream
