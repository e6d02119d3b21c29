#include "support/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <algorithm>
#include <array>
#include <cstdlib>

namespace pp::runtime {
namespace {

spdlog::level::level_enum to_spdlog(int32_t level) {
  if (level <= PP_LOG_DEBUG) {
    return spdlog::level::debug;
  }
  return level == PP_LOG_INFO ? spdlog::level::info : spdlog::level::warn;
}

// Outside spdlog's registry, which is the host's, and never destroyed, so it works during exit.
spdlog::logger& logger() {
  static auto* const instance = [] {
    auto* made = new spdlog::logger("perfport", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made->set_level(spdlog::level::debug);
    return made;
  }();
  return *instance;
}

}  // namespace

void check_log_setting() {
  constexpr std::array<std::string_view, 5> kNames{"", "debug", "info", "warn", "off"};
  const std::string_view text = or_empty(std::getenv("PP_LOG"));
  require(std::ranges::count(kNames, text) > 0, "PP_LOG is '", text,
          "'; give debug, info, warn or off");
}

bool log_enabled(int32_t level) {
  static const auto threshold = spdlog::level::from_str(or_empty(std::getenv("PP_LOG")));
  return to_spdlog(level) >= threshold;
}

void log_text(int32_t level, const char* message) noexcept {
  if (log_enabled(level)) {
    logger().log(to_spdlog(level), spdlog::string_view_t(or_empty(message)));
  }
}

}  // namespace pp::runtime
