#include "frontend/frontend.hpp"

#include "frontend/lowering.hpp"
#include "frontend/parser.hpp"
#include "frontend/preprocess.hpp"

namespace pp::compiler {

struct SourceFile::State {
  State(std::string name, std::vector<frontend::Token> tokens)
      : path(std::move(name)), parser(std::move(tokens)) {
    const frontend::TopLevel& top_level = parser.top_level();
    for (const std::string& defined : top_level.function_order) {
      const frontend::FunctionSyntax& function = top_level.functions.at(defined);
      definitions.push_back({defined, function.has_directives,
                             function.declaration.storage == frontend::Storage::Static});
    }
  }

  std::string path;
  frontend::Parser parser;
  std::vector<Definition> definitions;
  std::vector<std::string> headers;
};

SourceFile::SourceFile(const SourceOptions& options) {
  frontend::SourceSet sources(options);
  state_ = std::make_unique<State>(options.path, frontend::preprocess(sources));
  state_->headers = sources.headers();
}

SourceFile::SourceFile(std::string path, std::vector<frontend::Token> preprocessed)
    : state_(std::make_unique<State>(std::move(path), std::move(preprocessed))) {}

SourceFile::~SourceFile() = default;

const std::string& SourceFile::path() const {
  return state_->path;
}

const std::vector<frontend::Token>& SourceFile::tokens() const {
  return state_->parser.tokens();
}

const std::vector<std::string>& SourceFile::headers() const {
  return state_->headers;
}

const std::vector<Definition>& SourceFile::definitions() const {
  return state_->definitions;
}

Function SourceFile::lower(const std::string& name) {
  const frontend::FunctionSyntax* function = state_->parser.function(name);
  if (function == nullptr) {
    const std::vector<std::string>& names = state_->parser.top_level().function_order;
    throw Error(PP_ERROR_NOT_FOUND,
                cat('\'', state_->path, "' defines no function '", name, "'; it defines ",
                    names.empty() ? "none" : join(names, ", ")));
  }
  return frontend::Lowering(state_->parser).lower_entry(*function);
}

}  // namespace pp::compiler
