// pprun --verify: a checked call stops after every launch, so an ordinary call, whose launches are
// replayed and whose scalars stay on the device, is then held against it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "arguments.hpp"

namespace pp::apps {

// Everything that a call leaves behind.
class Outcome {
 public:
  Outcome(pp_context* context, const Arguments& arguments, pp_type result_type, pp_scalar result,
          std::string printed);

  // The first way in which the arguments differ from these now, in words; empty if there is none.
  std::string find_difference(pp_context* context, const Arguments& arguments, pp_scalar result,
                              const std::string& printed) const;

 private:
  struct Kept {
    std::string name;
    std::vector<std::byte> bytes;
  };

  std::vector<Kept> parts_;
  pp_type result_type_;
  pp_scalar result_;
  std::string printed_;
};

struct Verification {
  pp_verification figures = {};
  std::string warnings;
  std::optional<bool> ordinary_call_agrees;  // none on the reference, which has only one way to run
  std::string difference;                    // if it does not
};

// Throws if the call should have repeated the checked one, and did not.
void judge_ordinary_call(const std::string& difference, Verification& verification);

std::string format_verification(const Verification& verification);

}  // namespace pp::apps
