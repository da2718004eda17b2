joust_library(convert FAST
  SOURCES adapter.cc adapter_base.cc adapter_merger.cc adapter_tensors.cc basic_guard.cc bert.cc
          built_tokenizer.cc calibration.cc calibration_text.cc chat_template.cc checkpoint.cc
          config_reader.cc convert.cc decoder.cc gemma.cc gguf_header.cc gguf_writer.cc gpt2.cc
          guard_template.cc layout.cc linear_head.cc llama.cc location.cc lora_gguf.cc
          model_source.cc packed_checkpoint.cc plain_weights.cc plan.cc random_model.cc
          ready_gguf.cc rope.cc safetensors.cc second_moments.cc sentencepiece_model.cc source.cc
          tekken.cc tokenizer_config.cc tokenizer_files.cc vocab_json.cc vocab_txt.cc vocabulary.cc
          weights.cc
  ALONE adapter_config.cc gptq.cc low_rank.cc
  TESTS adapter_test.cc calibration_test.cc convert_test.cc gguf_writer_test.cc
        guard_template_test.cc lora_gguf_test.cc packed_checkpoint_test.cc plan_test.cc
        safetensors_test.cc tokenizer_files_test.cc vocabulary_test.cc
  DEPS joust_arch joust_backends joust_hub joust_wire Eigen3::Eigen)
# Its loops over weights are worth vectorizing, whatever their length.
target_compile_options(joust_convert PRIVATE -ftree-vectorize)
joust_embed(convert calibration_chats.jsonl)
