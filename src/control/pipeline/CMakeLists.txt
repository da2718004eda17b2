joust_library(pipeline
  SOURCES allocations.cc artifact_builder.cc artifact_checker.cc options.cc pipeline.cc
          reconciler.cc repair_job.cc residency.cc shared_evaluation.cc stage_workers.cc
          stages/convert.cc stages/deploy.cc stages/latency_profile.cc stages/safety_score.cc
          stages/stress_check.cc stages/template.cc submission_job.cc timeouts.cc
          unused_artifacts.cc worker_converter.cc
  TESTS pipeline_test.cc stages_test.cc timeouts_test.cc
  DEPS joust_jobs joust_deploy joust_evaluation)
