#include "language/harness/expression.hpp"

#include <algorithm>
#include <charconv>
#include <stdexcept>
#include <string>

namespace pp::test {
namespace {

class Evaluator {
 public:
  Evaluator(std::string_view text, const Values& values)
      : text_(text), rest_(text), values_(values) {}

  std::int64_t whole_text() {
    const std::int64_t value = sum();
    require(rest_.empty());
    return value;
  }

 private:
  void require(bool condition) const {
    if (!condition) {
      throw std::invalid_argument("cannot evaluate '" + std::string(text_) + "'");
    }
  }

  bool accept(char c) {
    const bool found = rest_.starts_with(c);
    rest_.remove_prefix(found ? 1 : 0);
    return found;
  }

  std::int64_t sum() {
    std::int64_t value = product();
    while (true) {
      if (accept('+')) {
        value += product();
      } else if (accept('-')) {
        value -= product();
      } else {
        return value;
      }
    }
  }

  std::int64_t product() {
    std::int64_t value = factor();
    while (true) {
      if (accept('*')) {
        value *= factor();
      } else if (accept('/')) {
        value /= factor();
      } else {
        return value;
      }
    }
  }

  std::int64_t factor() {
    if (accept('-')) {
      return -factor();
    }
    if (accept('(')) {
      const std::int64_t value = sum();
      require(accept(')'));
      return value;
    }
    const std::string_view word = rest_.substr(0, rest_.find_first_of("+-*/()"));
    rest_.remove_prefix(word.size());
    if (const auto named = values_.find(word); named != values_.end()) {
      return evaluate(named->second, values_);
    }
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
    require(error == std::errc() && end == word.end());
    return value;
  }

  std::string_view text_;
  std::string_view rest_;
  const Values& values_;
};

}  // namespace

std::int64_t evaluate(std::string_view text, const Values& values) {
  return Evaluator(text, values).whole_text();
}

}  // namespace pp::test
