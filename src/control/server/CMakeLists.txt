joust_library(server
  SOURCES backends.cc config.cc data_folder.cc database.cc doctor.cc doctor_installation.cc
          doctor_machine.cc doctor_services.cc garbage.cc settings.cc
  TESTS config_test.cc
  DEPS joust_service joust_kubernetes)
target_compile_definitions(joust_server PRIVATE JOUST_VERSION="${PROJECT_VERSION}")
