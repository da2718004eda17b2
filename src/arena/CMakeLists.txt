joust_library(arena FAST
  SOURCES bradley_terry.cc fitter.cc graph.cc matchmaking.cc preference_export.cc race.cc
          regression.cc retirement.cc simulated_arena.cc simulation.cc snapshot.cc strengths.cc
          style_control.cc vote_counter.cc vote_export.cc vote_file.cc vote_values.cc
  TESTS bradley_terry_test.cc matchmaking_test.cc race_test.cc retirement_test.cc
        simulation_test.cc style_control_test.cc vote_export_test.cc vote_file_test.cc
  DEPS joust_model joust_records joust_stats Eigen3::Eigen)
