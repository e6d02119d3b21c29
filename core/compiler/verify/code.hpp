// A stretch of the source made ready for the checking interpreter: variables have slots, and
// accesses have numbers.
#pragma once

#include "analysis/reductions.hpp"
#include "verify/promises.hpp"

namespace pp::compiler::checking {

// A place in the source that accesses an array, or a scalar that is under `atomic`.
struct Site {
  Position position;
  Variable variable;
  Expr index;  // null for a scalar
  Type type = Type::Void;
  const Stmt* stmt = nullptr;  // null for a plain read
  bool is_atomic = false;
  bool is_update = false;          // either half of one
  std::optional<Combine> combine;  // of an atomic update whose order does not show in its target
};

struct Term {
  const ExprNode* node = nullptr;
  int slot = -1;
  int site = -1;
  int ulps = 0;  // of a Call
  std::vector<Term> operands;
};

struct Step {
  const Stmt* stmt = nullptr;
  int slot = -1;
  int old = -1;
  int site = -1;
  Term index;
  Term value;  // of a For: its count
  std::vector<Step> body;
  std::vector<Step> otherwise;

  // Of a marked loop.
  std::unique_ptr<Promises> promises;
  Term promise;
  std::vector<int> sums;      // floating scalars whose updates may be regrouped
  std::vector<int> sections;  // pointers that are listed as reductions
};

class Code {
 public:
  explicit Code(const Block& block);

  const std::vector<Step>& steps() const { return steps_; }
  const std::vector<Site>& sites() const { return sites_; }
  const std::vector<Variable>& variables() const { return variables_; }  // by slot
  const std::vector<int>& written() const { return written_; }           // pointers, by slot
  int find_slot(const Variable& variable) const;                         // -1 if it has none

  // What a statement may change, by slot.
  struct Effects {
    std::vector<int> variables;
    std::vector<int> arrays;
    bool breaks = false;
  };
  const Effects& effects_of(const Stmt& stmt);

  // Tests of a number from an atomic counter that have been seen to go both ways.
  std::unordered_set<const Stmt*> order_tests;

 private:
  struct Context {
    VariableSet reduced;
    VariableSet shared;  // scalars under `atomic` that the marked loop's iterations share
    bool is_in_marked_loop = false;
  };

  int slot_of(const Variable& variable);
  int add_site(Site site);
  Term prepare(const Expr& expr, const Stmt& in, const Context& context);
  std::vector<Step> prepare(const Block& block, const Context& context);
  Step prepare(const Stmt& stmt, const Context& outside);
  void prepare_marked_loop(Step& step, Context& context);

  std::vector<Variable> variables_;
  std::unordered_map<const VariableInfo*, int> slots_;
  std::vector<Site> sites_;
  std::unordered_map<const Stmt*, Effects> effects_;
  std::vector<Step> steps_;
  std::vector<int> written_;
};

// The variable that the user wrote in a counted loop's header, or null.
Variable counter_of(const Stmt& loop);

}  // namespace pp::compiler::checking
