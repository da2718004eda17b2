#include "runtime/convert/checkpoint.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>
#include <set>

#include "base/text.h"
#include "runtime/convert/layout.h"
#include "storage/hub/checkpoint_names.h"
#include "storage/hub/headers.h"

namespace joust::runtime::convert {
namespace {

// Python's json module writes these for non-finite numbers, and transformers reads them back.
std::string WithoutPythonConstants(std::string text) {
  for (const std::string_view constant : {": NaN", ": Infinity", ": -Infinity"}) {
    text = ReplaceAll(text, constant, ": null");
  }
  return text;
}

Result<std::vector<std::string>> ShardsIn(storage::hub::ModelFiles& files,
                                          const std::string& index_name) {
  const Json index = JOUST_TRY(ReadJsonFile(files, index_name));
  std::set<std::string> shards;
  for (const Json& shard : Member(index, "weight_map")) {
    if (shard.is_string()) shards.insert(shard.get<std::string>());
  }
  if (shards.empty()) {
    return Fail(Code::kCorrupt, "{} of {} names no shards. Save the model again.",
                Excerpt(index_name), files.name());
  }
  const std::vector<std::string> present = files.List();
  for (const std::string& shard : shards) {
    if (!std::ranges::contains(present, shard)) {
      return Fail(Code::kCorrupt, "{} lacks {}, which its index names. Upload that file.",
                  files.name(), Excerpt(shard));
    }
  }
  return std::vector(shards.begin(), shards.end());
}

std::unexpected<Error> NoWeightsIn(const storage::hub::ModelFiles& files) {
  const bool pickled = std::ranges::any_of(
      files.List(), [](const std::string& name) { return name.starts_with("pytorch_model"); });
  return Fail(Code::kUnsupported,
              "{} has {}. Save the model with save_pretrained(), which writes safetensors.",
              files.name(),
              pickled ? "only pickled weights, which can run code when they are loaded"
                      : "no model.safetensors and no index of shards");
}

}  // namespace

Result<> CheckSizeOfSmallFile(const storage::hub::ModelFiles& files, const std::string& name) {
  constexpr uint64_t kMaxConfigBytes = 16'000'000;
  constexpr uint64_t kMaxOtherBytes = 100'000'000;
  const uint64_t limit =
      name.ends_with("config.json") || name.contains("template") ? kMaxConfigBytes : kMaxOtherBytes;
  const uint64_t size = JOUST_TRY(files.Size(name));
  if (size <= limit) return {};
  return Fail(Code::kUnsupported,
              "{} of {} has {}, and the limit is {}. Check that it is the file that the model was "
              "saved with.",
              name, files.name(), FormatBytes(size), FormatBytes(limit));
}

Result<std::string> ReadRepoFile(storage::hub::ModelFiles& files, const std::string& name) {
  if (!std::ranges::contains(files.List(), name)) return "";
  JOUST_TRY(CheckSizeOfSmallFile(files, name));
  return ReadFile(JOUST_TRY(files.Fetch({name})).front());
}

Result<Json> ReadJsonFile(storage::hub::ModelFiles& files, const std::string& name) {
  if (!std::ranges::contains(files.List(), name)) return Json();
  const std::string text = NormalizeTextFile(JOUST_TRY(ReadRepoFile(files, name)));
  const std::string what = fmt::format("{} of {}", name, files.name());
  Result<Json> json = ParseJson(text, what);
  if (!json && json.error().code == Code::kInvalid)
    json = ParseJson(WithoutPythonConstants(text), what);
  if (!json)
    return Fail(Code::kCorrupt, "{} Fix it, or save the model again.", json.error().message);
  return json;
}

bool HasWholeModel(const storage::hub::ModelFiles& files) {
  const std::vector<std::string> present = files.List();
  return std::ranges::contains(present, storage::hub::kSingleWeights) ||
         std::ranges::contains(present, storage::hub::kShardIndex);
}

Result<std::vector<std::string>> FindWeightFiles(storage::hub::ModelFiles& files,
                                                 const Reporter& reporter) {
  using storage::hub::kShardIndex;
  using storage::hub::kSingleWeights;
  const std::vector<std::string> present = files.List();
  const auto has = [&](const std::string& name) { return std::ranges::contains(present, name); };
  const Json config = JOUST_TRY(ReadJsonFile(files, storage::hub::kModelConfig));
  if (const std::string named = StringOr(config, "transformers_weights"); !named.empty()) {
    if (has(named) && named.ends_with(".safetensors")) return std::vector{named};
    if (has(named) && named.ends_with(".safetensors.index.json")) return ShardsIn(files, named);
    return Fail(Code::kCorrupt,
                "config.json of {} names {} as transformers_weights, and there are no such "
                "safetensors. Upload them, or remove that key.",
                files.name(), Excerpt(named));
  }
  if (!has(kSingleWeights)) {
    if (has(kShardIndex)) return ShardsIn(files, kShardIndex);
    return NoWeightsIn(files);
  }
  if (has(kShardIndex)) {
    reporter.log(Level::kWarning,
                 fmt::format("{} has both {} and {}. The single file is used, as in transformers. "
                             "If the shards are the newer, delete it.",
                             files.name(), kSingleWeights, kShardIndex));
  }
  return std::vector<std::string>{kSingleWeights};
}

Result<StoredTensors> OpenWeights(storage::hub::ModelFiles& files,
                                  const std::vector<std::string>& names) {
  const std::vector<Path> paths = JOUST_TRY(files.Fetch(names));
  StoredTensors tensors;
  for (size_t i = names.size(); i-- > 0;) {
    tensors.merge(
        JOUST_TRY(OpenSafetensors(paths[i], fmt::format("{} of {}", names[i], files.name()))));
  }
  return InCanonicalLayout(std::move(tensors));
}

Result<StoredTensors> ReadWeightHeaders(const storage::hub::ModelFiles& files,
                                        const std::vector<std::string>& names) {
  StoredTensors tensors;
  for (const std::string& name : names | std::views::reverse) {
    const auto [start, size] = JOUST_TRY(storage::hub::ReadSafetensorsHeader(files, name));
    tensors.merge(JOUST_TRY(
        ParseSafetensorsHeader(start, size, fmt::format("{} of {}", name, files.name()))));
  }
  return InCanonicalLayout(std::move(tensors));
}

}  // namespace joust::runtime::convert
