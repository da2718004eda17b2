#include "wire/adapters.h"

#include <fcntl.h>

#include <array>
#include <mutex>
#include <nlohmann/json.hpp>

#include "base/hash.h"
#include "wire/envelope.h"
#include "wire/worker_call.h"

namespace joust::wire {

Result<> UploadAdapter(const Endpoint& worker, const std::string& name, const Path& file,
                       const net::Cancelled& cancelled) {
  constexpr uint64_t kPieceBytes = 4 << 20;
  constexpr Seconds kForEachPiece{300};  // The last one waits for the loading.
  // After a restart, many requests miss the same adapter at once. One sends it, and the rest find
  // it.
  static std::array<std::mutex, 64> turns;
  const std::scoped_lock turn(turns[std::hash<std::string>()(worker.url + name) % turns.size()]);

  const File source = JOUST_TRY(File::Open(file, O_RDONLY));
  const uint64_t size = JOUST_TRY(source.Size());
  const std::string upload = RandomHex(8);
  std::string piece;
  for (uint64_t offset = 0; offset == 0 || offset < size; offset += kPieceBytes) {
    piece.resize(std::min(kPieceBytes, size - offset));
    JOUST_TRY(source.ReadAt(offset, std::as_writable_bytes(std::span(piece))));
    const net::Call call{.url = fmt::format("{}/v1/adapters/{}?upload={}&offset={}&size={}",
                                            worker.url, name, upload, offset, size),
                         .bearer = worker.token,
                         .headers = {{"Content-Type", "application/octet-stream"}},
                         .timeout = kForEachPiece,
                         .cancelled = cancelled,
                         .method = "POST",
                         .bytes = piece};
    if (BoolOr(JOUST_TRY(CallJson(call, "The model's worker", "Try again in a moment.")), "loaded"))
      return {};
  }
  return Fail(Code::kUnavailable,
              "The model's worker did not load the adapter. Try again in a moment.");
}

Result<> KeepAdapters(const Endpoint& worker, std::span<const std::string> names) {
  constexpr Seconds kPatience{2};
  const net::Cancelled never;
  JOUST_TRY(WorkerCall{worker, "/v1/adapters", kPatience, never}.Post(DumpJson({{"keep", names}})));
  return {};
}

}  // namespace joust::wire
