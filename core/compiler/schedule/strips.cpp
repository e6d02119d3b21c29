#include "schedule/strips.hpp"

#include <algorithm>
#include <bit>

#include "analysis/liveness.hpp"
#include "schedule/lockstep.hpp"
#include "schedule/widen.hpp"

namespace pp::compiler {
namespace {

// Four of the widest vectors: enough to hide an addition's latency, and few enough for registers.
constexpr int64_t kStripBytes = 256;
// Several accumulators share those, but each keeps this much.
constexpr int64_t kMinStripBytes = 128;

// Of the stack, for the variables of one strip.
constexpr int64_t kMaxStripStack = 64 << 10;

Stmt simd_loop(const Variable& counter, const Expr& begin, const Expr& end, Block body) {
  Stmt loop = for_range(counter, begin, end, integer(1), std::move(body));
  const bool is_plain = !any_stmt(loop, [](const Stmt& stmt) {
    return stmt.kind == StmtKind::Atomic || stmt.kind == StmtKind::Break;
  });
  loop.hint = is_plain ? LoopHint::Simd : LoopHint::None;
  return loop;
}

class StripMaker {
 public:
  StripMaker(Builder& builder, const Stmt& loop, const std::vector<Accumulator>& accumulators,
             const std::vector<int>& streams)
      : builder_(builder),
        loop_(loop),
        streams_(streams),
        varying_(varying_variables(loop.body, loop.variable)) {
    std::ranges::copy_if(accumulators, std::back_inserter(accumulators_),
                         [&](const Accumulator& one) { return varying_.contains(one.variable); });
  }

  Block run() {
    const bool has_lockstep =
        std::ranges::any_of(loop_.body, [&](const Stmt& s) { return moves_out(s); });
    if (!has_lockstep && accumulators_.empty() && streams_.empty()) {
      return {simd_loop(loop_.variable, loop_.begin, loop_.end, loop_.body)};
    }
    add_arrays(has_lockstep);
    Block block;
    const Expr begin = let(block, "begin", loop_.begin);
    const Expr end = let(block, "end", maximum(loop_.end, begin));
    const Expr used = has_lockstep ? let(block, "used", minimum(end - begin, integer(length_)))
                                   : integer(length_);
    if (!accumulators_.empty()) {
      block.push_back(over_strip(used, reset(accumulators_)));
    }
    const Variable first = make_variable("first", Type::I64);
    Expr rest = begin;
    if (!has_lockstep) {
      // A core draws more from memory when it reads in two places, and a reduction only reads.
      const int parts = builder_.choice.is_lockstep && !accumulators_.empty() ? 2 : 1;
      const Expr part = let(block, "part", (end - begin) / (parts * length_) * length_);
      Block strips;
      for (int i = 0; i < parts; i++) {
        append(strips, whole_strip(read(first) + part * i));
      }
      block.push_back(for_range(first, begin, begin + part, integer(length_), std::move(strips)));
      rest = begin + part * parts;
    }
    Block strip;
    const Expr width = let(strip, "width", minimum(end - read(first), integer(length_)));
    append(strip, distribute(loop_.body, read(first), width));
    block.push_back(for_range(first, rest, end, integer(length_), std::move(strip)));
    append(block, gather(used));
    return block;
  }

 private:
  bool moves_out(const Stmt& stmt) const {
    return runs_in_lockstep(builder_.nest, stmt, varying_) && any_stmt(stmt, is_loop);
  }

  // Calls `on_run` for each run of statements that stays together, and `on_moved` between them.
  void partition(const Block& block, const std::function<void(const Block&)>& on_run,
                 const StmtVisitor& on_moved) const {
    for (auto start = block.begin(); start != block.end();) {
      const auto stop =
          std::find_if(start, block.end(), [&](const Stmt& s) { return moves_out(s); });
      if (stop == start) {
        on_moved(*start++);
      } else {
        on_run(Block(start, stop));
        start = stop;
      }
    }
  }

  // The variables whose values outlive one SIMD loop.
  void find_lasting(const Block& block, VariableSet& lasting) const {
    partition(
        block,
        [&](const Block& run) {
          for (const Variable& variable : exposed_variables(run)) {
            if (varying_.contains(variable) && variable != loop_.variable) {
              lasting.insert(variable);
            }
          }
        },
        [&](const Stmt& moved) {
          find_lasting(moved.body, lasting);
          find_lasting(moved.otherwise, lasting);
        });
  }

