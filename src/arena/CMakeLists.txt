joust_library(arena FAST
  SOURCES belief.cc bradley_terry.cc clustering.cc contrast.cc decision_simulation.cc estimates.cc
          evidence.cc fitter.cc graph.cc jackknife.cc matchmaking.cc newcomer_alarm.cc outlook.cc
          preference_export.cc race.cc regression.cc retirement.cc rotation.cc screening.cc
          simulated_arena.cc simulated_voters.cc simulation.cc slices.cc snapshot.cc strengths.cc
          style_control.cc succession.cc vote_counter.cc vote_export.cc vote_file.cc vote_keys.cc
          vote_log.cc vote_values.cc
  TESTS bradley_terry_test.cc clustering_test.cc estimates_test.cc matchmaking_test.cc race_test.cc
        retirement_test.cc screening_test.cc simulation_test.cc slices_test.cc style_control_test.cc
        succession_test.cc vote_export_test.cc vote_file_test.cc
  DEPS joust_model joust_records joust_stats Eigen3::Eigen)
