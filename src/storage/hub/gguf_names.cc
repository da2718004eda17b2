#include "storage/hub/gguf_names.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "base/text.h"

namespace joust::storage::hub {
namespace {

// Whether `tag` is a whole word of the name: "m-Q4_K_M.gguf" has neither Q4_K nor 4_K_M.
bool HasTag(std::string_view name, std::string_view tag) {
  const std::string text = "/" + AsciiLower(name) + "/";
  const std::string word = AsciiLower(tag);
  for (size_t at = text.find(word, 1); at != std::string::npos; at = text.find(word, at + 1)) {
    if (std::string_view("-._/").contains(text[at - 1]) &&
        std::string_view("-./").contains(text[at + word.size()])) {
      return true;
    }
  }
  return false;
}

std::vector<std::string_view> TagsOf(model::Quantization quantization) {
  switch (quantization) {
    case model::Quantization::kQ8:
      return {"Q8_0"};
    case model::Quantization::kQ4:
    case model::Quantization::kQ4Calibrated:
      return {"Q4_0", "Q4_K_M"};
    case model::Quantization::kF16:
      return {"F16", "FP16", "BF16"};
  }
  std::unreachable();
}

// Those with the first of the tags that any has.
std::vector<std::string> Tagged(const std::vector<std::string>& models,
                                const std::vector<std::string_view>& tags) {
  std::vector<std::string> found;
  for (const std::string_view tag : tags) {
    std::ranges::copy_if(models, std::back_inserter(found),
                         [tag](const std::string& model) { return HasTag(model, tag); });
    if (!found.empty()) break;
  }
  return found;
}

Result<std::string> ChooseModel(std::span<const std::string> names, std::string_view wanted,
                                model::Quantization quantization, std::string_view source) {
  constexpr size_t kMostListed = 30;
  if (wanted.ends_with(".gguf") && std::ranges::contains(names, wanted)) return std::string(wanted);
  const std::vector<std::string> models = GgufModelsAmong(names);
  if (models.empty()) {
    return Fail(Code::kNotFound, "{} has no model in GGUF. Name the repo without a file.", source);
  }
  if (wanted.empty() && models.size() == 1) return models.front();
  const std::vector<std::string> found =
      Tagged(models, wanted.empty() ? TagsOf(quantization) : std::vector{wanted});
  if (found.size() == 1) return found.front();
  const auto shown = [](const std::string& name) { return Excerpt(name, 200); };
  return Fail(Code::kInvalid,
              "{} has {} GGUF file for {}. Name one, as owner/name:FILE or by its path: {}.",
              source, found.empty() ? "no" : "more than one",
              wanted.empty()
                  ? fmt::format("the profile {}", model::kQuantizationNames[quantization])
                  : fmt::format("'{}'", Excerpt(wanted)),
              fmt::join((found.empty() ? models : found) | std::views::take(kMostListed) |
                            std::views::transform(shown),
                        ", "));
}

}  // namespace

std::vector<std::string> GgufModelsAmong(std::span<const std::string> names) {
  std::set<std::string> models;
  for (const std::string& name : names) {
    // A vision tower is saved as GGUF too.
    if (!name.ends_with(".gguf") || HasTag(name, "mmproj")) continue;
    models.insert(GgufPartsOf(name).front());
  }
  return {std::from_range, models};
}

std::vector<std::string> GgufPartsOf(const std::string& name) {
  constexpr std::string_view kEnding = "-00001-of-00003.gguf";
  constexpr size_t kMostParts = 1000;
  if (name.size() <= kEnding.size()) return {name};
  const std::string_view stem = std::string_view(name).substr(0, name.size() - kEnding.size());
  const size_t count = ParseNumber<size_t>(name.substr(name.size() - 10, 5)).value_or(0);
  std::vector<std::string> parts;
  for (size_t part = 1; count <= kMostParts && part <= count; ++part) {
    parts.push_back(fmt::format("{}-{:05}-of-{:05}.gguf", stem, part, count));
  }
  return std::ranges::contains(parts, name) ? parts : std::vector{name};
}

Result<std::vector<std::string>> ChooseGguf(std::span<const std::string> names,
                                            std::string_view wanted,
                                            model::Quantization quantization,
                                            std::string_view source) {
  std::vector<std::string> parts =
      GgufPartsOf(JOUST_TRY(ChooseModel(names, wanted, quantization, source)));
  for (const std::string& part : parts) {
    if (std::ranges::contains(names, part)) continue;
    return Fail(Code::kCorrupt, "{} lacks {}, one of the model's {} parts. Put it beside the rest.",
                source, Excerpt(part, 200), parts.size());
  }
  return parts;
}

}  // namespace joust::storage::hub
