// The work and the report of `joust judge check`.
#pragma once

#include "base/file.h"
#include "runtime/judge/agreement.h"
#include "runtime/reward/preferences.h"
#include "wire/api_client.h"

namespace joust::front {

struct JudgeCheckOptions {
  std::string judge = "default";
  std::string rubric;
  size_t sample = 0;  // The most pairs to judge. 0 means all.
  uint64_t seed = 0;
  Path output;  // For each pair's prompts and log odds, if it is set.
};

struct JudgeReport {
  std::string judge;
  std::string rubric;
  runtime::Agreement agreement;
  size_t shortened = 0;   // Pairs of which the judge did not read all,
  size_t unreadable = 0;  // and for which it named neither reply.
};

// `client` is asked only for a trained head.
Result<JudgeReport> MeasureJudge(const JudgeCheckOptions& options,
                                 std::vector<runtime::reward::Preference> preferences,
                                 size_t threads, const wire::ApiClient& client,
                                 const Reporter& reporter);

Json ToJson(const JudgeReport& report);
void PrintReport(const JudgeReport& report);

}  // namespace joust::front
