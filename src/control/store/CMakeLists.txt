joust_library(store FAST
  SOURCES backup.cc battle_terms.cc database_info.cc escape.cc postgres.cc postgres_connection.cc
          postgres_pool.cc revisions.cc sql.cc sql_battle_index.cc sql_battle_search.cc
          sql_battles.cc sql_champions.cc sql_characters.cc sql_experiments.cc sql_jobs.cc
          sql_keys.cc sql_privacy.cc sql_replies.cc sql_rewards.cc sql_store.cc sql_tallies.cc
          sql_trial_texts.cc sql_trials.cc sql_voters.cc sql_votes.cc sql_webhooks.cc sqlite.cc
          table_copy.cc
  TESTS batcher_test.cc escape_test.cc
  DEPS joust_trial joust_experiment PostgreSQL::PostgreSQL SQLite3::SQLite3)
