// From C files to IR.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "frontend/token.hpp"
#include "ir/stmt.hpp"

namespace pp::compiler {

struct SourceName {
  std::string path;
  std::optional<std::string> text;
};

struct SourceOptions {
  std::string path;
  std::optional<std::string> text;   // stands in for the file's content
  std::vector<std::string> defines;  // "NAME" or "NAME=VALUE"
  std::vector<std::string> include_dirs;
  std::vector<SourceName> more_sources;  // linked with the first, under the same options
};

struct Definition {
  std::string name;  // "FILE:NAME" for a static function whose name another file has too
  bool has_directives = false;
  bool is_static = false;
};

// A module's preprocessed files, whose top levels have been read. Bodies are parsed only when they
// are lowered, so that a function which is never called cannot reject the file. Failures throw
// Error.
class SourceFile {
 public:
  explicit SourceFile(const SourceOptions& options);
  SourceFile(std::string path, std::vector<frontend::Token> preprocessed);
  ~SourceFile();

  const std::string& path() const;
  const std::vector<frontend::Token>& tokens() const;  // each file's, ending in an End
  const std::vector<std::string>& headers() const;     // the other files that were read
  const std::vector<Definition>& definitions() const;

  // Checks the function, inlines what it calls, and gives its IR. Not thread-safe. Perfport's own
  // kernels take externals: a call of a function that is only declared becomes a Library request.
  Function lower(const std::string& name, bool takes_externals = false);

  // File-scope variables, named as functions are. One comes with what it starts out pointing into.
  // A function's static variable is not listed, but is found as "FUNCTION.NAME".
  std::vector<std::string> variable_names() const;
  std::vector<Global> variable(const std::string& name);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace pp::compiler
