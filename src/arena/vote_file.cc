#include "arena/vote_file.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "arena/vote_counter.h"
#include "arena/vote_keys.h"
#include "arena/vote_values.h"
#include "base/text.h"

namespace joust::arena {
namespace {

using records::Column;
using records::Record;
using records::Value;

constexpr Column kModelA{"model_a", "left model_1 model_a_name"};
constexpr Column kModelB{"model_b", "right model_2 model_b_name"};
constexpr Column kWinner{"winner"};
constexpr Column kWinnerName{"winner_name", "winner_model winning_model"};
constexpr Column kLoser{"loser"};
constexpr Column kAWon{"a_won"};
constexpr Column kCount{"count"};
// LMArena on Kaggle.
constexpr Column kWinnerIsA{"winner_model_a"};
constexpr Column kWinnerIsB{"winner_model_b"};
constexpr Column kWinnerIsTie{"winner_tie"};
constexpr Column kWinnerIsBothBad{"winner_both_bad", "winner_tie_bothbad"};
// MT-Bench's judges.
constexpr Column kFirstGame{"g1_winner"};
constexpr Column kSecondGame{"g2_winner"};
// AlpacaEval.
constexpr Column kGenerator1{"generator_1"};
constexpr Column kGenerator2{"generator_2"};
constexpr Column kPreference{"preference"};
// Arena-Hard.
constexpr Column kJudged{"model"};
constexpr Column kBaseline{"baseline"};
constexpr Column kGames{"games"};
// Open WebUI.
constexpr Column kRated{"model_id", "data.model_id"};
constexpr Column kSiblings{"sibling_model_ids", "data.sibling_model_ids"};
constexpr Column kThumb{"rating", "data.rating"};

constexpr std::string_view kTellingOfVotes =
    "anony choice confidence count counts dedup deleted draw draws exclude excluded flagged "
    "flipped "
    "freq frequency invalid label loss losses margin n outcome preference preferred rating result "
    "score spam strength swapped tie ties valid verdict vote votes weight weights win winner wins";

constexpr std::string_view kNoVerdict = "Records without a verdict are left out";

// Decodes each spelling once, as a file repeats few of them.
template <typename T>
class BySpelling {
 public:
  // The result lasts as long as this does.
  Result<const T*> Get(const Value& value, const auto& decode) {
    const Entry*& recent = recent_[SlotOf(value.spelling)];
    if (!recent || recent->first != value.spelling) {
      auto known = known_.find(value.spelling);
      if (known == known_.end())
        known = known_.emplace(value.spelling, JOUST_TRY(decode(value))).first;
      recent = &*known;
    }
    return &recent->second;
  }

 private:
  using Entry = std::pair<const std::string, T>;
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  static constexpr int kSlotBits = 12;

  // A quick hash of the length and both ends. A collision costs only a look into known_.
  static size_t SlotOf(std::string_view text) {
    constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
    uint64_t head = 0;
    uint64_t tail = 0;
    if (text.size() >= sizeof head) {
      std::memcpy(&head, &text.front(), sizeof head);
      std::memcpy(&tail, &text[text.size() - sizeof tail], sizeof tail);
    } else {
      for (const unsigned char c : text) head = head << 8 | c;
    }
    return (head * kGoldenRatio + std::byteswap(tail) + text.size()) * kGoldenRatio >>
           (64 - kSlotBits);
  }

  std::unordered_map<std::string, T, Hash, std::equal_to<>> known_;
  std::array<const Entry*, 1 << kSlotBits> recent_{};  // The last one met in each slot.
};

// Has a function for each form of a vote.
class VoteReader {
 public:
  // With keys, it also keeps each vote.
  explicit VoteReader(const std::optional<VoteKeys>& keys)
      : keeps_votes_(keys.has_value()),
        voters_(keys.value_or(VoteKeys()).voter),
        conversations_(keys.value_or(VoteKeys()).conversation) {}

  Result<VoteFile> Read(const records::Source& source) &&;

 private:
  Result<> AddWinner(Record& record);
  Result<> AddWinnerByName(Record& record);
  Result<> AddWinnerAndLoser(Record& record);
  Result<> AddOneHot(Record& record);
  Result<> AddShare(Record& record);
  Result<> AddMtBench(Record& record);
  Result<> AddAlpacaEval(Record& record);
  Result<> AddArenaHard(Record& record);
  Result<> AddOpenWebUi(Record& record);

  using Model = VoteCounter::Model;

