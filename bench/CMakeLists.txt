# The benchmarks' own programs. `./run bench` builds them.
add_custom_target(benchmarks)

add_executable(machine-limits EXCLUDE_FROM_ALL machine_limits.cc)
target_compile_options(machine-limits PRIVATE -O2)
target_include_directories(machine-limits PRIVATE .)
target_link_libraries(machine-limits PRIVATE joust_backends)
add_dependencies(benchmarks machine-limits)
