// C as it was written. Nothing is checked or resolved here, so that what is never used costs
// nothing. Nodes live in the parser's arenas and point at each other freely.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "ir/stmt.hpp"

namespace pp::compiler::frontend {

struct RecordSyntax;
struct TypeSyntax;

// A syntax error that is reported only if the code which holds it is reached.
using DeferredError = std::shared_ptr<const SourceError>;

enum class NodeKind : uint8_t {
  Number,
  Character,
  String,  // `text` is its bytes, without the final zero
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
  Member,           // operands[0].text; `p->m` is (*p).m
  Offsetof,         // in `type`, of what the operands designate
  Braces,           // an initialiser list
  Designated,       // one of its items: designators, and then the value
  Designator,       // .text or [operands[0]]
  CompoundLiteral,  // (type)operands[0]
  Unsupported,      // see `error`
};

// An expression, or an initialiser.
struct Node {
  NodeKind kind = NodeKind::Name;
  Position position;  // of its operator; of a call or a subscript: where it starts
  std::string text;
  std::vector<const Node*> operands;
  const TypeSyntax* type = nullptr;
  DeferredError error;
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
  const Node* initializer = nullptr;    // of an enumerator: the latest one in its list, if any
  int64_t increment = 0;                // of an enumerator: what it adds to `initializer`
  std::vector<const Node*> alignments;  // what `_Alignas` and attributes ask for
  size_t token = 0;                     // where in its file it starts
  bool is_inline = false;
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
  const RecordSyntax* record = nullptr;
};

// A struct or a union.
struct RecordSyntax {
  std::string name;  // "struct body", or else the name of its first typedef
  Position position;
  bool is_union = false;
  bool is_complete = false;
  bool is_file_scope = false;
  std::vector<Declaration> members;  // an anonymous struct or union has no name
  std::vector<const Node*> alignments;
  int64_t packing = 0;  // the limit that `#pragma pack` sets on alignment, if any
  DeferredError error;
};

// Whether it declares a variable, rather than a type, an enumerator or a function.
inline bool is_variable(const Declaration& declaration) {
  return declaration.storage != Storage::Typedef && declaration.storage != Storage::Enumerator &&
         declaration.type->form != TypeForm::Function;
}

// Among declarations of one variable, that with the highest rank decides.
inline int rank_of(const Declaration& declaration) {
  const bool lacks_length =
      declaration.type->form == TypeForm::Array && declaration.type->operand == nullptr;
  return declaration.initializer != nullptr
             ? 4
             : (declaration.storage == Storage::Extern ? 0 : 2) + (lacks_length ? 0 : 1);
}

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
  Error,  // see `error`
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
  DeferredError error;
};

struct FunctionSyntax {
  Declaration declaration;
  size_t unit = 0;  // the number of its file
  size_t first_token = 0;
  bool has_directives = false;
  // Once the body has been parsed.
  const Statement* body = nullptr;
  std::set<std::string> assigned_names;  // these include the next
  std::set<std::string> addressed_names;
  std::map<std::string, size_t> first_statics;  // by name, the token of its first static variable
  std::set<std::string> doubtful_names;         // may be declared by statements that did not parse
};

struct TopLevel {
  std::map<std::string, Declaration> declarations;  // the most telling one of each name
  std::map<std::string, FunctionSyntax> functions;
  std::vector<std::string> function_order;
  std::vector<const Statement*> assertions;
  std::set<std::string> thread_private;
};

}  // namespace pp::compiler::frontend
