joust_library(deploy
  SOURCES deployer.cc job.cc plan.cc processes.cc
  TESTS plan_test.cc
  DEPS joust_protocol joust_artifacts)
