joust_library(protocol
  SOURCES api_client.cc chat.cc chat_completion.cc completion.cc envelope.cc events.cc experiment.cc
          feedback.cc fields.cc findings.cc infer.cc job.cc judge.cc machine.cc openai.cc predict.cc
          gpus.cc preference.cc profile.cc python_literals.cc reward.cc settings.cc settings_file.cc
          spelling.cc
  TESTS chat_completion_test.cc completion_test.cc events_test.cc infer_test.cc openai_test.cc
        predict_test.cc reward_test.cc settings_file_test.cc settings_test.cc
  DEPS joust_domain joust_http yaml-cpp::yaml-cpp)
