#include "runtime/convert/packed_checkpoint.h"

#include "base/text.h"
#include "runtime/convert/convert.h"
#include "support/models.h"
#include "support/testing.h"

namespace joust::runtime::convert {
namespace {

class PackedCheckpoint : public testing::TestWithParam<const char*> {};

TEST_P(PackedCheckpoint, UnpackedItConvertsToTheSameFileAsItsSource) {
  const TempFolder folder;
  Must(Convert(*FilesOf(GetParam()), folder / "packed", model::Quantization::kQ8, {},
               {.for_vllm = true}));
  Must(UnpackCheckpoint(folder / "packed", folder / "unpacked"));
  Must(Convert(*storage::hub::OpenFolder(folder / "unpacked"), folder / "again.gguf",
               model::Quantization::kF16, {}));
  EXPECT_TRUE(Must(ReadFile(folder / "again.gguf")) == Must(ReadFile(Converted(GetParam()))));
  const model::Prompt text{{"Zoë boils 12 eggs."}};
  EXPECT_EQ(TokenizerOf(folder / "unpacked/tokenizer.gguf").EncodeWithBos(text),
            TokenizerOf(folder / "again.gguf").EncodeWithBos(text));
}

INSTANTIATE_TEST_SUITE_P(Tiny, PackedCheckpoint,
                         testing::Values("tiny/llama", "tiny/mistral", "tiny/mistral3",
                                         "tiny/mixtral", "tiny/qwen2", "tiny/qwen3-moe",
                                         "tiny/gemma3", "tiny/gpt2"),
                         [](const auto& test) {
                           return ReplaceAll(model::Slug(test.param), "-", "_");
                         });

TEST(UnpackCheckpoint, RefusesSafetensorsThatJoustHasNotPacked) {
  const TempFolder folder;
  EXPECT_TRUE(Fails(UnpackCheckpoint(Fixture("tiny/llama/model.safetensors"), folder / "unpacked"),
                    Code::kCorrupt, "no checkpoint that Joust has packed"));
}

}  // namespace
}  // namespace joust::runtime::convert
