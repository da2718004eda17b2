#include "wire/vllm_failure.h"

#include "support/testing.h"

namespace joust::wire {
namespace {

Result<> StartFailureAfter(std::initializer_list<std::string_view> lines,
                           std::string_view ending = "exited with status 1") {
  VllmFailure failure;
  for (const std::string_view line : lines) failure.Read(line);
  return std::unexpected(failure.AtStart(ending));
}

TEST(VllmFailure, TheFirstUncaughtExceptionIsTheCause) {
  EXPECT_TRUE(
      Fails(StartFailureAfter(
                {"WARNING 01-01 [x.py:1] ImportError: No module named 'triton'",
                 "(EngineCore pid=9) ERROR [core.py:1] ValueError: Free memory on device is low.",
                 "(APIServer pid=8) RuntimeError: Engine core initialization failed."}),
            Code::kNoSpace, "(ValueError: Free memory on device is low). Deactivate"));
}

TEST(VllmFailure, AnotherVersionAndAWrongConfigHaveRemediesOfTheirOwn) {
  EXPECT_TRUE(Fails(StartFailureAfter({"usage: vllm", "vllm: error: unrecognized arguments: --x"}),
                    Code::kUnsupported, "vLLM 0.32"));
  EXPECT_TRUE(
      Fails(StartFailureAfter({"pydantic.ValidationError: 1 validation error for ModelConfig",
                               "  Value error, Model architectures ['X'] are not supported"}),
            Code::kUnsupported, "['X'] are not supported). Set runtime to joust."));
}

TEST(VllmFailure, AKillIsWorthAnotherTry) {
  EXPECT_TRUE(Fails(StartFailureAfter({"INFO Loading weights"}, "was ended by signal 9"),
                    Code::kCrashed, "it was ended by signal 9. "));
}

}  // namespace
}  // namespace joust::wire
