// The files of a module, and which definition each name means.
#pragma once

#include "frontend/parser.hpp"

namespace pp::compiler::frontend {

// A file-scope variable's deciding declaration.
struct Linked {
  size_t unit = 0;
  const Declaration* declaration = nullptr;
};

// Tentative definitions of a variable in several files are one, as under gcc's -fcommon.
class Linker {
 public:
  // Each file's tokens end in an End. Refuses names that two files define.
  explicit Linker(std::vector<Token> tokens);

  const std::vector<Token>& tokens() const { return tokens_; }
  size_t unit_count() const { return units_.size(); }
  const TopLevel& top_level(size_t unit) const { return units_[unit].top_level(); }

  // What a name means in a file. The function has its body parsed, or is null.
  const FunctionSyntax* function(size_t unit, const std::string& name);
  Linked variable(size_t unit, const Declaration& declared) const;

  // A name for users: "FILE:NAME" where the name alone would mean something else, or be ambiguous.
  std::string name_of(const FunctionSyntax& function) const;
  std::string name_of(const Linked& variable) const;
  std::vector<std::string> variable_names() const;

  // By such names. Both throw PP_ERROR_NOT_FOUND.
  const FunctionSyntax& find_function(const std::string& name);
  Linked find_variable(const std::string& name) const;

  // Whether `&name` may stand anywhere in the module.
  bool is_addressed(const std::string& name) const { return addressed_.contains(name); }

 private:
  // Who has a name: the one file whose definition all share, and those with a `static` one.
  struct Owners {
    std::optional<size_t> external;
    std::vector<size_t> internal;
  };
  using Names = std::map<std::string, Owners>;

  void link(size_t unit);
  void note_addresses();
  std::string qualified(const Names& names, const std::string& name, size_t unit) const;
  std::vector<std::string> all_names(const Names& names) const;
  size_t owner_of(const Names& names, const std::string& name, std::string_view kind) const;

  std::vector<Token> tokens_;
  std::deque<Parser> units_;
  std::vector<std::string> paths_;
  Names functions_;
  Names variables_;
  std::set<std::string> addressed_;
};

}  // namespace pp::compiler::frontend