  // The two sides of a record, and how many votes it stands for.
  struct Pair {
    Model a = 0;
    Model b = 0;
    int64_t count = 1;
  };

  Result<Pair> ReadPair(Record& record, const Column& a, const Column& b) {
    return Pair{JOUST_TRY(ReadModel(record.Take(a))), JOUST_TRY(ReadModel(record.Take(b))),
                JOUST_TRY(CountOf(record))};
  }

  static Result<int64_t> CountOf(Record& record) {
    return record.Has(kCount) ? ReadCount(record.Take(kCount)) : 1;
  }

  Result<Model> ReadModel(const Value& value) {
    return *JOUST_TRY(models_.Get(value, [this](const Value& unmet) -> Result<Model> {
      return counter_.FindOrAdd(JOUST_TRY(ReadWord(unmet)));
    }));
  }

  std::optional<Verdict> SideNamed(const Pair& pair, const std::string& name) const {
    if (name == counter_.NameOf(pair.a)) return Verdict::kA;
    if (name == counter_.NameOf(pair.b)) return Verdict::kB;
    return std::nullopt;
  }

  static bool IsBetweenTwo(Record& record, const Pair& pair) {
    if (pair.a == pair.b) record.Warn("Votes between a model and itself are left out");
    return pair.a != pair.b;
  }

  Result<> Add(Record& record, const Pair& pair, std::optional<Verdict> verdict);
  Result<> Add(Record& record, const Pair& pair, double share_of_a);
  Result<> Keep(Record& record, const Pair& pair, float score);
  Result<std::optional<Verdict>> ReadVerdict(Record& record, const Pair& pair, const Value& value);

