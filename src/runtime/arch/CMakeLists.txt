joust_library(arch
  SOURCES gguf_file.cc lora.cc metadata.cc model_config.cc tensor_info.cc
  TESTS model_config_test.cc
  DEPS joust_model ${GGML_BASE_LIBRARY})
