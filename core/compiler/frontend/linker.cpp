#include "frontend/linker.hpp"

namespace pp::compiler::frontend {
namespace {

SourceError defined_twice(const Declaration& first, const Declaration& second) {
  return {second.position, cat('\'', second.name, "' is also defined at ", first.position.text(),
                               "; make one 'static', or remove it")};
}

// For certain, so that a `&` after these two tokens is a bitwise and.
bool ends_operand(const Token& before, const Token& last) {
  if (last.text == ")") {
    return before.kind == TokenKind::Number;  // Otherwise it may end a cast.
  }
  return last.kind == TokenKind::Punctuator
             ? last.text == "]"
             : last.kind != TokenKind::PragmaEnd && !is_among(last.text, "return else do");
}

std::string unqualified(const std::string& name) {
  return name.substr(name.rfind(':') + 1);
}

}  // namespace

Linker::Linker(std::vector<Token> tokens) : tokens_(std::move(tokens)) {
  std::vector<SourceError> errors;
  for (size_t first = 0, last = 0; last < tokens_.size(); last++) {
    if (const Token& end = tokens_[last]; end.kind == TokenKind::End) {
      try {
        units_.emplace_back(std::span(tokens_).subspan(first, last + 1 - first), units_.size());
        paths_.push_back(end.position.file ? *end.position.file : "");
        link(units_.size() - 1);
      } catch (const SourceError& error) {
        errors.push_back(error);
      }
      first = last + 1;
    }
  }
  if (!errors.empty()) {
    throw SourceError(errors);
  }
  note_addresses();
}

void Linker::link(size_t unit) {
  for (const auto& [name, function] : top_level(unit).functions) {
    const Declaration& declaration = function.declaration;
    Owners& owners = functions_[name];
    if (declaration.storage == Storage::Static) {
      owners.internal.push_back(unit);
      continue;
    }
    const Declaration& known =
        top_level(owners.external.value_or(unit)).functions.at(name).declaration;
    if (!owners.external || (known.is_inline && !declaration.is_inline)) {
      owners.external = unit;
    } else if (!declaration.is_inline) {
      throw defined_twice(known, declaration);
    }
  }
  for (const auto& [name, declaration] : top_level(unit).declarations) {
    if (!is_variable(declaration)) {
      continue;
    }
    Owners& owners = variables_[name];
    if (declaration.storage == Storage::Static) {
      owners.internal.push_back(unit);
      continue;
    }
    const Declaration& known = top_level(owners.external.value_or(unit)).declarations.at(name);
    if (!owners.external || rank_of(declaration) > rank_of(known)) {
      owners.external = unit;
    } else if (declaration.initializer != nullptr) {
      throw defined_twice(known, declaration);
    }
  }
}

void Linker::note_addresses() {
  for (size_t i = 2; i < tokens_.size(); i++) {
    if (tokens_[i].text == "&" && !ends_operand(tokens_[i - 2], tokens_[i - 1])) {
      while (tokens_[i + 1].text == "(") {
        i++;
      }
      addressed_.insert(tokens_[i + 1].text);
    }
  }
}

const FunctionSyntax* Linker::function(size_t unit, const std::string& name) {
  if (const FunctionSyntax* own = units_[unit].function(name)) {
    return own;
  }
  const auto declared = top_level(unit).declarations.find(name);
  if (declared != top_level(unit).declarations.end() &&
      (declared->second.storage == Storage::Static || is_variable(declared->second))) {
    return nullptr;
  }
  const auto owners = functions_.find(name);
  return owners != functions_.end() && owners->second.external
             ? units_[*owners->second.external].function(name)
             : nullptr;
}

Linked Linker::variable(size_t unit, const Declaration& declared) const {
  const auto own = top_level(unit).declarations.find(declared.name);
  if (own != top_level(unit).declarations.end() && own->second.storage == Storage::Static) {
    return {unit, &own->second};
  }
  const auto owners = variables_.find(declared.name);
  if (owners == variables_.end() || !owners->second.external) {
    return {unit, &declared};
  }
  const size_t owner = *owners->second.external;
  return {owner, &top_level(owner).declarations.at(declared.name)};
}

std::string Linker::qualified(const Names& names, const std::string& name, size_t unit) const {
  const auto found = names.find(name);
  if (found == names.end()) {
    return name;
  }
  const auto& [external, internal] = found->second;
  const bool is_plain =
      std::ranges::count(internal, unit) == 0 || (!external && internal.size() == 1);
  return is_plain ? name : cat(paths_[unit], ':', name);
}

std::string Linker::name_of(const FunctionSyntax& function) const {
  return qualified(functions_, function.declaration.name, function.unit);
}

std::string Linker::name_of(const Linked& variable) const {
  return qualified(variables_, variable.declaration->name, variable.unit);
}

std::vector<std::string> Linker::all_names(const Names& names) const {
  std::vector<std::string> all;
  for (const auto& [name, owners] : names) {
    if (owners.external) {
      all.push_back(name);
    }
    for (const size_t unit : owners.internal) {
      all.push_back(qualified(names, name, unit));
    }
  }
  return all;
}

std::vector<std::string> Linker::variable_names() const {
  return all_names(variables_);
}

size_t Linker::owner_of(const Names& names, const std::string& name, std::string_view kind) const {
  const std::string plain = unqualified(name);
  std::vector<size_t> matches;
  if (const auto found = names.find(plain); found != names.end()) {
    const auto& [external, internal] = found->second;
    if (external && plain == name) {
      return *external;
    }
    matches = internal;
    if (external) {
      matches.push_back(*external);
    }
    std::erase_if(matches, [&](size_t unit) {
      return !cat('/', paths_[unit], ':', plain).ends_with(plain == name ? name : '/' + name);
    });
  }
  if (matches.size() == 1) {
    return matches[0];
  }
  const std::vector<std::string> all = all_names(names);
  throw Error(PP_ERROR_NOT_FOUND,
              cat(units_.size() == 1 ? cat('\'', paths_[0], '\'') : "the module", " defines ",
                  matches.empty() ? "no " : "more than one ", kind, " '", name, "'; it defines ",
                  all.empty() ? "none" : join(all, ", ")));
}

const FunctionSyntax& Linker::find_function(const std::string& name) {
  return *units_[owner_of(functions_, name, "function")].function(unqualified(name));
}

Linked Linker::find_variable(const std::string& name) const {
  const size_t unit = owner_of(variables_, name, "variable");
  return {unit, &top_level(unit).declarations.at(unqualified(name))};
}

}  // namespace pp::compiler::frontend
