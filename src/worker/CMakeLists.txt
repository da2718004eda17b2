joust_library(worker
  SOURCES routes.cc
  DEPS joust_engine)
