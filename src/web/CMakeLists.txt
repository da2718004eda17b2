joust_library(web
  SOURCES routes.cc
  DEPS joust_http)

# Each asset becomes a raw string literal for routes.cc to include.
foreach(asset arena.html arena.js leaderboard.js page.js style.css)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "assets/${asset}")
  file(READ "assets/${asset}" content)
  file(CONFIGURE OUTPUT "embedded/${asset}.inc" CONTENT "R\"asset(@content@)asset\"\n" @ONLY)
endforeach()
target_include_directories(joust_web PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
