#pragma once

#include <span>
#include <string>

#include "base/json.h"

namespace joust::front::pack {

// The pack's README.md, as the Hub shows a model card. `record` and `evidence` are the API's. It
// has figures and names, and no user's words.
std::string ModelCard(const Json& record, const Json& evidence,
                      std::span<const std::string> losses);

}  // namespace joust::front::pack
