joust_library(hub
  SOURCES cache.cc client.cc config.cc download.cc model_files.cc
  TESTS config_test.cc
  DEPS joust_domain joust_http)
