# How every folder is compiled. Assertions stay on in all builds.

# Most of the program waits for I/O, so -O1 keeps the first build short. Folders that compute, or
# that do much of the work of each battle, ask for more with FAST.
# No file of a program may have less: the linker keeps the first copy of each
# template, so one unoptimized file would slow down std::string for all.
add_compile_options(-O1 -Wall -Wextra -Wshadow -Wno-missing-field-initializers -Werror)
# GCC compiles a tenth faster if it collects no garbage until its heap has 512 MiB.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=524288>)
include_directories("${PROJECT_SOURCE_DIR}/src")

set(JOUST_SANITIZER "" CACHE STRING "address, which includes UBSan, thread or thread-fast")
if(JOUST_SANITIZER)
  string(REPLACE address address,undefined sanitizers ${JOUST_SANITIZER})
  string(REPLACE thread-fast thread sanitizers ${sanitizers})
  add_compile_options(-fsanitize=${sanitizers} -g1 -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${sanitizers})
  # As shared libraries, only one of ASan and UBSan obeys its log_path.
  add_link_options(-static-libasan -static-libubsan)
  # Instrumented code misleads the compiler's warnings, and the ordinary build has checked them.
  add_compile_options(-Wno-error)
endif()

# A target's files are compiled as one, which instantiates the libraries' templates once and is
# several times quicker. File-local names must therefore be unique within a folder.
option(JOUST_UNITY "Compile each folder as one unit" ON)
function(joust_unite target)
  # Clang's analyzer looks into included sources only from a file that has this word in its name.
  set_source_files_properties(${ARGN} PROPERTIES UNITY_GROUP UnifiedSource)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${JOUST_UNITY} UNITY_BUILD_MODE GROUP)
endfunction()

add_executable(joust-tests EXCLUDE_FROM_ALL)

# joust_folders(FOLDER...) adds subfolders, from the lowest layer to the highest.
function(joust_folders)
  foreach(folder ${ARGN})
    add_subdirectory(${folder})
  endforeach()
endfunction()

# joust_tests(NAME FILE...) adds tests to joust-tests, as joust_NAME_tests.
function(joust_tests name)
  set(target joust_${name}_tests)
  add_library(${target} OBJECT EXCLUDE_FROM_ALL ${ARGN})
  joust_unite(${target} ${ARGN})
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}/tests")
  target_compile_definitions(${target} PRIVATE JOUST_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  # What the tests call is optimized; they themselves are quicker to compile without.
  target_compile_options(${target} PRIVATE -O0)
  target_link_libraries(${target} PRIVATE joust_base GTest::gmock)
  target_link_libraries(joust-tests PRIVATE ${target})
endfunction()

# joust_library(NAME [FAST] SOURCES ... [ALONE ...] [TESTS ...] [DEPS ...]) defines joust_NAME.
# Sources under ALONE are compiled by themselves.
function(joust_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "FAST" "" "SOURCES;ALONE;TESTS;DEPS")
  add_library(joust_${name} STATIC ${arg_SOURCES} ${arg_ALONE})
  joust_unite(joust_${name} ${arg_SOURCES})
  target_link_libraries(joust_${name} PUBLIC ${arg_DEPS})
  if(arg_FAST)
    target_compile_options(joust_${name} PRIVATE -O2)
  endif()
  target_link_libraries(joust-tests PRIVATE joust_${name})
  if(arg_TESTS)
    joust_tests(${name} ${arg_TESTS})
    target_link_libraries(joust_${name}_tests PRIVATE joust_${name})
  endif()
endfunction()

# joust_embed(NAME FILE...) lets joust_NAME include each file as a string: "embedded/FILE.inc".
function(joust_embed name)
  foreach(file ${ARGN})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
    file(READ "${file}" content)
    cmake_path(GET file FILENAME leaf)
    file(CONFIGURE OUTPUT "embedded/${leaf}.inc" CONTENT "R\"asset(@content@)asset\"\n" @ONLY)
  endforeach()
  target_include_directories(joust_${name} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
endfunction()

# joust_embed_table(NAME FILE...) lets joust_NAME include "embedded/table.inc": a row
# {"FILE", content} for each file.
function(joust_embed_table name)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  foreach(file ${ARGN})
    file(READ "${file}" content)
    string(APPEND rows "{\"${file}\", R\"asset(${content})asset\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT embedded/table.inc CONTENT "@rows@" @ONLY)
  target_include_directories(joust_${name} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
endfunction()
