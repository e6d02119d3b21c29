#pragma once

#include <perfport/base.h>

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "support/text.hpp"

namespace pp::compiler {

struct Provenance;

// Where the user wrote something; for a macro's tokens, where the macro was used.
struct Position {
  std::shared_ptr<const std::string> file;
  uint32_t line = 0;
  uint32_t column = 0;
  std::shared_ptr<const Provenance> provenance;  // for diagnostics alone; may be null

  std::string text() const { return cat(file ? *file : "<generated>", ':', line, ':', column); }
};

// A failure that the C API reports as it stands.
class Error : public std::runtime_error {
 public:
  Error(pp_status status, const std::string& message) : runtime_error(message), status_(status) {}
  pp_status status() const { return status_; }

 private:
  pp_status status_;
};

// The user's source is wrong, or asks for something that cannot run with its serial meaning.
class SourceError : public Error {
 public:
  SourceError(const Position& position, const std::string& message);
  explicit SourceError(const std::vector<SourceError>& errors);  // several, as one
};

// A bug of ours.
class InternalError : public Error {
 public:
  explicit InternalError(const std::string& message)
      : Error(PP_ERROR_INTERNAL, "internal error in the perfport compiler: " + message) {}
};

}  // namespace pp::compiler
