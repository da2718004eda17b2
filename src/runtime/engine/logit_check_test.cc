#include "runtime/engine/logit_check.h"

#include "runtime/convert/random_model.h"
#include "support/models.h"
#include "support/testing.h"

namespace joust::runtime {
namespace {

// A narrow model as deep as Mistral 24B, in which rounding errors have as many layers to grow in.
TEST(LogitCheck, AnotherBackendPassesAndOneWrongMatrixInFortyLayersDoesNot) {
  const TempFolder folder;
  const convert::ModelShape deep{"deep", 128, 40, 4, 2, 32, 256, 512};
  Must(convert::WriteRandomModel(deep, model::Quantization::kQ8, folder / "right.gguf", 1, {}));
  const GgufFile right = Must(GgufFile::Open(folder / "right.gguf"));
  EXPECT_LT(Must(LogitErrorOf(*LibllamaBackendOf(folder / "right.gguf"), right, 1, {})),
            kMostLogitError / 2);

  std::string bytes = Must(ReadFile(folder / "right.gguf"));
  const GgufFile::Tensor own = Must(right.FindTensor("blk.20.ffn_down.weight"));
  const size_t size = own.rows * ggml_row_size(own.type, static_cast<int64_t>(own.columns));
  bytes.replace(own.offset, size,
                bytes.substr(Must(right.FindTensor("blk.21.ffn_down.weight")).offset, size));
  Must(WriteFile(folder / "wrong.gguf", bytes));
  EXPECT_GT(Must(LogitErrorOf(*BackendOf(folder / "wrong.gguf"), right, 1, {})), kMostLogitError);
}

}  // namespace
}  // namespace joust::runtime
