// Unions that are stored as one type and read as another. Those whose members have one type are in
// records.cpp.
#include <string>
#include <vector>

#include "random/generator/builder.hpp"

namespace pp::test::random {

// The union is a local one, or an element of a new array.
void Builder::reinterpret() {
  const bool is_wide = dice_.percent(40);
  const Type whole = is_wide ? Type::U64 : Type::U32;
  const Type real = is_wide ? Type::F64 : Type::F32;
  const Type piece = dice_.pick({Type::U8, Type::I8, Type::I16, Type::U16});
  const int pieces = (is_wide ? 8 : 4) / (piece < Type::I16 ? 1 : 2);
  const std::string type = define_record(
      "union", format(" $0 bits; $1 real; $2 pieces[$3]; struct { $2 low, next; };",
                      {name_of(whole), name_of(real), name_of(piece), number(pieces)}));
  // The bits of a NaN and the sign of a zero are open.
  const Value given = arithmetic_.finite(arithmetic_.cast(expression(1), real));
  const bool starts_real = dice_.percent(60);
  const std::string start = starts_real ? format(".real = $0 + 0", {given.text})
                                        : format(".bits = $0", {arithmetic_.integer(given).bare()});
  std::string name = fresh("u");
  if (dice_.percent(60)) {
    emit(format(dice_.pick({"$0 $1 = {$2};", "$0 $1;\n$1$2;"}), {type, name, start}));
  } else {
    const Depths loops = some_loops(true);
    Storage array{.name = name, .type = whole, .form = Form::Member, .axes = axes_for(loops)};
    array.is_readable = false;
    array.spell = [name, axes = array.axes](const Texts& indices) {
      return format("$0[$1]", {name, flat_index(axes, indices)});
    };
    program_.objects.push_back(
        {.name = name,
         .place = Object::Place::Parameter,
         .declaration = format("$0 *$1", {type, name}),
         .values = format("$0=random:$1", {name, count_of(array.axes, true)})});
    name = reach(storage_.emplace_back(array), loops, true).value().text();
    emit(name + start + ";");
  }

  if (starts_real && dice_.percent(30)) {
    emit_piece(format(dice_.pick({"$0.bits ^= $1;", "$0.bits &= ~$1;"}),
                      {name, is_wide ? "(1UL << 63)" : "(1U << 31)"}));
    store(some_loops(true),
          {name + ".real", real, given.range.with(arithmetic_.unary("-", given).range)});
    return;
  }
  const auto any_piece = [&] {
    const std::string index =
        dice_.percent(60)
            ? number(dice_.between(0, pieces - 1))
            : format("$0 & $1", {arithmetic_.integer(leaf()).text, number(pieces - 1)});
    return format(dice_.pick({"$0.pieces[$1]", "$0.pieces[$1]", "$0.low", "$0.next"}),
                  {name, index});
  };
  if (dice_.percent(60)) {
    emit_piece(format("$0 $1 $2;",
                      {any_piece(), dice_.pick({"=", "^="}), arithmetic_.integer(leaf()).bare()}));
  }
  const Value value = dice_.percent(50) ? Value{any_piece(), piece, full_range(piece)}
                                        : Value{name + ".bits", whole, full_range(whole)};
  store(some_loops(true), value);
}

}  // namespace pp::test::random
