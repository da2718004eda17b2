joust_library(base
  SOURCES base64.cc cgroup.cc clock.cc csv.cc duration.cc env.cc field.cc file.cc hash.cc json.cc
          log.cc memory.cc periodic.cc result.cc signals.cc statistics.cc subprocess.cc text.cc
          time_range.cc
  TESTS cgroup_test.cc clock_test.cc csv_test.cc duration_test.cc file_test.cc json_test.cc
        statistics_test.cc subprocess_test.cc text_test.cc time_range_test.cc
  DEPS fmt::fmt nlohmann_json::nlohmann_json spdlog::spdlog OpenSSL::Crypto Threads::Threads
       ${ICONV_LIBRARY} ${UTF8PROC_LIBRARY})
# The first reads millions of rows, and the others every request.
set_source_files_properties(csv.cc PROPERTIES COMPILE_OPTIONS -O2)
set_source_files_properties(json.cc text.cc PROPERTIES COMPILE_OPTIONS -O3)
add_subdirectory(records)
add_subdirectory(stats)
