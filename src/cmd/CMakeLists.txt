add_executable(joust joust_main.cc demo.cc local_trials.cc server.cc)
joust_unite(joust demo.cc local_trials.cc server.cc)
target_link_libraries(joust PRIVATE joust_cli joust_web)
# A request is many small allocations on many threads, at which tcmalloc is faster than glibc. A
# sanitizer brings its own allocator.
if(NOT JOUST_SANITIZER)
  target_link_libraries(joust PRIVATE ${TCMALLOC_LIBRARY})
endif()

add_executable(joust-worker worker_main.cc)
target_link_libraries(joust-worker PRIVATE joust_worker_cli)

foreach(target joust joust-worker)
  target_compile_definitions(${target} PRIVATE JOUST_VERSION="${PROJECT_VERSION}")
endforeach()
