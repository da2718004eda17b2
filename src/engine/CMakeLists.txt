joust_library(engine FAST
  SOURCES cpu/attention.cc cpu/backend.cc cpu/forward.cc cpu/kv_cache.cc cpu/layer_by_layer.cc
          cpu/matmul.cc cpu/matrix.cc cpu/model.cc cpu/operand.cc cpu/thread_pool.cc engine.cc gguf_file.cc
          llama/backend.cc llama/context.cc loaded_model.cc quantization_meter.cc reranker.cc
          sampler.cc scheduler.cc stop_words.cc tokenizer.cc tokenizer/added_tokens.cc
          tokenizer/byte_level.cc tokenizer/libllama.cc tokenizer/merges.cc
          tokenizer/sentencepiece.cc tokenizer/splitter.cc tokenizer/vocabulary.cc
          tokenizer/wordpiece.cc traffic.cc truncation.cc prefix_cache.cc
          drafter.cc llama/devices.cc
  ALONE cpu/kernels.cc
  TESTS architectures_test.cc cpu/attention_test.cc cpu/backend_test.cc cpu/kernels_test.cc
        cpu/matmul_test.cc cpu/thread_pool_test.cc engine_test.cc llama/backend_test.cc
        quantization_meter_test.cc reranker_test.cc sampler_test.cc scheduler_test.cc
        stop_words_test.cc tokenizer/parity_test.cc tokenizer_test.cc traffic_test.cc
        truncation_test.cc prefix_cache_test.cc
  DEPS joust_protocol hwy::hwy ICU::i18n ICU::uc ${LLAMA_LIBRARY} ${GGML_LIBRARY}
       ${GGML_BASE_LIBRARY})

# Races do not depend on the instruction set, and each set takes minutes to instrument.
if(JOUST_SANITIZER STREQUAL thread)
  set_source_files_properties(cpu/kernels.cc PROPERTIES COMPILE_DEFINITIONS HWY_COMPILE_ONLY_STATIC)
elseif(JOUST_SANITIZER STREQUAL address)
  # These checks take the address of every vector, so that none could stay in a register.
  set_property(SOURCE cpu/kernels.cc PROPERTY COMPILE_OPTIONS -fno-sanitize-address-use-after-scope
               -fno-sanitize=alignment,null,object-size,pointer-overflow,vptr)
endif()

# The CUDA build needs the driver's library, which is the machine's and out of the linker's sight.
target_link_options(joust_engine INTERFACE LINKER:--allow-shlib-undefined)

joust_embed(engine sample_chats.txt)
