joust_library(service
  SOURCES arena.cc keys.cc leaderboard.cc submissions.cc
  TESTS keys_test.cc
  DEPS joust_pipeline joust_rating)
