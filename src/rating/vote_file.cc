#include "rating/vote_file.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>

#include "base/text.h"

namespace joust {
namespace {

using Row = std::vector<std::string>;

// Reads rows as RFC 4180 writes them, and trims their cells.
class RowReader {
 public:
  RowReader(std::string_view text, char separator) : rest_(text), separator_(separator) {}

  bool done() const { return rest_.empty(); }
  size_t line() const { return line_; }  // Where the last row began.
  bool unclosed() const { return quoted_; }

  Row Next() {
    line_ = next_line_;
    Row row(1);
    while (!rest_.empty()) {
      const char c = rest_.front();
      rest_.remove_prefix(1);
      if (c == '\n') ++next_line_;
      if (c == '"' && quoted_ && rest_.starts_with('"')) {
        rest_.remove_prefix(1);
        row.back() += c;
      } else if (c == '"' && (quoted_ || Trim(row.back()).empty())) {
        quoted_ = !quoted_;
      } else if (c == separator_ && !quoted_) {
        row.emplace_back();
      } else if (c == '\n' && !quoted_) {
        break;
      } else {
        row.back() += c;
      }
    }
    for (std::string& cell : row) cell = std::string(Trim(ReplaceAll(cell, "\u00A0", " ")));
    return row;
  }

 private:
  std::string_view rest_;
  char separator_;
  bool quoted_ = false;
  size_t line_ = 0;
  size_t next_line_ = 1;
};

// "Model A", "model_a" and "MODEL-A" are all "modela".
std::string Keyword(std::string_view cell) {
  std::string keyword = AsciiLower(cell);
  std::erase_if(keyword, [](char c) { return std::string_view(" _-()").contains(c); });
  return keyword;
}

struct Columns {
  size_t a;
  size_t b;
  size_t winner;
  std::optional<size_t> count;
};

std::optional<Columns> FindColumns(const Row& row) {
  const auto find = [&](std::string_view name) -> std::optional<size_t> {
    const auto found = std::ranges::find(row, name, Keyword);
    if (found == row.end()) return std::nullopt;
    return found - row.begin();
  };
  const auto a = find("modela").or_else([&] { return find("left"); });
  const auto b = find("modelb").or_else([&] { return find("right"); });
  const auto winner = find("winner");
  if (!a || !b || !winner) return std::nullopt;
  return Columns{*a, *b, *winner, find("count")};
}

std::optional<Verdict> ParseVerdict(std::string_view cell) {
  const std::string word = Keyword(cell);
  if (word == "modela" || word == "left" || word == "a") return Verdict::kA;
  if (word == "modelb" || word == "right" || word == "b") return Verdict::kB;
  if (word == "tie") return Verdict::kTie;
  if (word == "tiebothbad" || word == "bothbad") return Verdict::kBothBad;
  return std::nullopt;
}

Result<std::vector<PairTally>> Tally(RowReader rows, const Row& header, const Columns& columns) {
  std::map<std::pair<std::string, std::string>, PairTally> pairs;
  while (!rows.done()) {
    Row row = rows.Next();
    if (rows.unclosed()) {
      return Fail(Code::kInvalid, "Line {} opens a quote that never ends. Close it.", rows.line());
    }
    if (row == header || std::ranges::all_of(row, &std::string::empty)) continue;
    row.resize(std::max(row.size(), header.size()));
    const std::string& a = row[columns.a];
    const std::string& b = row[columns.b];
    if (a.empty() || b.empty()) {
      return Fail(Code::kInvalid, "Line {} lacks a model's name. Add it, or remove the line.",
                  rows.line());
    }
    const auto verdict = ParseVerdict(row[columns.winner]);
    if (!verdict) {
      return Fail(Code::kInvalid,
                  "Line {} has the winner '{}'. Write model_a, model_b, tie or both_bad.",
                  rows.line(), Excerpt(row[columns.winner]));
    }
    const auto count = columns.count ? ParseNumber<uint32_t>(row[*columns.count]) : 1;
    if (!count) {
      return Fail(Code::kInvalid, "Line {} has a count that is not a whole number in plain digits.",
                  rows.line());
    }
    pairs.try_emplace({a, b}, PairTally{a, b}).first->second.Add(*verdict, *count);
  }
  std::vector<PairTally> tallies;
  tallies.reserve(pairs.size());
  for (auto& [names, tally] : pairs) tallies.push_back(std::move(tally));
  return tallies;
}

}  // namespace

Result<std::vector<PairTally>> ParseVotes(std::string_view file) {
  constexpr size_t kMaxHeaderLine = 50;
  const std::string text = NormalizeTextFile(file);
  for (const char separator : {',', ';', '\t', '|'}) {
    for (RowReader rows(text, separator); !rows.done() && rows.line() < kMaxHeaderLine;) {
      const Row header = rows.Next();
      if (const auto columns = FindColumns(header)) return Tally(rows, header, *columns);
    }
  }
  return Fail(Code::kInvalid,
              "The votes have no header. Give a CSV file with the columns model_a, model_b and "
              "winner.");
}

}  // namespace joust
