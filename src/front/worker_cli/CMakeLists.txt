joust_library(worker_cli
  SOURCES gpu_proof.cc guard_check.cc judge_check.cc model_check.cc preference_source.cc
          reward_report.cc reward_trainer.cc worker_command_line.cc worker_commands.cc
          worker_serve.cc worker_upstream.cc
  DEPS joust_cli joust_worker joust_convert joust_reward joust_upstream)
target_compile_definitions(joust_worker_cli PRIVATE JOUST_VERSION="${PROJECT_VERSION}")
