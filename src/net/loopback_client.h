// Calls a server of ours on this machine, such as a worker. Each battle makes two such calls, and
// they cost much less than libcurl's.
#pragma once

#include "net/client.h"

namespace joust::net {

// Whether the URL starts with http://127.0.0.1:PORT/.
bool IsOnLoopback(std::string_view url);

// What Send() does with `reuses_connection` and such a URL. It posts `json`, and of the rest reads
// only `bearer`, `timeout`, `cancelled` and `sink`. Thread-safe.
Result<Response> PostOnLoopback(const Call& call);

}  // namespace joust::net
