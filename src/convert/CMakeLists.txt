joust_library(convert FAST
  SOURCES bert.cc checkpoint.cc config.cc convert.cc gguf_writer.cc gpt2.cc llama.cc plan.cc
          safetensors.cc vocabulary.cc
  TESTS convert_test.cc safetensors_test.cc
  DEPS joust_hub ${GGML_BASE_LIBRARY})
