// A contraction on a CPU. A worker takes a block of points, and for each stretch of the depth:
//   packs the column operands into panels, each as wide as a row of registers;
//   for each few rows, packs the row operands, and runs them against every panel in registers.
// Between stretches the points' variables wait in scratch memory, so each keeps its own order.
#include <algorithm>

#include "analysis/liveness.hpp"
#include "schedule/blocks.hpp"
#include "schedule/strips.hpp"
#include "schedule/widen.hpp"

namespace pp::compiler {
namespace {

// Added to rows of state, so that they fall in different sets of the cache.
constexpr int64_t kPadding = 16;

// Steps of the depth that are transposed at once, within the first-level cache.
constexpr int64_t kTransposedSteps = 64;

Stmt count_up(const char* name, const Expr& end, const Expr& step,
              const std::function<Block(const Expr&)>& make_body) {
  const Variable counter = make_variable(name, Type::I64);
  return for_range(counter, integer(0), end, step, make_body(read(counter)));
}

Stmt simd(const Expr& count, const std::function<Block(const Expr&)>& make_body) {
  Stmt loop = count_up("at", count, integer(1), make_body);
  loop.hint = LoopHint::Simd;
  return loop;
}

Expr round_up(const Expr& value, int64_t multiple) {
  return ceil_divide(value, integer(multiple)) * multiple;
}

class ProductMaker {
 public:
  ProductMaker(Builder& builder, const Band& band)
      : builder_(builder),
        band_(band),
        tiling_(builder.choice.tiling),
        product_(find_contraction(builder.nest, band, tiling_.row_dimension,
                                  builder.choice.lane_dimension)
                     .value()),
        state_(find_state(builder.nest, product_)) {
    int64_t widest = 4;
    for (const Variable& variable : state_.carried) {
      widest = std::max(widest, size_of(variable->type));
    }
    panel_ = read(register_row_bytes()) / widest;
    widest_panel_ = kMaxRegisterRowBytes / widest;
  }

  Stage run() {
    const std::vector<Dimension> blocks = cut_blocks();
    const Expr count = builder_.on_host("blocks", count_points(blocks));
    const Expr groups = builder_.on_host("groups", minimum(read(builder_.schedule.workers), count));
    add_arrays(groups);
    const Variable number = make_variable("block", Type::I64);
    Block work = locate_point(blocks, read(number));
    append(work, run_block(read(blocks.end()[-2].counter), read(blocks.back().counter)));
    // A reduction repeats exactly only if each worker's blocks are fixed.
    return {.body = {band_.accumulators.empty()
                         ? take_in_turn(number, count, std::move(work))
                         : for_range(number, group(), count, groups, std::move(work))},
            .groups = groups};
  }

 private:
  Expr count_of(const Variable& counter) const {
    return std::ranges::find(band_.dimensions, counter, &Dimension::counter)->count;
  }

  // As many blocks as make a whole number for each worker.
  std::vector<Dimension> cut_blocks() {
    auto host = [&](const char* name, const Expr& value) { return builder_.on_host(name, value); };
    const Expr workers = read(builder_.schedule.workers);
    rows_ = host("rows", maximum(count_of(product_.row), integer(1)));
    columns_ = host("columns", maximum(count_of(product_.column), integer(1)));
    depth_ = host("depth", maximum(product_.count, integer(0)));
    std::vector<Dimension> blocks = batch_dimensions(band_, product_);
    width_ = host("width",
                  round_up(ceil_divide(columns_, read(builder_.schedule.splits)), widest_panel_));
    const Expr across = host("across", ceil_divide(columns_, width_));
    const Expr others = host("others", across * count_points(blocks));
    const Expr least = host("least", ceil_divide(rows_, integer(tiling_.rows)) * others);
    const Expr wanted =
        host("wanted",
             maximum(ceil_divide(least, workers), integer(blocks_per_worker(product_))) * workers);
    height_ = host("height", round_up(ceil_divide(rows_, wanted / others), tiling_.lane_rows));
    blocks.push_back({make_variable("down", Type::I64), host("down", ceil_divide(rows_, height_))});
    blocks.push_back({make_variable("across", Type::I64), across});
    return blocks;
  }

  void add_arrays(const Expr& groups) {
    for (const Variable& variable : state_.kept) {
      memory_[variable] = builder_.add_scratch(variable->name, variable->type,
                                               groups * height_ * (width_ + kPadding));
    }
    for (const auto& [variable, value, is_by_column] : product_.operands) {
      memory_[variable] =
          is_by_column ? builder_.add_scratch(variable->name, variable->type,
                                              groups * width_ * tiling_.depth)
                       : builder_.add_local(variable->name, variable->type,
                                            int64_t{tiling_.lane_rows} * tiling_.depth, false);
    }
  }

  // Blocks under a guard are unequal, and so are cores.
  Stmt take_in_turn(const Variable& number, const Expr& count, Block work) {
    const Variable next = builder_.add_scratch("next", Type::I64, integer(1));
    builder_.schedule.stages.push_back(
        {.name = "start", .body = {store(next, integer(0), integer(0))}, .groups = integer(1)});
    Stmt take = simple_stmt(StmtKind::Atomic);
    take.variable = next;
    take.index = integer(0);
    take.old = number;
    take.value = read(number) + 1;
    Block body = {take, if_then(at_most(count, read(number)), {simple_stmt(StmtKind::Break)})};
    append(body, std::move(work));
    return while_true(std::move(body));
  }

