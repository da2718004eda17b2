joust_library(artifacts
  SOURCES digests.cc folder.cc s3.cc s3_transfer.cc
  DEPS joust_s3)
