// Numbers the values of the column by which a file's votes are grouped. For this folder only.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "base/records/reader.h"

namespace joust::arena {

class KeyColumn {
 public:
  explicit KeyColumn(records::Column column) : column_(column) {}
  KeyColumn(const KeyColumn&) = delete;

  bool is_read() const { return !column_.name.empty(); }
  const records::Column& column() const { return column_; }

  // From 1, or LoggedVote::kUnknown if the record has no value there.
  Result<uint32_t> NumberIn(records::Record& record);
  const std::vector<std::string>& values() const { return values_; }  // The first has number 1.

  Result<> CheckWasSeen(std::string_view file) const;

 private:
  records::Column column_;
  std::unordered_map<std::string, uint32_t> numbers_;
  std::vector<std::string> values_;
};

}  // namespace joust::arena
