#include "domain/source_kind.h"

#include <algorithm>
#include <array>
#include <climits>

#include "base/text.h"
#include "domain/upstream.h"

namespace joust {

SourceKind KindOfSource(std::string_view source) {
  constexpr std::array kHubHosts{"huggingface.co", "www.huggingface.co", "hf.co"};
  const std::string text = AsciiLower(Trim(source));
  if (text.find_first_of("/.~") == 0 || text.starts_with("file:")) return SourceKind::kFolder;
  const size_t scheme = text.find("://");
  if (scheme == std::string::npos) return SourceKind::kHub;
  const std::string_view host = Split(std::string_view(text).substr(scheme + 3), '/').front();
  return std::ranges::contains(kHubHosts, host) ? SourceKind::kHub : SourceKind::kUpstream;
}

Result<> CheckSource(Role role, std::string_view key, std::string_view source) {
  const SourceKind kind = KindOfSource(source);
  if (kind == SourceKind::kHub) return {};
  if (role != Role::kAdmin) {
    return Fail(Code::kForbidden,
                "{} is {}, which only an admin may name. Upload the model to the Hugging Face Hub "
                "and give its repo as owner/name, or ask an admin to submit it.",
                key, kind == SourceKind::kFolder ? "a local path" : "an upstream URL");
  }
  if (kind == SourceKind::kUpstream) {
    if (key == "model_repo") return ParseUpstream(key, source).transform([](const Upstream&) {});
    return Fail(Code::kUnsupported,
                "{} is an upstream URL, and Joust runs reward models itself. Give a Hub repo as "
                "owner/name, or a folder on the server.",
                key);
  }
  if (source.starts_with('/') && source.size() < PATH_MAX && Printable(source) == source) return {};
  return Fail(Code::kInvalid,
              "{} is not an absolute path. Give the folder on the server, starting with '/'.", key);
}

std::string PublicName(std::string_view source) {
  constexpr size_t kMaxNameBytes = 96;
  const SourceKind kind = KindOfSource(source);
  if (kind == SourceKind::kHub) return std::string(source);
  if (kind == SourceKind::kUpstream) {
    const std::string model = ParseUpstream("", source).value_or(Upstream()).model;
    return fmt::format("hosted:{}", Head(model.empty() ? "model" : model, kMaxNameBytes));
  }
  return fmt::format("{}:{}", source.ends_with(".gguf") ? "file" : "folder",
                     Head(Split(TrimEnd(source, "/"), '/').back(), kMaxNameBytes));
}

}  // namespace joust
