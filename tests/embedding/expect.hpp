#pragma once

#include <gtest/gtest.h>

#include <perfport/cpp/handle.hpp>
#include <random>
#include <string>
#include <vector>

namespace pp::test {

// `action` throws a pp::Error with this status, whose message has `part`.
template <typename Action>
testing::AssertionResult throws(pp_status status, const std::string& part, Action action) {
  try {
    action();
  } catch (const Error& error) {
    const bool is_expected =
        error.status() == status && std::string(error.what()).find(part) != std::string::npos;
    return testing::AssertionResult(is_expected) << error.status() << ": " << error.what();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

template <typename Action>
testing::AssertionResult refuses(const std::string& part, Action action) {
  return throws(PP_ERROR_INVALID_ARGUMENT, part, action);
}

// Small and whole, so that every device's arithmetic is exact.
template <typename T>
std::vector<T> random_numbers(size_t count, unsigned seed) {
  std::minstd_rand random(seed);
  std::vector<T> numbers(count);
  for (T& number : numbers) {
    number = static_cast<T>(static_cast<int>(random() % 201) - 100);
  }
  return numbers;
}

}  // namespace pp::test
