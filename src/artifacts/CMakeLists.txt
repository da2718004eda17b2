find_package(pugixml CONFIG REQUIRED)

joust_library(artifacts
  SOURCES folder.cc s3.cc s3_bucket.cc s3_config.cc s3_transfer.cc
  TESTS s3_config_test.cc
  DEPS joust_hub pugixml::pugixml)
