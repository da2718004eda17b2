// How the domain's values stand in a database's cells. What is stored is read without validation,
// so that a tighter rule for requests never makes an old row unreadable.
#pragma once

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>
#include <optional>
#include <ranges>

#include "base/clock.h"
#include "base/log.h"
#include "base/progress.h"
#include "base/text.h"
#include "control/store/sql.h"
#include "model/tags.h"
#include "wire/chat.h"
#include "wire/field_json.h"

namespace joust::control::sql {

inline int64_t Stored(Time time) { return time.time_since_epoch().count(); }
inline int64_t Stored(size_t count) { return static_cast<int64_t>(count); }
inline int64_t Stored(bool flag) { return flag ? 1 : 0; }

template <typename T>
Parameter Stored(const std::optional<T>& value) {
  return value ? Parameter(Stored(*value)) : nullptr;
}

inline Time TimeAt(const Row& row, size_t column) {
  return Time(Time::duration(row.Integer(column)));
}

inline Result<Json> JsonAt(const Row& row, size_t column) {
  return ParseJson(row.Text(column), "A stored value");
}

inline Result<model::Conversation> ConversationAt(const Row& row, size_t column) {
  return JsonAt(row, column).transform(wire::FromJson<model::Conversation>);
}

inline Result<model::Tags> TagsAt(const Row& row, size_t column) {
  model::Tags tags;
  const Json stored{{"tags", JOUST_TRY(JsonAt(row, column))}};
  wire::JsonReader{stored}({"tags"}, tags);
  return tags;
}

// In place of a conversation that is not kept.
inline constexpr std::string_view kNoConversation = "{}";

// The key's name and the user's id are the first two parameters. The index has only an id's start.
inline constexpr std::string_view kIsUsers =
    "owner = ?1 AND user_id = ?2 AND substr(user_id, 1, 200) = substr(?2, 1, 200) AND user_id != "
    "''";

inline Result<std::optional<Progress>> ProgressAt(const Row& row, size_t column) {
  const Json progress = JOUST_TRY(JsonAt(row, column));
  return progress.is_null() ? std::nullopt : std::optional(wire::FromJson<Progress>(progress));
}

template <typename Enum, size_t kCount>
Result<Enum> EnumAt(const Row& row, size_t column, const Names<Enum, kCount>& names) {
  if (const auto value = names.Find(row.Text(column))) return *value;
  return Fail(Code::kCorrupt,
              "The database holds the unknown value '{}'. Restore it from a backup.",
              Excerpt(row.Text(column)));
}

// From the columns time, level and text.
inline Result<LogEntry> LogEntryFrom(const Row& row) {
  const Level level = JOUST_TRY(EnumAt(row, 1, kLevelNames));
  return LogEntry{TimeAt(row, 0), level, row.Text(2)};
}

// The list after `IN`. No values means all.
template <typename Enum, size_t kCount>
std::string OneOf(std::initializer_list<Enum> values, const Names<Enum, kCount>& names) {
  std::vector<std::string_view> list;
  for (const Enum value : values) list.push_back(names[value]);
  if (list.empty()) list.assign_range(names.names);
  return fmt::format("('{}')", fmt::join(list, "', '"));
}

// `each` so many times, with commas between.
inline std::string Repeated(std::string_view each, size_t times) {
  return fmt::format("{}", fmt::join(std::views::repeat(each, times), ", "));
}

// For the few places where the two differ.
inline std::string_view ByDialect(const Database& db, std::string_view sqlite,
                                  std::string_view postgres) {
  return db.dialect() == Dialect::kSqlite ? sqlite : postgres;
}

template <typename T>
Result<std::vector<T>> ReadAll(const Result<std::vector<Row>>& rows,
                               Result<T> (*read)(const Row&)) {
  if (!rows) return std::unexpected(rows.error());
  std::vector<T> values;
  values.reserve(rows->size());
  for (const Row& row : *rows) values.push_back(JOUST_TRY(read(row)));
  return values;
}

// The first column of each row.
inline Result<std::vector<int64_t>> ReadNumbers(const Result<std::vector<Row>>& rows) {
  return ReadAll<int64_t>(rows, [](const Row& row) -> Result<int64_t> { return row.Integer(0); });
}

inline Result<std::vector<std::string>> ReadTexts(const Result<std::vector<Row>>& rows) {
  return ReadAll<std::string>(rows,
                              [](const Row& row) -> Result<std::string> { return row.Text(0); });
}

}  // namespace joust::control::sql
