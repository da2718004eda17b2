target_sources(joust-tests PRIVATE
  contract/artifacts_test.cc contract/deployer_test.cc contract/store_test.cc
  support/arithmetic.cc support/libllama.cc support/models.cc support/testing.cc)
target_include_directories(joust-tests PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_definitions(joust-tests PRIVATE JOUST_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# What the tests call is optimized; they themselves are quicker to compile without.
target_compile_options(joust-tests PRIVATE -O0)
set_source_files_properties(support/arithmetic.cc TARGET_DIRECTORY joust-tests
                            PROPERTIES COMPILE_OPTIONS -O2)
target_link_libraries(joust-tests PRIVATE GTest::gmock GTest::gmock_main)
add_dependencies(joust-tests joust-worker)
