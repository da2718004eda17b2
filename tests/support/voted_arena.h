// A store with deployed submissions, on which votes can be cast without any model.
#pragma once

#include "control/service/leaderboard.h"
#include "control/store/sqlite_store.h"
#include "support/testing.h"

namespace joust::control {

class VotedArena : public testing::Test {
 protected:
  std::string Add(size_t output_tokens = 64) const {
    Submission draft{.settings = {"a/b"}};
    draft.settings.generation.max_output_tokens = output_tokens;
    return Must(store->AddSubmission("m", draft));
  }
  std::string Deploy(size_t output_tokens = 64) const {
    const std::string id = Add(output_tokens);
    Must(store->ChangeStatus({id, Status::kPending, Status::kDeployed}));
    return id;
  }

  // A user of the key "app", or none, is dealt so many battles. Without a verdict they skip them.
  void Vote(const std::string& a, const std::string& b, std::optional<arena::Verdict> verdict,
            int times = 1, const std::string& user = "") {
    Must(store->Atomically([&] {
      for (int i = 0; i < times; ++i) {
        const std::string id = std::to_string(++battles);
        Must(store->battles().Add({.id = id, .owner = "app", .user_id = user, .a = {a}, .b = {b}}));
        if (verdict) Must(store->votes().CastOwn(id, "app", *verdict, ""));
      }
      return Result<>();
    }));
  }

  TempFolder folder;
  std::unique_ptr<Store> store = Must(OpenSqliteStore(folder / "db"));
  EvaluationOptions evaluation;
  VoteAudit audit{*store, {}};
  Leaderboard leaderboard{*store, audit, evaluation, arena::Anchor{"m_v2", 1114}};
  int battles = 0;
};

}  // namespace joust::control
