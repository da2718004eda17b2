joust_library(cli
  SOURCES client_commands.cc follow.cc rate.cc settings_file.cc terminal.cc
  TESTS settings_file_test.cc
  DEPS joust_protocol joust_rating yaml-cpp::yaml-cpp)
