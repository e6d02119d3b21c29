// Loops that a team of lanes shares, and the control flow around them, where its barriers end up.
#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "random/generator/builder.hpp"

namespace pp::test::random {
namespace {

// Branches and loops in one nest. PoCL's time to compile doubles with each that holds a barrier.
constexpr int kMostForks = 4;

}  // namespace

// Calls `pass` among the leader's stores, under up to `levels` of branches and sequential loops.
void Builder::steer(int levels, const std::function<void()>& pass) {
  fuel_ = std::min(fuel_, kMostForks);
  const auto block = [&] {
    open_block();
    steer(levels - 1, pass);
    if (dice_.percent(12)) {
      emit_piece(jump_statement());
    }
    return close_block();
  };
  const auto aside = [&] {
    if (dice_.percent(15)) {
      emit_piece(format("if ($0) $1", {team_condition(), jump_statement()}));
    }
    if (dice_.percent(35)) {
      dice_.percent(60) ? store(some_loops(true), leaf()) : update();
    }
  };
  enum class Kind : std::uint8_t { Pass, If, Else, Switch, Loop };
  aside();
  for (int steps = dice_.percent(35) ? 2 : 1; steps > 0; --steps) {
    const int nests = levels > 0 && --fuel_ >= 0 ? 1 : 0;
    switch (dice_.weighted<Kind>({{3, Kind::Pass},
                                  {3 * nests, Kind::If},
                                  {3 * nests, Kind::Else},
                                  {nests, Kind::Switch},
                                  {5 * nests, Kind::Loop}})) {
    case Kind::Pass:
      dice_.percent(88) ? pass() : plain_store();
      break;
    case Kind::If:
      emit_piece(format("if ($0) {\n$1}", {team_condition(), block()}));
      break;
    case Kind::Else:
      emit_piece(format("if ($0) {\n$1} else {\n$2}", {team_condition(), block(), block()}));
      break;
    case Kind::Switch:
      emit_piece(format("switch ($0) {\ncase 1: {\n$1}\n$2$3 {\n$4}\n}",
                        {up_to_three(), block(), dice_.pick({"break;\n", "break;\n", ""}),
                         dice_.pick({"default:", "case 0: case 3:"}), block()}));
      break;
    case Kind::Loop:
      open_short_loop();
      steer(levels - 1, pass);
      close_loop();
      break;
    }
    aside();
  }
}

// From a counter or from data.
std::string Builder::up_to_three() {
  const std::vector<Storage*> locals =
      visible([](const Storage& storage) { return storage.form == Form::Local; });
  Value value = loops_[dice_.between(nest_start_, depth() - 1)].position;
  if (dice_.percent(50)) {
    const auto local = locals.empty() || dice_.percent(30)
                           ? std::nullopt
                           : reach_anywhere(*dice_.pick(locals), false);
    value = local ? local->value() : load({nest_start_});
  }
  return format("(int)($0 & 3)", {arithmetic_.integer(value).text});
}

// Mostly one that goes both ways in a run.
std::string Builder::team_condition() {
  if (dice_.percent(20)) {
    return condition().bare();
  }
  return format("$0 $1", {up_to_three(), dice_.pick({"== 1", "!= 0", "!= 2", "< 2", "> 1"})});
}

// Of at most three trips.
void Builder::open_short_loop() {
  if (dice_.percent(25)) {
    open_loop(constants_[0], Mark::None);
    return;
  }
  const std::string counter = fresh("k");
  const auto [header, footer] = dice_.pick<std::pair<const char*, const char*>>(
      {{"for (int $0 = 0; $0 < $1; $0++) {", "}"},
       {"for (int $0 = $1 - 1; $0 >= 0; $0--) {", "}"},
       {"{\nint $0 = -1;\nwhile (++$0 < $1) {", "}\n}"},
       {"{\nint $0 = 0;\ndo {", "} while (++$0 < $1);\n}"},
       {"for (int $0 = 0;; $0++) {\nif ($0 >= $1) break;", "}"}});
  const std::string trips = dice_.percent(20) ? "3" : up_to_three();
  push_loop({.extent = constants_[0],
             .position = {counter, Type::I32, {0, 3}},
             .cost = 3,
             .header = format(header, {counter, trips}),
             .footer = format(footer, {counter, trips})},
            Mark::None);
}

// Over some of an extent, so that lanes are left idle.
int Builder::open_partial_loop(const Extent* extent, Mark mark) {
  const std::string part = fresh("part");
  const std::string declaration = format("const int $0 = $1;\n", {part, up_to_three()});
  const int loop = open_whole_loop(extent, mark);
  const auto [begin, end] = dice_.pick<std::pair<const char*, const char*>>(
      {{"0", "$0 / 3"}, {"0", "$0 - $1"}, {"0", "$0 * $1 / 4"}, {"$1", "$0"}, {"1", "$0 / 2"}});
  loops_[loop].before = declaration;
  loops_[loop].header = format("for (int $0 = $1; $0 < $2; $0++) {",
                               {loops_[loop].position.text, format(begin, {extent->text, part}),
                                format(end, {extent->text, part})});
  return loop;
}

// A gang that goes back to its tile, and to a running total, wherever its control flow leads.
void Builder::steered_gang() {
  const Extent* extent = constants_[dice_.percent(85) ? 2 : 1];
  Storage& total = add_local(fresh("s"), Type::U32, full_range(Type::U32));
  emit(format("$0 $1 = 1;", {name_of(total.type), total.name}));
  Storage& tile = add_filled_array(extent, false, 95);
  const auto pass = [&] {
    const Mark mark = inner_mark(extent, 92);
    const int loop = dice_.percent(45) ? open_partial_loop(extent, mark) : open_loop(extent, mark);
    const int kind = dice_.between(0, 9);
    total.is_readable = kind > 1;
    const bool was_plain = std::exchange(is_plain_, false);
    const Access element = reach(tile, {loop}, kind > 6).value();
    is_plain_ = was_plain;
    if (kind <= 1) {
      add_clause(loop, "reduction(+:" + total.name + ")");
      emit_piece(format("$0 += $1;", {total.name, arithmetic_.integer(element.value()).text}));
    } else if (kind <= 3) {
      reduce(dice_.percent(60) ? loop : any_result_depth(), element.value(), false);
    } else if (kind <= 6) {
      store(some_loops(true), element.value());
    } else {
      assign(element, arithmetic_.binary("+", element.value(), leaf()));
    }
    statements(dice_.percent(15) ? 1 : 0);
    total.is_readable = true;
    close_loop();
  };
  steer(3, pass);
  dice_.percent(60) ? pass() : store(some_loops(true), {total.name, total.type, total.range});
}

}  // namespace pp::test::random