  Block run_block(const Expr& down, const Expr& across) {
    Block block;
    const Expr top = let(block, "top", down * height_);
    const Expr height = let(block, "height", minimum(height_, rows_ - top));
    left_ = let(block, "left", across * width_);
    used_ = let(block, "used", minimum(width_, columns_ - left_));
    const Stmt stretches =
        count_up("start", maximum(depth_, integer(1)), integer(tiling_.depth), [&](const Expr& k) {
          Block body;
          start_ = k;
          steps_ = let(body, "steps", minimum(depth_ - k, integer(tiling_.depth)));
          for (size_t i = 0; i < product_.operands.size(); i++) {
            append(body, pack_columns(product_.operands[i], tiling_.staging[i] != 0));
          }
          body.push_back(count_up("row", height, integer(tiling_.lane_rows),
                                  [&](const Expr& row) { return run_rows(top, row); }));
          return body;
        });
    append_if(block, may_reach(product_, top, top + height - 1, left_, left_ + used_ - 1),
              {stretches});
    return block;
  }

  // `column` starts a panel.
  Expr packed_place(const Expr& column, const Expr& step, const Expr& at) const {
    return (group() * width_ + column) * tiling_.depth + step * panel_ + at;
  }

  Block pack_columns(const Operand& operand, bool is_along_depth) const {
    if (!operand.is_by_column) {
      return {};
    }
    const Variable& packed = memory_.at(operand.variable);
    auto copy = [&](const Expr& column, const Expr& step, const Expr& at) {
      return Block{store(packed, packed_place(column, step, at),
                         substitute(operand.value, {{product_.column, left_ + column + at},
                                                    {product_.counter, start_ + step}}))};
    };
    auto for_panels = [&](const std::function<Stmt(const Expr&, const Expr&)>& make) {
      return count_up("column", used_, panel_, [&](const Expr& column) {
        Block body;
        body.push_back(make(column, let(body, "width", minimum(used_ - column, panel_))));
        return body;
      });
    };
    // What lies past the last column is computed too, and subnormal garbage would be slow.
    const Stmt clear = simd(steps_ * panel_, [&](const Expr& at) {
      return Block{store(packed, packed_place(used_ - used_ % panel_, integer(0), at),
                         integer(0, packed->type))};
    });
    Block block = {if_then(less(integer(0), used_ % panel_), {clear})};
    if (!is_along_depth) {
      block.push_back(count_up("step", steps_, integer(1), [&](const Expr& step) {
        return Block{for_panels([&](const Expr& column, const Expr& width) {
          return simd(width, [&](const Expr& at) { return copy(column, step, at); });
        })};
      }));
      return block;
    }
    block.push_back(for_panels([&](const Expr& column, const Expr& width) {
      return count_up("first", steps_, integer(kTransposedSteps), [&](const Expr& first) {
        return Block{count_up("at", width, integer(1), [&](const Expr& at) {
          return Block{count_up("step", minimum(steps_ - first, integer(kTransposedSteps)),
                                integer(1),
                                [&](const Expr& step) { return copy(column, first + step, at); })};
        })};
      });
    }));
    return block;
  }

  // Rows past the band's last repeat it.
  Stmt pack_rows() const {
    return simd(steps_, [&](const Expr& step) {
      Block copies;
      for (const auto& [variable, value, is_by_column] : product_.operands) {
        for (int64_t i = 0; i < tiling_.lane_rows && !is_by_column; i++) {
          copies.push_back(store(memory_.at(variable), step + i * tiling_.depth,
                                 substitute(value, {{product_.row, minimum(row_ + i, last_row_)},
                                                    {product_.counter, start_ + step}})));
        }
      }
      return copies;
    });
  }

  Expr state_place(const Expr& row, const Expr& column) const {
    return (state_row_ + row) * (width_ + kPadding) + column;
  }

  Block run_rows(const Expr& top, const Expr& row) {
    Block block;
    row_ = let(block, "row", top + row);
    last_row_ = let(block, "last", minimum(row_ + tiling_.lane_rows, rows_) - 1);
    // With only one stretch, all rows can use the same state, which then stays in the cache.
    state_row_ =
        let(block, "state",
            group() * height_ + select(less(integer(tiling_.depth), depth_), row, integer(0)));
    Block work = {if_then(equal(start_, integer(0)), begin_points()), pack_rows()};
    work.push_back(count_up("column", used_, panel_, [&](const Expr& column) {
      const Expr last = left_ + minimum(column + panel_, used_) - 1;
      Block tile;
      append_if(tile, may_reach(product_, row_, last_row_, left_ + column, last), run_tile(column));
      return tile;
    }));
    work.push_back(if_then(at_most(depth_, start_ + steps_), {end_points()}));
    append_if(block, may_reach(product_, row_, last_row_, left_, left_ + used_ - 1),
              std::move(work));
    return block;
  }

