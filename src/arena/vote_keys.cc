#include "arena/vote_keys.h"

#include <nlohmann/json.hpp>

#include "arena/vote_log.h"
#include "arena/vote_values.h"
#include "base/text.h"

namespace joust::arena {

Result<uint32_t> KeyColumn::NumberIn(records::Record& record) {
  if (!is_read()) return LoggedVote::kUnknown;
  const records::Value value = record.Take(column_);
  if (value.is_blank()) {
    record.Warn(fmt::format("Votes with nothing under '{}' count as independent of all others",
                            Excerpt(column_.name)));
    return LoggedVote::kUnknown;
  }
  // A conversation may be there whole, as a list of messages.
  const bool is_nested = !value.is_cell && std::string_view("[{").contains(value.spelling.front());
  std::string word = is_nested ? DumpJson(JOUST_TRY(value.Parse())) : JOUST_TRY(ReadWord(value));
  const auto [entry, is_new] = numbers_.try_emplace(word, values_.size() + 1);
  if (is_new) values_.push_back(std::move(word));
  return entry->second;
}

Result<> KeyColumn::CheckWasSeen(std::string_view file) const {
  if (!is_read() || !values_.empty()) return {};
  return Fail(
      Code::kInvalid,
      "{0} has no column '{1}' that is filled in, apart from those of the votes themselves. "
      "Check its name, or say where it is with --columns {1}=YOUR_COLUMN.",
      file, Excerpt(column_.name));
}

}  // namespace joust::arena
