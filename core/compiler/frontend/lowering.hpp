// Checks a function's syntax tree and turns it into IR. Its parts are in lower_*.cpp.
#pragma once

#include <deque>
#include <unordered_map>
#include <utility>

#include "frontend/c_type.hpp"
#include "frontend/initializer.hpp"
#include "frontend/linker.hpp"
#include "frontend/private_copies.hpp"
#include "frontend/thread_storage.hpp"
#include "ir/walk.hpp"

namespace pp::compiler::frontend {

// What shows only once a function is lowered. It is then lowered again, with this in mind.
struct Lessons {
  std::set<const Declaration*> in_memory;    // scalars whose address is kept, or indexed
  std::set<const ClauseItem*> used_outside;  // private arrays that other code uses too
  bool takes_externals = false;              // as in SourceFile::lower
};

// The `x` of a statement that starts with `a = x`, or else null.
const Node* first_assigned_value(const Statement& statement);

// Good for one use.
class Lowering {
 public:
  Lowering(Linker& linker, Lessons& lessons)
      : linker_(linker), lessons_(lessons), file_scopes_(linker.unit_count()) {}

  // Nothing if it has added to the lessons.
  std::optional<Function> lower_entry(const FunctionSyntax& function);

  // The variable, and then what it starts out pointing into.
  std::vector<Global> lower_variable(const Linked& variable);

 private:
  struct Symbol {
    Value value;  // of a typedef: just the type
    bool is_type = false;
    bool is_parameter = false;
    bool has_failed = false;  // an error about it has been reported
    DeferredError refusal;    // of its type, which is an error only once it is used
    int64_t text_width = 0;   // of a list of strings: `value` holds them all, this far apart
  };
  using Scope = std::unordered_map<std::string, Symbol>;

  // A construct that `break`, `continue` or `return` may leave, or may not.
  struct Enclosure {
    bool takes_break = false;
    int break_label = -1;     // none for a real loop, which has the IR's Break
    int continue_label = -1;  // none for what is not a loop
    std::string barrier;      // if it may not be left: what to call it
  };

  // An error that may only follow from another, and is reported only if it is the first.
  struct Consequence : SourceError {
    using SourceError::SourceError;
  };

  // One call being inlined, or the entry point; or with no function, a file's scope.
  struct Frame {
    size_t unit = 0;
    const FunctionSyntax* function = nullptr;
    Position call;
    std::deque<Scope> scopes{1};
    std::vector<Enclosure> enclosures;
    CType result_type;
    Variable result;
    int return_label = -1;
    bool has_return = false;
    bool has_orphaned_loop = false;  // one that no region encloses
    bool merges_after_it = false;    // under `critical` or `atomic`
  };

  enum class AccRegion : uint8_t { None, Parallel, Kernels, Serial };

  // Whether the directives around a place leave several members at each level.
  struct Team {
    Expr has_gangs = boolean(true);
    Expr has_threads = boolean(true);
    Expr has_lanes = boolean(true);
  };

  // The directives around a place.
  struct Surroundings {
    AccRegion acc_region = AccRegion::None;
    Team team;
    bool in_region = false;
    int owner = 0;  // of what is declared there: see ThreadStorage
  };

  // What directives say of one loop.
  struct LoopPlan {
    Marking marking = Marking::None;
    Expr promise;
    Clauses clauses;
    std::vector<Listed> linear;
    std::vector<Listed> scanned;                     // in the plan of a `scan` directive
    std::vector<const ClauseItem*> private_objects;  // to declare afresh in its body
    std::vector<int> owners;                         // the teams that share it out
  };

  struct ModuleVariable {
    Global global;
    Value value;
  };

