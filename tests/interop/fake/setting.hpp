#pragma once

#include <cstdlib>
#include <string>

inline int setting(const char* variable, int otherwise) {
  const char* value = std::getenv(variable);
  return value != nullptr ? std::stoi(value) : otherwise;
}
