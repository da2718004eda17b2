find_package(pugixml CONFIG REQUIRED)
joust_library(s3
  SOURCES bucket.cc config.cc role.cc
  TESTS config_test.cc role_test.cc
  DEPS joust_hub pugixml::pugixml)
