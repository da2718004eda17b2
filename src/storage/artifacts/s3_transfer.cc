#include "storage/artifacts/s3_transfer.h"

#include <fcntl.h>

#include "base/hash.h"
#include "base/log.h"
#include "storage/artifacts/artifacts.h"
#include "storage/hub/parallel.h"

namespace joust::storage::s3 {
namespace {

// A file, as the pieces in which it is sent.
class Parts {
 public:
  Parts(File file, uint64_t size, uint64_t preferred) : file_(std::move(file)) {
    constexpr uint64_t kMostParts = 10'000;
    const uint64_t each = std::max(preferred, (size + kMostParts - 1) / kMostParts);
    sizes_.assign(size / each, each);
    if (size % each > 0 || size == 0) sizes_.push_back(size % each);
  }

  const std::vector<uint64_t>& sizes() const { return sizes_; }

  Result<std::string> Read(size_t index) const {
    std::string bytes(sizes_[index], '\0');
    JOUST_TRY(file_.ReadAt(index * sizes_.front(), std::as_writable_bytes(std::span(bytes))));
    return bytes;
  }

  Result<std::string> Checksum(const net::Cancelled& cancelled) const {
    Hasher hasher(Hasher::Algorithm::kSha256);
    for (size_t index = 0; index < sizes_.size(); ++index) {
      if (cancelled && cancelled()) return Fail(Code::kCancelled, "The work was cancelled.");
      hasher.Add(JOUST_TRY(Read(index)));
    }
    return hasher.Finish();
  }

 private:
  File file_;
  std::vector<uint64_t> sizes_;
};

Result<> SendParts(const Config& config, const Upload& upload, const Parts& parts,
                   const net::Cancelled& cancelled) {
  std::vector<std::string> etags(parts.sizes().size());
  const auto send = [&](size_t index, const Reporter&, const net::Cancelled&) -> Result<> {
    // It goes on when another part has failed. Cut off, it could arrive after the abort, and stay.
    const Bucket bucket(config, cancelled);
    etags[index] = JOUST_TRY(bucket.WritePart(upload, index, JOUST_TRY(parts.Read(index))));
    return {};
  };
  JOUST_TRY(hub::RunTransfers(parts.sizes(), "Uploading", {}, send));
  return Bucket(config, cancelled).Complete(upload, etags);
}

Result<> DownloadOnce(const Bucket& bucket, const Path& file) {
  const std::string name = file.filename();
  const Object object = JOUST_TRY(DescribeArtifact(bucket, name));
  JOUST_TRY(RequireSpace(file, object.size, name));
  AtomicFile output = JOUST_TRY(AtomicFile::Create(file));
  Hasher hasher(Hasher::Algorithm::kSha256);
  JOUST_TRY(bucket.Read(name, object, [&](std::string_view bytes) {
    hasher.Add(bytes);
    return output.Write(bytes);
  }));
  if (object.sha256.empty() || hasher.Finish() == object.sha256) return output.Commit();
  return Fail({.code = Code::kCorrupt, .origin = Origin::kS3, .subject = name},
              "{} in S3 does not match its checksum. It is converted again if a deployed "
              "submission needs it.",
              name);
}

}  // namespace

Result<> UploadFile(const Config& config, const Path& file, const net::Cancelled& cancelled) {
  const Bucket bucket(config, cancelled);
  const std::string name = file.filename();
  File input = JOUST_TRY(File::Open(file, O_RDONLY));
  const uint64_t size = JOUST_TRY(input.Size());
  const Parts parts(std::move(input), size, config.part_bytes);
  if (parts.sizes().size() == 1) return bucket.Write(name, JOUST_TRY(parts.Read(0)));

  const Upload upload = JOUST_TRY(bucket.Begin(name, JOUST_TRY(parts.Checksum(cancelled))));
  Result<> outcome = SendParts(config, upload, parts, cancelled);
  // The upload is gone if only the answer to its completion was lost, or if someone else has
  // finished the same file first.
  if (!outcome && outcome.error().code == Code::kNotFound && bucket.Describe(name)) outcome = {};
  // Once the file is there, no upload of it is of use, whether a live or a dead process began it.
  const Bucket uncancelled(config, {}, kQuickRetries);
  LogIfFailed(outcome ? AbortUploadsOf(uncancelled, name) : uncancelled.Abort(upload));
  return outcome;
}

Result<> DownloadFile(const Config& config, const Path& file, const net::Cancelled& cancelled) {
  const Bucket bucket(config, cancelled);
  Result<> outcome = DownloadOnce(bucket, file);
  // The bytes may have been damaged on their way, or the object replaced meanwhile.
  const Code code = outcome.error_or(Error()).code;
  if (code == Code::kCorrupt || code == Code::kConflict) return DownloadOnce(bucket, file);
  return outcome;
}

Result<Object> DescribeArtifact(const Bucket& bucket, const std::string& name) {
  Result<Object> object = bucket.Describe(name);
  if (!object && object.error().code == Code::kNotFound) return ArtifactIsGone(name);
  return object;
}

Result<> AbortUploadsOf(const Bucket& bucket, const std::string& name) {
  for (const Upload& upload : JOUST_TRY(bucket.Uploads(name))) JOUST_TRY(bucket.Abort(upload));
  return {};
}

}  // namespace joust::storage::s3
