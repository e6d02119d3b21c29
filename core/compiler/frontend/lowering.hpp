// Checks a function's syntax tree and turns it into IR. Its parts are in lower_*.cpp.
#pragma once

#include <deque>
#include <unordered_map>
#include <utility>

#include "frontend/c_type.hpp"
#include "frontend/parser.hpp"
#include "ir/walk.hpp"

namespace pp::compiler::frontend {

// Good for one use: after an error, its state is meaningless.
class Lowering {
 public:
  explicit Lowering(Parser& parser) : parser_(parser) {}

  Function lower_entry(const FunctionSyntax& function);

 private:
  struct Symbol {
    Value value;  // of a typedef: just the type
    bool is_type = false;
    bool is_parameter = false;
  };
  using Scope = std::unordered_map<std::string, Symbol>;

  // A construct that `break`, `continue` or `return` may leave, or may not.
  struct Enclosure {
    bool takes_break = false;
    int break_label = -1;     // none for a real loop, which has the IR's Break
    int continue_label = -1;  // none for what is not a loop
    std::string barrier;      // if it may not be left: what to call it
  };

  // One call being inlined, or the entry point; at the bottom, the file's scope.
  struct Frame {
    const FunctionSyntax* function = nullptr;
    std::deque<Scope> scopes{1};
    std::vector<Enclosure> enclosures;
    CType result_type;
    Variable result;
    int return_label = -1;
    bool has_return = false;
    bool in_team = false;  // under one of its own directives that start threads
  };

  enum class AccRegion : uint8_t { None, Parallel, Kernels, Serial };

  // Whether the directives around a place leave several members at each level.
  struct Team {
    Expr has_gangs = boolean(true);
    Expr has_threads = boolean(true);
    Expr has_lanes = boolean(true);
  };

  // What directives say of one loop.
  struct LoopPlan {
    Marking marking = Marking::None;
    Expr promise;
    Clauses clauses;
    std::vector<Listed> linear;
  };

  // lowering.cpp
  Frame& frame() { return frames_.back(); }
  void emit(Stmt stmt) { block_.push_back(std::move(stmt)); }
  template <typename Action>
  Block collect(const Action& action) {
    Block outer = std::exchange(block_, {});
    action();
    return std::exchange(block_, std::move(outer));
  }
  bool can_evaluate(const Node& node);
  NestingGuard nest(const Position& position);
  void charge(size_t operations, const Position& position);
  Variable new_variable(const std::string& name, const CType& type, const Position& position);
  Value temporary(const Value& value, const Position& position);
  Value shareable(const Value& value, const Position& position);
  Expr unchanging(const Expr& value, const Position& position);
  static bool is_small(const Expr& expr);

  // lower_declaration.cpp
  CType resolve(const TypeSyntax& syntax);
  CType resolve_unqualified(const TypeSyntax& syntax);
  CType resolve_array(const TypeSyntax& syntax);
  CType resolve_parameter(const Declaration& parameter);
  const Symbol& look_up(const std::string& name, const Position& position);
  const Symbol* find_local(const std::string& name);
  Symbol define_global(const Declaration& declaration, const Position& use);
  void define(const Declaration& declaration, Symbol symbol);
  Variable define_variable(const Declaration& declaration, const CType& type);
  void declare(const Declaration& declaration);
  Value enumerator_value(const Declaration& enumerator);
  Expr integer_constant(const Node& node, std::string_view what);
  void check_assertion(const Statement& assertion);

  // lower_expression.cpp
  Value evaluate(const Node& node);
  Value value_of(const Node& node) { return decayed(evaluate(node)); }
  Expr condition_of(const Node& node) { return truth(value_of(node), node.position); }
  void discard(const Node& node);
  Value lower_chain(const Node& node);
  Value lower_binary(const Node& node, Value left);
  Value lower_logical(const Node& node, const Value& left);
  Value lower_conditional(const Node& node);
  Value lower_index(const Node& node);
  Value lower_address(const Node& node);
  Value lower_size_query(const Node& node);
  Value lower_assignment(const Node& node, bool is_used);
  Value target_of(const Node& node);
  Value assigned_value(const Node& node, const Value& target);
  void write(const Value& target, const Value& value, const Position& position);

  // lower_call.cpp
  Value lower_call(const Node& node);
  Value inline_call(const FunctionSyntax& callee, const Node& call);
  void bind_argument(const Declaration& parameter, const Value& argument, const Node& written,
                     const Node* formula);
  void enter(const FunctionSyntax& function, const Position& call);
  void lower_body();

  // lower_library.cpp
  Value lower_library_call(const std::string& name, const Node& call);
  std::vector<Expr> arithmetic_arguments(const Node& call, size_t count);
  Expr lower_math(std::string_view name, const Node& call);
  Expr lower_classification(std::string_view name, const Node& call);

  // lower_statement.cpp
  void lower(const Statement& statement);
  void lower_if(const Statement& statement);

  void lower_exit(const Statement& statement);
  void lower_return(const Statement& statement);
  void lower_for(const Statement& loop);
  void lower_do(const Statement& loop);
  Block lower_enclosed(const Statement& body, Enclosure enclosure);

  // lower_switch.cpp
  void lower_switch(const Statement& statement);

  // lower_directive.cpp
  void lower_directive(const Statement& statement);
  void lower_loop_directive(const Statement& statement);
  void enter_region(const Directive& directive);
  Marking marking_of(const Directive& directive) const;
  int64_t loops_covered(const Directive& directive);
  void add_clauses(const Directive& directive, LoopPlan& plan);
  Variable listed_variable(const Clause& clause, const ClauseItem& item);

  // lower_team.cpp
  void size_team(const Directive& directive);
  void set_default_threads(const Expr& count, const Position& position);
  Expr allows_several(const Clause& clause);
  Expr promise_of(const Directive& directive) const;

  // lower_atomic.cpp
  struct Exchange {
    Value before;
    Value after;
  };
  void lower_atomic(const Directive& directive, const Statement& body);
  void lower_atomic_capture(const Statement& body);
  Exchange atomic_update(const Node& node, bool may_overwrite);
  Exchange emit_atomic(const Value& target, const Expr& value, const Position& position);
  void capture(const Node& assignment, const Value& value);

  Parser& parser_;
  Block block_;
  std::deque<Frame> frames_{1};
  Scope globals_;
  VariableSet unchanging_;  // variables that keep their first value while they are in scope
  std::unordered_map<const Statement*, LoopPlan> plans_;
  AccRegion acc_region_ = AccRegion::None;
  Team team_;
  Variable default_has_threads_;  // once omp_set_num_threads has been seen
  size_t parallel_loops_ = 0;     // around what is being lowered
  size_t depth_ = 0;
  size_t operations_ = 0;
  int labels_ = 0;
};

}  // namespace pp::compiler::frontend
