joust_library(trial_jobs
  SOURCES guarding.cc judging.cc models.cc part_run.cc trial_job.cc writing.cc
  DEPS joust_pipeline)
