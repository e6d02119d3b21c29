#include "stencil/foresee.hpp"

#include <algorithm>

#include "analysis/pointers.hpp"
#include "analysis/typical.hpp"

namespace pp::compiler::stencil {
namespace {

// Far past any cache in two and three dimensions.
constexpr int64_t kTypicalExtents[] = {1 << 26, 8192, 512};
constexpr int kMostTrips = 6;  // until pointers that rotate are back

struct Typical {
  Nest nest;
  Arguments arguments;
  Facts facts;
};

class Trial {
 public:
  explicit Trial(const Program& program) : program_(program) {}

  // Throws Error.
  std::vector<Call> run(const Stmt& loop) {
    for (int trip = 0; trip < kMostTrips; trip++) {
      std::ranges::for_each(loop.body, [&](const Stmt& stmt) { follow(stmt); });
      const auto is_back = [&](const Variable& pointer) { return target_of(pointer) == pointer; };
      if (!calls_.empty() && std::ranges::all_of(arrays_, is_back)) {
        return calls_;
      }
    }
    throw Obstacle("its launches do not repeat");
  }

 private:
  Variable target_of(const Variable& pointer) const {
    const auto moved = targets_.find(whole_of(pointer));
    return moved == targets_.end() ? whole_of(pointer) : moved->second;
  }

  void follow(const Stmt& stmt) {
    if (stmt.kind == StmtKind::Launch) {
      add_call(program_.loops[stmt.site]);
    } else if (stmt.kind == StmtKind::Assign && stmt.variable->is_pointer && stmt.value->variable) {
      targets_[stmt.variable] = target_of(stmt.value->variable);
    } else if (is_loop(stmt)) {
      throw Obstacle("it holds another loop");
    }
  }

  void add_call(const Loop& loop) {
    if (!loop.parallel) {
      throw Obstacle("it holds serial code");
    }
    Typical& typical = typicals_.emplace_back(
        Typical{make_nest(loop, *loop.parallel, no_sharing(loop), program_.fp)});
    const Nest& nest = typical.nest;
    typical.nest.divisions.clear();  // a made-up divisor may be zero
    rank_ = rank_ > 0 ? rank_ : std::min<size_t>(nest.loops.size(), 3);
    typical.arguments = typical_arguments(nest, kTypicalExtents[rank_ - 1]);
    typical.facts = find_facts(nest, typical.arguments);
    Call call{&nest, &typical.arguments, &typical.facts, std::vector<int>(nest.results_binding)};
    for (int i = 0; i < nest.pointer_count(); i++) {
      const Variable target = target_of(nest.arrays[i].pointer);
      arrays_.insert(target);
      call.bindings[nest.arrays[i].binding] =
          static_cast<int>(std::ranges::find(arrays_, target) - arrays_.begin());
    }
    for (const Input& input : nest.inputs) {
      const auto is_same = [&](const Expr& known) { return same(known, input.source); };
      call.values.push_back(
          static_cast<int>(std::ranges::find_if(values_, is_same) - values_.begin()));
      values_.push_back(input.source);
    }
    calls_.push_back(std::move(call));
  }

  const Program& program_;
  std::deque<Typical> typicals_;
  std::vector<Call> calls_;
  size_t rank_ = 0;
  Renaming targets_;  // of the pointers that have moved
  VariableSet arrays_;
  std::vector<Expr> values_;
};

}  // namespace

std::deque<TimeLoop> foresee_time_loops(const Program& program) {
  std::deque<TimeLoop> found;
  for_each_stmt(program.host, [&](const Stmt& stmt) {
    try {
      if (is_loop(stmt)) {
        found.emplace_back(Trial(program).run(stmt));
      }
    } catch (const Error&) {
      return;  // It is no stencil, or made-up arguments do not suit it.
    }
  });
  return found;
}

}  // namespace pp::compiler::stencil
