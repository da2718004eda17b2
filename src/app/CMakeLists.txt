joust_library(app
  SOURCES backends.cc config.cc data_folder.cc database.cc demo.cc doctor.cc doctor_machine.cc
          doctor_services.cc key_commands.cc server.cc settings.cc
  TESTS config_test.cc
  DEPS joust_api joust_web joust_cli joust_hub joust_kubernetes)

add_executable(joust joust_main.cc signals.cc)
target_link_libraries(joust PRIVATE joust_app CLI11::CLI11)

set(worker_commands guard_check.cc model_check.cc model_source.cc reward_report.cc
                    reward_trainer.cc source.cc worker_commands.cc worker_serve.cc)
add_executable(joust-worker worker_main.cc signals.cc ${worker_commands})
joust_unite(joust-worker ${worker_commands})
target_link_libraries(joust-worker PRIVATE joust_worker joust_convert joust_reward joust_cli
                                           joust_deploy joust_upstream CLI11::CLI11)

foreach(target joust_app joust joust-worker)
  target_compile_definitions(${target} PRIVATE JOUST_VERSION="${PROJECT_VERSION}")
endforeach()
