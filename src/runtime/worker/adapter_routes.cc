#include "runtime/worker/adapter_routes.h"

#include <fcntl.h>

#include <nlohmann/json.hpp>

#include "base/log.h"
#include "base/text.h"
#include "wire/envelope.h"
#include "wire/fields.h"

namespace joust::runtime {
namespace {

constexpr const char* kUploadExtension = ".upload";

Result<net::Response> ListAdapters(const Worker& /*worker*/, Engine& engine,
                                   const net::Request& /*request*/) {
  return wire::JsonResponse({{"adapters", engine.adapters().names()}});
}

Result<> RequireScratch(const Worker& worker) {
  if (!worker.scratch.empty()) return {};
  return Fail(Code::kForbidden,
              "This worker's adapters cannot be changed. Start it with --scratch.");
}

Result<> CheckRoomForAdapter(const Worker& worker, Engine& engine, uint64_t size) {
  const uint64_t limit = worker.adapter_limit.value_or(UINT64_MAX);
  const uint64_t left = limit - std::min(limit, engine.adapters().bytes());
  if (size <= left) return {};
  return Fail(
      Code::kNoSpace,
      "The adapter has {}, and its base's worker has {} left for adapters. Deactivate another, or "
      "submit it with merge_adapter: true.",
      FormatBytes(size), FormatBytes(left));
}

// Those whose sender has gone away.
void RemoveAbandonedUploads(const Path& folder) {
  const auto long_ago = std::filesystem::file_time_type::clock::now() - std::chrono::minutes(10);
  std::error_code gone;
  for (const auto& entry : std::filesystem::directory_iterator(folder, gone)) {
    if (entry.path().extension() != kUploadExtension || entry.last_write_time(gone) > long_ago)
      continue;
    LogIfFailed(RemoveAll(entry.path()));
  }
}

Result<net::Response> KeepAdapters(const Worker& worker, Engine& engine,
                                   const net::Request& request) {
  JOUST_TRY(RequireScratch(worker));
  const Json body = JOUST_TRY(ParseJsonBody(request.body));
  wire::Fields fields(body);
  std::vector<std::string> names;
  fields.Require("keep");
  fields.Read("keep", names);
  JOUST_TRY(fields.Check());
  engine.adapters().KeepOnly(names);
  return ListAdapters(worker, engine, request);
}

Result<net::Response> ReceiveAdapter(const Worker& worker, Engine& engine,
                                     const net::Request& request) {
  JOUST_TRY(RequireScratch(worker));
  const auto given = [&](const char* key) {
    const auto found = request.query.find(key);
    return found == request.query.end() ? "" : found->second;
  };
  const std::string& name = request.parameter;
  const std::optional<uint64_t> offset = ParseNumber<uint64_t>(given("offset"));
  const std::optional<uint64_t> size = ParseNumber<uint64_t>(given("size"));
  if (!offset || !size || given("upload").empty() || !IsAlphanumericOr(given("upload"), "")) {
    return Fail(Code::kInvalid, "Give upload as letters and digits, and offset and size in bytes.");
  }
  const Path path = worker.scratch / (given("upload") + kUploadExtension);
  Result<> outcome;
  if (!engine.adapters().Find(name)) {
    JOUST_TRY(CheckRoomForAdapter(worker, engine, *size));
    if (*offset == 0) RemoveAbandonedUploads(worker.scratch);
    JOUST_TRY(CreateFolders(worker.scratch));
    File file = JOUST_TRY(File::Open(path, O_WRONLY | O_CREAT | O_APPEND));
    if (JOUST_TRY(file.Size()) != *offset) {
      return Fail(Code::kUnavailable, "The adapter's earlier pieces are missing. Send it again.");
    }
    outcome = file.Write(request.body);
    if (outcome && *offset + request.body.size() < *size)
      return wire::JsonResponse({{"loaded", false}});
    if (outcome) outcome = engine.LoadAdapter(name, path);
  }
  JOUST_TRY(RemoveAll(path));
  JOUST_TRY(outcome);
  return wire::JsonResponse({{"loaded", true}});
}

}  // namespace

std::vector<net::Route> AdapterRoutes(const Worker& worker) {
  const auto checked =
      [&worker](Result<net::Response> (*answer)(const Worker&, Engine&, const net::Request&)) {
        return [&worker, answer](const net::Request& request) {
          Result<net::Response> response =
              worker.CheckToken(request)
                  .and_then([&] { return worker.RequireEngine(); })
                  .and_then([&](Engine* engine) { return answer(worker, *engine, request); });
          // That form keeps the error's subject.
          return response ? *std::move(response) : wire::KServeErrorResponse(response.error());
        };
      };
  return {{"GET", "/v1/adapters", checked(ListAdapters)},
          {"POST", "/v1/adapters", checked(KeepAdapters)},
          {"POST", "/v1/adapters/{}", checked(ReceiveAdapter)}};
}

}  // namespace joust::runtime
