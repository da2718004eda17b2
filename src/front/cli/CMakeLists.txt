joust_library(cli
  SOURCES arena_commands.cc battle_commands.cc character_commands.cc character_file.cc
          client_commands.cc client_flags.cc command_line.cc completion.cc database_commands.cc
          doctor.cc experiment_commands.cc follow.cc gc.cc key_commands.cc profile.cc rate.cc
          rate_input.cc rating_flags.cc review_commands.cc simulate.cc submission_file.cc
          terminal.cc trial_client.cc trial_commands.cc trial_conversations.cc trial_file.cc
          trial_flags.cc trial_print.cc trial_sources.cc user_commands.cc voter_commands.cc
          webhook_commands.cc
  DEPS joust_server joust_web joust_pack CLI11::CLI11)
target_compile_definitions(joust_cli PRIVATE JOUST_VERSION="${PROJECT_VERSION}")
