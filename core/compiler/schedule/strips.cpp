#include "schedule/strips.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "analysis/liveness.hpp"
#include "schedule/interior.hpp"
#include "schedule/lockstep.hpp"
#include "schedule/widen.hpp"

namespace pp::compiler {
namespace {

// Four of the widest vectors: enough to hide an addition's latency, and few enough for registers.
constexpr int64_t kStripBytes = 256;
// Several accumulators share those, but each keeps this much.
constexpr int64_t kMinStripBytes = 128;

// Terms that are computed before any of them is added.
constexpr int64_t kOrderedStrip = 128;

// Of the stack, for the variables of one strip.
constexpr int64_t kMaxStripStack = 64 << 10;

Stmt simd_loop(const Variable& counter, const Expr& begin, const Expr& end, Block body) {
  Stmt loop = for_range(counter, begin, end, integer(1), std::move(body));
  const bool is_plain = !any_stmt(loop, [](const Stmt& stmt) {
    return stmt.kind == StmtKind::Atomic || stmt.kind == StmtKind::Break;
  });
  // A histogram's update costs no more than the loop around it.
  const bool is_tiny = loop.body.size() == 1 && loop.body[0].kind == StmtKind::Atomic;
  loop.hint = is_plain ? LoopHint::Simd : is_tiny ? LoopHint::Unroll : LoopHint::None;
  return loop;
}

bool keeps_order(const Nest& nest, const Stmt& loop) {
  return loop.site >= 0 && !nest.loops[loop.site].ordered.empty();
}

using Range = std::pair<Expr, Expr>;

// With one copy of the code.
Stmt at_both_ends(const Range& head, const Range& tail,
                  const std::function<Block(const Range&)>& make_body) {
  const Variable side = make_variable("side", Type::I64);
  const Expr is_head = equal(read(side), integer(0));
  Block each;
  const Expr begin = let(each, "begin", select(is_head, head.first, tail.first));
  const Expr end = let(each, "end", select(is_head, head.second, tail.second));
  append_if(each, less(begin, end), make_body({begin, end}));
  Stmt loop = for_count(side, integer(2), std::move(each));
  loop.hint = LoopHint::Rolled;
  return loop;
}

class StripMaker {
 public:
  StripMaker(Builder& builder, const Stmt& loop, const std::vector<Accumulator>& accumulators,
             std::vector<int> streams)
      : builder_(builder),
        loop_(loop),
        streams_(std::move(streams)),
        varying_(varying_variables(loop.body, loop.variable)) {
    if (builder.choice.mapping.width > 1) {
      loop_.body = mask_exits(builder.nest, loop.body, varying_);
      varying_ = varying_variables(loop_.body, loop.variable);
    }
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
    if (has_lockstep) {
      stage_loads();
    }
    Block block;
    const Expr begin = let(block, "begin", loop_.begin);
    const Expr end = let(block, "end", maximum(loop_.end, begin));
    if (keeps_order(builder_.nest, loop_)) {
      block.push_back(ordered_strips(begin, end));
      return block;
    }
    const Expr used = has_lockstep ? let(block, "used", minimum(end - begin, integer(length_)))
                                   : integer(length_);
    if (!accumulators_.empty()) {
      block.push_back(over_strip(used, reset(accumulators_)));
    }
    if (has_lockstep && builder_.choice.mapping.width == 1) {
      block.push_back(partial_strips(begin, end));
    } else if (streams_.empty()) {
      const Expr rest = add_whole_strips(block, begin, end, has_lockstep);
      block.push_back(partial_strips(rest, end));
    } else {
      const Expr aligned = let(block, "aligned", minimum(begin + steps_to_line(begin), end));
      const Expr rest = add_whole_strips(block, aligned, end, has_lockstep);
      block.push_back(at_both_ends({begin, aligned}, {rest, end}, [&](const Range& range) {
        return Block{partial_strips(range.first, range.second)};
      }));
    }
    append(block, gather(used));
    return block;
  }

