// Names the word of the command line that a failure comes from.
#pragma once

#include <new>
#include <stdexcept>
#include <string>

#include "common/tool.hpp"

namespace pp::apps {

// Runs `action`, and starts the message of whatever it throws with `subject`.
template <typename Action>
void blame(const std::string& subject, const Action& action) {
  try {
    action();
  } catch (const UsageError& error) {
    throw UsageError(subject + ": " + error.what());
  } catch (const std::bad_alloc&) {
    throw std::runtime_error(subject + ": out of memory");
  } catch (const std::exception& error) {
    throw std::runtime_error(subject + ": " + error.what());
  }
}

}  // namespace pp::apps
