#include "storage/artifacts/s3.h"

#include <fcntl.h>

#include <mutex>
#include <set>

#include "base/hash.h"
#include "base/log.h"
#include "base/periodic.h"
#include "base/text.h"
#include "storage/artifacts/digests.h"
#include "storage/artifacts/folder.h"
#include "storage/artifacts/s3_transfer.h"

namespace joust::storage {
namespace {

constexpr const char* kOwnerObject = "joust-owner";
// NAME.upload in the cache says that the bucket may hold unfinished uploads of NAME.
constexpr const char* kUploadMark = ".upload";

Result<> Claim(const s3::Config& config, const std::string& owner) {
  const s3::Bucket bucket(config, {}, {3, Seconds(20)});
  if (JOUST_TRY(HasS3Claim(bucket, owner))) return {};
  Result<> written = bucket.Write(kOwnerObject, owner);
  if (written || written.error().code != Code::kNotFound) return written;
  Log(Level::kInfo, fmt::format("Creating the bucket {}.", config.bucket));
  Result<> created = bucket.Create();
  if (!created && created.error().code != Code::kConflict) return created;
  return bucket.Write(kOwnerObject, owner);
}

std::vector<Path> EntriesOf(const Path& folder, const Path& extension) {
  std::vector<Path> paths;
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator(folder, unreadable)) {
    if (entry.path().extension() == extension) paths.push_back(entry.path());
  }
  return paths;
}

Result<File> LockFolder(const Path& path) {
  File folder = JOUST_TRY(File::Open(path, O_RDONLY));
  JOUST_TRY(folder.Lock());
  return folder;
}

// A folder in the cache for one file on its way. It is locked for as long as its maker lives.
Result<File> MakeTransit(const Path& cache) {
  const File against_sweeping = JOUST_TRY(LockFolder(cache));
  const Path path = cache / (RandomHex(8) + ".transit");
  JOUST_TRY(CreateFolders(path));
  return LockFolder(path);
}

Result<> SweepTransits(const Path& cache) {
  const File against_making = JOUST_TRY(LockFolder(cache));
  for (const Path& path : EntriesOf(cache, ".transit")) {
    Result<File> folder = File::Open(path, O_RDONLY);
    if (folder && folder->TryLock()) JOUST_TRY(RemoveAll(path));
  }
  return {};
}

net::Cancelled CancelledBy(const std::stop_token& stop) {
  return [stop] { return stop.stop_requested(); };
}

class S3Artifacts final : public Artifacts {
 public:
  explicit S3Artifacts(S3ArtifactOptions options)
      : options_(std::move(options)), digests_(options_.cache) {}

  Result<> Open() {
    JOUST_TRY(CreateFolders(options_.cache));
    JOUST_TRY(Claim(options_.bucket, options_.owner));
    JOUST_TRY(Refresh({}));
    refresher_.emplace(options_.refresh_every, [this](const std::stop_token& stop) {
      const Result<> done = Refresh(stop).and_then([&] { return AbortAbandoned(stop); });
      if (!stop.stop_requested()) LogIfFailed(done);
    });
    return {};
  }

  Result<> Put(const std::string& name, const Writer& write, const std::stop_token& stop) override {
    JOUST_TRY(Cache(name, [&](const Path& file) -> Result<> {
      JOUST_TRY(write(file));
      return Upload(file, stop);
    }));
    Note(name, true);
    return {};
  }

  Result<uint64_t> SizeOf(const std::string& name) override {
    const s3::Bucket bucket(options_.bucket, {}, s3::kQuickRetries);
    const uint64_t size = JOUST_TRY(s3::DescribeArtifact(bucket, name)).size;
    Note(name, true);
    return size;
  }

  // The object itself is checked whenever it is downloaded.
  Result<> Verify(const std::string& name, const std::stop_token& stop) override {
    JOUST_TRY(HasSoundCopy(name, stop));
    if (!IsListed(name)) JOUST_TRY(SizeOf(name));
    return {};
  }

  std::set<std::string> TakeDamaged() override { return digests_.TakeDamaged(); }

  // A name stands for its content, so a sound copy needs no look at S3, and outlasts its outage.
  Result<Path> Locate(const std::string& name, const std::stop_token& stop) override {
    Path copy = options_.cache / name;
    if (JOUST_TRY(HasSoundCopy(name, stop))) return copy;
    JOUST_TRY(Cache(name, [&](const Path& file) {
      return s3::DownloadFile(options_.bucket, file, CancelledBy(stop));
    }));
    return copy;
  }

  // It is asked every second, and S3 charges for each listing.
  Result<std::vector<std::string>> List() override {
    std::set<std::string> names = MarkedNames();
    const std::scoped_lock lock(mutex_);
    names.insert_range(names_);
    return std::vector(names.begin(), names.end());
  }

  Result<> Remove(const std::string& name) override {
    const s3::Bucket bucket(options_.bucket, {}, s3::kQuickRetries);
    JOUST_TRY(digests_.RemoveWithFile(name));
    JOUST_TRY(bucket.Remove(name));
    JOUST_TRY(EndUploads(bucket, name));
    Note(name, false);
    return {};
  }

 private:
  Path MarkOf(const std::string& name) const { return options_.cache / (name + kUploadMark); }

