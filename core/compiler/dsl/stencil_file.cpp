#include "dsl/stencil_file.hpp"

#include "dsl/check.hpp"
#include "dsl/errors.hpp"
#include "dsl/lex.hpp"
#include "dsl/lower.hpp"

namespace pp::compiler::dsl {

bool is_stencil_path(std::string_view path) {
  constexpr std::string_view kEnding = ".stencil";
  const auto lower_case = [](char letter) {
    return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  };
  return path.size() >= kEnding.size() &&
         std::ranges::equal(path.substr(path.size() - kEnding.size()), kEnding, {}, lower_case);
}

StencilFile::StencilFile(const SourceOptions& options) : path_(options.path) {
  if (!options.defines.empty() || !options.include_dirs.empty()) {
    throw Error(PP_ERROR_INVALID_ARGUMENT,
                cat("the stencil file ", quote(path_), " has no macros or headers, so -D and -I ",
                    "can have no effect; use a 'param' for a value that varies"));
  }
  tokens_ = lex(path_, *options.text);
}

StencilFile::StencilFile(std::string path, std::vector<frontend::Token> tokens)
    : path_(std::move(path)), tokens_(std::move(tokens)) {}

const std::vector<Definition>& StencilFile::definitions() {
  static const std::vector<Definition> only = {
      {.name = std::string(kFunctionName), .has_directives = true}};
  return only;
}

Function StencilFile::lower(const std::string& name) const {
  if (name != kFunctionName) {
    throw Error(PP_ERROR_NOT_FOUND, cat(quote(path_), " has no function ", quote(name),
                                        "; a stencil file defines only ", quote(kFunctionName)));
  }
  return dsl::lower(std::make_shared<const Graph>(make_graph(parse(tokens_))));
}

}  // namespace pp::compiler::dsl
