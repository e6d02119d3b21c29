// Time-stepped stencils, of the sizes and forms that get fused, and some that just miss.
#include <algorithm>

#include "random/generator/grid.hpp"

namespace pp::test::random {
namespace {

using std::to_string;
using Texts = std::vector<std::string>;
using Place = Object::Place;

constexpr int kSmall = 1300;           // Fused, and still quick on `reference` and Oclgrind.
constexpr int kMedium = 40000;         // Single sweeps get stencil schedules too.
constexpr int kLarge = 1150000;        // Past 2^20, even without the corners.
constexpr int kMostLoads = 150000000;  // Of all steps together, for gcc's sake.
constexpr int kMostInterpreted = 100000;

enum class Form { Swap, Rotation, Alternation, CopyLoop, Memcpy, Leapfrog, InPlace, Staggered };
enum class Miss { None, Overlap, Scalar, HostStore, RowsRunOver };

// What one statement stores.
struct Update {
  std::string target;
  Texts near;  // Arrays that it reads at offsets,
  Texts here;  // and in the cell itself.
};

class Stepper {
 public:
  Stepper(std::uint64_t seed, const Settings& settings)
      : settings_(settings), dice_(seed), program_{.name = "program_" + to_string(seed)} {}

  Program build() {
    program_.objects = grid_.parameters();
    program_.objects.push_back(
        {.name = "clamp",
         .declaration = "#ifndef CLAMP\n#define CLAMP\nstatic long clamp(long at, long n) {\n"
                        "return at < 0 ? 0 : at > n - 1 ? n - 1 : at;\n}\n#endif"});
    add_parameter("int", "steps", "");
    std::string step = write_step();
    if (miss_ == Miss::HostStore) {
      step +=
          format(dice_.pick({"$0 = 1;\n", "if (t == 3) $0 = 1;\n", "if (t % 5 == 4) $0 = 1;\n"}),
                 {grid_.middle("u0")});
    }
    if (miss_ == Miss::Scalar) {
      step.insert(0,
                  format("$0 drift = $1;\n", {type_, dice_.pick({"t % 2", "t > 3", "t / 5 % 2"})}));
    }
    program_.body = "for (int t = 0; t < steps; t++) {\n" + step + "}\n";
    write_runs();
    return program_;
  }

 private:
  bool has(const char* feature) const { return !settings_.without.contains(feature); }
  bool is_real() const { return type_ == "float" || type_ == "double"; }

  int choose_cells() {
    if (settings_.work >= kLarge && dice_.percent(settings_.large)) {
      return kLarge;
    }
    return settings_.work >= std::int64_t{2} * kMedium && dice_.percent(40)
               ? dice_.between(kMedium, 2 * kMedium)
               : kSmall;
  }

  Form choose_form() {
    return dice_.weighted<Form>({{6, Form::Swap},
                                 {2, Form::Rotation},
                                 {2, Form::Alternation},
                                 {2, Form::CopyLoop},
                                 {has("library") ? 1 : 0, Form::Memcpy},
                                 {1, Form::Leapfrog},
                                 {1, Form::InPlace},
                                 {2, Form::Staggered}});
  }

  void add_parameter(const std::string& type, const std::string& name, const std::string& value) {
    program_.objects.push_back({.name = name,
                                .place = Place::Parameter,
                                .declaration = type + " " + name,
                                .values = value.empty() ? "" : name + "=" + value});
  }

  std::string add_array(const std::string& name, const std::string& fill) {
    program_.objects.push_back({.name = name,
                                .place = Place::Parameter,
                                .declaration = grid_.declare(type_, name),
                                .values = format("$0=$1:$2", {name, fill, grid_.elements()})});
    return name;
  }

  // Arrays whose boundary cells agree take other paths than those whose cells differ.
  std::string add_field(const std::string& name) {
    return add_array(name, name != "u0" && dice_.percent(10) ? "all(0)"
                           : is_real()                       ? "random"
                                                             : "random(0,120)");
  }

  std::string add_stage(const std::string& name) {
    if (!grid_.is_flat() || !has("library") || dice_.percent(70)) {
      return add_field(name);
    }
    program_.objects.push_back(
        {.name = name,
         .place = Place::Entry,
         .declaration = format("$0 *$1 = calloc($2, sizeof *$1);", {type_, name, grid_.elements()}),
         .clean_up = "free(" + name + ");\n"});
    return name;
  }

  std::string fresh(const char* stem) { return stem + to_string(names_++); }

