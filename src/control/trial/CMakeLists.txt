joust_library(trial FAST
  SOURCES checks.cc conclusion.cc contenders.cc conversations.cc cost.cc examples.cc figures.cc
          language.cc parts.cc people.cc report.cc request.cc rules.cc simulated_user.cc
          standings.cc trial.cc
  TESTS checks_test.cc report_test.cc request_test.cc
  DEPS joust_submission joust_arena ICU::uc)
joust_embed(trial builtin_conversations.jsonl)
