joust_library(deploy
  SOURCES capacity.cc deployer.cc gpu_ledger.cc model_client.cc nvidia_cards.cc placement.cc plan.cc
          processes.cc supervisor.cc
  TESTS capacity_test.cc hang_detector_test.cc placement_test.cc plan_test.cc
  DEPS joust_submission joust_artifacts)
add_subdirectory(kubernetes)
