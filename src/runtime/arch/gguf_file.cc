#include "runtime/arch/gguf_file.h"

#include <fcntl.h>
#include <llama.h>

namespace joust::runtime {
namespace {

template <typename T>
std::optional<T> GetAs(const gguf_context& gguf, const std::string& key) {
  std::optional<MetadataValue> value = GetValue(gguf, key);
  if (!value || !std::holds_alternative<T>(*value)) return std::nullopt;
  return std::get<T>(*std::move(value));
}

template <typename T>
std::span<const T> ViewArray(const gguf_context* gguf, const std::string& key, gguf_type type) {
  const int64_t id = gguf_find_key(gguf, key.c_str());
  if (id < 0 || gguf_get_kv_type(gguf, id) != GGUF_TYPE_ARRAY) return {};
  if (gguf_get_arr_type(gguf, id) != type) return {};
  return {static_cast<const T*>(gguf_get_arr_data(gguf, id)), gguf_get_arr_n(gguf, id)};
}

}  // namespace

Result<GgufFile> GgufFile::Open(const Path& path) {
  // The libraries' own lines would repeat our errors, and bury them in a dump of the header.
  llama_log_set([](ggml_log_level, const char*, void*) {}, nullptr);
  File file = JOUST_TRY(File::Open(path, O_RDONLY));
  ggml_context* shapes = nullptr;
  gguf_context_ptr header(gguf_init_from_file(path.c_str(), {.no_alloc = true, .ctx = &shapes}));
  if (!header) {
    return Fail(Code::kCorrupt, "{} is not a whole GGUF file. Make one with `joust convert`.",
                path.string());
  }
  GgufFile opened(std::move(file), std::move(header), ggml_context_ptr(shapes));
  const gguf_context* gguf = opened.header_.get();
  const uint64_t size = JOUST_TRY(opened.file_.Size());
  for (int64_t i = 0; i < gguf_get_n_tensors(gguf); ++i) {
    const uint64_t start = gguf_get_data_offset(gguf) + gguf_get_tensor_offset(gguf, i);
    if (start > size || gguf_get_tensor_size(gguf, i) > size - start) {
      return Fail(Code::kCorrupt, "{} is cut short. Copy or convert it again.", path.string());
    }
  }
  opened.config_ = ModelConfig::Read([&](const std::string& key) { return GetValue(*gguf, key); });
  return opened;
}

std::optional<std::string> GgufFile::Text(const std::string& key) const {
  return GetAs<std::string>(*header_, key);
}

std::optional<uint32_t> GgufFile::Integer(const std::string& key) const {
  return GetAs<uint32_t>(*header_, key);
}

std::optional<float> GgufFile::Real(const std::string& key) const {
  const int64_t index = gguf_find_key(header_.get(), key.c_str());
  if (index < 0 || gguf_get_kv_type(header_.get(), index) != GGUF_TYPE_FLOAT32) return std::nullopt;
  return gguf_get_val_f32(header_.get(), index);
}

std::optional<bool> GgufFile::Flag(const std::string& key) const {
  return GetAs<bool>(*header_, key);
}

std::vector<std::string> GgufFile::Texts(const std::string& key) const {
  return GetAs<std::vector<std::string>>(*header_, key).value_or(std::vector<std::string>());
}

std::span<const int32_t> GgufFile::Integers(const std::string& key) const {
  return ViewArray<int32_t>(header_.get(), key, GGUF_TYPE_INT32);
}

std::span<const float> GgufFile::Reals(const std::string& key) const {
  return ViewArray<float>(header_.get(), key, GGUF_TYPE_FLOAT32);
}

std::optional<GgufFile::Tensor> GgufFile::FindTensor(const std::string& name) const {
  const int64_t id = gguf_find_tensor(header_.get(), name.c_str());
  if (id < 0) return std::nullopt;
  const ggml_tensor* shape = ggml_get_tensor(shapes_.get(), name.c_str());
  return Tensor{shape->type, static_cast<size_t>(ggml_nrows(shape)),
                static_cast<size_t>(shape->ne[0]),
                gguf_get_data_offset(header_.get()) + gguf_get_tensor_offset(header_.get(), id)};
}

size_t GgufFile::RowsOf(const std::string& tensor) const {
  return FindTensor(tensor).value_or(Tensor{}).rows;
}

size_t GgufFile::tensor_count() const { return gguf_get_n_tensors(header_.get()); }

}  // namespace joust::runtime
