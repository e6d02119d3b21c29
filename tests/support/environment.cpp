#include "support/environment.hpp"

#include <cstdlib>
#include <utility>

namespace pp::test {
namespace {

void assign(const std::string& name, const std::optional<std::string>& value) {
  if (value) {
    setenv(name.c_str(), value->c_str(), 1);
  } else {
    unsetenv(name.c_str());
  }
}

}  // namespace

ScopedEnv::ScopedEnv(std::string name, const std::optional<std::string>& value)
    : name_(std::move(name)) {
  if (const char* previous = std::getenv(name_.c_str())) {
    previous_ = previous;
  }
  assign(name_, value);
}

ScopedEnv::~ScopedEnv() {
  assign(name_, previous_);
}

}  // namespace pp::test
