// The nests that each schedule looks for, with chance in every detail.
#include <algorithm>
#include <map>

#include "random/generator/builder.hpp"

namespace pp::test::random {

void Builder::nest(const std::string& shape) {
  static const std::map<std::string, void (Builder::*)()> writers = {
      {"any", &Builder::any_nest},  {"contraction", &Builder::contraction},
      {"rows", &Builder::rows},     {"transpose", &Builder::transpose},
      {"sparse", &Builder::sparse}, {"gang", &Builder::gang},
      {"chain", &Builder::chain},   {"stencil", &Builder::stencil}};
  is_plain_ = dice_.percent(shape == "any" ? 25 : 85);
  fuel_ = dice_.between(2, 7);
  choose_directives(shape == "gang");
  if (shape == "histogram") {
    open_band(dice_.percent(60) ? std::vector{sizes_[0]} : std::vector{sizes_[0], sizes_[1]});
    statements(dice_.percent(30) ? 1 : 0);
    histogram();
  } else {
    (this->*writers.at(shape))();
  }
  close_nest();
  is_plain_ = false;
}

// Perfectly nested loops. Mostly only the outer one is marked.
Depths Builder::open_band(const std::vector<const Extent*>& extents) {
  Depths loops{open_loop(extents[0], Mark::Outer)};
  for (std::size_t i = 1; i < extents.size(); ++i) {
    const Mark mark = inner_mark(extents[i], 35);
    const bool collapses = i == 1 && mark == Mark::Inner && dice_.percent(60);
    loops.push_back(open_loop(extents[i], collapses ? Mark::Collapsed : mark));
  }
  return loops;
}

void Builder::any_nest() {
  const Extent* outer = sizes_[dice_.percent(70) ? 0 : 1];
  open_band(dice_.percent(70) ? std::vector{outer} : std::vector{sizes_[0], sizes_[1]});
  statements(dice_.between(1, 3));
  plain_store();
}

// Sums along the loops that `open_and_term` opens, in a variable or in place.
void Builder::sum_along(const Depths& kept, const std::function<Value()>& open_and_term) {
  const int from = depth();
  const Value term = open_and_term();
  const bool is_sum = dice_.percent(85);
  const bool is_marked = std::any_of(loops_.begin() + from, loops_.end(),
                                     [](const Loop& loop) { return loop.is_marked; });
  if (is_marked || dice_.percent(55)) {
    reduce(from, term, is_sum);
  } else {
    accumulate(dice_.percent(20) ? dice_.shuffled(kept) : kept, term, is_sum);
  }
  statements(dice_.percent(12) ? 1 : 0);
  while (depth() > from) {
    close_loop();
  }
}

// Matrix products in any order and transposition, their triangles, and convolutions.
void Builder::contraction() {
  const Extent* columns = sizes_[dice_.percent(25) ? 0 : 1];
  const auto product = [&](int i, int j, int k) {
    const Value left = load(dice_.shuffled(Depths{i, k}));
    const Value scaled =
        dice_.percent(25) ? arithmetic_.binary("*", add_scalar_input(), left) : left;
    const Value right = load(dice_.shuffled(Depths{k, j}));
    return arithmetic_.binary(dice_.percent(90) ? "*" : "-", scaled, right);
  };
  if (dice_.percent(25)) {
    const int i = open_loop(sizes_[0], Mark::Outer);
    if (dice_.percent(50)) {
      const int j = open_loop(columns, Mark::None);
      store({i, j}, expression(1));
      close_loop();
    }
    const int k = open_loop(sizes_[2], Mark::None);
    const int j = open_loop(columns, inner_mark(columns, 20));
    accumulate({i, j}, product(i, j, k), true);
    return;
  }
  const Depths band = open_band({sizes_[0], columns});
  statements(dice_.percent(10) ? 1 : 0);
  if (dice_.percent(80)) {
    sum_along(band, [&] {
      return product(band[0], band[1], open_loop(sizes_[2], inner_mark(sizes_[2], 10)));
    });
    return;
  }
  sum_along(band, [&] {
    const Depths window{open_loop(constants_[0], Mark::None), open_loop(constants_[0], Mark::None)};
    const std::vector<Axis> axes{{sizes_[0], 2}, {columns, 2}};
    Access pixel{&add_usual_array(axes, any_form(axes))};
    for (const int axis : {0, 1}) {
      pixel.indices.push_back({format(
          "($0 + $1)", {loops_[band[axis]].position.text, loops_[window[axis]].position.text})});
    }
    admit({pixel});
    return arithmetic_.binary("*", pixel.value(), load(window));
  });
}

// Matrix-vector products, all pairs, and imperfect nests of several passes along a row.
void Builder::rows() {
  const double count = sizes_[0]->most();
  const Extent* columns = sizes_[dice_.percent(30) && count * count <= work_ ? 0 : 1];
  const int i = open_loop(sizes_[0], Mark::Outer);
  const auto pass = [&] {
    statements(dice_.percent(30) ? 1 : 0);
    if (dice_.percent(35)) {
      const int j = open_loop(columns, inner_mark(columns, 20));
      dice_.percent(25) ? accumulate({j}, expression(1), true) : statements(dice_.between(1, 2));
      close_loop();
      return;
    }
    sum_along({i}, [&] {
      const Mark mark = inner_mark(columns, 30);
      const int j = dice_.percent(12) ? open_partial_loop(columns, mark) : open_loop(columns, mark);
      const Value along = load({j});
      const Value other = dice_.percent(70) ? load(dice_.shuffled(Depths{i, j})) : load({i});
      const Value term = arithmetic_.binary(dice_.pick({"*", "*", "-"}), other, along);
      return dice_.percent(75) ? term : arithmetic_.binary("*", term, expression(2));
    });
  };
  if (dice_.percent(45)) {
    steer(dice_.between(1, 3), pass);
    return;
  }
  for (int passes = dice_.between(1, 3); passes > 0; --passes) {
    pass();
  }
}

void Builder::transpose() {
  const Depths band = open_band(dice_.percent(75) ? std::vector{sizes_[0], sizes_[1]} : sizes_);
  const Depths order = dice_.shuffled(band);
  const Value value = load({order.rbegin(), order.rend()});
  store(order, dice_.percent(60) ? value : arithmetic_.binary("+", value, expression(1)));
  statements(dice_.percent(25) ? 1 : 0);
}

void Builder::sparse() {
  const int row = open_loop(sizes_[0], Mark::Outer);
  sum_along({row}, [&] {
    const bool is_marked = loops_[row].is_marked && sizes_[0]->most() < 20 && dice_.percent(50);
    const int entry = open_sparse_loop(row, is_marked ? Mark::Inner : Mark::None);
    const std::vector<Axis> axes{{sizes_[1], 1}};
    const std::string columns =
        index_array(*loops_[entry].extent, format("random(0,$0)", {sizes_[1]->name}));
    const Access gathered{&add_usual_array(axes, any_form(axes)),
                          {{format("$0[$1]", {columns, loops_[entry].position.text})}}};
    admit({gathered});
    return arithmetic_.binary("*", load({entry}), gathered.value());
  });
}

void Builder::gang() {
  open_loop(sizes_[0], Mark::Outer);
  if (has("locals") && has("tiles") && dice_.percent(70)) {
    steered_gang();
    return;
  }
  statements(dice_.between(0, 1));
  if (dice_.percent(35)) {
    open_loop(sizes_[2], Mark::None);
  }
  has("locals") ? local_array() : inner_loop();
  statements(dice_.between(0, 1));
}

// Neighbours over the same points, which may fuse.
void Builder::chain() {
  const auto extents =
      dice_.percent(70) ? std::vector{sizes_[0]} : std::vector{sizes_[0], sizes_[1]};
  for (int count = dice_.between(2, 3); count > 0; --count) {
    close_nest();
    const Depths band = open_band(extents);
    const Value value = arithmetic_.binary("+", load(band), constant(1));
    const Value term = arithmetic_.binary("*", value, leaf());
    dice_.percent(30) ? reduce(band[0], term, false) : store(band, term);
  }
}

// Two arrays that take turns, for enough steps to be replayed.
void Builder::stencil() {
  const auto extents =
      dice_.percent(50) ? std::vector{sizes_[0]} : std::vector{sizes_[0], sizes_[1]};
  std::vector<Axis> axes;
  for (const Extent* extent : extents) {
    axes.push_back({extent, 2});
  }
  const Form form = any_form(axes);
  const bool can_swap = form == Form::GlobalPointer || form == Form::Heap;
  Storage& from = add_usual_array(axes, can_swap ? form : Form::Pointer);
  Storage& to = add_twin(from);
  const auto sweep = [&](Storage& source, Storage& target) {
    choose_directives();
    const Depths band = open_band(extents);
    Value sum = constant(0);
    for (int points = dice_.between(2, 5); points > 0; --points) {
      const Value point = reach(source, band, false).value().value();
      sum = sum.text == "0" ? point : arithmetic_.binary(dice_.pick({"+", "-"}), sum, point);
    }
    assign(reach(target, band, true).value(), sum);
    dice_.percent(20) ? reduce(band[0], sum, false) : statements(dice_.percent(15) ? 1 : 0);
    close_nest();
  };
  const bool swaps = region_ != Region::Acc && region_ != Region::Kernels &&
                     region_ != Region::Orphaned && dice_.percent(60);
  from.is_read = to.is_read = true;
  in_time_loop([&] {
    sweep(from, to);
    if (!swaps) {
      sweep(to, from);
      return;
    }
    on_one_thread([&] {
      if (dice_.percent(30)) {
        const std::string name = file_name("swap");
        program_.objects.push_back(
            {.name = name,
             .declaration =
                 format("static void $0($1 **a, $1 **b) {\n$1 *old = *a;\n*a = *b;\n*b = old;\n}",
                        {name, name_of(from.type)})});
        emit(format("$0(&$1, &$2);", {name, from.name, to.name}));
        return;
      }
      emit(format("$0 *old = $1;\n$1 = $2;\n$2 = old;", {name_of(from.type), from.name, to.name}));
    });
  });
}

}  // namespace pp::test::random
