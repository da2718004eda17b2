joust_library(guard
  SOURCES assessment.cc chat_format.cc classifier.cc generative.cc guard.cc guard_prompt.cc
          labelled_replies.cc
  TESTS assessment_test.cc guard_prompt_test.cc guard_test.cc labelled_replies_test.cc
  DEPS joust_engine)
