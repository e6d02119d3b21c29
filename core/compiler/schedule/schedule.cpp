#include "schedule/schedule.hpp"

#include <algorithm>

#include "analysis/liveness.hpp"
#include "analysis/pointers.hpp"
#include "ir/verify.hpp"
#include "schedule/blocks.hpp"
#include "schedule/collectives.hpp"
#include "schedule/describe.hpp"
#include "schedule/private_arrays.hpp"
#include "schedule/privatise.hpp"
#include "schedule/ragged.hpp"
#include "schedule/split.hpp"
#include "schedule/tiles.hpp"

namespace pp::compiler {
namespace {

class Scheduler {
 public:
  Scheduler(const Nest& nest, const Choice& choice)
      : nest_(nest), choice_(choice), builder_{nest, choice}, schedule_(builder_.schedule) {}

  Schedule run() {
    declare_arrays();
    Block body = nest_.body;
    add_checks(body);
    if (choice_.strategy == Strategy::Serial) {
      add_stage("serial", {.body = std::move(body), .groups = integer(1)});
    } else {
      schedule_band(make_band(nest_, body[0], choice_.depth, choice_.lane_dimension));
    }
    declare_scalars();
    schedule_.name = name_choice(choice_);
    schedule_.description = describe_choice(nest_, choice_);
    return std::move(schedule_);
  }

 private:
  void declare_arrays() {
    schedule_.workers = make_variable("workers", Type::I64);
    schedule_.splits = make_variable("splits", Type::I64);
    schedule_.binding_count = nest_.results_binding + 1;
    for (const Array& array : nest_.arrays) {
      auto parameter = [&](const char* role) {
        return make_variable(array.pointer->name + role, Type::I64);
      };
      schedule_.parameters.push_back({parameter("_offset"), parameter("_low"), parameter("_high"),
                                      parameter("_first"), parameter("_length")});
      if (!array.is_private) {
        schedule_.arrays.push_back(
            {array.pointer, array.binding, read(schedule_.parameters.back().byte_offset)});
      }
    }
  }

  // Gives how many elements each private array has where it is used.
  Substitution keep_lengths(Block& body) const {
    Substitution lengths;
    if (!nest_.has_private_arrays() || choice_.checked.empty()) {
      return lengths;
    }
    replace_stmts(body, [&](const Stmt& stmt) {
      Block kept;
      if (stmt.kind == StmtKind::Declare) {
        const Expr room = read(schedule_.parameters[nest_.array_of(stmt.variable)].length);
        lengths[stmt.variable] =
            is_constant(stmt.value) ? stmt.value : let(kept, "length", minimum(stmt.value, room));
      }
      kept.push_back(stmt);
      return kept;
    });
    return lengths;
  }

  void add_checks(Block& body) {
    const Variable fault = make_pointer("fault", Type::I32);
    schedule_.arrays.push_back({fault, nest_.results_binding, integer(0)});
    const Substitution lengths = keep_lengths(body);
    auto check = [&](int site, const Expr& index) {
      if (std::ranges::count(choice_.checked, site) == 0) {
        return index;
      }
      const Variable& pointer = nest_.arrays[nest_.accesses[site].array].pointer;
      if (const Variable& whole = whole_of(pointer); lengths.contains(whole)) {
        const Expr length = length_as(pointer->type, whole, lengths.at(whole));
        return checked(index, integer(0), length, fault, site + 1);
      }
      const ArrayParameters& array = schedule_.parameters[nest_.accesses[site].array];
      return checked(index, read(array.low), read(array.high), fault, site + 1);
    };
    rewrite(body, [&](const Expr& node) {
      return node->op == Op::Load ? with_operands(node, {check(node->site, node->operands[0])})
                                  : node;
    });
    edit_each_stmt(body, [&](Stmt& stmt) {
      stmt.index = stmt.index ? check(stmt.site, stmt.index) : nullptr;
    });
    // A search that has run off its array would never find its end.
    edit_each_stmt(body, [&](Stmt& stmt) {
      if (is_loop(stmt) && breaks_out(stmt.body) && used_variables(stmt).contains(fault)) {
        stmt.body.push_back(
            if_then(cast(Type::Bool, load(fault, integer(0))), {simple_stmt(StmtKind::Break)}));
      }
    });
  }

  void declare_scalars() {
    VariableSet used;
    for (const Stage& stage : schedule_.stages) {
      used.insert(exposed_variables(stage.body));
    }
    for (const Input& input : nest_.inputs) {
      schedule_.inputs.push_back(input.variable);
    }
    VariableSet known = assigned_variables(schedule_.setup);
    known.insert(schedule_.workers);
    for (size_t i = 0; i < nest_.arrays.size(); i++) {
      const auto& [offset, low, high, first, length] = schedule_.parameters[i];
      for (const Variable& parameter : {offset, low, high, first, length}) {
        known.insert(parameter);
      }
      if (used.contains(nest_.arrays[i].pointer)) {
        used.insert(offset);
      }
    }
    std::ranges::copy_if(known, std::back_inserter(schedule_.constants),
                         [&](const Variable& variable) { return used.contains(variable); });
  }

