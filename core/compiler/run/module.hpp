// A source file or a bundle, and those of its functions that have been asked for.
#pragma once

#include <map>

#include "dsl/stencil_file.hpp"
#include "exec/executable.hpp"
#include "frontend/frontend.hpp"
#include "run/primitives.hpp"

namespace pp::compiler {
class Module;
}

struct pp_function : pp::compiler::Executable {
  using Executable::Executable;

  const pp::compiler::Module* module = nullptr;
};

namespace pp::compiler {

class Module {
 public:
  // `context` may be null, and `fp` PP_FP_DEFAULT.
  Module(pp_context* context, SourceOptions options, pp_fp_mode fp);

  const std::vector<Definition>& definitions() const {
    return stencil_ ? dsl::StencilFile::definitions() : source_->definitions();
  }
  const std::vector<std::string>& files() const { return files_; }

  // Of the user's tokens and their places, so it is the same for a bundle and its source.
  uint64_t digest() const;

  pp_function& function(const std::string& name);

  Variables& variables() { return variables_; }
  Variables::State& variable(const std::string& name);

  std::string bundle(std::span<pp_function* const> functions,
                     const std::vector<std::string>& targets);

 private:
  void open_bundle(const SourceOptions& options, std::string_view bytes);

  ContextHandle context_;
  pp_fp_mode fp_;
  std::vector<std::string> files_;
  std::optional<SourceFile> source_;  // or else the next
  std::optional<dsl::StencilFile> stencil_;
  std::vector<Binary> binaries_;

  Variables variables_;

  std::mutex mutex_;
  std::map<std::string, Variables::State*> named_;
  std::map<std::string, pp_function> functions_;
  Primitives primitives_;
};

}  // namespace pp::compiler
