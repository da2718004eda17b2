#include "wire/vllm_failure.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace joust::wire {
namespace {

struct KnownFailure {
  std::string_view words;  // vLLM's, in lower case.
  Code code;
  std::string_view remedy;
};

constexpr std::string_view kFreeMemory =
    "Deactivate another model, or choose a smaller model or profile.";
constexpr std::string_view kCheckTheBuild =
    "Ask the operator to check that nvidia-smi works, that the setting gpus is not none, and that "
    "vLLM is built for this hardware.";

constexpr auto kKnownFailures = std::to_array<KnownFailure>({
    {"kv cache is needed", Code::kNoSpace,
     "Lower max_input_tokens, or ask the operator for more memory for the cache."},
    {"out of memory", Code::kNoSpace, kFreeMemory},
    {"free memory on device", Code::kNoSpace, kFreeMemory},
    {"available memory", Code::kNoSpace, kFreeMemory},
    {"address already in use", Code::kCrashed, "Another port is tried."},
    {"unrecognized arguments", Code::kUnsupported,
     "Ask the operator for vLLM 0.32, or set runtime to joust."},
    {"no module named", Code::kUnsupported, "Ask the operator to install vLLM again."},
    {"failed to infer device type", Code::kUnsupported, kCheckTheBuild},
    {"no cuda gpus", Code::kUnsupported, kCheckTheBuild},
    {"libcuda", Code::kUnsupported, kCheckTheBuild},
    {"nvidia driver", Code::kUnsupported, kCheckTheBuild},
    {"fp8", Code::kUnsupported, "Choose the profile f16, or set runtime to joust."},
    {"not supported", Code::kUnsupported, "Set runtime to joust."},
    {"unsupported", Code::kUnsupported, "Set runtime to joust."},
});

// "(EngineCore pid=7) ERROR 01-02 03:04:05 [core.py:1] ValueError: No." gives "ValueError: No.".
std::string_view ExceptionIn(std::string_view line) {
  if (line.contains("WARNING")) return "";  // It has caught that one.
  for (const std::string_view mark : {"Error: ", "Exception: ", ": error: "}) {
    const size_t at = line.find(mark);
    if (at == std::string_view::npos) continue;
    return line.substr(line.rfind(' ', at) + 1);
  }
  return "";
}

}  // namespace

void VllmFailure::Read(std::string_view line) {
  constexpr size_t kLongest = 2000;
  line = Head(Trim(line), kLongest);
  if (line.empty()) return;
  last_line_ = line;
  if (exception_.empty()) {
    exception_ = ExceptionIn(line);
  } else if (exception_.contains("validation error") && line.contains("Value error, ")) {
    exception_ = line.substr(line.find("Value error, "));  // Pydantic says why on a later line.
  }
}

std::string VllmFailure::Cause(std::string_view ending) const {
  const std::string& words = exception_.empty() ? last_line_ : exception_;
  if (words.empty() || (exception_.empty() && ending.contains("signal")))
    return std::string(ending);
  return fmt::format("{} ({})", ending, Excerpt(TrimEnd(words, ". "), 400));
}

Error VllmFailure::AtStart(std::string_view ending) const {
  const std::string said = AsciiLower(exception_);
  const auto* known = std::ranges::find_if(
      kKnownFailures, [&](const KnownFailure& each) { return said.contains(each.words); });
  const KnownFailure unknown{
      .code = exception_.empty() ? Code::kCrashed : Code::kUnsupported,
      .remedy =
          "Set runtime to joust, or ask the operator to read vLLM's own log and to check the "
          "machine's memory."};
  const KnownFailure& failure = known == kKnownFailures.end() ? unknown : *known;
  return {failure.code,
          fmt::format("vLLM did not start: it {}. {}", Cause(ending), failure.remedy)};
}

}  // namespace joust::wire
