joust_library(upstream
  SOURCES chat.cc choices.cc client.cc complaint.cc completions.cc connect.cc dialect.cc
          peft_folder.cc reasoning.cc vllm_process.cc
  TESTS complaint_test.cc reasoning_test.cc
  DEPS joust_engine)
