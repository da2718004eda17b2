joust_library(pipeline
  SOURCES converter.cc reconciler.cc runner.cc stage.cc timeouts.cc
          stages/convert.cc stages/deploy.cc stages/stress_check.cc stages/template.cc
  TESTS timeouts_test.cc
  DEPS joust_store joust_deploy)
