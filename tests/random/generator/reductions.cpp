// What many iterations fold into one place. The result must not depend on their order, unless
// the language promises to keep it.
#include <algorithm>
#include <cmath>

#include "random/generator/builder.hpp"

namespace pp::test::random {

// `count` terms go to each place, which starts in small_range(type). The type may be widened.
Fold Builder::make_fold(Type& type, const Value& term, double count, bool keeps_order,
                        bool is_sum) {
  type = type == Type::Bool ? Type::I32 : type;
  const bool wants_extreme = !is_sum && term.range.is_wild && dice_.percent(50);
  // These forms make a call twice, or only at times.
  const bool hides_call = term.text.starts_with("helper") && dice_.percent(80);
  const int kind = is_sum          ? 0
                   : wants_extreme ? dice_.between(5, 6)
                   : hides_call    ? dice_.pick({5, 6, 8})
                                   : dice_.between(0, 9);
  if (kind == 5 || kind == 6) {
    const bool is_max = kind == 5;
    const Value value = arithmetic_.cast(term, type);
    const std::string function =
        format("$0$1", {is_max ? "fmax" : "fmin", type == Type::F32 ? "f" : ""});
    const std::string beats = is_max ? ">" : "<";
    Texts updates{"if ($1 " + beats + " $0) $0 = $1;", "$0 = $0 " + beats + " $1 ? $0 : $1;",
                  "$0 = $1 " + beats + "= $0 ? $1 : $0;"};
    use_extreme_macros();
    updates.push_back(
        format("$0 = $1($2);", {"$0", is_max ? "MAX" : "MIN", dice_.pick({"$0, $1", "$1, $0"})}));
    Range range = value.range.with(small_range(type));
    if (is_floating(type)) {
      updates.push_back("$0 = " + function + "($0, $1);");
      range.is_wild = is_wild_;
    }
    return {is_max ? "max" : "min", dice_.pick(updates), value, range};
  }
  if (kind == 7) {
    type = is_floating(type) ? Type::U32 : type;
    const std::string op = dice_.pick({"&", "|", "^"});
    return {op, "$0 " + op + "= $1;", arithmetic_.integer(term), full_range(type), true};
  }
  if (kind == 8) {
    const std::string op = dice_.pick({"&&", "||"});
    return {op, dice_.percent(75) ? "$0 = $0 " + op + " $1;" : "$0 = $1 " + op + " $0;", term,
            small_range(type)};
  }
  if (kind == 9 && (type == Type::U32 || type == Type::U64)) {
    return {"*", "$0 *= $1;", arithmetic_.cast(arithmetic_.binary("|", term, constant(1)), type),
            full_range(type), true};
  }
  if (kind == 9 && !is_unsigned(type)) {
    return {"*", "$0 *= $1;", {"(" + term.text + " > 2 ? -1 : 1)"}, small_range(type), true};
  }

  if (Arithmetic::capacity(type) / count < 100 && type >= Type::I32) {
    type = is_floating(type) ? Type::F64 : Type::I64;
  }
  const bool rounds = is_floating(type) && keeps_order && arithmetic_.may_round();
  const double most =
      rounds ? 1e9 : std::max(std::floor(Arithmetic::capacity(type) / count) - 9, 9.0);
  const Type wide = is_floating(type) ? Type::F64 : Type::I64;
  // Whether a sum is a NaN or infinite does not depend on its order, but then it shows little else.
  const bool stays_wild = term.range.is_wild && dice_.percent(40);
  const Value value = arithmetic_.fitted(is_floating(type) ? term : arithmetic_.integer(term), wide,
                                         {-most, most, !rounds, stays_wild});
  const double reach = 9 + count * value.range.magnitude() * (rounds ? 2 : 1);
  const bool wraps = is_unsigned(type) || type < Type::I32;
  return {
      "+", dice_.pick({"$0 += $1;", "$0 += $1;", "$0 = $0 + $1;", "$0 = $1 + $0;", "$0 -= $1;"}),
      value,
      wraps ? full_range(type) : Range{-reach, reach, value.range.is_whole, value.range.is_wild},
      true};
}

// A variable that lives across the loop at `from`, and cannot be read until that ends.
Storage& Builder::add_result(int from, Type type, const Range& range, bool must_reset) {
  Loop& loop = loops_[from];
  const std::string start =
      range.is_wild && dice_.percent(40)
          ? nonfinite_literal(type).text
          : number(dice_.percent(60) ? 0 : dice_.between(0, type == Type::Bool ? 1 : 9));
  Storage& result = from == nest_start_ ? add_host_scalar(type, range, start)
                                        : add_local(fresh("s"), type, range);
  if (from > nest_start_) {
    result.depth = from;
    result.block = loop.block;
    if (is_c89_) {
      declare_at_top(result.name, format("$0 $1;", {name_of(type), result.name}));
    }
    loop.before += format("$0$1 = $2;\n", {is_c89_ ? "" : name_of(type) + " ", result.name, start});
  } else if (must_reset) {
    loop.before += format("$0$1 = $2;\n", {region_ == Region::None ? "" : "#pragma omp single\n",
                                           result.name, start});
  }
  result.stored = small_range(type);
  result.is_readable = false;
  result.is_written = true;
  loop.results.push_back(&result);
  return result;
}

void Builder::reduce(int from, const Value& term, bool is_sum) {
  const bool is_shared = from == nest_start_;
  const bool keeps_order = std::none_of(loops_.begin() + from, loops_.end(),
                                        [](const Loop& loop) { return loop.is_marked; });
  const bool in_acc = region_ == Region::Acc || region_ == Region::Kernels;
  const bool resets = !is_shared || (!in_acc && dice_.percent(50));
  Type type = dice_.percent(70) ? term.type : any_type();
  const Fold fold = make_fold(type, term, executions(resets ? from : -1), keeps_order, is_sum);
  std::string name = add_result(from, type, fold.range, resets).name;
  std::string atomic;
  const bool starts_at_zero = fold.clause != "*" && fold.clause != "&" && fold.clause != "&&";
  if (is_shared && region_ == Region::Omp && starts_at_zero && dice_.percent(40)) {
    const std::string total = std::exchange(name, fresh("mine"));
    loops_[from].before += format("$0 $1 = 0;\n", {name_of(type), name});
    loops_[from].after +=
        format("#pragma omp $0\n$1\n#pragma omp barrier\n",
               {fold.is_atomic && dice_.percent(50) ? "atomic" : "critical",
                format(fold.clause == "+" ? "$0 += $1;" : fold.update, {total, name})});
    ++from;
  } else if (is_shared && fold.is_atomic && !keeps_order && type >= Type::I32 &&
             dice_.percent(15)) {
    atomic = "#pragma " + outer_directive_.substr(0, 3) + " atomic\n";
    from = depth();
  }
  add_clause(from, format("reduction($0:$1)", {fold.clause, name}));
  emit_piece(atomic + format(fold.update, {name, fold.term.text}));
}

int Builder::any_result_depth() {
  const int from = dice_.percent(60) ? depth() - 1 : dice_.between(nest_start_, depth() - 1);
  return loops_[from].is_collapsed ? from - 1 : from;
}

void Builder::reduce_anywhere() {
  const Value term = dice_.percent(25) ? call_helper(false) : expression(dice_.between(0, 2));
  if (dice_.percent(70)) {
    reduce(any_result_depth(), term, false);
  } else {
    accumulate(some_loops(dice_.percent(70)), term, false);
  }
}

// Into a new array with an axis for each of `loops`.
void Builder::accumulate(const Depths& loops, const Value& term, bool is_sum) {
  bool is_shared = false;
  double count = executions(-1);
  for (int loop = 0; loop < depth(); ++loop) {
    const bool is_axis = std::count(loops.begin(), loops.end(), loop) > 0;
    is_shared = is_shared || (loops_[loop].is_marked && !is_axis);
    count /= is_axis ? std::max(loops_[loop].extent->most(), 1) : 1;
  }
  Type type =
      std::max(dice_.percent(80) ? term.type : any_type(), is_shared ? Type::I32 : Type::I8);
  const Fold fold = make_fold(type, term, count, !is_shared, is_sum || is_shared);
  const std::vector<Axis> axes = axes_for(loops);
  Access target{&add_array(type, axes, small_range(type), any_form(axes)), {}, true};
  Storage& array = *target.storage;
  array.range = fold.range;
  array.is_read = true;
  for (const int loop : loops) {
    target.indices.push_back({loops_[loop].position.text, loop});
  }
  if (is_shared) {
    share_updates(array, fold, target.text());
    return;
  }
  admit({target});
  // Between the loops over its axes and the rest, an element is usually cleared.
  const int inner = loops.empty() ? depth() : *std::max_element(loops.begin(), loops.end()) + 1;
  if (inner > nest_start_ && inner < depth() && !loops_[inner].is_collapsed && dice_.percent(60)) {
    loops_[inner].before += format("$0$1 = 0;\n$2", {kPieceStart, target.text(), kPieceEnd});
  }
  emit_piece(format(fold.update, {target.text(), fold.term.text}));
}

void Builder::share_updates(Storage& array, const Fold& fold, const std::string& element) {
  array.is_readable = false;
  array.is_read = array.is_written = true;
  const std::string update = format(fold.update, {element, fold.term.text});
  const bool takes_section = array.axes.size() == 1 && array.axes[0].extent->most() <= 300 &&
                             !array.axes[0].extent->may_be_zero() && array.form != Form::Member;
  if (takes_section && dice_.percent(40)) {
    add_clause(nest_start_, format("reduction($0:$1[0:$2])",
                                   {fold.clause, array.name, count_of(array.axes, false)}));
    emit_piece(update);
  } else {
    emit_piece(
        format("#pragma $0 atomic$1\n$2", {outer_directive_.starts_with("omp") ? "omp" : "acc",
                                           dice_.pick({"", " update"}), update}));
  }
  loops_[nest_start_].results.push_back(&array);
}

void Builder::histogram() {
  const int size = dice_.pick({1, 7, 64, 256, 256, 1000, 5000});
  const Extent* bins = dice_.percent(50)
                           ? add_extent(fresh("bins"), size, size)
                           : &extents_.emplace_back(Extent{number(size), number(size), size, size});
  const Depths loops = some_loops(false);
  std::string bin;
  if (size >= 256 && dice_.percent(60)) {
    bin = reach_new(Type::U8, loops, full_range(Type::U8), false).text();
  } else if (dice_.percent(40)) {
    const Loop& loop = loops_.back();
    bin = format("$0[$1]", {index_array(*loop.extent, format("random(0,$0)", {number(size - 1)})),
                            loop.position.text});
  } else {
    bin = format("$0 % $1", {arithmetic_.cast(load(loops), Type::U32).text, bins->text});
  }
  const Value term = dice_.percent(50) ? constant(1) : leaf();
  Type type =
      dice_.pick({Type::I32, Type::I32, Type::U32, Type::I64, Type::U64, Type::F32, Type::F64});
  Fold fold = make_fold(type, term, executions(-1), false, true);
  if (term.text == "1" && dice_.percent(60)) {
    fold.update = "$0++;";
  }
  Storage& array = add_array(type, {{bins}}, small_range(type), any_form({{bins}}));
  array.range = fold.range;
  share_updates(array, fold, array.spell({"(" + bin + ")"}));
}

// The serially last store wins.
void Builder::last_write() {
  const int from = any_result_depth();
  const Value value = dice_.percent(30) ? constant(1) : expression(1);
  const std::string guard = dice_.percent(70) ? "if (" + condition().bare() + ") " : "";
  const Storage& result =
      add_result(from, value.type, value.range.with(small_range(value.type)), false);
  if (!guard.empty() && dice_.percent(40)) {
    const Storage& place = add_result(
        from, Type::I64, loops_.back().position.range.with(small_range(Type::I64)), false);
    emit_piece(format("$0{\n$1 = $2;\n$3 = $4;\n}",
                      {guard, result.name, value.bare(), place.name, loops_.back().position.text}));
    return;
  }
  if (from == depth() - 1 && loops_[from].directive.starts_with("omp parallel") &&
      dice_.percent(50)) {
    const bool is_sure =
        guard.empty() && blocks_.size() == loops_[from].block + 1 && !loops_[from].has_jumps;
    add_clause(from, format("lastprivate($0$1)", {is_sure ? "" : "conditional: ", result.name}));
  }
  emit_piece(format("$0$1 = $2;", {guard, result.name, value.bare()}));
}

}  // namespace pp::test::random
