joust_library(worker
  SOURCES adapter_routes.cc kserve_routes.cc machine.cc metrics_route.cc routes.cc worker.cc
  TESTS machine_test.cc
  DEPS joust_judge joust_metrics)
target_compile_definitions(joust_worker PRIVATE JOUST_VERSION="${PROJECT_VERSION}")
