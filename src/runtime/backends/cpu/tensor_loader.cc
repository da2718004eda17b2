#include "runtime/backends/cpu/tensor_loader.h"

#include <algorithm>
#include "runtime/arch/lora.h"

namespace joust::runtime::cpu {

std::shared_ptr<const Matrix> TensorLoader::LoadMatrix(const TensorInfo& info, size_t part,
                                                       size_t parts) {
  const auto tensor = Find(info);
  if (!tensor) return nullptr;
  constexpr size_t kRowsAtOnce = 256;
  const size_t outputs = info.rows / parts;
  const size_t row_bytes = ggml_row_size(tensor->type, static_cast<int64_t>(info.columns));
  auto matrix = std::make_shared<Matrix>(tensor->type, outputs, info.columns);
  std::vector<std::byte> bytes;
  for (size_t first = 0; first < outputs && ok(); first += kRowsAtOnce) {
    bytes.resize(std::min(kRowsAtOnce, outputs - first) * row_bytes);
    status_ = file_.file().ReadAt(tensor->offset + (part * outputs + first) * row_bytes, bytes);
    matrix->SetRows(first, bytes);
  }
  return matrix;
}

Linear TensorLoader::LoadLinear(const TensorInfo& info, size_t part, size_t parts) {
  Linear linear{LoadMatrix(info, part, parts)};
  if (file_.FindTensor(info.bias_name())) {
    const std::vector<float> bias = LoadVector(info.bias_name(), info.rows);
    const size_t outputs = info.rows / parts;
    if (ok()) linear.bias.assign_range(std::span(bias).subspan(part * outputs, outputs));
  }
  return linear;
}

std::vector<float> TensorLoader::LoadVector(const std::string& name, size_t size) {
  const auto matrix = LoadMatrix({name, 1, size});
  std::vector<float> values(matrix ? size : 0);
  if (matrix) matrix->AddRowTo(0, values);
  return values;
}

Linear TensorLoader::LoadInterleavedLinear(const TensorInfo& info, size_t head) {
  const auto tensor = Find(info);
  if (!tensor) return {};
  auto matrix = std::make_shared<Matrix>(tensor->type, info.rows, info.columns);
  std::vector<std::byte> bytes(ggml_row_size(tensor->type, static_cast<int64_t>(info.columns)));
  for (size_t row = 0; row < info.rows && ok(); ++row) {
    status_ = file_.file().ReadAt(tensor->offset + row * bytes.size(), bytes);
    matrix->SetRows(Interleaved(row, head), bytes);
  }
  Linear linear{std::move(matrix)};
  if (file_.FindTensor(info.bias_name())) {
    linear.bias = LoadInterleavedVector(info.bias_name(), info.rows, head);
  }
  return linear;
}

std::vector<float> TensorLoader::LoadInterleavedVector(const std::string& name, size_t size,
                                                       size_t head) {
  const std::vector<float> stored = LoadVector(name, size);
  std::vector<float> values(stored.size());
  for (size_t i = 0; i < stored.size(); ++i) values[Interleaved(i, head)] = stored[i];
  return values;
}

void TensorLoader::Damaged(std::string_view what) {
  if (!ok()) return;
  status_ =
      Fail(Code::kCorrupt, "{} has {}. Convert it again.", file_.file().path().string(), what);
}

void TensorLoader::Refuse(std::string_view what) {
  if (!ok()) return;
  status_ = Fail(Code::kUnsupported, "{} has {}, which Joust's own kernels cannot run.",
                 file_.file().path().string(), what);
}

void TensorLoader::CheckSize(const void* field, size_t size) {
  if (size == 0 || size > ModelConfig::kMaxSize) Damaged("no valid " + file_.config().KeyOf(field));
}

std::optional<GgufFile::Tensor> TensorLoader::Find(const TensorInfo& info) {
  const auto& [name, rows, columns] = info;
  const auto tensor = file_.FindTensor(name);
  if (!tensor || tensor->rows != rows || tensor->columns != columns || rows == 0) {
    Damaged(fmt::format("no tensor {} of {} by {}", name, rows, columns));
  } else if (!Matrix::Supports(tensor->type)) {
    Refuse(fmt::format("{} in the type {}", name, ggml_type_name(tensor->type)));
  }
  used_.insert(name);
  return ok() ? tensor : std::nullopt;
}

}  // namespace joust::runtime::cpu
