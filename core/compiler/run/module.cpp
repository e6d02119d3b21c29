#include "run/module.hpp"

#include <algorithm>

#include "frontend/library.hpp"
#include "frontend/limits.hpp"
#include "frontend/source_text.hpp"
#include "ir/verify.hpp"
#include "support/digest.hpp"

namespace pp::compiler {
namespace {

std::string_view name_mode(pp_fp_mode fp) {
  return fp == PP_FP_EXACT ? "exact" : fp == PP_FP_FUSED ? "fused" : "reorder";
}

size_t size_limit(std::string_view start) {
  return is_bundle(start) ? kMaxBundleBytes : frontend::kMaxSourceBytes;
}

void refuse_linking_stencils(const SourceOptions& options) {
  for (const SourceName& other : options.more_sources) {
    const bool is_first = dsl::is_stencil_path(options.path);
    if (is_first || dsl::is_stencil_path(other.path)) {
      throw Error(PP_ERROR_INVALID_ARGUMENT,
                  cat("the stencil file '", is_first ? options.path : other.path,
                      "' cannot be linked with '", is_first ? other.path : options.path,
                      "'; make each a module of its own"));
    }
  }
}

}  // namespace

Module::Module(pp_context* context, SourceOptions options, pp_fp_mode fp)
    : fp_(fp),
      variables_(context),
      primitives_(context, [this](const std::string& name) { return &function(name); }) {
  pp_context_retain(context);
  context_.reset(context);
  if (!options.text) {
    files_.push_back(options.path);
  }
  const std::string& bytes =
      options.text ? *options.text
                   : options.text.emplace(frontend::read_source(options.path, size_limit));
  if (is_bundle(bytes)) {
    open_bundle(options, bytes);
    return;
  }
  refuse_linking_stencils(options);
  if (dsl::is_stencil_path(options.path)) {
    fp_ = fp == PP_FP_DEFAULT ? PP_FP_REORDER : fp;
    stencil_.emplace(options);
    return;
  }
  fp_ = fp == PP_FP_DEFAULT ? PP_FP_FUSED : fp;
  const std::vector<std::string>& headers = source_.emplace(options).headers();
  files_.insert(files_.end(), headers.begin(), headers.end());
}

void Module::open_bundle(const SourceOptions& options, std::string_view bytes) {
  Bundle bundle = decode_bundle(bytes, options.path);
  if (!options.more_sources.empty()) {
    throw Error(PP_ERROR_INVALID_ARGUMENT,
                cat("the bundle '", options.path, "' cannot be linked with other files; give them ",
                    "to ppcc when it makes the bundle"));
  }
  if (!options.defines.empty() || !options.include_dirs.empty()) {
    throw Error(PP_ERROR_INVALID_ARGUMENT,
                cat("the bundle '", options.path, "' is preprocessed, so -D and -I can have no ",
                    "effect; give them to ppcc when it makes the bundle"));
  }
  if (fp_ != PP_FP_DEFAULT && fp_ != bundle.fp) {
    throw Error(PP_ERROR_INVALID_ARGUMENT,
                cat("the bundle '", options.path, "' was made with --fp ", name_mode(bundle.fp),
                    "; make another for --fp ", name_mode(fp_)));
  }
  fp_ = bundle.fp;
  binaries_ = std::move(bundle.binaries);
  if (dsl::is_stencil_path(bundle.path)) {
    stencil_.emplace(std::move(bundle.path), std::move(bundle.tokens));
  } else {
    source_.emplace(std::move(bundle.path), std::move(bundle.tokens));
  }
}

uint64_t Module::digest() const {
  uint64_t all = 0;
  for (const frontend::Token& token : stencil_ ? stencil_->tokens() : source_->tokens()) {
    // Built-in headers change from release to release.
    if (const Position& at = token.position;
        at.file && !at.file->starts_with('<') && token.kind != frontend::TokenKind::End) {
      all = compiler::digest(token.text, all + (uint64_t{at.line} << 32 | at.column));
    }
  }
  return all;
}

pp_function& Module::function(const std::string& name) {
  const std::lock_guard lock(mutex_);
  if (!functions_.contains(name)) {
    Function lowered = stencil_ ? stencil_->lower(name) : source_->lower(name);
    verify(lowered);
    functions_
        .try_emplace(name, context_.get(), std::move(lowered), fp_, binaries_, variables_,
                     primitives_)
        .first->second.module = this;
  }
  return functions_.at(name);
}

Variables::State& Module::variable(const std::string& name) {
  const std::lock_guard lock(mutex_);
  if (stencil_) {
    throw Error(PP_ERROR_NOT_FOUND, cat("there is no variable '", name, "': a stencil file has ",
                                        "only fields and params, which are arguments of 'run'"));
  }
  if (!named_.contains(name)) {
    std::vector<Global> globals = frontend::random_state();
    std::erase_if(globals, [&](const Global& global) { return global.name != name; });
    Variables::State* state =
        variables_.declare(globals.empty() ? source_->variable(name) : globals).front();
    named_[name] = state;
  }
  return *named_.at(name);
}

std::string Module::bundle(std::span<pp_function* const> functions,
                           const std::vector<std::string>& targets) {
  if (!targets.empty() && !context_) {
    throw Error(PP_ERROR_INVALID_ARGUMENT, "compiling for a target needs a module with a context");
  }
  std::vector<const Program*> programs;
  for (pp_function* given : functions) {
    if (given == nullptr || &function(given->program().source.name) != given) {
      throw Error(PP_ERROR_INVALID_ARGUMENT, "a function to bundle is not one of this module's");
    }
    programs.push_back(&given->program());
  }
  // A bundle that is bundled again keeps what is not made anew.
  Bundle bundle{stencil_ ? stencil_->path() : source_->path(), fp_,
                stencil_ ? stencil_->tokens() : source_->tokens(), binaries_};
  for (Binary& binary : compile_binaries(context_.get(), programs, targets)) {
    std::erase_if(bundle.binaries, [&](const Binary& old) {
      return old.function == binary.function && old.plugin == binary.plugin &&
             old.target == binary.target;
    });
    if (!binary.nests.empty()) {
      bundle.binaries.push_back(std::move(binary));
    }
  }
  return encode_bundle(bundle);
}

}  // namespace pp::compiler
