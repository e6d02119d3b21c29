// Expressions, and the macros, tables and helper functions that they use.
#include <algorithm>

#include "random/generator/builder.hpp"

namespace pp::test::random {

Value Builder::expression(int size) {
  if (size <= 0) {
    return leaf();
  }
  enum class Kind : std::uint8_t {
    Sum,
    Bits,
    Quotient,
    Unary,
    Cast,
    Test,
    Choice,
    Math,
    Helper,
    Nonfinite,
    Subnormal
  };
  const Kind kind = dice_.weighted<Kind>({{is_plain_ ? 300 : 40, Kind::Sum},
                                          {10, Kind::Bits},
                                          {8, Kind::Quotient},
                                          {5, Kind::Unary},
                                          {7, Kind::Cast},
                                          {3, Kind::Test},
                                          {is_wild_ ? 25 : 9, Kind::Choice},
                                          {is_wild_ ? 20 : 8, Kind::Math},
                                          {is_pure_         ? 0
                                           : has_two_files_ ? 15
                                                            : 5,
                                           Kind::Helper},
                                          {is_wild_ ? 8 : 0, Kind::Nonfinite},
                                          {has_subnormals() ? 4 : 0, Kind::Subnormal}});
  if (kind == Kind::Test) {
    return condition();
  }
  if (kind == Kind::Helper) {
    return call_helper(false);
  }
  const int share = dice_.between(0, size - 1);
  const Value left = expression(size - 1 - share);
  if (kind == Kind::Unary) {
    return arithmetic_.unary(dice_.pick({"-", "-", "~", "!"}), left);
  }
  if (kind == Kind::Nonfinite) {
    return nonfinite(left);
  }
  if (kind == Kind::Subnormal) {
    return subnormal(left);
  }
  if (kind == Kind::Cast) {
    return arithmetic_.cast(left, any_type());
  }
  if (kind == Kind::Math && dice_.percent(is_wild_ ? 35 : 60)) {
    return arithmetic_.call(dice_.pick({"fabs", "sqrt", "floor", "ceil", "trunc", "rint", "round"}),
                            left);
  }
  const Value right = expression(share);
  switch (kind) {
  case Kind::Bits:
    return arithmetic_.binary(dice_.pick({"&", "|", "^", "<<", ">>"}), left, right);
  case Kind::Quotient:
    return arithmetic_.binary(dice_.pick({"/", "/", "%"}), left, right);
  case Kind::Math:
    return arithmetic_.call(dice_.pick({"fmin", "fmax"}), left, right);
  case Kind::Choice:
    if (dice_.percent(50)) {
      return arithmetic_.either("(" + condition().text + " ? $0 : $1)", left, right);
    }
    use_extreme_macros();
    return arithmetic_.either(dice_.pick({"MIN($0, $1)", "MAX($0, $1)"}), left, right);
  default:
    return arithmetic_.binary(dice_.pick({"+", "+", "-", "*", "*"}), left, right);
  }
}

Value Builder::leaf() {
  if (dice_.percent(is_pure_ ? 80 : 40)) {
    // Locals and what has been written matter most.
    const bool is_choosy = dice_.percent(70);
    const std::vector<Storage*> known = visible([&](const Storage& storage) {
      return !is_choosy || storage.form == Form::Local || storage.is_written;
    });
    if (!known.empty()) {
      if (const auto access = reach_anywhere(*dice_.pick(known), false)) {
        return access->value();
      }
    }
  }
  if (is_pure_ || dice_.percent(12)) {
    return literal();
  }
  if (depth() > 0 && dice_.percent(12)) {
    const Loop& loop = loops_[dice_.between(0, depth() - 1)];
    return loop.is_hidden ? literal() : loop.position;
  }
  if (dice_.percent(8)) {
    return add_scalar_input();
  }
  if (has("globals") && dice_.percent(5)) {
    return table_entry();
  }
  return load(some_loops(false));
}

Value Builder::literal() {
  if (has_two_files_ && dice_.percent(40)) {
    return file_constant();
  }
  if (dice_.percent(8)) {
    return named_constant();
  }
  const Value digit = constant(dice_.between(0, 9));
  if (arithmetic_.may_round() && dice_.percent(25)) {
    const bool is_float = usual_type_ == Type::F32 || dice_.percent(20);
    return {
        digit.text + (is_float ? ".1f" : ".7"), is_float ? Type::F32 : Type::F64, {0, 10, false}};
  }
  return dice_.weighted<Value>({{10, digit},
                                {2, constant(-digit.range.low)},
                                {1, {digit.text + "u", Type::U32, digit.range}},
                                {1, {digit.text + "L", Type::I64, digit.range}},
                                {1, {digit.text + ".0f", Type::F32, digit.range}},
                                {1, {digit.text + ".0", Type::F64, digit.range}},
                                {1, {"'a'", Type::I32, {97, 97}}},
                                {1, {"0x9e3779b9", Type::U32, {0x9e3779b9, 0x9e3779b9}}}});
}

Value Builder::named_constant() {
  if (dice_.percent(30)) {
    return {"sizeof(" + name_of(any_type()) + ")", Type::U64, {1, 8}};
  }
  const std::string name = file_name("KIND");
  const int before = dice_.between(-5, 8);
  program_.objects.push_back(
      {.name = name,
       .declaration = format("enum { BEFORE_$0 = $1, $0 };", {name, number(before)})});
  return {name, Type::I32, constant(before + 1).range};
}

Value Builder::table_entry() {
  if (dice_.percent(15)) {
    return {
        format(R"("kernel\n"[$0 & 7])", {arithmetic_.integer(leaf()).text}), Type::I8, {0, 127}};
  }
  const Type type = any_type();
  const std::string name = file_name("table");
  Texts entries(dice_.between(5, 8));
  for (std::string& entry : entries) {
    entry = number(dice_.between(static_cast<int>(small_range(type).low), 9));
  }
  program_.objects.push_back({.name = name,
                              .declaration = format("static const $0 $1[8] = {$2};",
                                                    {name_of(type), name, join(entries, ", ")})});
  return {format("$0[$1 & 7]", {name, arithmetic_.integer(leaf()).text}), type, small_range(type)};
}

Value Builder::condition() {
  if (dice_.percent(15)) {
    const Value left = condition();
    const Value right = condition();
    return arithmetic_.binary(dice_.pick({"&&", "||"}), left, right);
  }
  const Value left = expression(dice_.between(0, 1));
  if (left.range.is_wild && dice_.percent(35)) {
    return classified(left);
  }
  if (dice_.percent(20)) {
    return arithmetic_.binary("!=", arithmetic_.binary("%", left, constant(3)), constant(1));
  }
  const Value right = dice_.percent(50) ? constant(dice_.between(0, 5)) : leaf();
  return arithmetic_.binary(dice_.pick({"<", "<", "<=", ">", ">", ">=", "==", "!="}), left, right);
}

// With an out-pointer, the call is a statement, and the value is the variable that it sets.
Value Builder::call_helper(bool has_out_pointer) {
  const std::vector<Value> arguments{expression(dice_.between(0, 1)), leaf()};
  const Type type = any_type();
  const Range range = any_range(type);
  const std::string name = file_name("helper");

  const int caller = std::exchange(function_, ++functions_);
  std::vector<Loop> loops = std::exchange(loops_, {});
  const int nest_start = std::exchange(nest_start_, 0);
  const int fuel = std::exchange(fuel_, 2);
  is_pure_ = true;
  open_block();
  Texts parameters;
  Texts passed;
  for (const Value& argument : arguments) {
    const Type kind = dice_.percent(70) ? argument.type : any_type();
    const Value value = arithmetic_.assigned(argument, kind);
    const Storage& parameter = add_local(fresh("v"), kind, value.range.with(small_range(kind)));
    parameters.push_back(name_of(kind) + " " + parameter.name);
    passed.push_back(value.bare());
  }
  const auto result = [&] { return arithmetic_.fitted(expression(2), type, range).bare(); };
  const auto perhaps_return = [&] {
    if (dice_.percent(50)) {
      emit_piece(format(has_out_pointer ? "if ($0) return;" : "if ($0) return $1;",
                        {condition().bare(), result()}));
    }
  };
  statements(dice_.between(0, 2));
  if (dice_.percent(40)) {
    const Value trips = arithmetic_.integer(leaf());
    open_block();
    update();
    perhaps_return();
    emit_piece(format("for (int trip = 0; trip < (int)($0 & 3); trip++) {\n$1}",
                      {trips.text, close_block()}));
  }
  perhaps_return();
  emit(format(has_out_pointer ? "*out = $0;" : "return $0;", {result()}));
  const std::string body = close_block();
  is_pure_ = false;
  fuel_ = fuel;
  nest_start_ = nest_start;
  loops_ = std::move(loops);
  function_ = caller;

  const std::string header = format(has_out_pointer ? "$0void $2($3, $1 *out)" : "$0$1 $2($3)",
                                    {dice_.percent(25) ? "static inline " : linkage(),
                                     name_of(type), name, join(parameters, ", ")});
  add_linked({.name = name, .declaration = format("$0 {\n$1}", {header, body})}, header + ";");
  if (!has_out_pointer) {
    return {format("$0($1)", {name, join(passed, ", ")}), type, range};
  }
  const Storage& out = add_local(fresh("v"), type, range);
  emit(format("$0 $1 = 1;", {name_of(type), out.name}));
  emit_piece(format("$0($1, &$2);", {name, join(passed, ", "), out.name}));
  return {out.name, type, range};
}

void Builder::use_extreme_macros() {
  use_macro("MIN", "(a, b) ((a) < (b) ? (a) : (b))");
  use_macro("MAX", "(a, b) ((a) > (b) ? (a) : (b))");
}

void Builder::use_macro(const std::string& name, const std::string& definition) {
  if (std::none_of(program_.objects.begin(), program_.objects.end(),
                   [&](const Object& object) { return object.name == name; })) {
    program_.objects.push_back({.name = name, .declaration = "#define " + name + definition});
  }
}

}  // namespace pp::test::random
