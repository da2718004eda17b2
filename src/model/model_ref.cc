#include "model/model_ref.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <span>

#include "base/hash.h"
#include "base/text.h"
#include "model/source_kind.h"

namespace joust::model {
namespace {

constexpr size_t kDigestLength = 20;
constexpr std::string_view kReady = "ready";  // In place of a profile.
constexpr std::string_view kCheckpointEnding = "-original.safetensors";
constexpr std::string_view kAdapterEnding = "-lora.gguf";

bool IsName(std::string_view name) {
  return !name.empty() && name.size() <= 96 && IsAlphanumericOr(name, "_-.") &&
         !name.starts_with('.') && !name.starts_with('-') && !name.contains("..");
}

bool IsPathInRepo(std::string_view path) {
  constexpr size_t kLongestPath = 512;
  return path.size() <= kLongestPath && Printable(path) == path && !path.contains('@') &&
         std::ranges::none_of(Split(path, '/'), [](std::string_view name) {
           return name.empty() || name.starts_with('.');
         });
}

// Removes `mark` and what follows it, up to the next mark of either kind, and returns the latter.
std::optional<std::string> TakeMarked(std::string& text, char mark) {
  const size_t at = text.find(mark);
  if (at == std::string::npos) return std::nullopt;
  const size_t length = text.find_first_of(":@", at + 1) - at - 1;
  std::string marked = text.substr(at + 1, length);
  text.erase(at, marked.size() + 1);
  return marked;
}

// Cuts "owner/name/path" down to "owner/name", and returns the path.
std::optional<std::string> TakePathBelowRepo(std::string& text) {
  const size_t slash = text.find('/', text.find('/') + 1);
  if (slash == std::string::npos) return std::nullopt;
  std::string path = text.substr(slash + 1);
  text.resize(slash);
  return path;
}

// "owner/name/blob/v1/m.gguf?download=true" becomes "owner/name@v1:m.gguf".
std::string FromAddress(std::string_view path) {
  path = TrimEnd(path.substr(0, path.find_first_of("?#")), "/");
  const auto parts = Split(path, '/');
  if (parts.size() < 4 || (parts[2] != "tree" && parts[2] != "blob" && parts[2] != "resolve")) {
    return std::string(path);
  }
  return fmt::format("{}/{}@{}{}{}", parts[0], parts[1], ReplaceAll(parts[3], "%2F", "/"),
                     parts.size() > 4 ? ":" : "", fmt::join(std::span(parts).subspan(4), "/"));
}

std::string ArtifactStem(const ModelFacts& model) {
  // It rises when the same source would convert to another file, so that none is taken for the new.
  constexpr int kConverterVersion = 3;
  constexpr size_t kLongestSlug = 200;
  std::string key = fmt::format("{}@{} by {}", model.repo, model.commit, kConverterVersion);
  if (!model.file.empty()) key += ":" + model.file;
  if (!model.base.empty()) key += " on " + model.base;
  // The slug is for people; only the digest tells "a/b-c" from "a-b/c".
  return fmt::format("{}-{}", Slug(Head(PublicName(model.repo), kLongestSlug)),
                     Sha256(key).substr(0, kDigestLength));
}

}  // namespace

Result<ModelRef> ParseModelRef(std::string_view text) {
  std::string_view rest = Trim(text);
  if (rest.starts_with("https://")) rest.remove_prefix(std::string_view("https://").size());
  ModelRef ref{.repo = std::string(rest)};
  for (const std::string_view host : {"huggingface.co/", "www.huggingface.co/", "hf.co/"}) {
    if (rest.starts_with(host)) ref.repo = FromAddress(rest.substr(host.size()));
  }
  ref.revision = TakeMarked(ref.repo, '@').value_or(ref.revision);
  std::optional<std::string> file = TakeMarked(ref.repo, ':');
  if (!file) file = TakePathBelowRepo(ref.repo);
  if (file) ref.file = TrimEnd(*file, "/");
  const auto names = Split(ref.repo, '/');
  if (names.size() > 2 || !std::ranges::all_of(names, IsName) || ref.repo.contains("--") ||
      !std::ranges::all_of(Split(ref.revision, '/'), IsName) ||
      (file && (names.size() < 2 || !IsPathInRepo(ref.file)))) {
    return Fail(Code::kInvalid,
                "'{}' is not the name of a Hugging Face repo. Write it as owner/name, such as "
                "HuggingFaceTB/SmolLM2-135M-Instruct.",
                Excerpt(text));
  }
  return ref;
}

std::string Spell(const ModelRef& ref) {
  return ref.repo + (ref.file.empty() ? "" : ":" + ref.file) +
         (ref.revision == ModelRef().revision ? "" : "@" + ref.revision);
}

std::string PinnedSource(const ModelFacts& model) {
  if (model.commit.empty()) return model.repo;
  // A folder's digest covers all its files, so the same profile chooses the same one again.
  const bool in_repo = KindOfSource(model.repo) == SourceKind::kHub;
  return Spell({model.repo, model.commit, in_repo ? model.file : ""});
}

ModelFacts BaseOf(const ModelFacts& adapter) {
  ModelFacts base = adapter;
  const size_t mark = adapter.base.rfind('@');
  base.repo = adapter.base.substr(0, mark);
  base.commit = mark == std::string::npos ? "" : adapter.base.substr(mark + 1);
  base.base.clear();
  base.restricted = adapter.adapter && adapter.adapter->base_is_restricted;
  base.adapter.reset();
  return base;
}

std::string ArtifactName(const ModelFacts& model, Quantization quantization) {
  return fmt::format("{}-{}.gguf", ArtifactStem(model),
                     model.file.empty() ? kQuantizationNames[quantization] : kReady);
}

std::string CheckpointName(const ModelFacts& model) {
  return ArtifactStem(model) + std::string(kCheckpointEnding);
}

bool IsCheckpointName(std::string_view name) { return name.ends_with(kCheckpointEnding); }

std::string AdapterName(const ModelFacts& adapter) {
  return ArtifactStem(adapter) + std::string(kAdapterEnding);
}

bool IsAdapterName(std::string_view name) { return name.ends_with(kAdapterEnding); }

bool IsArtifactName(std::string_view name) {
  const auto parts = Split(name, '-');
  if (parts.size() < 3 || parts[parts.size() - 2].size() != kDigestLength) return false;
  const std::string_view kind = Split(parts.back(), '.').front();
  return IsCheckpointName(name) || IsAdapterName(name) ||
         (name.ends_with(".gguf") && (kind == kReady || kQuantizationNames.Find(kind)));
}

Result<> CheckRewardLabels(std::string_view model, uint64_t labels) {
  if (labels == 1 || labels == 2) return {};
  return Fail(Code::kUnsupported,
              "{} cannot be a reward model, because it has {}. Choose a sequence classifier with "
              "one or two labels.",
              model, labels == 0 ? "no classification head" : fmt::format("{} labels", labels));
}

std::string Slug(std::string_view repo) {
  std::string slug = AsciiLower(repo);
  std::ranges::replace_if(slug, [](char c) { return !IsAlphanumericOr({&c, 1}, ""); }, '-');
  return slug;
}

}  // namespace joust::model
