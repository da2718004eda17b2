joust_library(wire FAST
  SOURCES adapters.cc api_client.cc card_macros.cc character.cc character_file.cc chat.cc
          chat_completion.cc chat_records.cc comparison.cc completion.cc envelope.cc events.cc
          fields.cc infer.cc machine.cc messages.cc moderation.cc openai.cc png_text.cc predict.cc
          python_literals.cc reward.cc score.cc settings.cc settings_file.cc spelling.cc
          typed_values.cc vllm_failure.cc worker_call.cc worker_event.cc yaml.cc yaml_pitfalls.cc
  TESTS character_test.cc chat_completion_test.cc chat_records_test.cc completion_test.cc
        events_test.cc infer_test.cc openai_test.cc predict_test.cc reward_test.cc
        settings_file_test.cc settings_test.cc vllm_failure_test.cc
  DEPS joust_model joust_net joust_records joust_stats yaml-cpp::yaml-cpp ZLIB::ZLIB)
