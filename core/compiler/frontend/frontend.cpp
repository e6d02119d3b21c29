#include "frontend/frontend.hpp"

#include "frontend/lowering.hpp"
#include "frontend/parser.hpp"
#include "frontend/preprocess.hpp"

namespace pp::compiler {

struct SourceFile::State {
  explicit State(const SourceOptions& options)
      : path(options.path), parser(frontend::preprocess(options)) {}

  std::string path;
  frontend::Parser parser;
  std::vector<Definition> definitions;
};

SourceFile::SourceFile(const SourceOptions& options) : state_(std::make_unique<State>(options)) {
  const frontend::TopLevel& top_level = state_->parser.top_level();
  for (const std::string& name : top_level.function_order) {
    const frontend::FunctionSyntax& function = top_level.functions.at(name);
    state_->definitions.push_back(
        {name, function.has_directives, function.declaration.storage == frontend::Storage::Static});
  }
}

SourceFile::~SourceFile() = default;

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