 private:
  // Gives where they end.
  Expr add_whole_strips(Block& block, const Expr& begin, const Expr& end, bool has_lockstep) {
    // A core draws more from memory when it reads in two places, and a reduction only reads.
    const int parts =
        builder_.choice.is_lockstep && !has_lockstep && !accumulators_.empty() ? 2 : 1;
    const Expr part = let(block, "part", (end - begin) / (parts * length_) * length_);
    Block strips;
    for (int i = 0; i < parts; i++) {
      append(strips, whole_strip(read(first_) + part * i));
    }
    block.push_back(for_range(first_, begin, begin + part, integer(length_), std::move(strips)));
    return begin + part * parts;
  }

  Stmt partial_strips(const Expr& begin, const Expr& end) const {
    Block strip;
    const Expr width = let(strip, "width", minimum(end - read(first_), integer(length_)));
    append(strip, distribute(loop_.body, read(first_), width));
    return for_range(first_, begin, end, integer(length_), std::move(strip));
  }

  // Each position starts from the identity, so it ends up holding just its own term.
  Stmt ordered_strips(const Expr& begin, const Expr& end) const {
    Block strip;
    const Expr width = let(strip, "width", minimum(end - read(first_), integer(length_)));
    Block terms = reset(accumulators_);
    append(terms, loop_.body);
    append(strip, distribute(terms, read(first_), width));
    strip.push_back(merge_in_order(width));
    return for_range(first_, begin, end, integer(length_), std::move(strip));
  }

  // Until the first stream is at the start of a line of its binding.
  Expr steps_to_line(const Expr& begin) const {
    const Stmt& leader = *std::ranges::find_if(loop_.body, [&](const Stmt& stmt) {
      return stmt.kind == StmtKind::Store && stmt.site == streams_[0];
    });
    const int64_t size = size_of(leader.variable->type);
    const Variable& offset =
        builder_.schedule.parameters[builder_.nest.array_of(leader.variable)].byte_offset;
    const Expr element = read(offset) / size + substitute(leader.index, {{loop_.variable, begin}});
    return binary(Op::BitAnd, integer(0) - element, integer(kLineBytes / size - 1));
  }

  bool moves_out(const Stmt& stmt) const {
    return (is_loop(stmt) && stmt.old) || spans_strip(builder_.nest, stmt, varying_);
  }

  // Gathers what the inner loops would gather again and again, once for each strip.
  void stage_loads() {
    const Tiling& tiling = builder_.choice.tiling;
    Block gathers;
    std::vector<std::pair<Expr, Expr>> staged;
    rewrite(loop_.body, [&](const Expr& node) {
      if (node->op != Op::Load || std::ranges::count(tiling.staging, node->site) == 0) {
        return node;
      }
      for (const auto& [original, copy] : staged) {
        if (same(original, node)) {
          return copy;
        }
      }
      std::vector<Dimension> inner;
      for_each_stmt(loop_.body, [&](const Stmt& stmt) {
        if (stmt.kind == StmtKind::For && mentions(node, stmt.variable)) {
          inner.push_back({stmt.variable, stmt.end});
        }
      });
      const Variable buffer = builder_.add_local(
          node->variable->name, node->type, length_ * (inner.empty() ? 1 : tiling.rows), false);
      const Expr place = number_point(inner) * length_ + (read(loop_.variable) - read(first_));
      Block gather = {store(buffer, place, node)};
      for (const auto& [counter, count] : inner) {
        gather = {for_count(counter, count, std::move(gather))};
      }
      append(gathers, fresh_copy(gather, {}));
      return staged.emplace_back(node, load(buffer, place)).second;
    });
    loop_.body.insert(loop_.body.begin(), gathers.begin(), gathers.end());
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
    const int width = builder_.choice.mapping.width;
    length_ = has_lockstep ? (width > 1 ? width : kLockstepStrip)
                           : std::max<int64_t>(
                                 kMinStripBytes,
                                 kStripBytes / std::max<int64_t>(1, std::ssize(accumulators_))) /
                                 narrowest;
    length_ = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(length_)));
    // Rows of uneven length are mostly short, and what is left over after whole strips is slow.
    if (!has_lockstep && loop_.site >= 0 && streams_.empty() &&
        builder_.nest.depends_on_data(builder_.nest.loops[loop_.site].count)) {
      length_ = kLineBytes / narrowest;
    }
    length_ = keeps_order(builder_.nest, loop_) ? kOrderedStrip : length_;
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

