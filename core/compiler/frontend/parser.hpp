// A recursive-descent parser. Its parts are in parse_*.cpp.
#pragma once

#include <deque>
#include <optional>
#include <span>
#include <unordered_map>

#include "frontend/ast.hpp"
#include "frontend/limits.hpp"
#include "frontend/packing.hpp"
#include "frontend/token.hpp"

namespace pp::compiler::frontend {

constexpr std::string_view kAttributeWords = "__attribute__ __attribute _Alignas __asm__ __asm";

inline TypeSyntax unsupported_type(const Position& position, std::string message) {
  return {.form = TypeForm::Unsupported, .position = position, .name = std::move(message)};
}

class Parser {
 public:
  // Reads the top level, and steps over the functions' bodies. The tokens must outlive it.
  Parser(std::span<const Token> tokens, size_t unit);

  const TopLevel& top_level() const { return top_level_; }

  // The definition of that name with its body parsed, or null.
  const FunctionSyntax* function(const std::string& name);

 private:
  struct Attributes {
    std::optional<std::string> refusal;  // of one that would change what the program computes
    std::vector<const Node*> alignments;
  };
  struct Specifiers {
    const TypeSyntax* type = nullptr;
    Storage storage = Storage::None;
    bool is_inline = false;
    std::vector<const Node*> alignments;
    RecordSyntax* untagged = nullptr;  // a record that they define with no tag
  };
  struct Scope {
    std::unordered_map<std::string, bool> is_typedef;
    std::unordered_map<std::string, const TypeSyntax*> enums;
    std::unordered_map<std::string, RecordSyntax*> records;
  };

  // parser.cpp
  const Token& peek(size_t ahead = 0) const;
  const Token& next();
  bool at(std::string_view text, size_t ahead = 0) const;
  bool at_any(std::string_view words, size_t ahead = 0) const;
  bool at_identifier(size_t ahead = 0) const;
  bool accept(std::string_view text);
  void expect(std::string_view text);
  const Token& expect_identifier();
  [[noreturn]] void expected(std::string_view what) const;
  void skip_brackets();
  void skip_statement();
  // Runs `parse`. After an error, gives that, and puts the cursor back where it was.
  template <typename Action>
  DeferredError attempt(const Action& parse) {
    const size_t start = next_;
    const size_t scopes = scopes_.size();
    try {
      parse();
      return nullptr;
    } catch (const SourceError& error) {
      next_ = start;
      scopes_.resize(scopes);
      return std::make_shared<const SourceError>(error);
    }
  }
  NestingGuard nest() { return {depth_, kMaxNesting, peek().position}; }
  void parse_external_declaration();
  void parse_definition(Declaration declaration);
  void add_global(const Declaration& declaration);

  // parse_declaration.cpp
  bool at_typedef_name(size_t ahead) const;
  bool at_type_name(size_t ahead) const;
  bool at_declaration() const;
  bool at_unknown_type() const;
  Specifiers parse_specifiers(bool is_parameter = false);
  TypeSyntax parse_typeof();
  Declaration parse_declarator(const Specifiers& specifiers);
  void parse_derivations(Declaration& declaration, std::vector<TypeSyntax>& derivations,
                         Attributes& attributes);
  TypeSyntax parse_array_suffix();
  TypeSyntax parse_parameters();
  const TypeSyntax* parse_type_name();
  void finish_declaration(const Specifiers& specifiers, Declaration first,
                          std::vector<Declaration>& declarations);
  const TypeSyntax* add(TypeSyntax type) { return &types_.emplace_back(std::move(type)); }

  // parse_tagged.cpp
  void parse_attributes(Attributes& attributes);
  const Node* parse_alignment();
  TypeSyntax parse_tagged_type(Specifiers& specifiers);
  TypeSyntax parse_enum(const Token& keyword, const std::string& tag, Attributes attributes);
  std::vector<Declaration> parse_enumerators();
  RecordSyntax& find_record(const Token& keyword, const std::string& tag);
  void parse_members(RecordSyntax& record);

  // parse_initializer.cpp
  const Node* parse_initializer();
  const Node* parse_braces();
  void parse_designators(std::vector<const Node*>& designators);
  const Node* parse_offsetof(const Position& position);

  // parse_expression.cpp
  const Node* parse_expression();
  const Node* parse_assignment();
  const Node* parse_conditional();
  const Node* parse_binary(int min_precedence);
  const Node* parse_unary();
  const Node* parse_size_query();
  const Node* parse_postfix(const Node* operand);
  const Node* parse_call(const Node* callee);
  const Node* parse_primary();
  const Node* parse_string();
  bool at_cast() const;
  const Node* add(NodeKind kind, const Token& token, std::vector<const Node*> operands = {},
                  const TypeSyntax* type = nullptr);
  const Node* unsupported(const Position& position, const std::string& message);
  const Node* unsupported(const Position& position, DeferredError error);

  // parse_statement.cpp
  const Statement* parse_statement(bool is_body = true);
  const Statement* parse_block_item();
  const Statement* parse_or_skip_item();
  const Statement* parse_compound();
  const Statement* parse_declarations();
  const Statement* parse_static_assert();
  const Statement* parse_if();
  const Statement* parse_switch();
  const Statement* parse_for();
  const Statement* parse_while();
  const Statement* parse_do();
  const Statement* parse_jump();
  const Node* parse_condition();
  Statement& add(StatementKind kind, const Position& position);

  // parse_directive.cpp
  const Statement* parse_directive_statement(bool is_body);
  void parse_file_scope_directive();
  const Directive* parse_directive();
  Clause parse_clause(const Directive& directive, std::string_view allowed);
  void parse_team_argument(Clause& clause);
  ReduceOp parse_reduction_operator();
  std::vector<ClauseItem> parse_clause_items();

  size_t unit_;
  Packing packing_;
  std::span<const Token> tokens_;
  size_t next_ = 0;
  size_t depth_ = 0;
  std::vector<Scope> scopes_{1};
  // Enumerators, and a block's records, that were met since the last declaration ended.
  std::vector<Declaration> embedded_;
  FunctionSyntax* function_ = nullptr;  // whose body is being parsed
  size_t skipped_ = 0;                  // of its statements
  TopLevel top_level_;
  std::deque<Node> nodes_;
  std::deque<TypeSyntax> types_;
  std::deque<RecordSyntax> records_;
  std::deque<Statement> statements_;
  std::deque<Directive> directives_;
};

}  // namespace pp::compiler::frontend
