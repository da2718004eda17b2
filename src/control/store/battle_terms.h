// What the index of battles holds. A term is the digest of one fact about a battle, such as a word
// in it or a model that lost it. A battle meets a filter if it has all of the filter's terms.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "control/store/battle_search.h"

namespace joust::control {

// It is at least 2^62. The digests are stored, so a change to them must queue every battle again.
using SearchTerm = int64_t;

// Each is sorted, and has no term twice. A filter's time is no term.
std::vector<SearchTerm> SearchTermsOf(const StoredBattle& stored,
                                      std::span<const std::string> developers);
std::vector<SearchTerm> SearchTermsOf(const BattleFilter& filter);

}  // namespace joust::control
