# Writes one relocatable archive of the programs and all that they link, apart from glibc.
#   cmake -DPREFIX=ENVIRONMENT -DBUILD=FOLDER "-DPROGRAMS=joust;joust-worker" -DARCHIVE=FILE -P THIS
cmake_minimum_required(VERSION 4.4)

set(source "${CMAKE_CURRENT_LIST_DIR}/..")
set(stage "${BUILD}/bundle/joust")
file(REMOVE_RECURSE "${BUILD}/bundle")
file(MAKE_DIRECTORY "${stage}/bin" "${stage}/lib")

list(TRANSFORM PROGRAMS PREPEND "${BUILD}/bin/")
set(CMAKE_GET_RUNTIME_DEPENDENCIES_PLATFORM linux+elf)
set(CMAKE_GET_RUNTIME_DEPENDENCIES_TOOL objdump)
file(GLOB CMAKE_GET_RUNTIME_DEPENDENCIES_COMMAND "${PREFIX}/bin/*-linux-gnu-objdump")
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${PROGRAMS} RESOLVED_DEPENDENCIES_VAR libraries
     PRE_EXCLUDE_REGEXES "^(ld-linux|lib(c|m|dl|rt|pthread|resolv|util)\\.so|libggml-blas)")
foreach(library ${libraries})
  cmake_path(GET library FILENAME name)
  file(REAL_PATH "${library}" library)
  file(COPY_FILE "${library}" "${stage}/lib/${name}")
endforeach()

# ggml's BLAS backend would bring hundreds of megabytes of MKL. It only speeds up the few models that
# fall to libllama on a CPU, so the bundle has one that offers no device.
file(WRITE "${BUILD}/bundle/no_blas.c" "void* ggml_backend_blas_reg(void) { return 0; }")
execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND
                "${PREFIX}/bin/gcc" -shared -fPIC -nostdlib "${BUILD}/bundle/no_blas.c"
                -o "${stage}/lib/libggml-blas.so.0")

foreach(program ${PROGRAMS})
  cmake_path(GET program FILENAME name)
  file(COPY_FILE "${program}" "${stage}/bin/${name}")
  file(RPATH_SET FILE "${stage}/bin/${name}" NEW_RPATH "$ORIGIN/../lib")
endforeach()
file(GLOB binaries "${stage}/bin/*" "${stage}/lib/libstdc++*" "${stage}/lib/libgomp*")
file(GLOB strip "${PREFIX}/bin/*-linux-gnu-strip")
execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND "${strip}" ${binaries})

file(COPY "${PREFIX}/ssl/cacert.pem" "${source}/packaging/joust.yaml" "${source}/LICENSE"
     "${source}/docs/operations/gpus.md" DESTINATION "${stage}/share/joust")
file(COPY "${source}/bench/gpu.py" "${source}/bench/transformers_baseline.py"
     DESTINATION "${stage}/share/joust/bench")

file(ARCHIVE_CREATE OUTPUT "${ARCHIVE}" PATHS joust WORKING_DIRECTORY "${BUILD}/bundle"
     FORMAT gnutar COMPRESSION XZ COMPRESSION_LEVEL 1 THREADS 0)
file(REMOVE_RECURSE "${BUILD}/bundle")