  // It removes a damaged one.
  Result<bool> HasSoundCopy(const std::string& name, const std::stop_token& stop) {
    const Result<> sound = digests_.Verify(name, stop);
    if (sound) return true;
    if (!IsLostArtifact(sound.error())) return std::unexpected(sound.error());
    if (sound.error().code == Code::kCorrupt) JOUST_TRY(digests_.RemoveWithFile(name));
    return false;
  }

  bool IsListed(const std::string& name) {
    const std::scoped_lock lock(mutex_);
    return names_.contains(name);
  }

  std::set<std::string> MarkedNames() const {
    std::set<std::string> names;
    for (const Path& mark : EntriesOf(options_.cache, kUploadMark)) names.insert(mark.stem());
    return names;
  }

  // The mark stays if we are killed, or cannot reach the bucket to abort the upload.
  Result<> Upload(const Path& file, const std::stop_token& stop) const {
    const std::string name = file.filename();
    JOUST_TRY(WriteFile(MarkOf(name), ""));
    Result<> outcome = s3::UploadFile(options_.bucket, file, CancelledBy(stop));
    const auto left = s3::Bucket(options_.bucket, {}, s3::kQuickRetries).Uploads(name);
    if (left && left->empty()) LogIfFailed(RemoveAll(MarkOf(name)));
    return outcome;
  }

  // Keys that may not list or abort uploads would never get further, so they are only told.
  Result<> EndUploads(const s3::Bucket& bucket, const std::string& name) const {
    Result<> aborted = s3::AbortUploadsOf(bucket, name);
    if (!aborted && aborted.error().code != Code::kForbidden) return aborted;
    LogIfFailed(aborted);
    return RemoveAll(MarkOf(name));
  }

  // The file joins the cache only if `make` succeeds.
  Result<> Cache(const std::string& name, const Writer& make) {
    const File transit = JOUST_TRY(MakeTransit(options_.cache));
    const Path file = transit.path() / name;
    Result<> outcome = make(file).and_then([&] { return Rename(file, options_.cache / name); });
    LogIfFailed(RemoveAll(transit.path()));
    return outcome.and_then([&] { return digests_.Record(name, {}); });
  }

  void Note(const std::string& name, bool present) {
    const std::scoped_lock lock(mutex_);
    if (present) names_.insert(name);
    if (!present) names_.erase(name);
    noted_[name] = present;
  }

  // Learns what the bucket holds, and drops the copies of what it does not.
  Result<> Refresh(const std::stop_token& stop) {
    JOUST_TRY(SweepTransits(options_.cache));
    JOUST_TRY(RemoveArtifactParts(options_.cache));
    std::vector<Path> copies = EntriesOf(options_.cache, ".gguf");
    copies.append_range(EntriesOf(options_.cache, ".safetensors"));
    std::unique_lock lock(mutex_);
    noted_.clear();
    lock.unlock();
    const auto listed = JOUST_TRY(s3::Bucket(options_.bucket, CancelledBy(stop)).List());
    lock.lock();
    names_.clear();
    for (const std::string& name : listed) {
      if (HasModelExtension(name) && !noted_.contains(name)) names_.insert(name);
    }
    for (const auto& [name, present] : noted_) {
      if (present) names_.insert(name);
    }
    for (const Path& copy : copies) {
      if (!names_.contains(copy.filename())) JOUST_TRY(digests_.RemoveWithFile(copy.filename()));
    }
    return {};
  }

  Result<> AbortAbandoned(const std::stop_token& stop) const {
    const s3::Bucket bucket(options_.bucket, CancelledBy(stop));
    for (const std::string& name : MarkedNames()) {
      if (bucket.Describe(name)) JOUST_TRY(EndUploads(bucket, name));
    }
    const std::string cutoff = FormatTime(After(Now(), -options_.abandoned_after));
    for (const s3::Upload& upload : JOUST_TRY(bucket.Uploads())) {
      if (HasModelExtension(upload.name) && upload.began < cutoff) JOUST_TRY(bucket.Abort(upload));
    }
    return {};
  }

  S3ArtifactOptions options_;
  Digests digests_;  // Of the copies.
  std::mutex mutex_;
  std::set<std::string> names_;
  std::map<std::string, bool> noted_;  // What we know better than the listing that is under way.
  std::optional<Periodic> refresher_;
};

}  // namespace

Result<bool> HasS3Claim(const s3::Bucket& bucket, const std::string& owner) {
  const Result<std::string> present = bucket.ReadSmall(kOwnerObject);
  if (!present && present.error().code == Code::kNotFound) return false;
  if (!present) return std::unexpected(present.error());
  if (Trim(*present) == owner) return true;
  return Fail(Code::kConflict,
              "s3://{}/{} holds the models of another Joust database. Choose another prefix in "
              "artifacts_url. Or delete the object {} there, and this server will remove every "
              "model that it does not use.",
              bucket.config().bucket, bucket.config().prefix, kOwnerObject);
}

Result<std::unique_ptr<Artifacts>> OpenS3Artifacts(S3ArtifactOptions options) {
  auto artifacts = std::make_unique<S3Artifacts>(std::move(options));
  JOUST_TRY(artifacts->Open());
  return artifacts;
}

}  // namespace joust::storage