  // Real weights are positive and sum to a little under 1, so that values neither fade nor grow,
  // and a tolerance hides no wrong cell.
  std::string roll_weight(int terms) {
    return is_real() ? to_string(dice_.between(900, 1000) / 1000.0 / terms)
                     : to_string(dice_.between(1, 5));
  }

  std::string add_table(int terms, const std::string& length) {
    const std::string name = fresh("w");
    const std::string fill =
        is_real() ? format("random($0,$1)", {to_string(0.9 / terms), to_string(1.0 / terms)})
                  : "random(1,5)";
    add_parameter("const " + type_ + " *", name, fill + ":" + length);
    return name;
  }

  std::string weight(int terms) {
    const int kind = names_ > 12 ? 0 : dice_.weighted<int>({{6, 0}, {2, 1}, {1, 2}});
    if (kind == 0) {
      return roll_weight(terms) + (type_ == "float" ? "f" : "");
    }
    if (kind == 2) {
      const std::string table = add_table(terms, "4");
      return table + "[" + to_string(dice_.between(0, 3)) + "]";
    }
    const std::string name = fresh("a");
    add_parameter(type_, name, roll_weight(terms));
    return name;
  }

  // A read-only factor, over the whole grid or along one dimension.
  std::string coefficient() {
    if (dice_.percent(60)) {
      return grid_.cell(add_array(fresh("c"), is_real() ? "random(0.9,1)" : "random(1,3)"));
    }
    const int d = dice_.between(0, grid_.rank() - 1);
    return add_table(1, grid_.length(d)) + "[" + Grid::counter(d) + "]";
  }

  std::string load(const std::string& array, const Shifts& shifts) {
    for (int d = 0; d < rank_; ++d) {
      reach_[d].low = std::min(reach_[d].low, shifts[d].low);
      reach_[d].high = std::max(reach_[d].high, shifts[d].high);
    }
    ++loads_;
    return grid_.load(array, shifts);
  }

  Shifts along(int dimension, const Shift& shift) const {
    Shifts shifts(rank_);
    shifts[dimension] = shift;
    return shifts;
  }

  // A star, a box of radius 1, or a few cells anywhere.
  Texts roll_loads(const std::string& array, bool is_small) {
    const int kind = dice_.weighted<int>({{is_small ? 0 : 4, 0}, {is_small ? 0 : 1, 1}, {3, 2}});
    Texts loads;
    if (kind == 0) {
      loads.push_back(load(array, Shifts(rank_)));
      for (int d = 0; d < rank_; ++d) {
        for (int r = 1; r <= radius_; ++r) {
          loads.push_back(load(array, along(d, shift_by(-r))));
          loads.push_back(load(array, along(d, shift_by(r))));
        }
      }
      return loads;
    }
    const int count = kind == 1 ? (rank_ == 3 ? 27 : 3 * (2 * rank_ - 1)) : dice_.between(2, 4);
    for (int number = 0; number < count; ++number) {
      Shifts shifts;
      for (int d = 0, rest = number; d < rank_; ++d, rest /= 3) {
        const int far = dice_.between(-radius_, radius_);
        shifts.push_back(shift_by(kind == 1 ? rest % 3 - 1 : dice_.percent(60) ? far : 0));
      }
      loads.push_back(load(array, shifts));
    }
    return loads;
  }

  // Appends the loops to `body`, and gives the name of their sum.
  std::string sum_in_loops(const std::string& array, int shares, std::string& body) {
    const std::string sum = fresh("sum");
    body += format("$0 $1 = 0;\n", {is_real() ? type_ : "unsigned", sum});
    if (dice_.percent(50)) {
      Texts loads;
      for (int d = 0; d < rank_; ++d) {
        loads.push_back(load(array, along(d, {" - d", -radius_, -1})));
        loads.push_back(load(array, along(d, {" + d", 1, radius_})));
      }
      const std::string table = add_table(shares * 2 * rank_ * radius_, to_string(radius_ + 1));
      loads_ += 2 * rank_ * (radius_ - 1);
      body += format("for (int d = 1; d <= $0; d++) $1 += $2[d] * ($3);\n",
                     {to_string(radius_), sum, table, join(loads, " + ")});
      return sum;
    }
    const int radius = std::min(radius_, rank_ == 1 ? radius_ : 4 - rank_);
    Shifts shifts;
    std::string index = "0";
    int terms = 1;
    for (int d = 0; d < rank_; ++d) {
      const std::string name = "d" + Grid::counter(d);
      body += format("for (int $0 = -$1; $0 <= $1; $0++)\n", {name, to_string(radius)});
      shifts.push_back({" + " + name, -radius, radius});
      index = format("($0) * $1 + $2 + $3",
                     {index, to_string(2 * radius + 1), name, to_string(radius)});
      terms *= 2 * radius + 1;
    }
    loads_ += terms;
    const std::string table = add_table(shares * terms, to_string(terms));
    body += format("$0 += $1[$2] * $3;\n", {sum, table, index, load(array, shifts)});
    return sum;
  }

