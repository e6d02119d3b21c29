// The options that say how to read a source file, which pprun and ppcc share.
#pragma once

#include <string>
#include <vector>

#include "common/command_line.hpp"
#include "common/handles.hpp"

namespace pp::apps {

struct SourceOptions {
  std::string path;
  std::vector<std::string> more_paths;  // C files that are linked with it
  std::string fp;                       // Empty leaves a bundle its own mode.
  std::vector<std::string> defines;
  std::vector<std::string> include_dirs;
};

inline void add_source_options(CommandLine& command_line, SourceOptions& options) {
  command_line.add_required("FILE", options.path, "A C source file, a .stencil file, or a bundle");
  command_line.add_choice("--fp", {"exact", "fused", "reorder"}, options.fp,
                          "What floating-point code may do (default: fused; stencils: reorder)");
  command_line.add_repeatable("-D", "NAME[=VALUE]", options.defines, "Define a macro");
  command_line.add_repeatable("-I", "DIR", options.include_dirs, "Search a folder for headers");
}

inline std::vector<const char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<const char*> pointers;
  for (const std::string& string : strings) {
    pointers.push_back(string.c_str());
  }
  return pointers;
}

// `context` may be null for a module that is only checked or emitted.
inline Module load_module(pp_context* context, const SourceOptions& options) {
  const std::vector<const char*> defines = c_strings(options.defines);
  const std::vector<const char*> include_dirs = c_strings(options.include_dirs);
  pp_module_desc desc = PP_INIT(pp_module_desc);
  desc.path = options.path.c_str();
  std::vector<pp_source> more_sources;
  for (const std::string& path : options.more_paths) {
    more_sources.push_back({.path = path.c_str()});
  }
  desc.more_sources = more_sources.data();
  desc.more_source_count = more_sources.size();
  desc.defines = defines.data();
  desc.define_count = defines.size();
  desc.include_dirs = include_dirs.data();
  desc.include_dir_count = include_dirs.size();
  if (options.fp == "exact") {
    desc.fp = PP_FP_EXACT;
  } else if (options.fp == "fused") {
    desc.fp = PP_FP_FUSED;
  } else if (options.fp == "reorder") {
    desc.fp = PP_FP_REORDER;
  }
  return create<Module>(pp_module_load, context, &desc);
}

}  // namespace pp::apps
