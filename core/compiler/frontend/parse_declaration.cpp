// Types and declarations. A type that we do not know or support parses all the same, and is an
// error only where it is used.
#include <limits>
#include <utility>

#include "frontend/parser.hpp"

namespace pp::compiler::frontend {
namespace {

constexpr std::string_view kBasicWords =
    "void _Bool char short int long float double signed __signed__ unsigned _Complex __complex__ "
    "_Imaginary __int128 __int128_t __uint128_t _Float16 __float128";
constexpr std::string_view kConstWords = "const __const __const__";
constexpr std::string_view kIgnoredQualifiers =
    "volatile __volatile__ restrict __restrict __restrict__";
constexpr std::string_view kIgnoredSpecifiers =
    "auto register inline __inline __inline__ _Noreturn __extension__";
constexpr std::string_view kStorageWords = "typedef static extern _Thread_local __thread";
constexpr std::string_view kOtherTypeWords = "struct union enum _Atomic";

TypeSyntax basic_type(std::vector<std::string> words, const Position& position) {
  const std::string written = join(words, " ");
  const auto take = [&](std::string_view word) { return std::erase(words, word); };
  if (take("_Complex") + take("__complex__") + take("_Imaginary") > 0) {
    return unsupported_type(position,
                            "complex numbers are not supported; keep the two parts separately");
  }
  const size_t unsigneds = take("unsigned");
  const size_t signs = unsigneds + take("signed") + take("__signed__");
  std::ranges::sort(words);
  const std::string rest = join(words, "-");
  if (rest == "double-long") {
    return unsupported_type(position, "'long double' is not supported; use 'double'");
  }
  TypeSyntax type{.position = position};
  const auto pick = [&](Type with_sign, Type without) {
    return unsigneds > 0 ? without : with_sign;
  };
  if (signs <= 1 && (rest.empty() || rest == "int")) {
    type.scalar = pick(Type::I32, Type::U32);
  } else if (signs <= 1 && is_among(rest, "long int-long long-long int-long-long")) {
    type.scalar = pick(Type::I64, Type::U64);
  } else if (signs <= 1 && is_among(rest, "short int-short")) {
    type.scalar = pick(Type::I16, Type::U16);
  } else if (signs <= 1 && rest == "char") {
    type.is_plain_char = signs == 0;
    const bool is_unsigned_here = type.is_plain_char && !std::numeric_limits<char>::is_signed;
    type.scalar = is_unsigned_here ? Type::U8 : pick(Type::I8, Type::U8);
  } else if (signs == 0 && is_among(rest, "float double")) {
    type.scalar = rest == "float" ? Type::F32 : Type::F64;
  } else if (signs == 0 && is_among(rest, "void _Bool")) {
    type.scalar = rest == "void" ? Type::Void : Type::Bool;
  } else if (words.size() == 1 && rest.starts_with('_') && rest != "_Bool") {
    return unsupported_type(position,
                            cat("the type '", written, "' is not supported; use a standard type"));
  } else {
    throw SourceError(position,
                      cat("syntax error: '", written, "' is not a type; remove one of the words"));
  }
  return type;
}

}  // namespace

bool Parser::at_typedef_name(size_t ahead) const {
  for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
    if (const auto found = scope->is_typedef.find(peek(ahead).text);
        found != scope->is_typedef.end()) {
      return found->second && peek(ahead).kind == TokenKind::Word;
    }
  }
  return false;
}

bool Parser::at_type_name(size_t ahead) const {
  return peek(ahead).kind == TokenKind::Word &&
         (at_any(kBasicWords, ahead) || at_any(kConstWords, ahead) ||
          at_any(kIgnoredQualifiers, ahead) || at_any(kOtherTypeWords, ahead) ||
          (at_any("typeof __typeof __typeof__", ahead) && at("(", ahead + 1)) ||
          at_typedef_name(ahead));
}

bool Parser::at_declaration() const {
  return at_type_name(0) || at_any(kStorageWords) || at_any(kIgnoredSpecifiers) ||
         at_any("__attribute__ __attribute _Alignas") || at_unknown_type();
}

