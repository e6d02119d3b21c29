// Blocks, loops and their directives.
#include <algorithm>

#include "random/generator/builder.hpp"

namespace pp::test::random {
namespace {

using Directives = std::pair<const char*, const char*>;  // Of the outer loop, and of inner ones.

// Every store needs an array with an axis for each marked loop.
constexpr double kMostMarkedPoints = 400000;

// $0 is the type, $1 the counter and $2 the extent.
struct LoopForm {
  const char* header;
  const char* position = "$1";
  bool is_interior = false;
  bool needs_sign = false;
};

constexpr LoopForm kUsual{"for ($0$1 = 0; $1 < $2; $1++) {"};

std::string counter_name(int depth) {
  return std::string(1, "ijklqrwu"[depth]);
}

}  // namespace

void Builder::choose_directives(bool needs_gangs) {
  Directives directives{"omp for", "omp simd"};
  if (region_ == Region::Acc) {
    directives = dice_.pick<Directives>({{"acc loop gang", "acc loop vector"},
                                         {"acc loop", "acc loop"},
                                         {"acc loop gang worker", "acc loop vector"}});
  } else if (region_ == Region::Kernels) {
    // A loop that turns out to be serial launches those inside it on each of its trips.
    const bool is_bare = dice_.percent(work_ <= 3000 ? 90 : 0);
    directives = {is_bare ? "" : "acc loop independent", "acc loop independent"};
  } else if (region_ == Region::None) {
    const int others = needs_gangs ? 0 : 1;
    directives = dice_.weighted<Directives>(
        {{10 * others, {"omp parallel for", "omp simd"}},
         {others, {"omp parallel for schedule(dynamic, 4)", "omp parallel for"}},
         {others, {"omp parallel for simd", ""}},
         {others, {"omp simd", ""}},
         {others, {"omp target teams distribute parallel for", "omp simd"}},
         {others, {"omp target teams loop", "omp loop"}},
         {others, {"acc parallel loop", "acc loop"}},
         {others, {"acc kernels loop independent", "acc loop independent"}},
         {others, {"acc serial loop", "acc loop seq"}},
         {others, {"omp parallel loop", "omp simd"}},
         {others, {"", ""}},
         {2, {"omp target teams distribute", "omp parallel for"}},
         {2, {"acc parallel loop gang", "acc loop vector"}}});
  }
  outer_directive_ = directives.first;
  inner_directive_ = directives.second;
  nest_start_ = depth();
}

int Builder::open_loop(const Extent* extent, Mark mark) {
  if (dice_.percent(is_plain_ ? 75 : 35)) {
    return open_whole_loop(extent, mark);
  }
  LoopForm form =
      dice_.pick<LoopForm>({kUsual,
                            {"for ($0$1 = 0; $2 > $1; $1 += 1) {"},
                            {"for ($0$1 = 0; $1 != $2; ++$1) {"},
                            {"for ($0$1 = 0; $1 <= $2 - 1; $1 = $1 + 1) {", "$1", false, true},
                            {"for ($0$1 = 1; $1 <= $2; $1++) {", "($1 - 1)"},
                            {"for ($0$1 = 1; $1 < $2 - 1; $1++) {", "$1", true, true},
                            {"for ($0$1 = $2 - 1; $1 >= 0; $1--) {", "$1", false, true},
                            {"for ($0$1 = $2; $1 > 0; --$1) {", "($1 - 1)"},
                            {"for ($0$1 = 1; $1 < $2; $1 += 3) {"},
                            {"for ($0$1 = $2 - 2; $1 > 0; $1 -= 2) {", "$1", true, true}});
  Loop loop{.extent = extent, .cost = static_cast<double>(extent->most())};
  std::string outer;
  for (const Loop& other : loops_) {
    if (other.extent == extent && !other.is_hidden && mark != Mark::Collapsed &&
        dice_.percent(70)) {
      outer = other.position.text;
      form = dice_.pick<LoopForm>({{"for ($0$1 = 0; $1 <= $3; $1++) {"},
                                   {"for ($0$1 = 0; $1 < $3; $1++) {"},
                                   {"for ($0$1 = $3; $1 < $2; $1++) {"},
                                   {"for ($0$1 = $3 + 1; $1 < $2; $1++) {"}});
    }
  }
  const Type type = is_c89_ ? Type::I32
                    : form.needs_sign
                        ? dice_.pick({Type::I32, Type::I32, Type::I64})
                        : dice_.pick({Type::I32, Type::I64, Type::I64, Type::U32, Type::U64});
  const std::string counter = counter_name(depth());
  if (mark == Mark::None && depth() > nest_start_ && dice_.percent(12)) {
    const bool tests_last = dice_.percent(30);
    form = {tests_last ? "if ($2 > 0) {\n$0$1 = 0;\ndo {" : "{\n$0$1 = 0;\nwhile ($1 < $2) {"};
    loop.footer =
        format(tests_last ? "} while (++$0 < $1);\n}" : "$0++;\n}\n}", {counter, extent->text});
    loop.takes_jumps = false;
  } else if (mark != Mark::Collapsed && outer.empty() && dice_.percent(15)) {
    form = dice_.pick<LoopForm>(
        {{"for ($4 $1b = 0; $1b < $2; $1b += 8) {\n"
          "for ($0$1 = $1b; $1 < ($1b + 8 < $2 ? $1b + 8 : $2); $1++) {"},
         {"for ($4 $1b = 0; $1b < $2; $1b += 32) {\n"
          "for ($0$1 = $1b; $1 < $1b + 32 && $1 < $2; $1++) {"},
         {"for ($4 $1b = 0; $1b < ($2 + 4) / 5; $1b++) {\n"
          "for ($0$1 = $1b * 5; $1 < ($2 < $1b * 5 + 5 ? $2 : $1b * 5 + 5); $1++) {"}});
    loop.footer = "}\n}";
    loop.is_blocked = true;
  }
  const std::string declared = is_c89_ ? "" : name_of(type) + " ";
  loop.header = format(form.header, {declared, counter, extent->text, outer, name_of(type)});
  loop.position = {format(form.position, {"", counter}), type, {0, loop.cost}};
  loop.is_interior = form.is_interior;
  return push_loop(loop, mark);
}

int Builder::open_whole_loop(const Extent* extent, Mark mark) {
  const std::string counter = counter_name(depth());
  const auto trips = static_cast<double>(extent->most());
  return push_loop(
      {.extent = extent,
       .position = {counter, Type::I32, {0, trips}},
       .cost = trips,
       .header = format(kUsual.header, {is_c89_ ? "" : "int ", counter, extent->text})},
      mark);
}

// Over one row of a matrix in compressed rows.
int Builder::open_sparse_loop(int row, Mark mark) {
  const Extent& rows = *loops_[row].extent;
  const int per_row = dice_.pick({1, 3, 7, 40, 300});
  const int total =
      static_cast<int>(std::min<double>(per_row * (rows.large + 1.0), std::min(work_, 2e5)));
  const Extent* entries = add_extent(fresh("z"), dice_.between(0, 20), total);
  const std::string starts = index_array(rows, "sorted(0," + entries->name + ")", 1);
  const std::string counter = counter_name(depth());
  return push_loop(
      {.extent = entries,
       .position = {counter, Type::I32, {0, static_cast<double>(entries->most())}},
       .cost = 1.0 + static_cast<double>(total) / std::max(rows.large, 1),
       .header = format("for ($0$1 = $2[$3]; $1 < $2[$3 + 1]; $1++) {",
                        {is_c89_ ? "" : "int ", counter, starts, loops_[row].position.text})},
      mark);
}

int Builder::push_loop(Loop loop, Mark mark) {
  loop.block = blocks_.size();
  if (mark == Mark::Collapsed && loops_.back().is_marked && !loops_.back().is_blocked) {
    loop.is_marked = loop.is_collapsed = true;
  } else if (mark == Mark::Outer || mark == Mark::Inner) {
    loop.directive = mark == Mark::Outer ? outer_directive_ : inner_directive_;
    loop.is_marked = !loop.directive.empty();
  }
  loops_.push_back(loop);
  open_block();
  return depth() - 1;
}

void Builder::close_loop() {
  const std::string body = close_block();
  Loop loop = loops_.back();
  loops_.pop_back();
  std::string text = loop.header + "\n" + body + loop.footer;
  if (loop.is_collapsed) {
    const bool is_tiled = loops_.back().directive.starts_with("acc") && dice_.percent(30);
    loops_.back().directive += is_tiled ? " tile(8, 4)" : " collapse(2)";
    emit(text);
    return;
  }
  if (loop.directive.starts_with("omp for") && dice_.percent(25)) {
    loop.directive += " schedule(static) nowait";
    loop.after += "#pragma omp barrier\n";
  } else if (loop.directive.starts_with("omp parallel for") && dice_.percent(6)) {
    loop.directive += format(" if($0 > 5)", {loop.extent->text});
  }
  if (loop.is_marked) {
    text.insert(0,
                format(dice_.percent(5) ? "_Pragma(\"$0\")\n" : "#pragma $0\n", {loop.directive}));
  }
  blocks_.back() += loop.before;
  loop.is_needed ? emit(text) : emit_piece(text);
  blocks_.back() += loop.after;
  for (Storage* result : loop.results) {
    result->is_readable = true;
    if (depth() > nest_start_) {
      const Value sum{result->name, result->type, result->range};
      const Depths loops = some_loops(true);
      store(loops, dice_.percent(60) ? sum : arithmetic_.binary("+", sum, expression(1)));
    }
  }
}

void Builder::close_nest() {
  while (depth() > nest_start_) {
    close_loop();
  }
}

const Extent* Builder::affordable_extent() {
  double cost = 1;
  for (const Loop& loop : loops_) {
    cost *= std::max(loop.cost, 1.0);
  }
  for (int attempt = 0; attempt < 4; ++attempt) {
    const Extent* extent = dice_.pick(dice_.percent(80) ? sizes_ : constants_);
    if (cost * extent->most() <= 3 * work_) {
      return extent;
    }
  }
  return constants_[0];
}

// Directives go two levels deep.
Mark Builder::inner_mark(const Extent* extent, int chance) {
  double points = extent->most();
  int levels = 0;
  for (const Loop& loop : loops_) {
    points *= loop.is_marked ? loop.extent->most() : 1;
    levels += loop.is_marked && !loop.is_collapsed ? 1 : 0;
  }
  return levels == 1 && points <= kMostMarkedPoints && dice_.percent(chance) ? Mark::Inner
                                                                             : Mark::None;
}

// The most times that the current statement runs in one run of the loop at `from`; or, for a
// negative depth, in all.
double Builder::executions(int from) const {
  double count = from < 0 && is_called_twice_ ? 2 : 1;
  for (int loop = std::max(from, 0); loop < depth(); ++loop) {
    count *= std::max(loops_[loop].extent->most(), 1);
  }
  return count;
}

void Builder::add_clause(int from, const std::string& clause) {
  for (int loop = from; loop < depth(); ++loop) {
    if (loops_[loop].is_marked && !loops_[loop].is_collapsed) {
      loops_[loop].directive += " " + clause;
    }
  }
}

void Builder::open_block() {
  blocks_.emplace_back();
}

std::string Builder::close_block() {
  for (Storage& storage : storage_) {
    storage.is_visible = storage.is_visible && storage.block < blocks_.size();
  }
  std::string text = std::move(blocks_.back());
  blocks_.pop_back();
  return text;
}

void Builder::emit(const std::string& line) {
  blocks_.back() += line + "\n";
}

void Builder::emit_piece(const std::string& lines) {
  blocks_.back() += kPieceStart + lines + "\n" + kPieceEnd;
}

}  // namespace pp::test::random
