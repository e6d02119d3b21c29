// From a stencil file to IR.
#pragma once

#include "frontend/frontend.hpp"

namespace pp::compiler::dsl {

bool is_stencil_path(std::string_view path);

// As a C function is, it is checked only when it is lowered. Failures throw Error.
class StencilFile {
 public:
  explicit StencilFile(const SourceOptions& options);  // which hold the text
  StencilFile(std::string path, std::vector<frontend::Token> tokens);

  const std::string& path() const { return path_; }
  const std::vector<frontend::Token>& tokens() const { return tokens_; }
  static const std::vector<Definition>& definitions();

  Function lower(const std::string& name) const;

 private:
  std::string path_;
  std::vector<frontend::Token> tokens_;
};

}  // namespace pp::compiler::dsl
