joust_library(rating
  SOURCES bradley_terry.cc matchmaking.cc vote_file.cc
  TESTS bradley_terry_test.cc matchmaking_test.cc vote_file_test.cc
  DEPS joust_domain Eigen3::Eigen)
