// The statements of a loop's body, other than reductions.
#include <algorithm>

#include "random/generator/builder.hpp"

namespace pp::test::random {

void Builder::statements(int count) {
  for (int i = 0; i < count; ++i) {
    statement();
  }
}

void Builder::statement() {
  const int in_nest = depth() > nest_start_ ? 1 : 0;
  const int sees_arrays = is_pure_ ? 0 : 1;
  const int may_nest = --fuel_ > 0 ? 1 : 0;
  const int may_loop = depth() < 4 ? may_nest * in_nest : 0;
  (this->*dice_.weighted<void (Builder::*)()>(
              {{30 * sees_arrays, &Builder::plain_store},
               {12, &Builder::update},
               {12, &Builder::temporary},
               {8 * may_nest, &Builder::branch},
               {2 * may_nest, &Builder::switch_statement},
               {3 * in_nest, &Builder::jump},
               {22 * may_loop, &Builder::inner_loop},
               {has("locals") ? 5 * may_loop : 0, &Builder::local_array},
               {4 * in_nest, &Builder::row_pointer},
               {2 * may_loop, &Builder::stepped_pointer},
               {6 * sees_arrays, &Builder::struct_copy},
               {has("unions") ? 3 * sees_arrays : 0, &Builder::reinterpret},
               {16 * in_nest, &Builder::reduce_anywhere},
               {2 * in_nest, &Builder::histogram},
               {4 * in_nest, &Builder::last_write},
               {in_nest, &Builder::atomic_on_own_element},
               {has("libm") ? in_nest : 0, &Builder::libm_store}}))();
}

void Builder::plain_store() {
  const Value value = expression(dice_.between(0, 4));
  store(some_loops(true), value);
}

// Changes something that exists, often by its own value.
void Builder::update() {
  const bool wants_local = dice_.percent(50);
  for (Storage* storage : dice_.shuffled(visible([&](const Storage& candidate) {
         return candidate.is_writable && (!wants_local || candidate.form == Form::Local);
       }))) {
    const auto target = reach_anywhere(*storage, true);
    if (!target) {
      continue;
    }
    (storage->whole != nullptr ? storage->whole : storage)->is_read = true;
    const Value operand = expression(dice_.between(0, 2));
    const auto other = dice_.percent(30) ? reach_anywhere(*storage, false) : std::nullopt;
    const std::string op = dice_.pick({"+", "+", "-", "*", "/", "^", "|", ">>"});
    const Value value = arithmetic_.binary(op, other.value_or(*target).value(), operand);
    const std::string start = format("($0 $1 ", {target->text(), op});
    if (value.text.starts_with(start) &&
        arithmetic_.fitted(value, storage->type, storage->stored).text == value.text) {
      emit_piece(format("$0 $1= $2;", {target->text(), op, value.bare().substr(start.size() - 1)}));
    } else {
      assign(*target, value);
    }
    return;
  }
  temporary();
}

void Builder::temporary() {
  if (!is_pure_ && has("locals") && dice_.percent(15)) {
    call_helper(true);
    return;
  }
  const Value given = expression(dice_.between(0, 3));
  const Type type = dice_.percent(70) ? given.type : any_type();
  const Value value = arithmetic_.assigned(given, type);
  const Storage& local = add_local(fresh("v"), type, value.range.with(small_range(type)));
  if (!is_c89_ || depth() == nest_start_) {
    emit_piece(format("$0 $1 = $2;", {name_of(type), local.name, value.bare()}));
    return;
  }
  declare_at_top(local.name, format("$0 $1;", {name_of(type), local.name}));
  emit(format("$0 = $1;", {local.name, value.bare()}));
  if (dice_.percent(50)) {
    add_clause(nest_start_, "private(" + local.name + ")");
  }
}

void Builder::branch() {
  const auto block = [&] {
    open_block();
    statements(dice_.between(1, 2));
    return close_block();
  };
  if (depth() > nest_start_ && dice_.percent(30)) {
    const int guarded = dice_.between(nest_start_, depth() - 1);
    const bool was_interior = std::exchange(loops_[guarded].is_interior, true);
    emit_piece(format("if ($0 > 0 && $0 < $1 - 1) {\n$2}",
                      {loops_[guarded].position.text, loops_[guarded].extent->text, block()}));
    loops_[guarded].is_interior = was_interior;
    return;
  }
  emit_piece(format("if ($0) {\n$1}$2", {condition().bare(), block(),
                                         dice_.percent(40) ? " else {\n" + block() + "}" : ""}));
}

void Builder::switch_statement() {
  std::string text = format("switch ($0 % 4) {\n", {arithmetic_.integer(leaf()).text});
  for (const char* label :
       dice_.shuffled<const char*>({"case 0:", "case 1: case 3:", "default:"})) {
    open_block();
    statement();
    text += format("$0 {\n$1}\n$2", {label, close_block(), dice_.percent(70) ? "break;\n" : ""});
  }
  emit_piece(text + "}");
}

void Builder::jump() {
  if (loops_.back().takes_jumps) {
    emit_piece(format("if ($0) $1", {condition().bare(), jump_statement()}));
  }
  plain_store();
}

// An empty statement, if the loop takes no jumps.
std::string Builder::jump_statement() {
  Loop& loop = loops_.back();
  loop.has_jumps = true;
  return !loop.takes_jumps ? ";" : !loop.is_marked && dice_.percent(50) ? "break;" : "continue;";
}

void Builder::inner_loop() {
  const Extent* extent = affordable_extent();
  open_loop(extent, inner_mark(extent, 30));
  statements(dice_.between(1, 3));
  close_loop();
}

// Between a gang loop and its vector loops, this is a shared tile.
void Builder::local_array() {
  const bool is_gang =
      outer_directive_.ends_with("gang") || outer_directive_.ends_with("distribute");
  const Extent* extent = constants_[dice_.between(0, 1)];
  if (is_gang && has("tiles") && inner_mark(constants_[2], 80) == Mark::Inner) {
    extent = constants_[2];
  }
  const Extent* affordable = affordable_extent();
  const bool is_variable =
      !affordable->may_be_zero() && affordable->most() <= 100 && dice_.percent(40);
  extent = is_variable ? affordable : extent;
  const int marks = is_gang && has("tiles") ? 90 : 0;
  Storage& array = add_filled_array(extent, is_variable, marks);
  if (extent->most() % 16 == 0 && dice_.percent(40)) {
    fold_tile(array, marks);
  }
  for (int uses = dice_.between(1, 2); uses > 0; --uses) {
    const int loop = open_loop(extent, inner_mark(extent, marks));
    statements(dice_.between(0, 1));
    const bool was_plain = std::exchange(is_plain_, false);
    const Index index = make_index(array.axes[0], loop, false);
    is_plain_ = was_plain;
    if (const Access element{&array, {index}}; admit({element})) {
      dice_.percent(50) ? store(some_loops(true), element.value())
                        : reduce(loop, element.value(), false);
    }
    close_loop();
  }
}

// `marks` is the chance that the loop which fills it is marked.
Storage& Builder::add_filled_array(const Extent* extent, bool is_variable, int marks) {
  const Type type = any_type();
  Storage& array = add_local(fresh("t"), type, any_range(type));
  array.axes = {{extent}};
  array.is_readable = false;
  const std::string declaration = format("$0 $1[$2]", {name_of(type), array.name, extent->text});
  if (!is_variable && dice_.percent(25)) {
    emit(format("$0 = {$1, 1};",
                {declaration, arithmetic_.fitted(leaf(), type, array.range).bare()}));
  } else {
    if (is_c89_ && dice_.percent(50) && loops_[nest_start_].is_marked) {
      declare_at_top(array.name, declaration + ";");
      add_clause(nest_start_, "private(" + array.name + ")");
    } else {
      emit(declaration + ";");
    }
    const int loop = open_whole_loop(extent, inner_mark(extent, marks));
    loops_[loop].is_needed = true;
    emit(format("$0[$1] = $2;", {array.name, loops_[loop].position.text,
                                 arithmetic_.fitted(expression(1), type, array.range).bare()}));
    close_loop();
  }
  array.is_readable = array.is_written = true;
  return array;
}

// Halves a tile again and again, as a reduction that was ported from CUDA does.
void Builder::fold_tile(Storage& tile, int marks) {
  const bool is_marked = inner_mark(tile.axes[0].extent, marks) == Mark::Inner;
  const Value low{tile.name + "[lane]", tile.type, tile.range};
  const Value high{tile.name + "[lane + half]", tile.type, tile.range};
  const Value sum = arithmetic_.fitted(arithmetic_.binary("+", low, high), tile.type, tile.range);
  emit_piece(
      format("for (int half = $0 / 2; half > 0; half $1) {\n$2"
             "for (int lane = 0; lane < half; lane++) $3 = $4;\n}",
             {tile.axes[0].extent->text, dice_.pick({"/= 2", ">>= 1"}),
              is_marked ? "#pragma " + inner_directive_ + "\n" : "", low.text, sum.bare()}));
}

// Fills a row through a pointer that an inner loop moves along.
void Builder::stepped_pointer() {
  const Extent* extent = affordable_extent();
  const Depths loops = some_loops(true);
  std::vector<Axis> axes = axes_for(loops);
  axes.push_back({extent});
  Texts indices;
  double elements = extent->most();
  for (const int loop : loops) {
    indices.push_back(loops_[loop].position.text);
    elements *= loops_[loop].extent->most();
  }
  if (elements > 3 * work_ || elements > 500000) {
    return;
  }
  indices.emplace_back("0");
  const Type type = any_type();
  Storage& array = add_array(type, axes, any_range(type), Form::Pointer);
  array.is_readable = false;
  const std::string name = fresh("to");
  emit_piece(format("$0 *$1 = &$2;", {name_of(type), name, array.spell(indices)}));
  open_whole_loop(extent, Mark::None);
  emit_piece(
      format("$0*$1++ = $2;", {dice_.percent(30) ? "if (" + condition().bare() + ") " : "", name,
                               arithmetic_.fitted(expression(2), type, array.range).bare()}));
  close_loop();
}

void Builder::row_pointer() {
  const int loop = dice_.between(nest_start_, depth() - 1);
  const std::vector<Storage*> arrays = visible([&](const Storage& storage) {
    return storage.axes.size() == 2 && storage.axes[0].extent == loops_[loop].extent &&
           storage.form != Form::Member;
  });
  if (arrays.empty()) {
    plain_store();
    return;
  }
  Storage& array = *dice_.pick(arrays);
  Storage& row = add_local(fresh("r"), array.type, array.range);
  row.axes = {array.axes[1]};
  row.stored = array.stored;
  row.is_writable = array.is_writable;
  row.whole = &array;
  row.row = {loops_[loop].position.text, loop};
  emit_piece(format(dice_.percent(80) ? "$0$1 *$2 = &$3;" : "$0$1 *$2 = ($0$1 *)($0void *)&$3;",
                    {array.is_writable ? "" : "const ", name_of(array.type), row.name,
                     array.spell({row.row.text, "0"})}));
  update();
}

// What is captured or read is the same in any order only where no other iteration takes part.
void Builder::atomic_on_own_element() {
  const Type type = dice_.pick({Type::U32, Type::U64});
  const Value operand = arithmetic_.integer(leaf());
  const Access target = reach_new(type, some_loops(true), full_range(type), true);
  target.storage->is_read = true;
  const std::string name = add_local(fresh("v"), type, full_range(type)).name;
  emit(format("$0 $1 = 0;", {name_of(type), name}));
  emit_piece(format(
      dice_.pick({"#pragma $0 atomic capture\n$1 = $2++;",
                  "#pragma $0 atomic capture\n$1 = $2 -= $3;",
                  "#pragma $0 atomic capture\n{ $1 = $2; $2 = $3; }",
                  "#pragma $0 atomic capture\n{ $2 ^= $3; $1 = $2; }",
                  "#pragma $0 atomic read\n$1 = $2;", "#pragma $0 atomic write\n$2 = $3;"}),
      {outer_directive_.starts_with("omp") ? "omp" : "acc", name, target.text(), operand.text}));
  store(some_loops(true), {name, type, full_range(type)});
}

// Devices round these differently, so nothing may read the result.
void Builder::libm_store() {
  const Type type = dice_.pick({Type::F32, Type::F64});
  const Value x = arithmetic_.fitted(expression(1), type, {-9, 9, !arithmetic_.may_round(), true});
  const Access target = reach_new(type, some_loops(true), small_range(type), true);
  target.storage->is_readable = false;
  uses_libm_ = true;
  emit_piece(format(dice_.pick({"$0 = exp$1($2);", "$0 = sin$1($2);", "$0 = cos$1($2);",
                                "$0 = tanh$1($2);", "$0 = log$1(10 + ($3)$2);", "$0 = erf$1($2);",
                                "$0 = atan$1($2);", "$0 = pow$1(1.5f, $2);"}),
                    {target.text(), type == Type::F32 ? "f" : "", x.text, name_of(type)}));
}

}  // namespace pp::test::random
