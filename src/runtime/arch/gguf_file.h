#pragma once

#include <ggml-cpp.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/file.h"
#include "runtime/arch/model_config.h"

namespace joust::runtime {

// An open GGUF file with its header in memory. The weights stay on disk, for callers to read
// through file(). Thread-safe.
class GgufFile {
 public:
  struct Tensor {
    ggml_type type = GGML_TYPE_F32;
    size_t rows = 0;
    size_t columns = 0;
    uint64_t offset = 0;  // In the file, which is long enough to hold it.
  };

  // kCorrupt if it is not a GGUF file, or is too short for its tensors. The keys are not checked.
  static Result<GgufFile> Open(const Path& path);

  const File& file() const { return file_; }
  const ModelConfig& config() const { return config_; }

  // For keys that are no part of config(). One of another type counts as absent. The spans point
  // into this object.
  std::optional<std::string> Text(const std::string& key) const;
  std::optional<uint32_t> Integer(const std::string& key) const;
  std::optional<bool> Flag(const std::string& key) const;
  std::optional<float> Real(const std::string& key) const;
  std::vector<std::string> Texts(const std::string& key) const;
  std::span<const int32_t> Integers(const std::string& key) const;
  std::span<const float> Reals(const std::string& key) const;

  std::optional<Tensor> FindTensor(const std::string& name) const;
  size_t RowsOf(const std::string& tensor) const;  // 0 if it is absent.
  size_t tensor_count() const;

 private:
  GgufFile(File file, gguf_context_ptr header, ggml_context_ptr shapes)
      : file_(std::move(file)), header_(std::move(header)), shapes_(std::move(shapes)) {}

  File file_;
  gguf_context_ptr header_;
  ggml_context_ptr shapes_;
  ModelConfig config_;
};

}  // namespace joust::runtime
