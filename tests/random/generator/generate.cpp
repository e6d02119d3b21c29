// A program's sizes and habits, and the code around its nests.
#include <algorithm>
#include <cmath>

#include "random/generator/builder.hpp"

namespace pp::test::random {
namespace {

using Place = Object::Place;

// More than this takes the interpreter and Oclgrind too long.
constexpr double kMostInterpreted = 4000;

// The greatest whole number whose power does not pass `value`.
int root(double value, int degree) {
  int side = 1;
  while ((side + 1.0) * (side + 1.0) * (degree == 3 ? side + 1.0 : 1.0) <= value) {
    ++side;
  }
  return side;
}

// Sizes on a power of two, and next to one, matter most.
int size_up_to(Dice& dice, int most) {
  const int size = dice.between(std::max(most / 3, 1), std::max(most, 1));
  const int step = dice.pick({1, 1, 4, 16, 32, 64});
  return size < step ? size : std::max(size / step * step + dice.pick({0, 0, 1, -1}), 1);
}

}  // namespace

Builder::Builder(std::uint64_t seed, const Settings& settings)
    : settings_(settings),
      dice_(seed),
      arithmetic_(dice_.percent(50) && has("rounding")),
      suffix_("_" + std::to_string(seed)) {
  program_.name = "program" + suffix_;
  usual_type_ = dice_.pick({Type::F32, Type::F32, Type::F64, Type::F64, Type::I32, Type::U64});
  usual_form_ = dice_.percent(50) ? Form::Pointer : static_cast<Form>(dice_.between(0, 6));
  is_c89_ = dice_.percent(35);
  may_overlap_ = has("overlap") && dice_.percent(15);
  is_called_twice_ = dice_.percent(10);
  is_wild_ = has("nonfinite") && dice_.percent(is_floating(usual_type_) ? 40 : 10);
  has_two_files_ = has("files") && dice_.percent(15);
}

Program Builder::build() {
  std::string shape = dice_.percent(35) ? "any" : dice_.pick(kShapes);
  shape = shape == "chain" && !has("sequences") ? "any" : shape;
  shape = settings_.shape.empty() ? shape : settings_.shape;
  choose_sizes(shape);
  for (const char* counter : {"i", "j", "k", "l", "q", "r", "w", "u"}) {
    if (is_c89_) {
      declare_at_top(counter, format("int $0;", {counter}));
    }
  }
  open_block();
  sequence(shape, dice_.percent(25) && has("sequences") ? 2 : 1);
  if (!results_.empty()) {
    program_.result_type = name_of(results_.back()->type);
    program_.result = results_.back()->name;
    results_.pop_back();
  }
  publish_results();
  program_.body = close_block();
  finish_runs();
  return program_;
}

void Builder::choose_sizes(const std::string& shape) {
  const bool is_cube = shape == "contraction" || dice_.percent(shape == "transpose" ? 10 : 20);
  work_ = dice_.weighted<double>({{is_cube ? 15 : 35, 3000},
                                  {40, 50000},
                                  {20, 300000},
                                  {shape == "contraction" ? 90 : 0, 4000000}});
  work_ = std::min(work_, static_cast<double>(settings_.work));
  const int few = dice_.between(1, 9);
  const int rest = static_cast<int>(work_) / few;
  std::vector<int> most(3, root(work_, 3));
  if (!is_cube) {
    const int flat = shape == "transpose" || shape == "gang" ? 1 : 4;
    most = dice_.weighted<std::vector<int>>({{5, {root(work_, 2), root(work_, 2), 4}},
                                             {shape == "gang" ? 0 : flat, {rest, few, 2}},
                                             {1, {few, rest, 2}}});
  }
  const bool are_macros = dice_.percent(12);
  for (const int i : {0, 1, 2}) {
    const int large = size_up_to(dice_, most[i]);
    const int small = std::min(large, dice_.percent(10) ? 0 : dice_.between(1, 9));
    const std::string name(1, "nmp"[i]);
    if (are_macros) {
      const std::string macro = "NMP"[i] + suffix_;
      use_macro(macro, " " + number(large));
      sizes_.push_back(&extents_.emplace_back(Extent{macro, number(large), large, large}));
    } else {
      sizes_.push_back(add_extent(name, small, large));
    }
  }
  for (const int size : {3, dice_.pick({2, 4, 5, 8}), dice_.pick({16, 32, 33, 64, 100})}) {
    constants_.push_back(&extents_.emplace_back(Extent{number(size), number(size), size, size}));
  }
}

// It arrives by value, by pointer as from Fortran, or in a file-scope variable.
const Extent* Builder::add_extent(const std::string& name, int small, int large) {
  Object object{.name = name, .place = Place::Parameter, .declaration = "int " + name};
  std::string text = name;
  if (has("globals") && dice_.percent(10)) {
    text = name + suffix_;
    object = {.name = text, .declaration = "int " + text + ";", .is_compared = true};
    object.values = text + "=" + name;
  } else if (dice_.percent(6)) {
    text = "(*" + name + "_in)";
    object = {.name = name + "_in", .place = Place::Parameter};
    object.declaration = "const int *" + object.name;
    object.values = format("$0=all($1):1", {object.name, name});
  }
  if (object.place == Place::File) {
    add_linked(object, "extern " + object.declaration);
  } else {
    program_.objects.push_back(object);
  }
  return &extents_.emplace_back(Extent{text, name, small, large});
}

// Nests, inside any of a region, a time loop and a function.
void Builder::sequence(const std::string& shape, int nests) {
  const auto again = [&] { sequence(shape, nests); };
  const bool takes_statements = region_ == Region::None || region_ == Region::Omp;
  if (region_ == Region::None && shape != "gang" && dice_.percent(25)) {
    in_region(again);
  } else if (depth() == 0 && shape != "stencil" && work_ < 100000 && dice_.percent(15)) {
    in_time_loop(again);
  } else if (function_ == 0 && takes_statements &&
             dice_.percent(has_two_files_           ? 70
                           : region_ == Region::Omp ? 30
                                                    : 12) &&
             (region_ == Region::None || (has("orphans") && has("globals")))) {
    in_function(again);
  } else {
    for (int i = 0; i < nests; ++i) {
      nest(i == 0 ? shape : dice_.pick({"any", "any", "rows"}));
      if (takes_statements && dice_.percent(25)) {
        on_one_thread([&] { host_statement(); });
      }
    }
  }
}

void Builder::in_region(const std::function<void()>& write) {
  region_ = dice_.pick({Region::Omp, Region::Omp, Region::Omp, Region::Acc, Region::Kernels});
  const char* directive = region_ == Region::Omp   ? "omp parallel"
                          : region_ == Region::Acc ? "acc parallel"
                                                   : "acc kernels";
  const char* data = region_ == Region::Omp
                         ? dice_.pick({"", " default(shared)", " num_threads(4)"})
                         : dice_.pick({"", " default(present)", " async(1)"});
  open_block();
  write();
  emit_piece(format(
      "#pragma $0$1\n{\n$2}$3",
      {directive, data, close_block(), mentions(data, "async") ? "\n#pragma acc wait" : ""}));
  region_ = Region::None;
}

// The function takes, under the same names, whatever it uses of its caller's.
void Builder::in_function(const std::function<void()>& write) {
  const Region region = region_;
  region_ = region == Region::Omp ? Region::Orphaned : region;
  const std::vector<Storage*> results = std::exchange(results_, {});
  std::vector<bool> were_hidden;
  for (Loop& loop : loops_) {
    were_hidden.push_back(std::exchange(loop.is_hidden, true));
  }
  function_ = ++functions_;
  top_ = is_c89_ ? "int i, j, k, l, q, r, w, u;\n" : "";
  open_block();
  write();
  publish_results();
  const std::string body = top_ + close_block();
  function_ = 0;
  for (std::size_t i = 0; i < loops_.size(); ++i) {
    loops_[i].is_hidden = were_hidden[i];
  }
  results_ = results;
  region_ = region;

  Texts parameters;
  Texts arguments;
  for (auto object = program_.objects.rbegin(); object != program_.objects.rend(); ++object) {
    const bool is_heap = !object->clean_up.empty();
    if ((is_heap || object->place == Place::Parameter) &&
        mentions(body + join(parameters, " "), object->name)) {
      parameters.insert(parameters.begin(),
                        object->declaration.substr(0, object->declaration.find(" =")));
      arguments.insert(arguments.begin(), object->name);
    }
  }
  const std::string name = file_name("step");
  const std::string header = format(
      "$0void $1($2)", {linkage(), name, parameters.empty() ? "void" : join(parameters, ", ")});
  add_linked({.name = name, .declaration = format("$0 {\n$1}", {header, body})}, header + ";");
  emit_piece(format("$0($1);", {name, join(arguments, ", ")}));
}

void Builder::in_time_loop(const std::function<void()>& write) {
  const int most = work_ > 100000 ? 4 : dice_.pick({3, 6, 14, 40});
  const int small = dice_.between(0, 3);
  const int large = dice_.between(most / 2, most);
  // As in a factorisation, a step may stand for a row.
  const bool is_row = sizes_[0]->most() <= 40 && dice_.percent(60);
  const Extent* steps = is_row ? sizes_[0] : add_extent(fresh("steps"), small, large);
  const std::string counter = fresh("t");
  const auto trips = static_cast<double>(steps->most());
  push_loop({.extent = steps,
             .position = {counter, Type::I32, {0, trips}},
             .cost = std::min(trips, 3.0),
             .header = format("for (int $0 = 0; $0 < $1; $0++) {", {counter, steps->text}),
             .is_hidden = !is_row && dice_.percent(60)},
            Mark::None);
  write();
  nest_start_ = depth() - 1;
  close_loop();
}

void Builder::on_one_thread(const std::function<void()>& write) {
  nest_start_ = depth();
  open_block();
  write();
  emit_piece(format(region_ == Region::None
                        ? "{\n$0}"
                        : dice_.pick({"#pragma omp single\n{\n$0}",
                                      "#pragma omp master\n{\n$0}\n#pragma omp barrier"}),
                    {close_block()}));
}

void Builder::host_statement() {
  fuel_ = 2;
  const std::vector<Storage*> arrays = visible([](const Storage& storage) {
    return storage.is_writable && (storage.form == Form::Pointer || storage.form == Form::Heap ||
                                   storage.form == Form::GlobalPointer);
  });
  if (!has("library") || dice_.percent(50)) {
    statements(dice_.between(1, 2));
  } else if (arrays.empty() || dice_.percent(50)) {
    // The sign of a NaN is open. So is that of a zero after a minimum, which adding zero hides.
    const Value value = arithmetic_.finite(expression(1));
    emit(format(is_floating(value.type) ? R"(printf("%.9g\n", $0 + 0.0);)"
                                        : R"(printf("%5ld|%x\n", (long)$0, (unsigned)$0);)",
                {value.text}));
  } else {
    Storage& array = *dice_.pick(arrays);
    const std::string bytes = format("$0 * sizeof *$1", {count_of(array.axes, false), array.name});
    array.is_read = true;
    if (dice_.percent(50)) {
      emit(format("memset($0, 0, $1);", {array.name, bytes}));
    } else {
      Storage& copy = add_array(array.type, array.axes, array.range, Form::Pointer);
      copy.is_written = true;
      emit(format("memmove($0, $1, $2);", {copy.name, array.name, bytes}));
    }
  }
}

void Builder::publish_results() {
  for (const Storage* result : results_) {
    const Storage& out = add_array(result->type, {}, result->range, Form::Pointer);
    emit_piece(format("*$0 = $1;", {out.name, result->name}));
  }
}

void Builder::finish_runs() {
  std::vector<Storage*> overlapped;
  for (Storage& array : storage_) {
    if (array.form != Form::Pointer) {
      continue;
    }
    // Two arrays can share memory if whatever one holds is right for the other.
    const auto base = std::find_if(overlapped.begin(), overlapped.end(), [&](const Storage* other) {
      return other->type == array.type && other->range == array.range;
    });
    const bool can_overlap = may_overlap_ && array.is_readable && array.range == array.stored;
    Object& object = program_.objects[array.object];
    if (can_overlap && base != overlapped.end()) {
      Object& holder = program_.objects[(*base)->object];
      const std::string offset = dice_.pick({"0", "0", "1", "3"});
      holder.overlapping = format("$0+$1+$2", {holder.values, count_of(array.axes, true), offset});
      object.overlapping = format("$0=@$1+$2", {array.name, holder.name, offset});
      object.base = holder.name;
      overlapped.erase(base);
    } else if (can_overlap) {
      overlapped.push_back(&array);
    } else if (!array.is_read) {
      object.values = format("$0=poison:$1", {array.name, count_of(array.axes, true)});
    }
  }

  program_.flags =
      format("$0 tol=$1$2$3$4",
             {arithmetic_.may_round() ? "exact" : dice_.pick({"fused", "reorder"}),
              uses_libm_ ? "4e-6" : "zeros", is_called_twice_ ? " twice" : "",
              dice_.percent(25) ? " resident" : "", dice_.percent(25) ? " skewed" : ""});
  std::string small;
  std::string large;
  for (const Extent& extent : extents_) {
    if (extent.name != number(extent.large)) {
      small += format(" $0=$1", {extent.name, number(extent.small)});
      large += format(" $0=$1", {extent.name, number(extent.large)});
    }
  }
  // Each run on a device may need code of its own, so the small one is mostly left to `reference`.
  const std::string weight = work_ > kMostInterpreted ? "large:" : ":";
  if (sizes_[0]->name == "n") {
    program_.runs.push_back({(dice_.percent(20) && has("sequences") ? ":" : "checked:") + small});
  }
  program_.runs.push_back({weight + large});
  program_.runs.push_back({weight + large, true});
}

Program generate(std::uint64_t seed, const Settings& settings) {
  const bool is_steps = settings.shape.empty()
                            ? !settings.without.contains("sequences") && Dice(~seed).percent(10)
                            : settings.shape == kSteps;
  return is_steps ? generate_steps(seed, settings) : Builder(seed, settings).build();
}

}  // namespace pp::test::random
