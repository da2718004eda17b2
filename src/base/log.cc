#include "base/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "base/text.h"

namespace joust {
namespace {

spdlog::logger& Logger() {
  static spdlog::logger logger = [] {
    spdlog::logger made("joust", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made.set_pattern("%Y-%m-%d %T %l: %v");
    return made;
  }();
  return logger;
}

spdlog::level::level_enum ToSpdlog(Level level) {
  constexpr std::array kLevels{spdlog::level::info, spdlog::level::warn, spdlog::level::err};
  return kLevels[std::to_underlying(level)];
}

}  // namespace

void Log(Level level, std::string_view message) {
  Logger().log(ToSpdlog(level), Printable(message));
}

void SetLogThreshold(Level level) { Logger().set_level(ToSpdlog(level)); }

}  // namespace joust
