joust_library(backends FAST
  SOURCES cpu/amx/attention.cc cpu/amx/instructions.cc cpu/attention.cc cpu/backend.cc
          cpu/experts.cc cpu/forward.cc cpu/instruction_set.cc cpu/kv_cache.cc cpu/layer_by_layer.cc
          cpu/lora.cc cpu/matmul.cc cpu/matrix.cc cpu/model.cc cpu/operand.cc cpu/rope.cc
          cpu/tensor_loader.cc cpu/thread_pool.cc llama/backend.cc llama/context.cc
          llama/device_logits.cc llama/devices.cc llama/lora.cc llama/peak_rate.cc
  ALONE cpu/kernels.cc
  TESTS cpu/attention_test.cc cpu/backend_test.cc cpu/kernels_test.cc cpu/matmul_test.cc
        cpu/thread_pool_test.cc llama/backend_test.cc
  DEPS joust_tokenizer hwy::hwy ${LLAMA_LIBRARY} ${GGML_LIBRARY} ${CMAKE_DL_LIBS})
# Races do not depend on the instruction set, and each set takes minutes to instrument.
if(JOUST_SANITIZER STREQUAL thread)
  set_property(SOURCE cpu/kernels.cc PROPERTY COMPILE_OPTIONS -DHWY_COMPILE_ONLY_STATIC -march=native)
elseif(JOUST_SANITIZER STREQUAL thread-fast)
  set_property(SOURCE cpu/kernels.cc PROPERTY COMPILE_OPTIONS -fno-sanitize=thread)
elseif(JOUST_SANITIZER STREQUAL address)
  # These checks take the address of every vector, so that none could stay in a register.
  set_property(SOURCE cpu/kernels.cc PROPERTY COMPILE_OPTIONS -fno-sanitize-address-use-after-scope
               -fno-sanitize=alignment,null,object-size,pointer-overflow,vptr)
endif()

