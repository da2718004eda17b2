#include "storage/artifacts/folder.h"

#include <fcntl.h>

#include "storage/artifacts/digests.h"

namespace joust::storage {
namespace {

Result<std::vector<std::string>> NamesIn(const Path& folder, bool (*is_wanted)(std::string_view)) {
  std::vector<std::string> names;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    if (is_wanted(entry.path().native())) names.push_back(entry.path().filename());
  }
  if (error) return FileError(error.value(), "list", folder);
  return names;
}

class FolderArtifacts final : public Artifacts {
 public:
  explicit FolderArtifacts(Path folder) : folder_(std::move(folder)), digests_(folder_) {}

  // Once the file is there it must get its digest, or it would be held to an earlier one's.
  Result<> Put(const std::string& name, const Writer& write, const std::stop_token&) override {
    JOUST_TRY(write(folder_ / name));
    return digests_.Record(name, {});
  }

  Result<uint64_t> SizeOf(const std::string& name) override {
    std::error_code absent;
    const uint64_t size = file_size(folder_ / name, absent);
    if (absent) return ArtifactIsGone(name);
    return size;
  }

  Result<> Verify(const std::string& name, const std::stop_token& stop) override {
    return digests_.Verify(name, stop);
  }
  std::set<std::string> TakeDamaged() override { return digests_.TakeDamaged(); }

  Result<Path> Locate(const std::string& name, const std::stop_token& stop) override {
    JOUST_TRY(digests_.Verify(name, stop));
    return folder_ / name;
  }

  Result<std::vector<std::string>> List() override { return NamesIn(folder_, HasModelExtension); }
  Result<> Remove(const std::string& name) override { return digests_.RemoveWithFile(name); }

 private:
  Path folder_;
  Digests digests_;
};

}  // namespace

Result<std::unique_ptr<Artifacts>> OpenFolderArtifacts(const Path& folder) {
  JOUST_TRY(CreateFolders(folder));
  return std::make_unique<FolderArtifacts>(folder);
}

Result<> RemoveArtifactParts(const Path& folder) {
  if (!Exists(folder)) return {};
  const auto is_digest = [](std::string_view name) { return name.ends_with(kDigestExtension); };
  for (const Path digest : JOUST_TRY(NamesIn(folder, is_digest))) {
    if (HasModelExtension(digest.stem().native()) && !Exists(folder / digest.stem()))
      JOUST_TRY(RemoveAll(folder / digest));
  }
  const auto is_part = [](std::string_view name) { return name.ends_with(".part"); };
  for (const std::string& part : JOUST_TRY(NamesIn(folder, is_part))) {
    if (!part.contains(".gguf.") && !part.contains(".safetensors.")) continue;
    Result<File> file = File::Open(folder / part, O_RDWR);
    if (file && file->TryLock()) JOUST_TRY(RemoveAll(folder / part));
  }
  return {};
}

}  // namespace joust::storage
