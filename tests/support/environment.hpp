#pragma once

#include <optional>
#include <string>

namespace pp::test {

// Sets an environment variable, or removes it given std::nullopt, until the end of the scope.
// Child processes inherit it.
class ScopedEnv {
 public:
  ScopedEnv(std::string name, const std::optional<std::string>& value);
  ~ScopedEnv();
  ScopedEnv(const ScopedEnv&) = delete;
  ScopedEnv& operator=(const ScopedEnv&) = delete;

 private:
  std::string name_;
  std::optional<std::string> previous_;
};

}  // namespace pp::test
