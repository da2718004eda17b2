joust_library(model
  SOURCES chat_facts.cc format_check.cc format_presets.cc formatter.cc generation.cc gpu.cc
          judge_ref.cc model_ref.cc overrides.cc quantization_cost.cc reward_format.cc settings.cc
          source_kind.cc upstream.cc vllm.cc
  TESTS format_check_test.cc format_presets_test.cc formatter_test.cc model_ref_test.cc
        overrides_test.cc source_kind_test.cc upstream_test.cc reward_format_test.cc
  DEPS joust_base)
