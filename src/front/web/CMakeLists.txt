joust_library(web
  SOURCES admin_page.cc arena_page.cc battle_pages.cc battle_view.cc chart.cc compare_page.cc
          experiment_pages.cc facts.cc figures.cc leaderboard_page.cc login_page.cc model_page.cc
          routes.cc slice_page.cc submit_form.cc submit_page.cc timeline.cc trial_pages.cc
          trial_view.cc visit.cc
  ALONE files.cc templates.cc
  TESTS chart_test.cc figures_test.cc submit_form_test.cc timeline_test.cc
  DEPS joust_api pantor::inja)
joust_embed_table(web
  characters.json
  assets/admin.js assets/arena.js assets/conversation.js assets/dom.js assets/icon.svg
  assets/model.js assets/page.js assets/style.css assets/submit.js assets/trial_vote.js
  templates/admin.html templates/arena.html templates/battle.html templates/battle_replies.html
  templates/battle_summary.html templates/battles.html templates/blend.html templates/character.html
  templates/chart.html templates/compare.html templates/composer.html templates/error.html
  templates/experiment.html templates/experiments.html templates/field.html templates/interval.html
  templates/layout.html templates/leaderboard.html templates/login.html templates/model.html
  templates/model_checks.html templates/model_owner.html templates/model_progress.html
  templates/slices.html templates/split.html templates/submit.html templates/trial.html
  templates/trial_chat.html templates/trial_estimate.html templates/trial_file.html
  templates/trial_replies.html templates/trial_report.html templates/trial_side_by_side.html
  templates/trial_vote.html templates/trials.html)
