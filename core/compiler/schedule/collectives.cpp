#include "schedule/collectives.hpp"

#include <algorithm>

#include "ir/math.hpp"

namespace pp::compiler {
namespace {

class SharedValues {
 public:
  SharedValues(Builder& builder, const std::vector<Variable>& variables, int places) {
    for (const Variable& variable : variables) {
      arrays_.push_back(builder.add_local(variable->name, variable->type, places, true));
    }
  }

  Block put(const std::vector<Variable>& variables, const Expr& place) const {
    Block block;
    for (size_t i = 0; i < variables.size(); i++) {
      block.push_back(store(arrays_[i], place, read(variables[i])));
    }
    return block;
  }

  Block get(const std::vector<Variable>& variables, const Expr& place) const {
    Block block;
    for (size_t i = 0; i < variables.size(); i++) {
      block.push_back(assign(variables[i], load(arrays_[i], place)));
    }
    return block;
  }

  std::vector<Expr> at(const Expr& place) const {
    std::vector<Expr> values;
    for (const Variable& array : arrays_) {
      values.push_back(load(array, place));
    }
    return values;
  }

 private:
  std::vector<Variable> arrays_;
};

Block combine_by_shuffles(const std::vector<Accumulator>& accumulators, int lanes) {
  Block block;
  for (int distance = lanes / 2; distance > 0; distance /= 2) {
    std::vector<Expr> others;
    for (const Variable& variable : variables_of(accumulators)) {
      const Type carrier = size_of(variable->type) < 4 ? Type::I32 : variable->type;
      others.push_back(cast(variable->type, shuffle(cast(carrier, read(variable)), distance)));
    }
    append(block, merge(accumulators, others));
  }
  return block;
}

// Combines the values of every `spacing`-th lane. Each round folds up to 16 of them, since barriers
// cost more than reads.
Block combine_through_memory(Builder& builder, const Accumulator& accumulator, int lanes,
                             int spacing, int group_size) {
  const std::vector<Variable> variables = variables_of({accumulator});
  const SharedValues shared(builder, variables, group_size / spacing);
  const Expr place = lane() / spacing;
  Block block;
  append_if(block, equal(lane() % spacing, integer(0)), shared.put(variables, place));
  block.push_back(barrier());
  for (int64_t done = 1, places = lanes / spacing; done < places;) {
    const int64_t fold = std::min<int64_t>(16, places / done);
    const bool is_last = done * fold == places;
    const Expr start = place - place % (done * fold);
    const Variable next = make_variable("next", Type::I64);
    Block round = shared.get(variables, start);
    round.push_back(for_range(next, integer(done), integer(done * fold), integer(done),
                              merge({accumulator}, shared.at(start + read(next)))));
    if (!is_last) {
      append(round, shared.put(variables, start));
    }
    append_if(block, is_last ? boolean(true) : equal(lane(), start * spacing), std::move(round));
    block.push_back(barrier());
    done *= fold;
  }
  return block;
}

}  // namespace

Block combine_lanes(Builder& builder, const std::vector<Accumulator>& accumulators, int lanes,
                    int group_size) {
  const int width = builder.choice.shuffle_width;
  const int shuffled = width > 0 && group_size % width == 0 ? std::min(lanes, width) : 1;
  Block block = combine_by_shuffles(accumulators, shuffled);
  if (shuffled < lanes) {
    for (const Accumulator& accumulator : accumulators) {
      append(block, combine_through_memory(builder, accumulator, lanes, shuffled, group_size));
    }
  }
  return block;
}

Expr place_among_equals(const Expr& key) {
  static constexpr MathFunction kFunction = {.name = "place_among_equals",
                                             .base_name = "place_among_equals",
                                             .result = Type::I32,
                                             .parameters = {Type::I32},
                                             .arity = 1};
  return cast(Type::I64, call(kFunction, {key}));
}

Block hand_over(Builder& builder, const Handover& from, const Handover& to, int places) {
  const SharedValues shared(builder, from.variables, places);
  Block block;
  append_if(block, from.takes_part, shared.put(from.variables, from.place));
  block.push_back(barrier());
  append_if(block, to.takes_part, shared.get(to.variables, to.place));
  block.push_back(barrier());
  return block;
}

}  // namespace pp::compiler