  // Runs what `make_body` gives for a place in the state, at the points that pass the guard.
  Stmt for_points(const std::function<Block(const Expr&)>& make_body) {
    return count_up("row", last_row_ + 1 - row_, integer(1), [&](const Expr& row) {
      const Stmt along = count_up("column", used_, integer(1), [&](const Expr& column) {
        Block body;
        append_if(body, product_.guard, make_body(state_place(row, column)));
        return substitute(fresh_copy(body, band_.accumulators),
                          {{product_.row, row_ + row}, {product_.column, left_ + column}});
      });
      return make_strips(builder_, along, band_.accumulators);
    });
  }

  Block begin_points() {
    const Stmt clear = simd((width_ + kPadding) * tiling_.lane_rows, [&](const Expr& at) {
      Block zeros;
      for (const Variable& variable : state_.kept) {
        zeros.push_back(
            store(memory_.at(variable), state_place(integer(0), at), integer(0, variable->type)));
      }
      return zeros;
    });
    const VariableSet assigned = assigned_variables(product_.before);
    return {clear, for_points([&](const Expr& place) {
              Block body = product_.before;
              for (const Variable& variable : state_.kept) {
                if (assigned.contains(variable)) {
                  body.push_back(store(memory_.at(variable), place, read(variable)));
                }
              }
              return body;
            })};
  }

  Stmt end_points() {
    return for_points([&](const Expr& place) {
      Block body;
      for (const Variable& variable : state_.kept) {
        body.push_back(assign(variable, load(memory_.at(variable), place)));
      }
      append(body, product_.after);
      return body;
    });
  }

  // The C compiler unrolls these short loops, and then keeps their arrays in registers. One loop
  // for each row, so that only one row's operands are live at a time.
  Block run_tile(const Expr& column) {
    const Variable step = make_variable("step", Type::I64);
    Block fetch;
    Block steps;
    Block put_back;
    for (int64_t row = 0; row < tiling_.lane_rows; row++) {
      auto place = [&](const Expr& at) { return state_place(integer(row), column + at); };
      Renaming registers;
      for (const Variable& variable : state_.carried) {
        const Variable held = builder_.add_local("held", variable->type, widest_panel_, false);
        const Variable& waiting = memory_.at(variable);
        registers[variable] = held;
        fetch.push_back(simd(panel_, [&](const Expr& at) {
          return Block{store(held, at, load(waiting, place(at)))};
        }));
        put_back.push_back(simd(panel_, [&](const Expr& at) {
          return Block{store(waiting, place(at), load(held, at))};
        }));
      }
      steps.push_back(simd(panel_, [&](const Expr& at) {
        Block body;
        for (const Variable& variable : state_.kept) {
          body.push_back(assign(variable, registers.contains(variable)
                                              ? load(registers.at(variable), at)
                                              : load(memory_.at(variable), place(at))));
        }
        for (const auto& [variable, value, is_by_column] : product_.operands) {
          const Expr index = is_by_column ? packed_place(column, read(step), at)
                                          : read(step) + row * tiling_.depth;
          body.push_back(assign(variable, load(memory_.at(variable), index)));
        }
        append(body, product_.step);
        for (const Variable& variable : state_.carried) {
          body.push_back(store(registers.at(variable), at, read(variable)));
        }
        return substitute(fresh_copy(body, {}), {{product_.row, row_ + row},
                                                 {product_.column, left_ + column + at},
                                                 {product_.counter, start_ + read(step)}});
      }));
    }
    fetch.push_back(for_count(step, steps_, std::move(steps)));
    append(fetch, std::move(put_back));
    return fetch;
  }

  Builder& builder_;
  const Band& band_;
  const Tiling& tiling_;
  Contraction product_;
  PointState state_;
  Renaming memory_;  // of operands and kept variables
  Expr panel_;       // the columns in one
  int64_t widest_panel_ = 0;

  Expr rows_, columns_, depth_;      // of the band
  Expr height_, width_;              // of a whole block
  Expr left_, used_;                 // this block's columns
  Expr start_, steps_;               // this stretch of the depth
  Expr row_, last_row_, state_row_;  // the rows in registers
};

}  // namespace

const Variable& register_row_bytes() {
  static const auto* const variable = new Variable(make_variable("register_row", Type::I64));
  return *variable;
}

PointState find_state(const Nest& nest, const Contraction& contraction) {
  const VariableSet stepped = assigned_variables(contraction.step);
  const VariableSet accumulated = nest.accumulated();
  VariableSet assigned = assigned_variables(contraction.before);
  assigned.insert(stepped);
  VariableSet needed = exposed_variables(contraction.step);
  needed.insert(exposed_variables(contraction.after));
  PointState state;
  for (const Variable& variable : assigned) {
    if (needed.contains(variable) && !accumulated.contains(variable)) {
      state.kept.push_back(variable);
      if (stepped.contains(variable)) {
        state.carried.push_back(variable);
      }
    }
  }
  return state;
}

Stage map_product(Builder& builder, const Band& band) {
  return ProductMaker(builder, band).run();
}

}  // namespace pp::compiler