// Whether the cursor is at an undeclared name that is used as only a type can be.
bool Parser::at_unknown_type() const {
  const auto declares = [&](const Scope& scope) { return scope.is_typedef.contains(peek().text); };
  if (!at_identifier() || std::ranges::any_of(scopes_, declares)) {
    return false;
  }
  if (scopes_.size() == 1 && at("(", 1) && at("*", 2)) {
    return true;
  }
  size_t ahead = 1;
  while (at("*", ahead)) {
    ahead++;
  }
  return at_identifier(ahead) || at_any(kConstWords, ahead) || at_any(kIgnoredQualifiers, ahead) ||
         (ahead > 1 && at_any(", )", ahead));
}

Parser::Specifiers Parser::parse_specifiers(bool is_parameter) {
  const NestingGuard guard = nest();
  Specifiers specifiers;
  Position position = peek().position;
  std::vector<std::string> words;
  std::optional<TypeSyntax> type;
  Attributes attributes;
  std::optional<std::string>& refusal = attributes.refusal;
  bool is_const = false;
  while (peek().kind == TokenKind::Word) {
    const bool has_type = type || !words.empty();
    position = has_type || refusal ? position : peek().position;
    if (at_any(kAttributeWords)) {
      parse_attributes(attributes);
    } else if (at_any("_Thread_local __thread")) {
      refusal = cat('\'', next().text, "' is not supported; declare the variable inside the loop");
    } else if (at_any(kStorageWords)) {
      const std::string& word = next().text;
      specifiers.storage = word == "typedef"  ? Storage::Typedef
                           : word == "extern" ? Storage::Extern
                                              : Storage::Static;
    } else if (at_any(kConstWords) || at_any(kIgnoredQualifiers) || at_any(kIgnoredSpecifiers)) {
      specifiers.is_inline |= at_any("inline __inline __inline__");
      is_const |= is_among(next().text, kConstWords);
    } else if (accept("_Atomic")) {
      refusal = "'_Atomic' is not supported; use '#pragma omp atomic'";
      if (at("(")) {
        skip_brackets();
        type.emplace();
      }
    } else if (at_any(kBasicWords) && (!type || type->form == TypeForm::Unsupported)) {
      words.push_back(next().text);
    } else if (!has_type && at_any("struct union enum")) {
      type = parse_tagged_type(specifiers);
    } else if (!has_type && at_any("typeof __typeof __typeof__") && at("(", 1)) {
      type = parse_typeof();
    } else if (!has_type && at_typedef_name(0)) {
      type = TypeSyntax{.form = TypeForm::Named, .position = position, .name = next().text};
    } else if (!has_type && (at_unknown_type() || (is_parameter && at_identifier()))) {
      type = unsupported_type(
          position, cat("unknown type '", next().text, "'; include the header that defines it"));
    } else {
      break;
    }
  }
  if (refusal) {
    type = unsupported_type(position, *refusal);
  } else if (!type) {
    type = basic_type(words, position);
  }
  type->is_const = is_const;
  specifiers.type = add(std::move(*type));
  specifiers.alignments = std::move(attributes.alignments);
  return specifiers;
}

TypeSyntax Parser::parse_typeof() {
  TypeSyntax type{.form = TypeForm::Typeof, .position = next().position};
  expect("(");
  if (at_type_name(0)) {
    type.inner = parse_type_name();
  } else {
    type.operand = parse_expression();
  }
  expect(")");
  return type;
}

// The name is empty if the declarator is abstract.
Declaration Parser::parse_declarator(const Specifiers& specifiers) {
  Declaration declaration{.position = peek().position,
                          .type = specifiers.type,
                          .storage = specifiers.storage,
                          .token = next_,
                          .is_inline = specifiers.is_inline};
  std::vector<TypeSyntax> derivations;
  Attributes attributes{.alignments = specifiers.alignments};
  parse_derivations(declaration, derivations, attributes);
  NestingGuard::check(derivations.size(), kMaxNesting, declaration.position);
  for (auto derived = derivations.rbegin(); derived != derivations.rend(); ++derived) {
    derived->inner = declaration.type;
    declaration.type = add(std::move(*derived));
  }
  parse_attributes(attributes);
  if (attributes.refusal) {
    declaration.type = add(unsupported_type(declaration.position, *attributes.refusal));
  }
  declaration.alignments = std::move(attributes.alignments);
  if (specifiers.untagged != nullptr && specifiers.storage == Storage::Typedef &&
      derivations.empty() && specifiers.untagged->name.ends_with('}')) {
    specifiers.untagged->name = declaration.name;
  }
  return declaration;
}

