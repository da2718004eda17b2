#include "convert/gguf_writer.h"

#include <ggml-cpp.h>

#include <algorithm>
#include <cmath>

namespace joust::convert {
namespace {

using enum TensorPlan::Role;

// The types that llama-quantize chooses for Q8_0 and Q4_0, and F16 for rows that fit no block.
ggml_type TypeOf(const TensorPlan& tensor, Profile profile) {
  const auto fits = [&](ggml_type type) { return tensor.columns % ggml_blck_size(type) == 0; };
  if (tensor.role == kExact) return GGML_TYPE_F32;
  if (profile == Profile::kF16 || !fits(GGML_TYPE_Q8_0)) return GGML_TYPE_F16;
  if (profile == Profile::kQ8) return GGML_TYPE_Q8_0;
  if (tensor.role == kMatrix) return GGML_TYPE_Q4_0;
  return fits(GGML_TYPE_Q6_K) ? GGML_TYPE_Q6_K : GGML_TYPE_Q8_0;
}

uint64_t BytesOf(const TensorPlan& tensor, Profile profile) {
  return tensor.rows * ggml_row_size(TypeOf(tensor, profile), static_cast<int64_t>(tensor.columns));
}

struct SetValue {
  gguf_context* gguf;
  const char* key;

  void operator()(bool value) const { gguf_set_val_bool(gguf, key, value); }
  void operator()(uint32_t value) const { gguf_set_val_u32(gguf, key, value); }
  void operator()(float value) const { gguf_set_val_f32(gguf, key, value); }
  void operator()(const std::string& value) const { gguf_set_val_str(gguf, key, value.c_str()); }
  void operator()(const std::vector<int32_t>& values) const {
    gguf_set_arr_data(gguf, key, GGUF_TYPE_INT32, values.data(), values.size());
  }
  void operator()(const std::vector<float>& values) const {
    gguf_set_arr_data(gguf, key, GGUF_TYPE_FLOAT32, values.data(), values.size());
  }
  void operator()(const std::vector<std::string>& values) const {
    std::vector<const char*> pointers(values.size());
    std::ranges::transform(values, pointers.begin(), &std::string::c_str);
    gguf_set_arr_str(gguf, key, pointers.data(), pointers.size());
  }
};

std::string Header(const Plan& plan, Profile profile) {
  constexpr std::array<uint32_t, 3> kFileTypes{7, 2, 1};  // llama.cpp's number for each Profile.
  const gguf_context_ptr gguf(gguf_init_empty());
  for (const auto& [key, value] : plan.metadata)
    std::visit(SetValue{gguf.get(), key.c_str()}, value);
  gguf_set_val_u32(gguf.get(), "general.file_type", kFileTypes[std::to_underlying(profile)]);
  gguf_set_val_u32(gguf.get(), "general.quantization_version", GGML_QNT_VERSION);

  const ggml_context_ptr shapes(
      ggml_init({.mem_size = ggml_tensor_overhead() * plan.tensors.size(), .no_alloc = true}));
  for (const TensorPlan& tensor : plan.tensors) {
    ggml_tensor* shape =
        ggml_new_tensor_2d(shapes.get(), TypeOf(tensor, profile),
                           static_cast<int64_t>(tensor.columns), static_cast<int64_t>(tensor.rows));
    gguf_add_tensor(gguf.get(), ggml_set_name(shape, tensor.name.c_str()));
  }
  std::string header(gguf_get_meta_size(gguf.get()), '\0');
  gguf_get_meta_data(gguf.get(), header.data());
  return header;
}

uint64_t RowsPerPiece(const TensorPlan& tensor) {
  constexpr uint64_t kPieceValues = 1 << 20;
  if (tensor.transposed) return tensor.rows;
  const uint64_t unit = std::max<uint64_t>(tensor.rotary_head, 1);
  return std::max<uint64_t>(kPieceValues / tensor.columns / unit, 1) * unit;
}

}  // namespace

Result<> CheckFinite(const TensorPlan& tensor, std::span<const float> values) {
  constexpr float kLargestHalf = 65504;
  if (std::ranges::all_of(values, [](float value) { return std::abs(value) <= kLargestHalf; })) {
    return {};
  }
  return Fail(Code::kCorrupt,
              "The tensor {} holds NaN, infinity or a value beyond {}. The training or merge went "
              "wrong: use another checkpoint.",
              tensor.source.empty() ? tensor.name : tensor.source, kLargestHalf);
}

uint64_t TensorBytes(const Plan& plan, Profile profile) {
  uint64_t bytes = 0;
  for (const TensorPlan& tensor : plan.tensors) bytes += BytesOf(tensor, profile);
  return bytes;
}

Result<> WriteGguf(const Plan& plan, Profile profile, const RowSource& source, AtomicFile& file,
                   const Reporter& reporter) {
  const auto unblocked = std::ranges::count_if(plan.tensors, [&](const TensorPlan& tensor) {
    return profile != Profile::kF16 && TypeOf(tensor, profile) == GGML_TYPE_F16;
  });
  if (unblocked > 0) {
    reporter.log(Level::kWarning,
                 fmt::format("{} tensors stay at 16 bits: their rows are no multiple of 32 long.",
                             unblocked));
  }
  JOUST_TRY(file.Write(Header(plan, profile)));

  Progress progress{fmt::format("Converting to {}", kProfileNames[profile]), 0,
                    TensorBytes(plan, profile)};
  std::vector<float> values;
  std::string bytes;
  for (const TensorPlan& tensor : plan.tensors) {
    const ggml_type type = TypeOf(tensor, profile);
    const auto columns = static_cast<int64_t>(tensor.columns);
    for (uint64_t first = 0; first < tensor.rows; first += RowsPerPiece(tensor)) {
      const uint64_t rows = std::min(RowsPerPiece(tensor), tensor.rows - first);
      values.resize(rows * tensor.columns);
      JOUST_TRY(source(tensor, first, values));
      JOUST_TRY(CheckFinite(tensor, values));
      bytes.resize(rows * ggml_row_size(type, columns));
      ggml_quantize_chunk(type, values.data(), bytes.data(), 0, static_cast<int64_t>(rows), columns,
                          nullptr);
      JOUST_TRY(file.Write(bytes));
      progress.done += bytes.size();
      reporter.progress(progress);
    }
    const uint64_t size = BytesOf(tensor, profile);
    JOUST_TRY(file.Write(std::string(GGML_PAD(size, GGUF_DEFAULT_ALIGNMENT) - size, '\0')));
  }
  return {};
}

}  // namespace joust::convert
