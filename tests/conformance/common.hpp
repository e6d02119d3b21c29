#pragma once

#include <gtest/gtest.h>

#include <string>

#include "support/devices.hpp"

namespace pp::conformance {

inline testing::AssertionResult contains(const std::string& text, const std::string& part) {
  if (text.find(part) == std::string::npos) {
    return testing::AssertionFailure() << "'" << part << "' is not in: " << text;
  }
  return testing::AssertionSuccess();
}

inline std::string device_test_name(const testing::TestParamInfo<std::string>& info) {
  return test::test_name(info.param);
}

}  // namespace pp::conformance
