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

// Takes "12", "12.0" and "1.2e1". "12.000" could be twelve thousand.
std::optional<int64_t> ParseCount(std::string_view cell) {
  const double count = ParseNumber<double>(cell).value_or(-1);
  const bool whole = count >= 0 && count <= 1e12 && count == std::floor(count);
  if (!whole || cell.ends_with(".000")) return std::nullopt;
  return static_cast<int64_t>(count);
}

Result<std::vector<PairTally>> Tally(RowReader rows, const Row& header, const Columns& columns) {
  std::map<std::pair<std::string, std::string>, PairTally> pairs;
  std::map<std::string, std::string> spellings;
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
    for (const std::string& name : {a, b}) {
      const std::string& earlier = spellings.emplace(AsciiLower(name), name).first->second;
      if (earlier == name) continue;
      return Fail(Code::kInvalid,
                  "Line {} has '{}' where an earlier one has '{}'. Spell one model alike, and two "
                  "apart by more than case.",
                  rows.line(), Excerpt(name), Excerpt(earlier));
    }
    const auto verdict = ParseVerdict(row[columns.winner]);
    if (!verdict) {
      return Fail(Code::kInvalid,
                  "Line {} has the winner '{}'. Write model_a, model_b, tie or both_bad.",
                  rows.line(), Excerpt(row[columns.winner]));
    }
    const auto count = columns.count ? ParseCount(row[*columns.count]) : 1;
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
  const std::string text = ComposeUtf8(NormalizeTextFile(file));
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
