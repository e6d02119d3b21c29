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
constexpr std::string_view kAttributeWords = "__attribute__ __attribute _Alignas __asm__ __asm";
constexpr std::string_view kOtherTypeWords = "struct union enum _Atomic";

TypeSyntax unsupported_type(const Position& position, std::string message) {
  return {.form = TypeForm::Unsupported, .position = position, .name = std::move(message)};
}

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
    return unsupported_type(position, cat("the type '", written, "' is not supported"));
  } else {
    throw SourceError(position, cat("syntax error: '", written, "' is not a type"));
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

// Gives the name of an attribute that would change what the program computes, if there is one.
std::optional<std::string> Parser::skip_attributes() {
  std::optional<std::string> significant;
  while (at_any(kAttributeWords)) {
    next();
    const size_t first = next_;
    skip_brackets();
    for (size_t i = first; i < next_; i++) {
      if (is_among(tokens_[i].text,
                   "vector_size __vector_size__ ext_vector_type mode __mode__ cleanup packed "
                   "__packed__")) {
        significant = cat("the attribute '", tokens_[i].text, "' is not supported");
      }
    }
  }
  return significant;
}

Parser::Specifiers Parser::parse_specifiers(bool is_parameter) {
  const NestingGuard guard = nest();
  Specifiers specifiers;
  Position position = peek().position;
  std::vector<std::string> words;
  std::optional<TypeSyntax> type;
  std::optional<std::string> refusal;
  bool is_const = false;
  while (peek().kind == TokenKind::Word) {
    const bool has_type = type || !words.empty();
    position = has_type || refusal ? position : peek().position;
    if (at_any(kAttributeWords)) {
      const std::optional<std::string> attribute = skip_attributes();
      refusal = attribute ? attribute : refusal;
    } else if (at_any(kStorageWords)) {
      const std::string& word = next().text;
      specifiers.storage = word == "typedef"  ? Storage::Typedef
                           : word == "extern" ? Storage::Extern
                                              : Storage::Static;
    } else if (at_any(kConstWords) || at_any(kIgnoredQualifiers) || at_any(kIgnoredSpecifiers)) {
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
      type = parse_tagged_type();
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

TypeSyntax Parser::parse_tagged_type() {
  const Token& keyword = next();
  const std::optional<std::string> refusal = skip_attributes();
  const std::string tag = at("{") ? "" : expect_identifier().text;
  if (keyword.text != "enum") {
    if (at("{")) {
      skip_brackets();
    }
    return {.form = TypeForm::Record, .position = keyword.position, .name = keyword.text};
  }
  if (at("{")) {
    TypeSyntax type{.form = TypeForm::Enum, .position = keyword.position};
    type.members = parse_enumerators();
    if (const std::optional<std::string> attribute = refusal ? refusal : skip_attributes()) {
      type = unsupported_type(keyword.position, *attribute);
    }
    scopes_.back().enums[tag] = add(std::move(type));
  }
  for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
    if (const auto found = scope->enums.find(tag); found != scope->enums.end()) {
      return {.form = TypeForm::Typeof, .position = keyword.position, .inner = found->second};
    }
  }
  return unsupported_type(keyword.position, cat("unknown type 'enum ", tag, '\''));
}

std::vector<Declaration> Parser::parse_enumerators() {
  expect("{");
  std::vector<Declaration> enumerators;
  Declaration enumerator{.storage = Storage::Enumerator};
  do {
    enumerator.position = peek().position;
    enumerator.name = expect_identifier().text;
    skip_attributes();
    if (accept("=")) {
      enumerator.initializer = parse_conditional();
      enumerator.increment = 0;
    }
    scopes_.back().is_typedef[enumerator.name] = false;
    enumerators.push_back(enumerator);
    enumerators_.push_back(enumerator);
    enumerator.increment++;
  } while (accept(",") && !at("}"));
  expect("}");
  return enumerators;
}

// The name is empty if the declarator is abstract.
Declaration Parser::parse_declarator(const Specifiers& specifiers) {
  Declaration declaration{
      .position = peek().position, .type = specifiers.type, .storage = specifiers.storage};
  std::vector<TypeSyntax> derivations;
  parse_derivations(declaration, derivations);
  NestingGuard::check(derivations.size(), kMaxNesting, declaration.position);
  for (auto derived = derivations.rbegin(); derived != derivations.rend(); ++derived) {
    derived->inner = declaration.type;
    declaration.type = add(std::move(*derived));
  }
  if (const std::optional<std::string> refusal = skip_attributes()) {
    declaration.type = add(unsupported_type(declaration.position, *refusal));
  }
  return declaration;
}

// Lists pointers, arrays and functions in the order in which one says them, from the name outwards.
void Parser::parse_derivations(Declaration& declaration, std::vector<TypeSyntax>& derivations) {
  const NestingGuard guard = nest();
  skip_attributes();
  if (at("&")) {
    throw SourceError(peek().position, "a reference is C++, which is not supported; use a pointer");
  }
  if (at("*")) {
    TypeSyntax pointer{.form = TypeForm::Pointer, .position = next().position};
    for (skip_attributes(); at_any(kConstWords) || at_any(kIgnoredQualifiers); skip_attributes()) {
      pointer.is_const |= is_among(next().text, kConstWords);
    }
    parse_derivations(declaration, derivations);
    derivations.push_back(std::move(pointer));
    return;
  }
  if (at_identifier()) {
    declaration.position = peek().position;
    declaration.name = next().text;
  } else if (at("(") && (at_any("* ( [", 1) || (at_identifier(1) && !at_type_name(1)))) {
    next();
    parse_derivations(declaration, derivations);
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
  declarations = std::exchange(enumerators_, {});
  for (Declaration declaration = std::move(first); declaration.type != nullptr;) {
    if (declaration.name.empty()) {
      expected("a name");
    }
    scopes_.back().is_typedef[declaration.name] = declaration.storage == Storage::Typedef;
    if (accept("=")) {
      declaration.initializer = parse_initializer();
    }
    declarations.push_back(declaration);
    declaration = accept(",") ? parse_declarator(specifiers) : Declaration{};
  }
  expect(";");
}

const Node* Parser::parse_initializer() {
  if (!at("{")) {
    return parse_assignment();
  }
  const Position position = peek().position;
  skip_brackets();
  return unsupported(position, "an initialiser in braces is not supported; remove the braces");
}

}  // namespace pp::compiler::frontend