  // Stores are unconditional, so that the C compiler can keep short strips in registers.
  Stmt over_strip(const Expr& width, const Block& run,
                  const Variable& position = make_variable("at", Type::I64)) const {
    const VariableSet assigned = assigned_variables(run);
    VariableSet used = used_variables(run);
    used.insert(assigned);
    Block body;
    Block stores;
    for (const Variable& variable : used) {
      if (const auto array = arrays_.find(variable); array != arrays_.end()) {
        body.push_back(assign(variable, load(array->second, read(position))));
        if (assigned.contains(variable)) {
          stores.push_back(store(array->second, read(position), read(variable)));
        }
      }
    }
    append(body, run);
    append(body, std::move(stores));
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
          if (const Variable inside = std::exchange(out.back().old, nullptr)) {
            append(out.back().body, leave_if_none(arrays_.at(inside), width));
          }
        });
    return out;
  }

  static Block leave_if_none(const Variable& inside, const Expr& width) {
    const Variable any = make_variable("any", inside->type);
    const Variable position = make_variable("at", Type::I64);
    const Expr none = integer(0, any->type);
    Stmt merge = for_count(
        position, width, {assign(any, binary(Op::BitOr, read(any), load(inside, read(position))))});
    merge.hint = LoopHint::Rolled;  // Unrolled first, it would stay scalar.
    return {assign(any, none), merge,
            if_then(equal(read(any), none), {simple_stmt(StmtKind::Break)})};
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

  Block merge_at(const Expr& position) const {
    std::vector<Expr> partials;
    for (const Variable& variable : variables_of(accumulators_)) {
      partials.push_back(load(arrays_.at(variable), position));
    }
    return merge(accumulators_, partials);
  }

  Stmt merge_in_order(const Expr& count) const {
    const Variable position = make_variable("at", Type::I64);
    return for_count(position, count, merge_at(read(position)));
  }

  // Folds the strip's accumulators into the loop's.
  Block gather(const Expr& used) const {
    if (accumulators_.empty()) {
      return {};
    }
    const Variable position = make_variable("at", Type::I64);
    Block block;
    Expr left = used;
    // Halving is itself SIMD, where a chain of additions would wait for each one.
    for (; is_constant(left) && left->value.i > 4; left = left / 2) {
      block.push_back(over_strip(left / 2, merge_at(read(position) + left / 2), position));
    }
    block.push_back(merge_in_order(left));
    return block;
  }

  Builder& builder_;
  Stmt loop_;
  Variable first_ = make_variable("first", Type::I64);
  std::vector<int> streams_;
  VariableSet varying_;
  std::vector<Accumulator> accumulators_;
  int64_t length_ = 0;
  Renaming arrays_;
};

}  // namespace

Block make_strips(Builder& builder, const Stmt& loop, const std::vector<Accumulator>& accumulators,
                  const std::vector<int>& streams) {
  Block block;
  Stmt whole = loop;
  whole.begin = let(block, "begin", loop.begin);
  whole.end = let(block, "end", maximum(loop.end, whole.begin));
  const std::optional<Interior> interior =
      keeps_order(builder.nest, loop) ? std::nullopt : find_interior(builder.nest, whole);
  if (!interior) {
    return StripMaker(builder, loop, accumulators, streams).run();
  }
  const Expr low = let(block, "low", minimum(interior->low, whole.end));
  const Expr high = let(block, "high", maximum(interior->high, low));
  const Stmt middle =
      for_range(loop.variable, low, high, integer(1), fresh_copy(interior->body, accumulators));
  append(block, StripMaker(builder, middle, accumulators, streams).run());
  block.push_back(at_both_ends({whole.begin, low}, {high, whole.end}, [&](const Range& range) {
    const Stmt edge = for_range(loop.variable, range.first, range.second, integer(1), loop.body);
    return StripMaker(builder, edge, accumulators, {}).run();
  }));
  return block;
}

}  // namespace pp::compiler
