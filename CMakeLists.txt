cmake_minimum_required(VERSION 3.28)
project(joust VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

find_package(Threads REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(CURL REQUIRED)
find_package(Eigen3 CONFIG REQUIRED)
find_package(GTest CONFIG REQUIRED)
find_package(ICU REQUIRED COMPONENTS i18n uc)
find_package(OpenSSL REQUIRED)
find_package(PostgreSQL REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(hwy CONFIG REQUIRED)
find_package(inja CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(prometheus-cpp CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)
find_package(yaml-cpp CONFIG REQUIRED)
# The packages of llama.cpp and cpp-httplib ask for backends and TLS that we do not link.
find_library(GGML_BASE_LIBRARY ggml-base REQUIRED)
find_library(GGML_LIBRARY ggml REQUIRED)
find_library(ICONV_LIBRARY iconv REQUIRED)
find_library(LLAMA_LIBRARY llama REQUIRED)
find_library(UTF8PROC_LIBRARY utf8proc REQUIRED)

include(cmake/targets.cmake)

# From the bottom up: a folder may depend only on those before it.
foreach(folder base stats domain rating http metrics protocol hub convert engine upstream guard
               reward profile safety store artifacts deploy kubernetes pipeline service worker api
               web cli app)
  add_subdirectory(src/${folder})
endforeach()
add_subdirectory(tests)

include(cmake/install.cmake)
add_subdirectory(bench)
