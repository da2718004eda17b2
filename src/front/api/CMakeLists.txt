joust_library(api
  SOURCES arena_routes.cc battle_routes.cc caller_limits.cc champion_routes.cc character_routes.cc
          chat_routes.cc experiment_routes.cc handler.cc health_route.cc leaderboard_routes.cc
          metrics_route.cc model_routes.cc openai_routes.cc openapi.cc paging.cc queries.cc
          rating_routes.cc reward_routes.cc trial_routes.cc user_routes.cc vote_routes.cc
          voter_routes.cc webhook_routes.cc
  TESTS caller_limits_test.cc
  DEPS joust_service)
joust_embed(api openapi.yaml)
