#include "ppinfo/conformance/check.hpp"

#include <perfport/base.h>

namespace pp::conformance {
namespace {

std::string status_name(int status) {
  switch (status) {
  case PP_OK:
    return "PP_OK";
  case PP_ERROR_INVALID_ARGUMENT:
    return "PP_ERROR_INVALID_ARGUMENT";
  case PP_ERROR_NOT_FOUND:
    return "PP_ERROR_NOT_FOUND";
  case PP_ERROR_UNSUPPORTED:
    return "PP_ERROR_UNSUPPORTED";
  case PP_ERROR_OUT_OF_MEMORY:
    return "PP_ERROR_OUT_OF_MEMORY";
  case PP_ERROR_COMPILE:
    return "PP_ERROR_COMPILE";
  default:
    return "status " + std::to_string(status);
  }
}

}  // namespace

std::vector<Check>& all_checks() {
  static std::vector<Check> checks;
  return checks;
}

void skip_if(bool condition, const std::string& reason) {
  if (condition) {
    throw Skipped(reason);
  }
}

void require(bool condition, const std::string& found) {
  if (!condition) {
    throw std::runtime_error(found);
  }
}

void require_part(const std::string& message, const std::string& part) {
  require(message.find(part) != std::string::npos,
          "'" + part + "' is not in the message: " + message);
}

void require_status(int found, int expected, const std::string& call) {
  require(found == expected,
          call + " gave " + status_name(found) + ", not " + status_name(expected));
}

}  // namespace pp::conformance
