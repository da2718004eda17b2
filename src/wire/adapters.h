// Giving a worker its adapters. They go over HTTP, since a pod shares no folder with the server and
// its worker has no keys for S3.
#pragma once

#include <span>

#include "base/file.h"
#include "wire/predict.h"

namespace joust::wire {

// Sends a GGUF adapter in pieces, and returns once the worker has loaded it, or at once if it has
// that name already. kCorrupt, with the name as its subject, if the worker cannot use it.
Result<> UploadAdapter(const Endpoint& worker, const std::string& name, const Path& file,
                       const net::Cancelled& cancelled);

// The worker drops all others.
Result<> KeepAdapters(const Endpoint& worker, std::span<const std::string> names);

}  // namespace joust::wire
