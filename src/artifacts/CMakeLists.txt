joust_library(artifacts
  SOURCES folder.cc
  DEPS joust_base)