  // lowering.cpp
  Frame& frame() { return frames_.back(); }
  const TopLevel& top_level() { return linker_.top_level(frame().unit); }
  void emit(Stmt stmt);
  template <typename Action>
  Block collect(const Action& action) {
    Block outer = std::exchange(block_, {});
    action();
    return std::exchange(block_, std::move(outer));
  }
  template <typename Action>
  auto at_file_scope(size_t unit, const Action& action) {
    frames_.push_back({.unit = unit});
    auto result = action();
    frames_.pop_back();
    return result;
  }
  bool attempt(const std::function<void()>& action);
  void check_assertions(size_t unit);
  Parameter take_parameter(const Declaration& declaration);
  void define_command_line(const Declaration& count, const Declaration& words);
  void learn_escapes(const Function& function);
  NestingGuard nest(const Position& position);
  void charge(size_t operations, const Position& position);
  Variable new_variable(const std::string& name, const CType& type, const Position& position);
  Value temporary(const Value& value, const Position& position);
  Value shareable(const Value& value, const Position& position);
  Expr unchanging(const Expr& value, const Position& position);
  static bool is_small(const Expr& expr);
  bool call_may_change(const Expr& expr) const;
  bool may_change(const Block& effects, const Value& value) const;

  // lower_type.cpp
  CType resolve(const TypeSyntax& syntax);
  CType resolve_unqualified(const TypeSyntax& syntax);
  CType resolve_array(const TypeSyntax& syntax);
  CType resolve_parameter(const Declaration& parameter);
  CType resolve_typedef(const Declaration& declaration);
  CType resolve_record(const RecordSyntax& syntax);
  RecordType lay_out(const RecordSyntax& syntax);
  int64_t largest_alignment(const std::vector<const Node*>& requests);
  Value lower_offsetof(const Node& node);

  // lower_declaration.cpp
  const Symbol& look_up(const std::string& name, const Position& position);
  const Symbol& find_symbol(const std::string& name, const Position& position);
  const Symbol* find_local(const std::string& name);
  void define(const Declaration& declaration, Symbol symbol);
  Value define_variable(const Declaration& declaration, const CType& type);
  void declare_variable(const Declaration& declaration);
  std::optional<Symbol> unsupported_variable(const Declaration& declaration);
  void declare(const Declaration& declaration);
  Value enumerator_value(const Declaration& enumerator);
  Expr integer_constant(const Node& node, std::string_view what);
  void check_assertion(const Statement& assertion);

  // lower_global.cpp
  Symbol resolve_file_scope_name(const Declaration& declaration, const Position& use);
  Value linked_variable(const Declaration& declared);
  Value static_local(const Declaration& declaration);
  Value module_variable(const Declaration& declaration, const std::string& key,
                        const std::string& name);
  Value add_module_variable(Global global, const CType& type);
  static bool set_initial_bytes(Global& global, const Initializer& initializer);
  bool set_initial_target(Global& global, const Value& pointer);
  Value constant_table(const std::string& name, const Position& position,
                       const Initializer& initializer);
  Value lower_string(const Node& node);
  void add_texts(const Declaration& declaration, Symbol& symbol);
  std::optional<std::string> string_at(const Value& pointer) const;
  const Global* global_of(const Variable& variable) const;
  Value folded(Value value) const;
  std::vector<Global> globals_among(VariableSet variables) const;

  // lower_object.cpp
  using PairAction = std::function<void(const Value&, const Value&)>;
  Value new_object(const std::string& name, const CType& type, const Position& position);
  Value pinned(const Value& object, const Position& position);
  void for_each_scalar(const Value& first, const Value& second, const Position& position,
                       const PairAction& action);
  void copy_object(const Value& target, const Value& source, const Position& position);
  Initializer read_initializer(const CType& type, const Node& node);
  void initialize(const Value& object, Initializer initializer, const Position& position);
  Value lower_compound_literal(const Node& node);

  // lower_expression.cpp
  Value evaluate(const Node& node);
  Value value_of(const Node& node) { return decayed(folded(evaluate(node))); }
  Value convert(const Value& value, const CType& type, const Position& position,
                bool is_explicit = false);
  Value pinned_pointer(const Value& pointer, const Position& position);
  Expr condition_of(const Node& node) { return truth(value_of(node), node.position); }
  void discard(const Node& node);
  Value lower_chain(const Node& node);
  Value value_after(const Node& node, Value& earlier);
  Value lower_binary(const Node& node, Value left);
  Value lower_logical(const Node& node, const Value& left);
  Value lower_conditional(const Node& node);
  Value lower_arm(const Node& node, bool is_reachable);
  Value lower_index(const Node& node);
  Value lower_address(const Node& node);
  Value lower_size_query(const Node& node);
  Value lower_assignment(const Node& node, bool is_used);
  Value target_of(const Node& node);
  Value assigned_value(const Node& node, const Value& target);
  void write(const Value& target, const Value& value, const Position& position);

