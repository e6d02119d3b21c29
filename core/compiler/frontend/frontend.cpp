#include "frontend/frontend.hpp"

#include "frontend/lowering.hpp"
#include "frontend/preprocess.hpp"

namespace pp::compiler {

namespace {

bool is_static_local(const std::string& name) {
  return name.find('.', name.rfind(':') + 1) != std::string::npos;
}

}  // namespace

struct SourceFile::State {
  State(std::string name, std::vector<frontend::Token> tokens)
      : path(std::move(name)), linker(std::move(tokens)) {
    std::set<std::string> listed;  // Several files may define one inline function.
    for (size_t unit = 0; unit < linker.unit_count(); unit++) {
      const frontend::TopLevel& top_level = linker.top_level(unit);
      for (const std::string& defined : top_level.function_order) {
        const frontend::FunctionSyntax& function = top_level.functions.at(defined);
        if (const auto [entry, is_new] = listed.insert(linker.name_of(function)); is_new) {
          definitions.push_back({*entry, function.has_directives,
                                 function.declaration.storage == frontend::Storage::Static});
        }
      }
    }
  }

  std::string path;
  frontend::Linker linker;
  std::vector<Definition> definitions;
  std::vector<std::string> headers;
  std::map<std::string, std::vector<Global>> static_locals;  // of the functions lowered so far
};

SourceFile::SourceFile(const SourceOptions& options) {
  std::vector<frontend::Token> tokens;
  std::vector<std::string> headers;
  const auto add = [&](const SourceOptions& one) {
    frontend::SourceSet sources(one);
    std::vector<frontend::Token> own = frontend::preprocess(sources);
    if (tokens.empty()) {
      tokens = std::move(own);
    } else {
      std::ranges::move(own, std::back_inserter(tokens));
    }
    for (std::string& header : sources.headers()) {
      if (std::ranges::find(headers, header) == headers.end()) {
        headers.push_back(std::move(header));
      }
    }
  };
  add(options);
  for (const auto& [path, text] : options.more_sources) {
    if (!text) {
      headers.push_back(path);
    }
    add({path, text, options.defines, options.include_dirs});
  }
  state_ = std::make_unique<State>(options.path, std::move(tokens));
  state_->headers = std::move(headers);
}

SourceFile::SourceFile(std::string path, std::vector<frontend::Token> preprocessed)
    : state_(std::make_unique<State>(std::move(path), std::move(preprocessed))) {}

SourceFile::~SourceFile() = default;

const std::string& SourceFile::path() const {
  return state_->path;
}

const std::vector<frontend::Token>& SourceFile::tokens() const {
  return state_->linker.tokens();
}

const std::vector<std::string>& SourceFile::headers() const {
  return state_->headers;
}

const std::vector<Definition>& SourceFile::definitions() const {
  return state_->definitions;
}

Function SourceFile::lower(const std::string& name, bool takes_externals) {
  const frontend::FunctionSyntax& syntax = state_->linker.find_function(name);
  frontend::Lessons lessons{.takes_externals = takes_externals};
  std::optional<Function> function;
  while (!function) {
    function = frontend::Lowering(state_->linker, lessons).lower_entry(syntax);
  }
  for (const Global& global : function->globals) {
    if (is_static_local(global.name) && !state_->static_locals.contains(global.name)) {
      std::vector<Global>& found = state_->static_locals[global.name] = {global};
      std::ranges::copy_if(function->globals, std::back_inserter(found),
                           [&](const Global& other) { return other.key == global.target; });
    }
  }
  return std::move(*function);
}

std::vector<std::string> SourceFile::variable_names() const {
  return state_->linker.variable_names();
}

std::vector<Global> SourceFile::variable(const std::string& name) {
  if (is_static_local(name) && !state_->static_locals.contains(name)) {
    lower(name.substr(0, name.find('.', name.rfind(':') + 1)));
  }
  if (const auto local = state_->static_locals.find(name); local != state_->static_locals.end()) {
    return local->second;
  }
  frontend::Lessons lessons;
  return frontend::Lowering(state_->linker, lessons)
      .lower_variable(state_->linker.find_variable(name));
}

}  // namespace pp::compiler
