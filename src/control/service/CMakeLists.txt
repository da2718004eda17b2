joust_library(service FAST
  SOURCES abridgement.cc admission.cc arena.cc battle_reader.cc battles.cc board.cc champion.cc
          characters.cc chats.cc circuit_breaker.cc compactor.cc diagnosis.cc differing_settings.cc
          downloads.cc eligibility.cc entrants.cc experiments.cc generation_queue.cc health.cc
          keys.cc leaderboard.cc rate_limiter.cc record.cc responder.cc retirements.cc rewards.cc
          rotation.cc slice_report.cc storage_quota.cc submissions.cc tally_cache.cc teardown.cc
          trial_draft.cc trial_promotion.cc trial_votes.cc trials.cc users.cc vote_audit.cc
          vote_log_cache.cc voter_rules.cc webhook_job.cc webhooks.cc worker_activity.cc
  TESTS admission_test.cc champion_test.cc circuit_breaker_test.cc eligibility_test.cc
        experiments_test.cc generation_queue_test.cc keys_test.cc leaderboard_test.cc
        rate_limiter_test.cc vote_audit_test.cc webhook_job_test.cc worker_activity_test.cc
  DEPS joust_trial_jobs joust_metrics)