  std::string sum_written_out(const std::string& array, int shares, bool is_small) {
    Texts loads = roll_loads(array, is_small);
    const int terms = shares * static_cast<int>(loads.size());
    if (dice_.percent(35)) {
      return weight(terms) + " * (" + join(loads, " + ") + ")";
    }
    for (std::string& each : loads) {
      each.insert(0, weight(terms) + " * ");
    }
    return join(loads, " + ");
  }

  std::string write_update(const Update& update) {
    const auto shares = static_cast<int>(update.near.size() + update.here.size());
    std::string body;
    Texts parts;
    for (const std::string& array : update.near) {
      const bool is_small = form_ == Form::Staggered || !parts.empty();
      std::string part = !is_small && dice_.percent(20) ? sum_in_loops(array, shares, body)
                                                        : sum_written_out(array, shares, is_small);
      parts.push_back(dice_.percent(20) ? coefficient() + " * (" + part + ")" : part);
    }
    for (const std::string& array : update.here) {
      parts.push_back(weight(shares) + " * " + grid_.cell(array));
    }
    if (miss_ == Miss::Scalar) {
      parts.emplace_back(is_real() ? "drift / 16" : "drift");
    }
    if (dice_.percent(10)) {
      const std::string counter = Grid::counter(dice_.between(0, rank_ - 1));
      parts.push_back(format(is_real() ? "($0)($1 % 7) / 64" : "($0)($1 % 7)", {type_, counter}));
    }
    const bool overflows = type_ == "int" || type_ == "long";
    return body + format(overflows ? "$0 = ($1) % 1009;\n" : "$0 = $1;\n",
                         {grid_.cell(update.target), join(parts, " + ")});
  }

  // One nest, with a statement for each update.
  std::string write_sweep(const std::vector<Update>& updates) {
    reach_.assign(rank_, has_one_box_ ? Shift{"", -radius_, radius_} : Shift());
    std::string body;
    std::string otherwise;
    for (const Update& update : updates) {
      body += write_update(update);
      if (!update.near.empty() && dice_.percent(50)) {
        otherwise += grid_.cell(update.target) + " = " + grid_.cell(update.near[0]) + ";\n";
      }
    }
    return kPieceStart + grid_.sweep(reach_, body, otherwise) + kPieceEnd;
  }

  std::string write_rotation(const Texts& arrays) {
    std::string text = "{\n" + grid_.declare(type_, "spare") + " = " + arrays[0] + ";\n";
    for (std::size_t i = 0; i < arrays.size(); ++i) {
      text += arrays[i] + " = " + (i + 1 < arrays.size() ? arrays[i + 1] : "spare") + ";\n";
    }
    return text + "}\n";
  }

  // As in FDTD: each array is updated in place from the others, in a box of its own.
  std::string write_staggered() {
    const std::string centre = add_field("u0");
    Texts sides;
    std::string text;
    for (int side = dice_.between(1, rank_); side > 0; --side) {
      sides.push_back(add_field("v" + to_string(side - 1)));
      text += write_sweep({{sides.back(), {centre}, {sides.back()}}});
    }
    return text + write_sweep({{centre, sides, {centre}}});
  }

  // What makes the field `now` take the values that `next` got.
  std::string write_handover(const std::string& now, const std::string& next) {
    switch (form_) {
    case Form::Rotation:
      return write_rotation({"old_" + now, now, next});
    case Form::Alternation:
      return write_sweep({{now, {next}, {}}});
    case Form::CopyLoop:
      return grid_.sweep(dice_.percent(60) ? reach_ : Shifts(rank_),
                         grid_.cell(now) + " = " + grid_.cell(next) + ";\n");
    case Form::Memcpy:
      return format("memcpy($0, $1, $2 * sizeof($3));\n", {now, next, grid_.elements(), type_});
    case Form::InPlace:
      return write_sweep({{now, {}, {now, next}}});
    default:
      return write_rotation({now, next});
    }
  }

