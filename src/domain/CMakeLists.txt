joust_library(domain
  SOURCES chat_facts.cc duration.cc experiment.cc experiment_report.cc format_check.cc
          format_presets.cc formatter.cc generation.cc latency_profile.cc model_ref.cc overrides.cc
          quantization_cost.cc record.cc safety_score.cc source_kind.cc submission.cc time_range.cc
          gpu.cc upstream.cc worker_spec.cc
  TESTS duration_test.cc experiment_report_test.cc experiment_test.cc format_check_test.cc
        format_presets_test.cc formatter_test.cc latency_profile_test.cc model_ref_test.cc
        overrides_test.cc record_test.cc safety_score_test.cc source_kind_test.cc submission_test.cc
        time_range_test.cc upstream_test.cc
  DEPS joust_base joust_stats)
