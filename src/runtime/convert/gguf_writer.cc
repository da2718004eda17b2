#include "runtime/convert/gguf_writer.h"

#include <ggml-cpp.h>

#include <algorithm>
#include <cmath>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace joust::runtime::convert {
namespace {

using enum TensorPlan::Role;

// The types that llama-quantize chooses for Q8_0 and Q4_0, and F16 for rows that fit no block.
ggml_type TypeOf(const TensorPlan& tensor, model::Quantization quantization) {
  const auto fits = [&](ggml_type type) { return tensor.columns % ggml_blck_size(type) == 0; };
  if (tensor.role == kFullPrecision) return GGML_TYPE_F32;
  if (quantization == model::Quantization::kF16 || !fits(GGML_TYPE_Q8_0)) return GGML_TYPE_F16;
  if (quantization == model::Quantization::kQ8) return GGML_TYPE_Q8_0;
  if (tensor.role == kMatrix) return GGML_TYPE_Q4_0;
  return fits(GGML_TYPE_Q6_K) ? GGML_TYPE_Q6_K : GGML_TYPE_Q8_0;
}

uint64_t BytesOf(const TensorPlan& tensor, model::Quantization quantization) {
  return tensor.rows *
         ggml_row_size(TypeOf(tensor, quantization), static_cast<int64_t>(tensor.columns));
}

uint64_t PaddingOf(const TensorPlan& tensor, model::Quantization quantization) {
  if (tensor.expert + 1 < tensor.experts) return 0;
  const uint64_t size = BytesOf(tensor, quantization) * tensor.experts;
  return GGML_PAD(size, GGUF_DEFAULT_ALIGNMENT) - size;
}

std::unexpected<Error> NotFinite(const TensorPlan& tensor, std::string_view what) {
  return Fail(Code::kCorrupt,
              "The tensor {} {}. The training or merge went wrong: use another checkpoint.",
              tensor.source.empty() ? tensor.name : tensor.source, what);
}

// Each thread claims the next few rows, encodes them, and writes them when their turn has come.
class TensorWriter {
 public:
  TensorWriter(const Plan& plan, model::Quantization quantization, const RowSource& source,
               AtomicFile& file, const Reporter& reporter)
      : tensors_(plan.tensors),
        quantization_(quantization),
        source_(source),
        file_(file),
        reporter_(reporter),
        progress_{fmt::format("Converting to {}", model::kQuantizationNames[quantization]), 0,
                  TensorBytes(plan, quantization)} {}

  Result<> Run(size_t threads) {
    std::vector<std::jthread> helpers;
    for (size_t i = 1; i < threads; ++i) helpers.emplace_back(&TensorWriter::Work, this);
    Work();
    helpers.clear();
    return outcome_;
  }

 private:
  struct Rows {
    const TensorPlan* tensor = nullptr;
    uint64_t first = 0;
    uint64_t count = 0;
    uint64_t turn = 0;
  };

  void Work() {
    std::vector<float> values;
    std::string bytes;
    while (const std::optional<Rows> rows = Claim()) {
      const Result<> encoded = Encode(*rows, values, bytes);
      std::unique_lock lock(mutex_);
      turned_.wait(lock, [&] { return turn_ == rows->turn; });
      if (outcome_) outcome_ = encoded.and_then([&] { return Write(*rows, bytes); });
      ++turn_;
      turned_.notify_all();
    }
  }

  std::optional<Rows> Claim() {
    constexpr uint64_t kPieceValues = 1 << 18;
    const std::scoped_lock lock(mutex_);
    if (tensors_.empty() || !outcome_) return std::nullopt;
    const TensorPlan& tensor = tensors_.front();
    const Rows rows{&tensor, next_row_,
                    std::min(RowsPerPiece(tensor, kPieceValues), tensor.rows - next_row_),
                    claims_++};
    next_row_ = (next_row_ + rows.count) % tensor.rows;
    if (next_row_ == 0) tensors_ = tensors_.subspan(1);
    return rows;
  }

  Result<> Encode(const Rows& rows, std::vector<float>& values, std::string& bytes) const {
    const TensorPlan& tensor = *rows.tensor;
    const ggml_type type = TypeOf(tensor, quantization_);
    const auto columns = static_cast<int64_t>(tensor.columns);
    values.resize(rows.count * tensor.columns);
    JOUST_TRY(source_(tensor, rows.first, values));
    JOUST_TRY(CheckFinite(tensor, values));
    bytes.resize(rows.count * ggml_row_size(type, columns));
    ggml_quantize_chunk(type, values.data(), bytes.data(), 0, static_cast<int64_t>(rows.count),
                        columns, nullptr);
    if (ggml_is_quantized(type) && !ggml_validate_row_data(type, bytes.data(), bytes.size())) {
      return NotFinite(tensor, "quantizes to scales that are not finite");
    }
    return {};
  }

