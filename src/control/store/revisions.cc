#include "control/store/revisions.h"

#include <algorithm>

namespace joust::control::sql {

constexpr Seconds kReadPace{0.002};

Revisions::Revisions(Database& db)
    : db_(db), batcher_(db, kReadPace, std::bind_front(&Revisions::Answer, this)) {}

Result<int64_t> Revisions::Of(std::string_view subject) {
  Question question{subject};
  JOUST_TRY(batcher_.Submit(question));
  return question.revision;
}

Result<> Revisions::Answer(std::span<Question* const> questions) {
  const std::vector<Row> rows = JOUST_TRY(db_.Query("SELECT subject, revision FROM revisions"));
  for (Question* question : questions) {
    const auto found = std::ranges::find_if(
        rows, [&](const Row& row) { return row.Text(0) == question->subject; });
    if (found == rows.end()) {
      return Fail(Code::kCorrupt, "The database has no revision of '{}'. Restore it from a backup.",
                  question->subject);
    }
    question->revision = found->Integer(1);
  }
  return {};
}

}  // namespace joust::control::sql
