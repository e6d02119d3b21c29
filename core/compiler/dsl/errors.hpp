#pragma once

#include "frontend/limits.hpp"

namespace pp::compiler::dsl {

// Lets one run report a mistake in each of several lines.
class Errors {
 public:
  // Gives whether `check` passed.
  template <typename Check>
  bool attempt(const Check& check) {
    try {
      check();
      return true;
    } catch (const SourceError& error) {
      errors_.push_back(error);
    }
    if (errors_.size() == frontend::kMaxErrors) {
      throw_any();
    }
    return false;
  }

  void throw_any() const {
    if (!errors_.empty()) {
      throw SourceError(errors_);
    }
  }

 private:
  std::vector<SourceError> errors_;
};

inline std::string quote(std::string_view name) {
  return cat('\'', name, '\'');
}

}  // namespace pp::compiler::dsl
