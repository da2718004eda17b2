joust_library(submission
  SOURCES latency_fields.cc latency_profile.cc record_formulas.cc reply_request.cc runtime_policy.cc
          safety_score.cc source_policy.cc submission.cc worker_spec.cc
  TESTS latency_profile_test.cc record_formulas_test.cc safety_score_test.cc source_policy_test.cc
        submission_test.cc
  DEPS joust_wire)
