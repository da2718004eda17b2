joust_library(judge
  SOURCES agreement.cc chat_judge.cc hosted_judge.cc judge.cc question.cc reward_judge.cc
  TESTS judge_test.cc
  DEPS joust_guard)
