#include "random/generator/grid.hpp"

#include <algorithm>
#include <bit>

namespace pp::test::random {
namespace {

using std::to_string;

// Rows of fewer than 16 inner cells are not fused.
constexpr int kShortestRow = 17;

int root(int value, int degree) {
  int side = 1;
  while (degree > 1 && side * side * (degree == 3 ? side : 1) < value) {
    ++side;
  }
  return degree > 1 ? side : value;
}

std::string less(const std::string& extent, int cells) {
  return extent + shift_by(-cells).text;
}

}  // namespace

Shift shift_by(int cells) {
  return {cells == 0 ? "" : (cells < 0 ? " - " : " + ") + to_string(std::abs(cells)), cells, cells};
}

Grid::Grid(Dice& dice, int rank, int radius, int cells, bool rows_run_over)
    : sides_(rank),
      layout_(
          dice.weighted<Layout>({{6, Layout::Flat}, {2, Layout::Constant}, {1, Layout::Variable}})),
      padding_(rank > 1 && dice.percent(20) ? dice.pick({1, 3, 4, 16}) : 0),
      counter_type_(dice.pick({"int", "int", "long"})) {
  const auto roll_edge = [&] {
    return dice.weighted<Edge>({{9, Edge::Fixed},
                                {2, Edge::Skipped},
                                {4, Edge::Periodic},
                                {2, Edge::Mirror},
                                {1, Edge::Reflected},
                                {2, Edge::Clamped},
                                {2, Edge::Zero}});
  };
  const Edge usual = roll_edge();
  const bool is_mixed = dice.percent(35);
  choose_lengths(dice, radius, cells);
  if (rows_run_over && rank > 1) {
    layout_ = Layout::Flat;
  }
  for (int d = 0; d < rank; ++d) {
    Side& side = sides_[d];
    side.extent = layout_ == Layout::Constant ? length(d) : "n" + counter(d);
    side.edge = is_mixed ? roll_edge() : usual;
    side.spelling = dice.between(0, 2);
    side.runs_down = dice.percent(4);
  }
  if (rows_run_over && rank > 1) {
    sides_[rank - 1].edge = Edge::RunsOver;
    sides_[rank - 2].edge = Edge::Fixed;
  }
  pitch_ = padding_ == 0                 ? sides_.back().extent
           : layout_ == Layout::Constant ? to_string(sides_.back().length + padding_)
                                         : "pitch";
  directive_ = dice.pick({"omp parallel for", "omp parallel for", "acc parallel loop"});
  directive_ += rank > 1 && dice.percent(50) ? " collapse(" + to_string(rank) + ")" : "";
}

void Grid::choose_lengths(Dice& dice, int radius, int cells) {
  const int thin = rank() > 1 && dice.percent(15) ? dice.between(0, rank() - 1) : -1;
  const int step = dice.pick({1, 1, 1, 4, 16, 32});
  for (int d = rank() - 1; d >= 0; --d) {
    const bool is_row = d == rank() - 1;
    const int least = 2 * radius + (is_row ? kShortestRow : 2);
    const int even = root(cells, std::max(thin >= 0 && thin < d ? d : d + 1, 1));
    int length = d == thin ? least + dice.between(0, 3)
                 : d == 0  ? cells + dice.between(0, 3)
                           : dice.between(even * 2 / 3, even * 3 / 2);
    length = std::max(length, least);
    length = is_row ? (length + step - 1) / step * step : length;
    sides_[d].length = length;
    cells = (cells + length - 1) / length;
  }
}

int Grid::cells() const {
  int product = 1;
  for (const Side& side : sides_) {
    product *= side.length;
  }
  return product;
}

bool Grid::keeps_cells() const {
  return std::ranges::any_of(sides_, [](const Side& side) { return side.edge <= Edge::Skipped; });
}

std::vector<Object> Grid::parameters() const {
  std::vector<Object> objects;
  const auto add = [&](const std::string& name, int value) {
    if (layout_ != Layout::Constant) {
      objects.push_back({.name = name,
                         .place = Object::Place::Parameter,
                         .declaration = counter_type_ + " " + name,
                         .values = name + "=" + to_string(value)});
    }
  };
  for (const Side& side : sides_) {
    add(side.extent, side.length);
  }
  add("pitch", sides_.back().length + padding_);
  return objects;
}

std::string Grid::elements() const {
  return to_string(cells() / sides_.back().length * (sides_.back().length + padding_));
}

std::string Grid::declare(const std::string& type, const std::string& name) const {
  if (is_flat() || rank() == 1) {
    return type + " *" + name;
  }
  const std::string rows = rank() == 3 ? "[" + sides_[1].extent + "]" : "";
  return format("$0 (*$1)$2[$3]", {type, name, rows, pitch_});
}

std::string Grid::coordinate(int dimension, const Shift& shift) const {
  const auto& [n, length, edge, spelling, runs_down] = sides_[dimension];
  const std::string i = counter(dimension);
  std::string at = shift.text.empty() ? i : "(" + i + shift.text + ")";
  const auto bend = [&](const std::string& below, const std::string& above) {
    const std::string upper = shift.high > 0 ? "$0 >= $1 ? " + above + " : $0" : "$0";
    return format(shift.low < 0 ? "($0 < 0 ? " + below + " : " + upper + ")" : "(" + upper + ")",
                  {at, sides_[dimension].extent});
  };
  if (shift.text.empty() || edge < Edge::Periodic || edge > Edge::Clamped) {
    return at;
  }
  if (edge == Edge::Mirror) {
    return bend("-1 - $0", "2 * $1 - 1 - $0");
  }
  if (edge == Edge::Reflected) {
    return bend("-$0", "2 * $1 - 2 - $0");
  }
  if (spelling == 0 && shift.low == shift.high && std::abs(shift.low) == 1) {
    const std::string last = less(n, 1);
    const std::string first = "0";
    const bool is_down = shift.low < 0;
    return format("($0 == $1 ? $2 : $3)", {i, is_down ? first : last,
                                           is_down == (edge == Edge::Periodic) ? last : first, at});
  }
  if (edge == Edge::Clamped) {
    return spelling == 1 ? format("clamp($0, $1)", {at, n}) : bend("0", "$1 - 1");
  }
  if (spelling == 1) {
    return bend("$0 + $1", "$0 - $1");
  }
  return format(std::has_single_bit(static_cast<unsigned>(length)) ? "($0 & ($1 - 1))"
                : shift.low < 0                                    ? "(($0 + $1) % $1)"
                                                                   : "($0 % $1)",
                {at, n});
}

std::string Grid::element(const std::string& array, const std::vector<std::string>& at) const {
  std::string index = at[0];
  for (int d = 1; d < rank(); ++d) {
    index = format(d == 1 ? "$0 * $1 + $2" : "($0) * $1 + $2",
                   {index, d + 1 == rank() ? pitch_ : sides_[d].extent, at[d]});
  }
  return array + "[" + (is_flat() ? index : join(at, "][")) + "]";
}

std::string Grid::load(const std::string& array, const Shifts& shifts) const {
  std::vector<std::string> at;
  std::vector<std::string> guards;
  for (int d = 0; d < rank(); ++d) {
    at.push_back(coordinate(d, shifts[d]));
    if (sides_[d].edge == Edge::Zero && shifts[d].low < 0) {
      guards.push_back(at[d] + " >= 0");
    }
    if (sides_[d].edge == Edge::Zero && shifts[d].high > 0) {
      guards.push_back(at[d] + " < " + sides_[d].extent);
    }
  }
  return format(guards.empty() ? "$1" : "($0 ? $1 : 0)",
                {join(guards, " && "), element(array, at)});
}

std::string Grid::middle(const std::string& array) const {
  std::vector<std::string> at;
  for (const Side& side : sides_) {
    at.push_back(to_string(side.length / 2));
  }
  return element(array, at);
}

std::string Grid::sweep(const Shifts& reach, const std::string& body,
                        const std::string& otherwise) const {
  std::string text = "#pragma " + directive_ + "\n";
  std::vector<std::string> guards;
  for (int d = 0; d < rank(); ++d) {
    const Side& side = sides_[d];
    const int spare = d + 2 == rank() && sides_.back().edge == Edge::RunsOver ? 1 : 0;
    const int low = spare - reach[d].low;
    const int high = spare + reach[d].high;
    const bool is_fixed = side.edge == Edge::Fixed;
    text += format(side.runs_down       ? "for ($0 $1 = $3 - 1; $1 >= $2; $1--) {\n"
                   : side.spelling == 2 ? "for ($0 $1 = $2; $1 <= $3 - 1; ++$1) {\n"
                                        : "for ($0 $1 = $2; $1 < $3; $1++) {\n",
                   {counter_type_, counter(d), to_string(is_fixed ? low : 0),
                    less(side.extent, is_fixed ? high : 0)});
    if (side.edge == Edge::Skipped && low + high > 0) {
      guards.push_back(
          format("$0 >= $1 && $0 < $2", {counter(d), to_string(low), less(side.extent, high)}));
    }
  }
  text += format(guards.empty()      ? "$1"
                 : otherwise.empty() ? "if ($0) {\n$1}\n"
                                     : "if ($0) {\n$1} else {\n$2}\n",
                 {join(guards, " && "), body, otherwise});
  for (int d = 0; d < rank(); ++d) {
    text += "}\n";
  }
  return text;
}

}  // namespace pp::test::random