  // lower_repeat.cpp
  // As condition_of. `next` are the expressions that its branches start with, or null.
  Expr condition_before(const Node& test, const std::vector<const Node*>& next);
  bool only_computes(const Block& block) const;

  // lower_call.cpp
  Value lower_call(const Node& node);
  Value inline_call(const FunctionSyntax& callee, const Node& call);
  void bind_argument(const Declaration& parameter, const Value& argument, const Node& written,
                     const Node* formula);
  void check_prototype(const FunctionSyntax& callee);
  std::vector<CType> signature_of(const TypeSyntax& function);
  void enter(const FunctionSyntax& function, const Position& call);
  void lower_body();

  // lower_library.cpp
  friend class Library;
  Value lower_library_call(const std::string& name, const Node& call);
  Value lower_external_call(const Declaration& prototype, const Node& call);
  std::vector<Value> library_arguments(const Node& call, size_t skipped = 0);
  std::vector<Expr> arithmetic_arguments(const Node& call, size_t count);
  Expr lower_math(std::string_view name, const Node& call);
  Expr lower_classification(std::string_view name, const Node& call);

  // lower_statement.cpp
  void lower(const Statement& statement);
  void lower_item(const Statement& statement);
  void lower_if(const Statement& statement);
  void lower_exit(const Statement& statement);
  void lower_return(const Statement& statement);
  std::optional<int> program_end() const;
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
  void note_merge();

  // lower_scan.cpp
  void plan_scan(const Directive& directive, const Statement& loop);
  void lower_scan(const Statement& statement);

  // lower_sharing.cpp
  void add_clauses(const Directive& directive, LoopPlan& plan);
  void add_item(const Clause& clause, const ClauseItem& item, LoopPlan& plan);
  void add_private_object(const Clause& clause, const ClauseItem& item, const Value& object,
                          LoopPlan& plan);
  Block lower_with_private_copies(const Statement& body, Enclosure enclosure, const LoopPlan& plan);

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
  void lower_atomic_compare(const Statement& body);
  Exchange atomic_update(const Node& node, bool may_overwrite);
  Exchange emit_atomic(const Value& target, const Expr& value, const Position& position);
  void capture(const Node& assignment, const Value& value);

  Linker& linker_;
  Lessons& lessons_;
  Block block_;
  std::deque<Frame> frames_{1};
  std::vector<Scope> file_scopes_;
  std::unordered_map<const RecordSyntax*, CType> records_;
  std::unordered_map<std::string, ModuleVariable> module_variables_;  // by key
  std::unordered_map<Variable, const Global*> globals_;
  std::set<std::pair<size_t, const FunctionSyntax*>> checked_prototypes_;
  // Scalars and pointers that a call may assign: the module's, and those whose address is taken.
  std::unordered_map<Variable, const Declaration*> exposed_;
  VariableSet local_objects_;
  VariableSet outer_objects_;  // the module's arrays, and the caller's where the pointer stays put
  bool has_mixed_union_ = false;
  VariableSet unchanging_;  // variables that keep their first value while they are in scope
  std::unordered_map<const Node*, Value> repeats_;  // of what a condition has just computed
  std::unordered_map<const Statement*, LoopPlan> plans_;
  Surroundings around_;
  ThreadStorage thread_storage_;
  std::vector<PrivateCopy> private_copies_;
  std::vector<SourceError> errors_;
  size_t failures_ = 0;           // errors, with their repeats and consequences
  Variable default_has_threads_;  // once omp_set_num_threads has been seen
  size_t parallel_loops_ = 0;     // around what is being lowered
  size_t depth_ = 0;
  size_t operations_ = 0;
  int labels_ = 0;
};

}  // namespace pp::compiler::frontend