// Lists pointers, arrays and functions in the order in which one says them, from the name outwards.
void Parser::parse_derivations(Declaration& declaration, std::vector<TypeSyntax>& derivations,
                               Attributes& attributes) {
  const NestingGuard guard = nest();
  parse_attributes(attributes);
  if (at("&")) {
    throw SourceError(peek().position, "a reference is C++, which is not supported; use a pointer");
  }
  if (at("*")) {
    TypeSyntax pointer{.form = TypeForm::Pointer, .position = next().position};
    for (parse_attributes(attributes); at_any(kConstWords) || at_any(kIgnoredQualifiers);
         parse_attributes(attributes)) {
      pointer.is_const |= is_among(next().text, kConstWords);
    }
    parse_derivations(declaration, derivations, attributes);
    derivations.push_back(std::move(pointer));
    return;
  }
  if (at_identifier()) {
    declaration.position = peek().position;
    declaration.name = next().text;
  } else if (at("(") && (at_any("* ( [", 1) || (at_identifier(1) && !at_type_name(1)))) {
    next();
    parse_derivations(declaration, derivations, attributes);
    expect(")");
  }
  while (at_any("[ (")) {
    derivations.push_back(at("[") ? parse_array_suffix() : parse_parameters());
  }
}

TypeSyntax Parser::parse_array_suffix() {
  TypeSyntax array{.form = TypeForm::Array, .position = next().position};
  while (at("static") || at_any(kConstWords) || at_any(kIgnoredQualifiers)) {
    next();
  }
  if (at("*") && at("]", 1)) {
    next();
  } else if (!at("]")) {
    array.operand = parse_assignment();
  }
  expect("]");
  return array;
}

// The names of an old-style list have no type yet.
TypeSyntax Parser::parse_parameters() {
  TypeSyntax function{.form = TypeForm::Function, .position = next().position};
  if (at("void") && at(")", 1)) {
    next();
  }
  if (accept(")")) {
    return function;
  }
  scopes_.emplace_back();
  do {
    if (accept("...")) {
      function.is_variadic = true;
      break;
    }
    if (at_identifier() && !at_typedef_name(0) && at_any(", )", 1)) {
      function.members.push_back({.name = peek().text, .position = peek().position});
      next();
    } else if (at_declaration() || at_identifier()) {
      function.members.push_back(parse_declarator(parse_specifiers(true)));
      scopes_.back().is_typedef[function.members.back().name] = false;
    } else {
      expected("a parameter");
    }
  } while (accept(","));
  scopes_.pop_back();
  expect(")");
  return function;
}

const TypeSyntax* Parser::parse_type_name() {
  const Declaration declaration = parse_declarator(parse_specifiers(true));
  if (!declaration.name.empty()) {
    throw SourceError(declaration.position,
                      cat("syntax error: expected ')' but found '", declaration.name, '\''));
  }
  return declaration.type;
}

// Goes on from the first declarator, which has no type if there is none, to the semicolon.
void Parser::finish_declaration(const Specifiers& specifiers, Declaration first,
                                std::vector<Declaration>& declarations) {
  declarations = std::exchange(embedded_, {});
  for (Declaration declaration = std::move(first); declaration.type != nullptr;) {
    if (declaration.name.empty()) {
      expected("a name");
    }
    scopes_.back().is_typedef[declaration.name] = declaration.storage == Storage::Typedef;
    if (function_ != nullptr && declaration.storage == Storage::Static) {
      function_->first_statics.emplace(declaration.name, declaration.token);
    }
    if (accept("=")) {
      declaration.initializer = parse_initializer();
    }
    declarations.push_back(declaration);
    declaration = accept(",") ? parse_declarator(specifiers) : Declaration{};
  }
  expect(";");
}

}  // namespace pp::compiler::frontend
