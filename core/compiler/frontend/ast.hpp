// C as it was written. Nothing is checked or resolved here, so that what is never used costs
// nothing. Nodes live in the parser's arenas and point at each other freely.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "ir/stmt.hpp"

namespace pp::compiler::frontend {

struct TypeSyntax;

enum class NodeKind : uint8_t {
  Number,
  Character,
  String,
  Name,
  Unary,      // + - ! ~
  Deref,      // *operands[0]
  AddressOf,  // &operands[0]
  Prefix,     // ++ or --
  Postfix,
  Binary,  // && || and the comma too
  Assign,  // `text` is "=", "+=" and so on
  Conditional,
  Cast,
  Sizeof,  // of `type`
  Alignof,
  Call,  // operands[0] is the function
  Index,
  Unsupported,  // `text` is the diagnostic
};

// An expression.
struct Node {
  NodeKind kind = NodeKind::Name;
  Position position;  // of its operator; of a call or a subscript: where it starts
  std::string text;
  std::vector<const Node*> operands;
  const TypeSyntax* type = nullptr;
  size_t depth = 1;
  bool has_assignment = false;  // anywhere inside
  bool has_call = false;
};

enum class Storage : uint8_t { None, Typedef, Static, Extern, Enumerator };

struct Declaration {
  std::string name;
  Position position;
  const TypeSyntax* type = nullptr;
  Storage storage = Storage::None;
  const Node* initializer = nullptr;  // of an enumerator: the latest one in its list, if any
  int64_t increment = 0;              // of an enumerator: what it adds to `initializer`
};

enum class TypeForm : uint8_t {
  Basic,
  Named,  // by a typedef
  Enum,
  Record,
  Pointer,
  Array,
  Function,
  Typeof,
  Unsupported,  // `name` is the diagnostic
};

struct TypeSyntax {
  TypeForm form = TypeForm::Basic;
  Position position;
  Type scalar = Type::I32;
  bool is_plain_char = false;
  bool is_const = false;
  bool is_variadic = false;
  std::string name;
  const TypeSyntax* inner = nullptr;  // what is pointed to, held or returned
  const Node* operand = nullptr;      // an array's length, or typeof's expression
  std::vector<Declaration> members;   // parameters or enumerators
};

enum class Construct : uint8_t {
  Standalone,   // has no statement and no effect: barrier, update, wait
  Transparent,  // means just its statement: single, master, data
  Region,
  Loop,  // alone or combined
  Critical,
  Atomic,
};

struct ClauseItem {
  std::string name;
  Position position;
  bool is_section = false;
};

struct Clause {
  std::string name;
  Position position;
  ReduceOp op = ReduceOp::Add;
  std::vector<ClauseItem> items;   // of the clauses that decide how variables are shared
  const Node* argument = nullptr;  // of collapse, and of a clause that sizes a team
  std::string modifier;            // the `parallel` of `if(parallel: n > 9)`
  int64_t count = 0;               // of tile's sizes
};

struct Directive {
  std::string name;  // "omp parallel for"
  Position position;
  Construct construct = Construct::Standalone;
  std::vector<Clause> clauses;

  bool has_word(std::string_view word) const;
  const Clause* find(std::string_view clause) const;
};

enum class StatementKind : uint8_t {
  Compound,  // also the empty statement
  Expression,
  Declarations,
  StaticAssert,
  If,
  Switch,  // `children` are its statements and labels
  Label,   // `case value:`, or `default:` if there is no value
  For,     // also `while`
  Do,
  Break,
  Continue,
  Return,
  Directive,
};

struct Statement {
  StatementKind kind = StatementKind::Compound;
  Position position;
  const Node* value = nullptr;  // or the condition
  const Node* step = nullptr;
  const Statement* init = nullptr;
  const Statement* body = nullptr;
  const Statement* otherwise = nullptr;
  std::vector<const Statement*> children;
  std::vector<Declaration> declarations;
  const Directive* directive = nullptr;
  std::string text;  // a static assertion's message, or a loop's keyword
};

struct FunctionSyntax {
  Declaration declaration;
  size_t first_token = 0;
  bool has_directives = false;
  // Once the body has been parsed.
  const Statement* body = nullptr;
  std::set<std::string> assigned_names;
};

struct TopLevel {
  std::map<std::string, Declaration> declarations;
  std::map<std::string, FunctionSyntax> functions;
  std::vector<std::string> function_order;
  std::vector<const Statement*> assertions;
  std::set<std::string> thread_private;
};

}  // namespace pp::compiler::frontend
