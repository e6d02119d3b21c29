// From a C file to IR.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "frontend/token.hpp"
#include "ir/stmt.hpp"

namespace pp::compiler {

struct SourceOptions {
  std::string path;
  std::optional<std::string> text;   // stands in for the file's content
  std::vector<std::string> defines;  // "NAME" or "NAME=VALUE"
  std::vector<std::string> include_dirs;
};

struct Definition {
  std::string name;
  bool has_directives = false;
  bool is_static = false;
};

// A preprocessed file whose top level has been read. Bodies are parsed only when they are lowered,
// so that a function which is never called cannot reject the file. Failures throw Error.
class SourceFile {
 public:
  explicit SourceFile(const SourceOptions& options);
  SourceFile(std::string path, std::vector<frontend::Token> preprocessed);
  ~SourceFile();

  const std::string& path() const;
  const std::vector<frontend::Token>& tokens() const;
  const std::vector<std::string>& headers() const;  // the files that it included
  const std::vector<Definition>& definitions() const;

  // Checks the function, inlines what it calls, and gives its IR. Not thread-safe.
  Function lower(const std::string& name);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace pp::compiler