  bool keeps_votes_;
  KeyColumn voters_;
  KeyColumn conversations_;
  VoteLog log_;
  VoteCounter counter_;
  BySpelling<Model> models_;
  BySpelling<WrittenWinner> winners_;
};

Result<> VoteReader::Add(Record& record, const Pair& pair, std::optional<Verdict> verdict) {
  if (!verdict) {
    record.Warn(kNoVerdict);
    return pair.a == pair.b ? Result<>() : Keep(record, pair, LoggedVote::kSkipped);
  }
  if (!IsBetweenTwo(record, pair)) return {};
  JOUST_TRY(Keep(record, pair, ScoreOf(*verdict)));
  return counter_.Add(pair.a, pair.b, *verdict, pair.count);
}

Result<> VoteReader::Add(Record& record, const Pair& pair, double share_of_a) {
  if (!IsBetweenTwo(record, pair)) return {};
  JOUST_TRY(Keep(record, pair, static_cast<float>(share_of_a)));
  return counter_.AddShare(pair.a, pair.b, share_of_a, pair.count);
}

Result<> VoteReader::Keep(Record& record, const Pair& pair, float score) {
  if (!keeps_votes_) return {};
  log_.votes.push_back({pair.a, pair.b, JOUST_TRY(voters_.NumberIn(record)),
                        JOUST_TRY(conversations_.NumberIn(record)), score,
                        static_cast<float>(pair.count)});
  return {};
}

// A word for a side, or else the name of one of the two models.
Result<std::optional<Verdict>> VoteReader::ReadVerdict(Record& record, const Pair& pair,
                                                       const Value& value) {
  const WrittenWinner& winner = *JOUST_TRY(winners_.Get(value, ReadWinner));
  const std::optional<Verdict> named = SideNamed(pair, winner.word);
  if (winner.verdict && named && named != winner.verdict && pair.a != pair.b) {
    record.Warn(
        "Winners that are both a word for a side and the name of the other side's model are read "
        "as the side (--columns winner_name=YOUR_COLUMN reads them as names)");
  }
  if (winner.verdict) return winner.verdict;
  if (named || winner.abstains) return named;
  if (ReadScore(value)) {
    return value.Refuse(
        "A number could mean either side. Write model_a, model_b, tie or both_bad, or give "
        "--columns a_won=YOUR_COLUMN if 1 is a win for model_a and 0 a loss.");
  }
  return value.Refuse("Write model_a, model_b, tie, both_bad, skipped or the winner's name.");
}

Result<> VoteReader::AddWinner(Record& record) {
  const Pair pair = JOUST_TRY(ReadPair(record, kModelA, kModelB));
  return Add(record, pair, JOUST_TRY(ReadVerdict(record, pair, record.Take(kWinner))));
}

Result<> VoteReader::AddWinnerByName(Record& record) {
  const Pair pair = JOUST_TRY(ReadPair(record, kModelA, kModelB));
  const Value winner = record.Take(kWinnerName);
  const std::optional<Verdict> named = SideNamed(pair, JOUST_TRY(ReadWord(winner)));
  return Add(record, pair, named ? named : JOUST_TRY(ReadVerdict(record, pair, winner)));
}

Result<> VoteReader::AddWinnerAndLoser(Record& record) {
  log_.has_sides = false;
  return Add(record, JOUST_TRY(ReadPair(record, kWinner, kLoser)), Verdict::kA);
}

Result<> VoteReader::AddOneHot(Record& record) {
  constexpr std::array kByVerdict{&kWinnerIsA, &kWinnerIsB, &kWinnerIsTie, &kWinnerIsBothBad};
  const Pair pair = JOUST_TRY(ReadPair(record, kModelA, kModelB));
  std::optional<Verdict> verdict;
  int marks = 0;
  for (size_t i = 0; i < kByVerdict.size(); ++i) {
    const Value value = record.Take(*kByVerdict[i]);
    const std::optional<bool> is_marked = value.is_blank() ? false : value.Truth();
    if (!is_marked) return value.Refuse("Make it 0 or 1.");
    if (!*is_marked) continue;
    verdict = static_cast<Verdict>(i);
    ++marks;
  }
  if (marks == 1) return Add(record, pair, verdict);
  return Fail(Code::kInvalid,
              "{} of winner_model_a, winner_model_b and winner_tie are 1. Mark exactly one.",
              marks == 0 ? "none" : "several");
}

Result<> VoteReader::AddShare(Record& record) {
  const Pair pair = JOUST_TRY(ReadPair(record, kModelA, kModelB));
  const Value value = record.Take(kAWon);
  if (const std::optional<bool> won = value.Truth()) return Add(record, pair, *won ? 1.0 : 0.0);
  const double share = ReadScore(value).value_or(-1);
  if (share >= 0 && share <= 1) return Add(record, pair, share);
  return value.Refuse("Give model_a's share of the win, from 0 to 1.");
}

// The judge sees the replies in both orders, and a model wins only if it wins both times.
Result<> VoteReader::AddMtBench(Record& record) {
  const Pair pair = JOUST_TRY(ReadPair(record, kModelA, kModelB));
  const auto first = JOUST_TRY(ReadVerdict(record, pair, record.Take(kFirstGame)));
  const auto second = JOUST_TRY(ReadVerdict(record, pair, record.Take(kSecondGame)));
  if (!first || !second) return Add(record, pair, std::nullopt);
  return Add(record, pair, first == second ? *first : Verdict::kTie);
}

// The preference runs from 1 to 2. Older files have 0 for a tie, and -1 where the judge failed.
Result<> VoteReader::AddAlpacaEval(Record& record) {
  const Pair pair = JOUST_TRY(ReadPair(record, kGenerator1, kGenerator2));
  const Value value = record.Take(kPreference);
  const double preference = ReadScore(value).value_or(NAN);
  if (value.is_blank() || preference == -1) return Add(record, pair, std::nullopt);
  if (preference == 0) return Add(record, pair, Verdict::kTie);
  if (preference >= 1 && preference <= 2) return Add(record, pair, 2 - preference);
  return value.Refuse("Give a number from 1, for generator_1, to 2, for generator_2.");
}

// The baseline is A in the first game, and B in the second. A clear win, "A>>B", counts as three.
Result<> VoteReader::AddArenaHard(Record& record) {
  struct Score {
    std::string_view text;
    Verdict verdict;
    int64_t weight;
  };
  using enum Verdict;
  constexpr auto kScores = std::to_array<Score>({{"A>>B", kA, 3},
                                                 {"B<<A", kA, 3},
                                                 {"A>B", kA, 1},
                                                 {"B<A", kA, 1},
                                                 {"A=B", kTie, 1},
                                                 {"B>>A", kB, 3},
                                                 {"A<<B", kB, 3},
                                                 {"B>A", kB, 1},
                                                 {"A<B", kB, 1},
                                                 {"B=A", kTie, 1}});

  Pair pair = JOUST_TRY(ReadPair(record, kBaseline, kJudged));
  const Value value = record.Take(kGames);
  const Json games = JOUST_TRY(value.Parse());
  if (!games.is_array() || games.empty() || games.size() > 2) {
    return value.Refuse("Make it a list of one or two objects, each with a score.");
  }
  const auto is_unscored = [](const Json& game) { return Member(game, "score").is_null(); };
  if (std::ranges::any_of(games, is_unscored)) return Add(record, pair, std::nullopt);
  for (const Json& game : games) {
    const auto* score = std::ranges::find(kScores, StringOr(game, "score"), &Score::text);
    if (score == kScores.end()) {
      return Fail(Code::kInvalid, "a game's score is {}. Write A>>B, A>B, A=B, B>A or B>>A.",
                  Excerpt(DumpJson(Member(game, "score"))));
    }
    JOUST_TRY(Add(record, {pair.a, pair.b, pair.count * score->weight}, score->verdict));
    std::swap(pair.a, pair.b);
  }
  return {};
}

// A thumb up is a win over each model that answered the same message, and a thumb down a loss.
Result<> VoteReader::AddOpenWebUi(Record& record) {
  log_.has_sides = false;
  const Value rated = record.Take(kRated);
  const double thumb = ReadScore(record.Take(kThumb)).value_or(0);
  const std::vector<std::string> siblings = JOUST_TRY(ReadNames(record.Take(kSiblings)));
  const int64_t count = JOUST_TRY(CountOf(record));
  if (siblings.empty() || (thumb != 1 && thumb != -1)) {
    record.Warn(siblings.empty()
                    ? "Ratings without sibling_model_ids compare nothing, and are left out"
                    : "Ratings other than 1 and -1 are left out");
    return {};
  }
  const Model model = JOUST_TRY(ReadModel(rated));
  for (const std::string& sibling : siblings) {
    const Pair pair{model, JOUST_TRY(counter_.FindOrAdd(sibling)), count};
    JOUST_TRY(Add(record, pair, thumb == 1 ? Verdict::kA : Verdict::kB));
  }
  return {};
}

Result<VoteFile> VoteReader::Read(const records::Source& source) && {
  struct VoteForm {
    records::Form columns;
    Result<> (VoteReader::*add)(Record&);
  };
  const std::vector<VoteForm> forms{
      {{&kModelA, &kModelB, &kWinner}, &VoteReader::AddWinner},
      {{&kModelA, &kModelB, &kWinnerName}, &VoteReader::AddWinnerByName},
      {{&kModelA, &kModelB, &kWinnerIsA, &kWinnerIsB}, &VoteReader::AddOneHot},
      {{&kModelA, &kModelB, &kAWon}, &VoteReader::AddShare},
      {{&kModelA, &kModelB, &kFirstGame, &kSecondGame}, &VoteReader::AddMtBench},
      {{&kWinner, &kLoser}, &VoteReader::AddWinnerAndLoser},
      {{&kGenerator1, &kGenerator2, &kPreference}, &VoteReader::AddAlpacaEval},
      {{&kJudged, &kBaseline, &kGames}, &VoteReader::AddArenaHard},
      {{&kRated, &kThumb}, &VoteReader::AddOpenWebUi},
      {{&kRated, &kSiblings}, &VoteReader::AddOpenWebUi},
  };
  records::Schema schema{.optional = {&kCount, &kWinnerIsTie, &kWinnerIsBothBad},
                         .telling_words = kTellingOfVotes};
  for (const VoteForm& form : forms) schema.forms.push_back(form.columns);

  for (const KeyColumn* key : {&voters_, &conversations_}) {
    if (key->is_read()) schema.optional.push_back(&key->column());
  }

  JOUST_TRY(records::ReadRecords(
      source, schema, [&](Record& record) { return (this->*forms[record.form()].add)(record); }));
  if (const auto alike = counter_.FindLookalikes()) {
    source.reporter.log(
        Level::kWarning,
        fmt::format(
            "{} has the models '{}' and '{}'. If they are one, spell it the same throughout.",
            source.name, Excerpt(counter_.NameOf(alike->first)),
            Excerpt(counter_.NameOf(alike->second))));
  }
  if (!log_.votes.empty()) {
    JOUST_TRY(voters_.CheckWasSeen(source.name));
    JOUST_TRY(conversations_.CheckWasSeen(source.name));
  }
  log_.models = counter_.names();
  for (const std::string& name : voters_.values()) log_.voters.push_back({name});
  return VoteFile{counter_.Tallies(), std::move(log_)};
}

}  // namespace

Result<std::vector<PairTally>> ParseVotes(const records::Source& source) {
  return JOUST_TRY(VoteReader(std::nullopt).Read(source)).tallies;
}

Result<VoteFile> ParseVoteFile(const records::Source& source, const VoteKeys& keys) {
  return VoteReader(keys).Read(source);
}

}  // namespace joust::arena
