// Messages on stderr, which appear only if PP_LOG asks for their level.
#pragma once

#include <perfport/plugin.h>

#include "support/error.hpp"

namespace pp::runtime {

void check_log_setting();
bool log_enabled(int32_t level);
void log_text(int32_t level, const char* message) noexcept;

template <typename... Parts>
void log(int32_t level, const Parts&... parts) {
  if (log_enabled(level)) {
    log_text(level, concat(parts...).c_str());
  }
}

}  // namespace pp::runtime
