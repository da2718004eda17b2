#include "control/service/leaderboard.h"

#include "control/service/entrants.h"

namespace joust::control {
namespace {

constexpr size_t kMostCellsFittedOnDemand = 5000;
constexpr size_t kMostModelsFittedOnDemand = 100;

// The share of time that pairing may spend on fits, and for how long it can save that up.
constexpr double kPairingShare = 0.01;
constexpr Seconds kLongestSaving{60};

// A history gets a point whenever the battles have changed by this share, so it stays short.
constexpr double kHistoryStep = 0.05;

template <typename T>
std::optional<T> Lookup(const std::map<std::string, T>& map, const std::string& key) {
  const auto found = map.find(key);
  return found == map.end() ? std::nullopt : std::optional(found->second);
}

RatingPoint PointOf(const Board& board, const arena::Rating& rating) {
  return {board.fitted, rating.battles, rating.rating, rating.se};
}

bool IsPointDue(const arena::Rating& rating, int64_t charted) {
  const auto step = static_cast<int64_t>(kHistoryStep * static_cast<double>(charted));
  return std::abs(rating.battles - charted) > step;
}

// Another server may have added the point, or a later one. Returns the battles at the latest.
Result<int64_t> AddPointIfDue(BattleStore& battles, const std::string& id, const Board& board) {
  const arena::Rating& rating = board.plain.ratings().at(id);
  const std::vector<RatingPoint> points = JOUST_TRY(battles.RatingHistory(id));
  const RatingPoint latest = points.empty() ? RatingPoint() : points.back();
  if (latest.time > board.fitted || !IsPointDue(rating, latest.battles)) return latest.battles;
  JOUST_TRY(battles.AddRatingPoint(id, PointOf(board, rating)));
  return rating.battles;
}

}  // namespace

Result<std::shared_ptr<const Board>> Leaderboard::Refresh() {
  const std::scoped_lock lock(fitting_);
  return Refit();
}

Result<std::shared_ptr<const Board>> Leaderboard::Refit() {
  const Result<bool> changed = tallies_.CatchUp(store_.votes());
  behind_ |= changed.value_or(true);
  JOUST_TRY(changed);
  std::vector<std::string> entrants = IdsOf(JOUST_TRY(Entrants(store_, evaluation_)));
  VoteAudit::Ratings audited = JOUST_TRY(audit_.Current());
  behind_ |= entrants != entrants_ || audited != audited_;
  entrants_ = std::move(entrants);
  audited_ = std::move(audited);
  if (!behind_) return board_.load();

  std::map<std::string, arena::Prior> priors = JOUST_TRY(store_.battles().Priors());
  auto board = std::make_shared<const Board>(
      Now(),
      Board::Inputs{tallies_.ByPair(), tallies_.ByLength(), anchor_,
                    audited_ ? audited_->clustering() : nullptr, entrants_, std::move(priors)});
  behind_ = false;
  board_ = board;
  large_ =
      tallies_.cells() > kMostCellsFittedOnDemand || tallies_.models() > kMostModelsFittedOnDemand;
  LogIfFailed(ExtendHistories(*board));
  return board;
}

Result<std::shared_ptr<const Board>> Leaderboard::Current() {
  return large_ ? board_.load() : Refresh();
}

Result<std::shared_ptr<const Board>> Leaderboard::Recent() {
  std::shared_ptr<const Board> last = board_.load();
  if (!last || large_) return Current();
  const std::unique_lock lock(fitting_, std::try_to_lock);
  const Seconds began = age_.Elapsed();
  if (!lock || paid_until_ > began) return last;
  Result<std::shared_ptr<const Board>> board = Refit();
  paid_until_ =
      std::max(paid_until_, began - kLongestSaving) + (age_.Elapsed() - began) / kPairingShare;
  return board;
}

Result<> Leaderboard::ExtendHistories(const Board& board) {
  BattleStore& battles = store_.battles();
  // If the writing fails, this stays empty, and is read again next time.
  std::optional<std::map<std::string, int64_t>> known = std::exchange(charted_, std::nullopt);
  std::map<std::string, int64_t> charted =
      known ? *std::move(known) : JOUST_TRY(battles.BattlesAtLatestPoint());
  std::vector<std::string> due;
  for (const auto& [id, rating] : board.plain.ratings()) {
    if (IsPointDue(rating, charted[id])) due.push_back(id);
  }
  const auto add_points = [&]() -> Result<> {
    for (const std::string& id : due) charted[id] = JOUST_TRY(AddPointIfDue(battles, id, board));
    return {};
  };
  if (!due.empty()) JOUST_TRY(store_.Atomically(add_points));
  charted_ = std::move(charted);
  return {};
}

Result<std::vector<RatingPoint>> Leaderboard::HistoryOf(const std::string& id) {
  JOUST_TRY(store_.GetSubmission(id));
  const std::shared_ptr<const Board> board = JOUST_TRY(Current());
  std::vector<RatingPoint> points = JOUST_TRY(store_.battles().RatingHistory(id));
  if (const arena::Rating* rating = board->plain.Find(id)) {
    if (!points.empty() && points.back().time >= board->fitted) points.pop_back();
    points.push_back(PointOf(*board, *rating));
  }
  return points;
}

Result<std::vector<Standing>> Leaderboard::Rate(std::vector<Submission> submissions) {
  const std::shared_ptr<const Board> board = JOUST_TRY(Current());
  auto thumbs = JOUST_TRY(store_.replies().ThumbsBySubmission());
  auto reliabilities = JOUST_TRY(store_.battles().Reliabilities());
  std::vector<Standing> standings;
  standings.reserve(submissions.size());
  for (Submission& submission : submissions) {
    const std::string id = submission.id;
    standings.emplace_back(std::move(submission), Lookup(board->plain.ratings(), id),
                           Lookup(board->controlled.ratings, id), thumbs[id], reliabilities[id],
                           board->EstimateOf(id), board->ChanceOfBest(id));
  }
  return standings;
}

}  // namespace joust::control
