joust_library(engine FAST
  SOURCES adapter_table.cc echo.cc engine.cc generator.cc length_reward.cc loaded_model.cc
          logit_check.cc prefix_cache.cc quantization_meter.cc reranker.cc reward_prompt.cc
          sampler.cc scheduler.cc scorer.cc stop_words.cc text_completion.cc text_runner.cc
          token_score.cc traffic.cc truncation.cc
  TESTS architectures_test.cc echo_test.cc engine_test.cc length_reward_test.cc logit_check_test.cc
        prefix_cache_test.cc quantization_meter_test.cc reranker_test.cc reward_prompt_test.cc
        sampler_test.cc scheduler_test.cc stop_words_test.cc traffic_test.cc truncation_test.cc
  DEPS joust_backends joust_wire ICU::uc)
joust_embed(engine sample_chats.txt)