  void add_stage(std::string name, Stage stage) {
    stage.name = std::move(name);
    place_private_arrays(builder_, stage, declared_outside(stage.body, {}),
                         {stage.group_size, stage.group_size > 1 ? lane() : integer(0)});
    Substitution fixed;
    for (const auto& [input, value] : choice_.fixed_inputs) {
      fixed[input] = integer(value, input->type);
    }
    stage.body = substitute(std::move(stage.body), fixed);
    remove_dead_code(stage.body, {});
    verify(stage.body);
    schedule_.stages.push_back(std::move(stage));
  }

  SharedLoop shared_loop(int site) const {
    SharedLoop loop{.site = site, .is_ordered = !nest_.loops[site].ordered.empty()};
    std::ranges::transform(nest_.loops[site].reductions, std::back_inserter(loop.accumulators),
                           &Reduction::accumulator);
    return loop;
  }

  Stage map_main(const Band& band) {
    if (choice_.strategy == Strategy::Blocks) {
      return map_blocks(builder_, band);
    }
    if (choice_.strategy == Strategy::Tiles) {
      return choice_.tiling.depth > 0 ? map_contraction(builder_, band)
                                      : map_windows(builder_, band);
    }
    if (choice_.strategy == Strategy::Ragged) {
      return map_ragged(builder_, band);
    }
    std::vector<SharedLoop> loops;
    for (const int site : choice_.vector_loops) {
      loops.push_back(shared_loop(site));
    }
    return builder_.is_cpu()                    ? map_ranges(builder_, band, loops, true)
           : choice_.strategy == Strategy::Rows ? map_rows(builder_, band, choice_.mapping, loops)
                                                : map_points(builder_, band, choice_.mapping);
  }

  // For a band whose one loop runs over partial results.
  Stage map_merge(const Band& band, const SharedLoop& loop, int lanes) {
    const int group_size = choice_.mapping.group_size;
    const Mapping mapping{
        .group_size = group_size, .lanes = std::min(lanes, group_size), .unroll = 4};
    return builder_.is_cpu() ? map_ranges(builder_, band, {}, false)
                             : map_rows(builder_, band, mapping, {loop});
  }

  void schedule_band(const Band& band) {
    if (choice_.split_loop >= 0) {
      const Mapping& mapping = choice_.mapping;
      const SharedLoop loop = shared_loop(choice_.split_loop);
      const int granule =
          choice_.strategy == Strategy::Rows ? mapping.lanes * mapping.width * mapping.unroll : 8;
      const SplitBands bands = split_reduction(builder_, band, loop, granule);
      add_stage("pieces", map_main(bands.pieces));
      return add_accumulating("main", map_merge(bands.totals, loop, kMergingTeam));
    }
    Stage stage = map_main(with_rows_together(builder_, band));
    std::vector<TallyMerge> merges;
    for (size_t i = 0; i < nest_.tallies.size(); i++) {
      if (std::optional<TallyMerge> merge = privatise(builder_, i, stage)) {
        merges.push_back(std::move(*merge));
      }
    }
    add_accumulating("main", std::move(stage));
    for (size_t i = 0; i < merges.size(); i++) {
      add_stage(cat("tally", i), map_merge(merges[i].band, merges[i].loop, kMergingTeam));
    }
  }

  // Each group leaves its share of the nest's accumulators, and one more combines those in a fixed
  // order, so that a reduction repeats exactly.
  void add_accumulating(std::string name, Stage stage) {
    const std::vector<Accumulator>& accumulators = nest_.accumulators;
    if (accumulators.empty()) {
      return add_stage(std::move(name), std::move(stage));
    }
    const Variable part = make_variable("part", Type::I64);
    Block leave;
    std::vector<Expr> partials;
    Block publish;
    for (const Variable& variable : variables_of(accumulators)) {
      const Variable scratch = builder_.add_scratch(variable->name, variable->type, stage.groups);
      leave.push_back(store(scratch, group(), read(variable)));
      partials.push_back(load(scratch, read(part)));
      const auto result = std::ranges::find(nest_.results, variable, &Result::variable);
      if (result != nest_.results.end()) {
        publish.push_back(store(result->slot, integer(0), read(variable)));
      }
    }
    // As one statement, so that a team leaves all of it to its leader.
    publish.push_back(if_then(boolean(true), nest_.finale));
    Block body = reset(accumulators);
    append(body, std::move(stage.body));
    append(body, combine_lanes(builder_, accumulators, stage.group_size, stage.group_size));
    append_if(body, builder_.is_cpu() ? boolean(true) : equal(lane(), integer(0)),
              std::move(leave));
    stage.body = std::move(body);

    const SharedLoop loop{.accumulators = accumulators};
    Band total{.dimensions = {{make_variable("only", Type::I64), integer(1)}},
               .body = reset(accumulators)};
    total.body.push_back(for_count(part, stage.groups, merge(accumulators, partials)));
    total.body.back().site = loop.site;
    append(total.body, std::move(publish));
    const int lanes = stage.group_size;
    add_stage(std::move(name), std::move(stage));
    add_stage("total", map_merge(total, loop, lanes));
  }

  const Nest& nest_;
  const Choice& choice_;
  Builder builder_;
  Schedule& schedule_;
};

}  // namespace

Schedule make_schedule(const Nest& nest, const Choice& choice) {
  return Scheduler(nest, choice).run();
}

}  // namespace pp::compiler
