joust_library(api
  SOURCES arena_routes.cc model_routes.cc record.cc
  DEPS joust_service)