  std::string write_step() {
    if (form_ == Form::Staggered) {
      return write_staggered();
    }
    const int fields = dice_.weighted<int>({{7, 1}, {2, 2}, {form_ == Form::Swap ? 1 : 0, 3}});
    std::string text;
    std::vector<Update> updates;
    for (int field = 0; field < fields; ++field) {
      const std::string now = add_field("u" + to_string(field));
      Update update{add_field("v" + to_string(field)), {now}, {}};
      if (field == 0 && dice_.percent(20)) {
        update.near = {add_stage("stage")};
        update.here = {now};
        text += write_sweep({{"stage", {now}, {}}});
      }
      if (fields > 1) {
        (dice_.percent(30) ? update.near : update.here)
            .push_back("u" + to_string((field + 1) % fields));
      }
      if (form_ == Form::Rotation) {
        update.here.push_back(add_field("old_" + now));
      } else if (form_ == Form::Leapfrog || form_ == Form::InPlace) {
        update.here.push_back(update.target);
      }
      updates.push_back(update);
    }
    if (dice_.percent(60)) {
      text += write_sweep(updates);
    } else {
      for (const Update& update : updates) {
        text += write_sweep({update});
      }
    }
    // A second sweep over one array, in a wider box: damping, say.
    if (dice_.percent(20)) {
      text += write_sweep({{updates[0].target, {}, {updates[0].target}}});
    }
    for (int field = 0; field < fields; ++field) {
      text += write_handover("u" + to_string(field), updates[field].target);
    }
    return text;
  }

  void overlap_fields() {
    const auto find = [&](const char* name) -> Object& {
      return *std::ranges::find(program_.objects, name, &Object::name);
    };
    const std::string offset = dice_.pick<std::string>({"0", "1", "37", grid_.elements()});
    find("u0").overlapping = find("u0").values + "+" + offset;
    find("v0").overlapping = "v0=@u0+" + offset;
    find("v0").base = "u0";
  }

  void write_runs() {
    const int each = grid_.cells() * std::max(loads_, 1);
    const bool is_exact = !is_real() || dice_.percent(60);
    const int wanted = dice_.weighted<int>({{6, 9}, {3, 20}, {is_exact ? 1 : 0, 500}});
    const int most = std::clamp(kMostLoads / each, 4, settings_.work < kMedium ? 6 : wanted);
    const int steps = dice_.between(std::max(most / 3, 3), most);
    const char* mode = !is_real() ? "fused"
                       : is_exact ? "exact"
                                  : dice_.pick({"fused", "reorder", "reorder"});
    const char* tolerance = is_exact ? "" : type_ == "float" ? " tol=2e-5" : " tol=1e-13";
    // A pass may store a kept cell's own value into it while another group reads it.
    program_.flags = format(
        "$0$1$2$3$4", {mode, tolerance, dice_.percent(35) ? " resident" : "",
                       dice_.percent(25) ? " skewed" : "", grid_.keeps_cells() ? " racy" : ""});
    const auto add_run = [&](int count, bool overlaps) {
      const bool is_large = each > kMostInterpreted / std::max(count, 1);
      program_.runs.push_back(
          {(is_large ? "large: steps=" : ": steps=") + to_string(count), overlaps});
    };
    add_run(steps, false);
    if (grid_.cells() < kLarge && dice_.percent(20)) {
      add_run(dice_.between(0, 3), false);
    }
    if (miss_ == Miss::Overlap && form_ != Form::Memcpy) {
      overlap_fields();
      add_run(std::min(steps, 5), true);
    }
  }

  const Settings& settings_;
  Dice dice_;
  Program program_;
  std::string type_ = dice_.weighted<const char*>({{has("rounding") ? 12 : 0, "float"},
                                                   {has("rounding") ? 7 : 0, "double"},
                                                   {2, "int"},
                                                   {1, "unsigned"},
                                                   {1, "long"},
                                                   {1, "uint16_t"},
                                                   {1, "uint8_t"}});
  int rank_ = dice_.weighted<int>({{2, 1}, {4, 2}, {4, 3}});
  int radius_ = dice_.weighted<int>({{12, 1}, {4, 2}, {1, 3}, {2, 4}, {1, rank_ == 1 ? 13 : 6}});
  Form form_ = choose_form();
  Miss miss_ = dice_.weighted<Miss>({{24, Miss::None},
                                     {has("overlap") ? 1 : 0, Miss::Overlap},
                                     {1, Miss::Scalar},
                                     {1, Miss::HostStore},
                                     {1, Miss::RowsRunOver}});
  bool has_one_box_ = form_ != Form::Staggered && dice_.percent(40);
  Grid grid_{dice_, rank_, radius_, choose_cells(), miss_ == Miss::RowsRunOver};
  Shifts reach_;   // Of the latest sweep.
  int loads_ = 0;  // For a cell, in a step.
  int names_ = 0;
};

}  // namespace

Program generate_steps(std::uint64_t seed, const Settings& settings) {
  return Stepper(seed, settings).build();
}

}  // namespace pp::test::random
