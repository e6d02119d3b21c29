#include "support/error.hpp"

namespace pp::compiler {
namespace {

std::string list_errors(const std::vector<SourceError>& errors) {
  std::vector<std::string> messages;
  for (const SourceError& error : errors) {
    messages.emplace_back(error.what());
  }
  return join(messages, "\n");
}

}  // namespace

SourceError::SourceError(const Position& position, const std::string& message)
    : Error(PP_ERROR_SOURCE, cat(position.text(), ": error: ", message)) {}

SourceError::SourceError(const std::vector<SourceError>& errors)
    : Error(PP_ERROR_SOURCE, list_errors(errors)) {}

}  // namespace pp::compiler
