#include "runtime/convert/ready_gguf.h"

#include <fcntl.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "runtime/arch/gguf_keys.h"
#include "runtime/arch/tensor_info.h"
#include "runtime/convert/chat_template.h"
#include "runtime/convert/gguf_header.h"

namespace joust::runtime::convert {
namespace {

constexpr auto kSplitKeys = std::to_array({"split.no", "split.count", "split.tensors.count"});

// The parts' names can be changed, and their headers know better.
Result<std::vector<GgufHeader>> ReadParts(const storage::hub::ModelFiles& files,
                                          const std::vector<std::string>& parts) {
  std::vector<GgufHeader> headers;
  std::set<std::string_view> tensors;
  size_t expected = 0;
  for (const std::string& part : parts) {
    GgufHeader header = JOUST_TRY(ReadGgufHeader(files, part));
    const Metadata metadata = ReadMetadata(*header.gguf);
    const uint32_t number = KeyOr(metadata, "split.no", 0U);
    const uint32_t count = std::max(KeyOr(metadata, "split.count", 1U), 1U);
    if (number != headers.size() || count != parts.size()) {
      return Fail(Code::kCorrupt,
                  "{} of {} is part {} of {}, whatever its name says. Give all the parts, under "
                  "the names that llama-gguf-split gave them.",
                  Excerpt(part, 200), files.name(), number + 1, count);
    }
    if (headers.empty()) {
      expected =
          KeyOr(metadata, "split.tensors.count", static_cast<uint32_t>(header.tensors.size()));
    }
    for (const GgufHeader::Tensor& tensor : header.tensors) {
      if (!tensors.emplace(tensor.shape->name).second) expected = 0;
    }
    headers.push_back(std::move(header));
  }
  if (parts.size() > 1 && tensors.size() != expected) {
    return Fail(Code::kCorrupt, "The parts of {} in {} do not belong together. Split it again.",
                Excerpt(parts.front(), 200), files.name());
  }
  return headers;
}

Result<model::ModelFacts> FactsOfParts(const storage::hub::ModelFiles& files,
                                       const std::string& file,
                                       const std::vector<GgufHeader>& headers) {
  const Metadata metadata = ReadMetadata(*headers.front().gguf);
  const ModelConfig config = ModelConfig::FromMetadata(metadata);
  if (KeyOr(metadata, "general.type", std::string()) == "adapter") {
    return Fail(Code::kUnsupported,
                "{} of {} is an adapter in GGUF. Give the adapter as peft saved it, or merge it "
                "with llama-export-lora.",
                Excerpt(file, 200), files.name());
  }
  model::ModelFacts facts{.repo = files.name(),
                          .commit = files.commit(),
                          .architecture = Excerpt(config.family),
                          .context_length = config.context_length,
                          .cache_bytes_per_token = config.CpuCacheBytesPerToken(),
                          .file = file,
                          .chat = ChatFactsOf(metadata)};
  const size_t head = KeyOr(metadata, gguf_keys::kClassifierWeight, std::vector<float>()).size();
  if (config.hidden > 0) facts.labels = head / config.hidden;
  for (const GgufHeader& header : headers) {
    for (const auto& [shape, offset] : header.tensors) {
      const std::string_view name = shape->name;
      if (name == tensor_names::kClassifier) facts.labels = ggml_nrows(shape);
      if (!name.starts_with("rope_")) facts.parameters += ggml_nelements(shape);
      facts.file_bytes += GGML_PAD(ggml_nbytes(shape), GGUF_DEFAULT_ALIGNMENT);
    }
  }
  facts.parameters += head;
  if (facts.context_length == 0 || facts.file_bytes == 0 ||
      !metadata.contains("tokenizer.ggml.tokens")) {
    return Fail(Code::kUnsupported,
                "{} of {} is not a language model with its tokenizer. Name the model's own file.",
                Excerpt(file, 200), files.name());
  }
  return facts;
}

std::string JoinedHeader(const std::vector<GgufHeader>& headers) {
  const gguf_context_ptr joined(gguf_init_empty());
  gguf_set_kv(joined.get(), headers.front().gguf.get());
  for (const char* key : kSplitKeys) gguf_remove_key(joined.get(), key);
  gguf_remove_key(joined.get(), GGUF_KEY_GENERAL_ALIGNMENT);
  for (const GgufHeader& header : headers) {
    for (const auto& [shape, offset] : header.tensors) gguf_add_tensor(joined.get(), shape);
  }
  std::string bytes(gguf_get_meta_size(joined.get()), '\0');
  gguf_get_meta_data(joined.get(), bytes.data());
  return bytes;
}

Result<> CopyTensor(const File& part, const GgufHeader::Tensor& tensor, AtomicFile& output,
                    Progress& progress, const Reporter& reporter) {
  constexpr uint64_t kBlocksAtOnce = 1 << 16;
  const ggml_type type = tensor.shape->type;
  const uint64_t size = ggml_nbytes(tensor.shape);
  std::string piece;
  for (uint64_t done = 0; done < size; done += piece.size()) {
    piece.resize(std::min(size - done, kBlocksAtOnce * ggml_type_size(type)));
    JOUST_TRY(part.ReadAt(tensor.offset + done, std::as_writable_bytes(std::span(piece))));
    if (!ggml_validate_row_data(type, piece.data(), piece.size())) {
      return Fail(Code::kCorrupt, "The tensor {} holds NaN or infinity. Make the GGUF file again.",
                  Excerpt(tensor.shape->name));
    }
    JOUST_TRY(output.Write(piece));
    progress.done += piece.size();
    reporter.progress(progress);
  }
  return output.Write(std::string(-size % GGUF_DEFAULT_ALIGNMENT, '\0'));
}

}  // namespace

Result<model::ModelFacts> InspectGguf(const storage::hub::ModelFiles& files,
                                      const std::vector<std::string>& parts) {
  const std::vector<GgufHeader> headers = JOUST_TRY(ReadParts(files, parts));
  model::ModelFacts facts = JOUST_TRY(FactsOfParts(files, parts.front(), headers));
  facts.file_bytes += JoinedHeader(headers).size();
  return facts;
}

Result<model::ModelFacts> JoinGguf(storage::hub::ModelFiles& files,
                                   const std::vector<std::string>& parts, const Path& output,
                                   const Reporter& reporter) {
  model::ModelFacts facts = JOUST_TRY(InspectGguf(files, parts));
  JOUST_TRY(RequireSpace(output, facts.file_bytes + files.DownloadBytesBeside(output, parts),
                         "storing " + files.name()));
  AtomicFile joined = JOUST_TRY(AtomicFile::Create(output));

  // Only the downloaded bytes have been checked against their hash, so the headers are read again.
  const std::vector<Path> paths = JOUST_TRY(files.Fetch(parts));
  std::vector<std::string> names;
  names.reserve(paths.size());
  for (const Path& path : paths) names.push_back(path.filename());
  const std::vector<GgufHeader> headers =
      JOUST_TRY(ReadParts(*storage::hub::OpenFolder(paths.front().parent_path()), names));

  JOUST_TRY(joined.Write(JoinedHeader(headers)));
  Progress progress{"Copying " + names.front(), 0, facts.file_bytes};
  for (size_t i = 0; i < paths.size(); ++i) {
    const File part = JOUST_TRY(File::Open(paths[i], O_RDONLY));
    for (const GgufHeader::Tensor& tensor : headers[i].tensors) {
      JOUST_TRY(CopyTensor(part, tensor, joined, progress, reporter));
    }
  }
  JOUST_TRY(joined.Commit());
  return facts;
}

}  // namespace joust::runtime::convert