  Result<> Write(const Rows& rows, std::string& bytes) {
    progress_.done += bytes.size();
    reporter_.progress(progress_);
    const bool last = rows.first + rows.count == rows.tensor->rows;
    if (last) bytes.append(PaddingOf(*rows.tensor, quantization_), '\0');
    return file_.Write(bytes);
  }

  std::span<const TensorPlan> tensors_;  // Those with unclaimed rows.
  model::Quantization quantization_;
  const RowSource& source_;
  AtomicFile& file_;
  const Reporter& reporter_;
  Progress progress_;
  std::mutex mutex_;
  std::condition_variable turned_;
  uint64_t next_row_ = 0;
  uint64_t claims_ = 0;
  uint64_t turn_ = 0;
  Result<> outcome_;
};

}  // namespace

uint64_t RowsPerPiece(const TensorPlan& tensor, uint64_t values) {
  if (tensor.transposed) return tensor.rows;
  const uint64_t unit = std::max<uint64_t>(tensor.rotary_head, 1);
  return std::max<uint64_t>(values / tensor.columns / unit, 1) * unit;
}

Result<> CheckFinite(const TensorPlan& tensor, std::span<const float> values) {
  constexpr float kLargestHalf = 65504;
  // Without an early exit, the compiler vectorizes it.
  uint32_t faults = 0;
  for (const float value : values) faults |= std::abs(value) <= kLargestHalf ? 0 : 1;
  if (faults == 0) return {};
  return NotFinite(tensor, fmt::format("holds NaN, infinity or a value beyond {}", kLargestHalf));
}

std::string HeaderBytes(const Plan& plan, model::Quantization quantization) {
  // llama.cpp's number for each Quantization.
  constexpr std::array<uint32_t, 4> kFileTypes{7, 2, 1, 2};
  const gguf_context_ptr gguf(gguf_init_empty());
  const Metadata config_keys = plan.config.ToMetadata();
  std::map<std::string, const MetadataValue*> sorted;
  for (const Metadata* keys : {&config_keys, &plan.metadata}) {
    for (const auto& [key, value] : *keys) sorted[key] = &value;
  }
  for (const auto& [key, value] : sorted) SetValue(*gguf, key, *value);
  gguf_set_val_u32(gguf.get(), "general.file_type", kFileTypes[std::to_underlying(quantization)]);
  gguf_set_val_u32(gguf.get(), "general.quantization_version", GGML_QNT_VERSION);

  const ggml_context_ptr shapes(
      ggml_init({.mem_size = ggml_tensor_overhead() * plan.tensors.size(), .no_alloc = true}));
  for (const TensorPlan& tensor : plan.tensors) {
    if (tensor.expert > 0) continue;
    ggml_tensor* shape = ggml_new_tensor_3d(shapes.get(), TypeOf(tensor, quantization),
                                            static_cast<int64_t>(tensor.columns),
                                            static_cast<int64_t>(tensor.rows), tensor.experts);
    gguf_add_tensor(gguf.get(), ggml_set_name(shape, tensor.name.c_str()));
  }
  std::string header(gguf_get_meta_size(gguf.get()), '\0');
  gguf_get_meta_data(gguf.get(), header.data());
  return header;
}

uint64_t TensorBytes(const Plan& plan, model::Quantization quantization) {
  uint64_t bytes = 0;
  for (const TensorPlan& tensor : plan.tensors) bytes += BytesOf(tensor, quantization);
  return bytes;
}

uint64_t GgufBytes(const Plan& plan, model::Quantization quantization) {
  uint64_t bytes = HeaderBytes(plan, quantization).size() + TensorBytes(plan, quantization);
  for (const TensorPlan& tensor : plan.tensors) bytes += PaddingOf(tensor, quantization);
  return bytes;
}

Result<> WriteGguf(const Plan& plan, model::Quantization quantization, const RowSource& source,
                   size_t threads, AtomicFile& file, const Reporter& reporter) {
  const auto unblocked = std::ranges::count_if(plan.tensors, [&](const TensorPlan& tensor) {
    return quantization != model::Quantization::kF16 &&
           TypeOf(tensor, quantization) == GGML_TYPE_F16;
  });
  if (unblocked > 0) {
    reporter.log(
        Level::kWarning,
        fmt::format("{} tensors stay at 16 bits: their row length is not a multiple of 32.",
                    unblocked));
  }
  JOUST_TRY(file.Write(HeaderBytes(plan, quantization)));
  constexpr size_t kMostThreads = 32;  // They fill any disk's bandwidth, and bound the memory.
  return TensorWriter(plan, quantization, source, file, reporter)
      .Run(std::min(threads, kMostThreads));
}

}  // namespace joust::runtime::convert
