// The work of `joust reward train`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/file.h"
#include "front/cli/client_commands.h"
#include "model/reward_head.h"
#include "runtime/reward/training.h"
#include "storage/hub/model_files.h"

namespace joust::front {

struct RewardOptions {
  std::string name;
  Path file;  // Empty for the server's votes.
  std::vector<std::string> columns;
  std::string base = "sentence-transformers/all-MiniLM-L6-v2";
  std::string baseline;  // Empty for the first default that can be had.
  Path formatter;
  uint32_t context_tokens = 128;
  uint64_t seed = 0;
  Path output;  // Empty to store it on the server.
  bool force = false;
  std::string url = ClientOptions().url;
  std::string key;
};

// What a run found. With too few pairs to try, it has only their count.
struct RewardRun {
  runtime::reward::Counts counts;
  std::string baseline;
  model::RewardHead head;
  std::optional<runtime::reward::Training> training;
  uint64_t seed = 0;

  runtime::reward::Outcome outcome() const {
    return training ? training->report.outcome() : runtime::reward::Outcome::kTooFew;
  }
};

class RewardTrainer {
 public:
  RewardTrainer(RewardOptions options, size_t threads, Reporter reporter)
      : options_(std::move(options)),
        threads_(threads),
        reporter_(std::move(reporter)),
        client_(options_.url, options_.key) {}

  // What would keep the head from being stored is found before the long part of the work.
  Result<RewardRun> Train();

  // Puts a trained head on the server or into the output file, and says how to use it.
  Result<std::string> Keep(const RewardRun& run) const;

 private:
  bool UsesServer() const { return options_.file.empty() || options_.output.empty(); }
  Result<> CheckDestination() const;
  Result<std::vector<std::string>> DefaultBaselines() const;
  Result<runtime::reward::Reader> ChooseBaseline() const;
  Result<runtime::reward::Reader> LoadBaseline(const std::string& name) const;
  Result<runtime::reward::Reader> LoadUnder(const model::RewardHead& head,
                                            storage::hub::ModelFiles& base) const;

  RewardOptions options_;
  size_t threads_;
  Reporter reporter_;
  wire::ApiClient client_;
  std::unique_ptr<storage::hub::ModelFiles> base_;  // Opened by Train().
};

}  // namespace joust::front
