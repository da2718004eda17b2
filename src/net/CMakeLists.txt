joust_library(net FAST
  SOURCES address.cc client.cc connection.cc cors.cc event_loop.cc form.cc loopback_client.cc
          relay.cc retry_after.cc server.cc thread_pool.cc
  TESTS address_test.cc cors_test.cc event_loop_test.cc form_test.cc relay_test.cc
        retry_after_test.cc server_test.cc
  DEPS joust_base CURL::libcurl)
# GCC raises these two falsely in coroutines: over Asio's allocator, and over lambdas in a united file.
target_compile_options(joust_net PRIVATE -Wno-mismatched-new-delete -Wno-subobject-linkage
                                         -Wno-unknown-warning-option)
add_subdirectory(metrics)