  void add_arrays(bool has_lockstep) {
    VariableSet lasting;
    for (const Variable& variable : variables_of(accumulators_)) {
      lasting.insert(variable);
    }
    find_lasting(loop_.body, lasting);
    int64_t narrowest = 8;
    for (const Variable& variable : lasting) {
      narrowest = std::min(narrowest, std::max<int64_t>(size_of(variable->type), 4));
    }
    for (const Stmt& stmt : loop_.body) {
      narrowest = is_stream(stmt) ? std::min(narrowest, size_of(stmt.variable->type)) : narrowest;
    }
    length_ = has_lockstep ? kLockstepStrip
                           : std::max<int64_t>(
                                 kMinStripBytes,
                                 kStripBytes / std::max<int64_t>(1, std::ssize(accumulators_))) /
                                 narrowest;
    length_ = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(length_)));
    while (has_lockstep && length_ > 16 && length_ * 8 * std::ssize(lasting) > kMaxStripStack) {
      length_ /= 2;
    }
    for (const Variable& variable : lasting) {
      arrays_[variable] = builder_.add_local(variable->name, variable->type, length_, false);
    }
  }

  bool is_stream(const Stmt& stmt) const {
    return stmt.kind == StmtKind::Store && std::ranges::count(streams_, stmt.site) > 0;
  }

  Stmt over_strip(const Expr& width, Block body,
                  const Variable& position = make_variable("at", Type::I64)) const {
    Substitution elements;
    for (const auto& [variable, array] : arrays_) {
      elements[variable] = load(array, read(position));
    }
    replace_stmts(body, [&](const Stmt& stmt) {
      if (stmt.kind != StmtKind::Atomic || !arrays_.contains(stmt.old)) {
        return Block{stmt};
      }
      const Variable old = make_variable("old", stmt.old->type);
      return Block{rename({stmt}, {{stmt.old, old}})[0], assign(stmt.old, read(old))};
    });
    body = substitute(std::move(body), elements);
    replace_stmts(body, [&](const Stmt& stmt) {
      if (stmt.kind == StmtKind::Assign && arrays_.contains(stmt.variable)) {
        return Block{store(arrays_.at(stmt.variable), read(position), stmt.value)};
      }
      return Block{stmt};
    });
    return simd_loop(position, integer(0), width, fresh_copy(body, {}));
  }

  Block distribute(const Block& block, const Expr& first, const Expr& width) const {
    Block out;
    partition(
        block,
        [&](const Block& run) {
          const Variable position = make_variable("at", Type::I64);
          out.push_back(over_strip(
              width, substitute(run, {{loop_.variable, first + read(position)}}), position));
        },
        [&](const Stmt& moved) {
          out.push_back(moved);
          out.back().body = distribute(moved.body, first, width);
          out.back().otherwise = distribute(moved.otherwise, first, width);
        });
    return out;
  }

  Block whole_strip(const Expr& first) {
    Block body = loop_.body;
    Block flush;
    for (Stmt& stmt : body) {
      if (is_stream(stmt)) {
        Stmt stream = simple_stmt(StmtKind::StreamStore, stmt.position);
        stream.variable = stmt.variable;
        stream.index = substitute(stmt.index, {{loop_.variable, first}});
        stream.old = builder_.add_local(stmt.variable->name, stmt.variable->type, length_, false);
        stmt = store(stream.old, read(loop_.variable) - first, stmt.value);
        flush.push_back(std::move(stream));
      }
    }
    Block strip = distribute(body, first, integer(length_));
    append(strip, std::move(flush));
    return strip;
  }

  // Folds the strip's accumulators into the loop's.
  Block gather(const Expr& used) const {
    if (accumulators_.empty()) {
      return {};
    }
    const Variable position = make_variable("at", Type::I64);
    auto partials = [&](const Expr& index) {
      std::vector<Expr> values;
      for (const Variable& variable : variables_of(accumulators_)) {
        values.push_back(load(arrays_.at(variable), index));
      }
      return values;
    };
    Block block;
    Expr left = used;
    // Halving is itself SIMD, where a chain of additions would wait for each one.
    for (; is_constant(left) && left->value.i > 4; left = left / 2) {
      block.push_back(over_strip(
          left / 2, merge(accumulators_, partials(read(position) + left / 2)), position));
    }
    block.push_back(for_count(position, left, merge(accumulators_, partials(read(position)))));
    return block;
  }

  Builder& builder_;
  const Stmt& loop_;
  const std::vector<int>& streams_;
  VariableSet varying_;
  std::vector<Accumulator> accumulators_;
  int64_t length_ = 0;
  Renaming arrays_;
};

}  // namespace

Block make_strips(Builder& builder, const Stmt& loop, const std::vector<Accumulator>& accumulators,
                  const std::vector<int>& streams) {
  return StripMaker(builder, loop, accumulators, streams).run();
}

}  // namespace pp::compiler
