// Loads and stores that stay inside their arrays and do not race.
#include <algorithm>

#include "random/generator/builder.hpp"

namespace pp::test::random {
namespace {

// Larger arrays take longer to fill than to test.
constexpr double kMostElements = 500000;

bool may_collide(const Access& a, const Access& b, int loop) {
  if (a.storage != b.storage || !(a.is_write || b.is_write) || a.storage->depth > loop) {
    return false;
  }
  for (std::size_t i = 0; i < a.indices.size(); ++i) {
    if (a.indices[i].owner == loop && a.indices[i].text == b.indices[i].text) {
      return false;
    }
  }
  return true;
}

Access in_whole_array(Access access) {
  if (access.storage->whole != nullptr) {
    access.indices.insert(access.indices.begin(), access.storage->row);
    access.storage = access.storage->whole;
  }
  return access;
}

}  // namespace

Texts Access::texts() const {
  Texts texts;
  for (const Index& index : indices) {
    texts.push_back(index.text);
  }
  return texts;
}

// `depth` is that of a loop over the axis's extent, which is therefore not zero.
Index Builder::make_index(const Axis& axis, int depth, bool must_own) {
  const Loop& loop = loops_[depth];
  const std::string& i = loop.position.text;
  const std::string& n = axis.extent->text;
  if (axis.halo > 0 && dice_.percent(70)) {
    const Loop& last = loops_.back();
    if (!must_own && axis.halo == 2 && last.extent == constants_[0]) {
      return {format("($0 + $1)", {i, last.position.text})};
    }
    return {format("($0 + $1)", {i, number(dice_.between(1, axis.halo))}), depth};
  }
  if (loop.is_interior && dice_.percent(is_plain_ ? 10 : 50)) {
    return {format(dice_.pick({"($0 - 1)", "($0 + 1)"}), {i}), depth};
  }
  if (dice_.percent(is_plain_ ? 96 : 70)) {
    return {i, depth};
  }
  if (must_own || dice_.percent(30)) {
    if (dice_.percent(30)) {
      return {format("$0[$1]", {index_array(*axis.extent, "permutation"), i}), depth};
    }
    return {format(dice_.pick({"($1 - 1 - $0)", "(($0 + 1) % $1)"}), {i, n}), depth};
  }
  if (dice_.percent(25)) {
    const std::string fill = format("random(0,$0-1)", {axis.extent->name});
    return {format("$0[$1]", {index_array(*axis.extent, fill), i})};
  }
  return {format(dice_.pick({"($0 > 0 ? $0 - 1 : 0)", "($0 + 1 < $1 ? $0 + 1 : $1 - 1)", "($0 / 2)",
                             "0", "($1 - 1)", "($0 * 3 % $1)"}),
                 {i, n})};
}

// Records all of them, or none.
bool Builder::admit(const std::vector<Access>& accesses) {
  for (const Access& given : accesses) {
    const Access access = in_whole_array(given);
    for (int loop = 0; loop < depth(); ++loop) {
      const auto collides = [&](const Access& other) { return may_collide(access, other, loop); };
      const std::vector<Access>& earlier = loops_[loop].accesses;
      if (loops_[loop].is_marked &&
          (collides(access) || std::any_of(earlier.begin(), earlier.end(), collides))) {
        return false;
      }
    }
  }
  for (const Access& given : accesses) {
    const Access access = in_whole_array(given);
    (access.is_write ? access.storage->is_written : access.storage->is_read) = true;
    for (Loop& loop : loops_) {
      loop.accesses.push_back(access);
    }
  }
  return true;
}

// A negative depth stands for a constant index.
std::optional<Access> Builder::reach(Storage& storage, const Depths& loops, bool is_write) {
  Access access{.storage = &storage, .is_write = is_write};
  for (std::size_t i = 0; i < loops.size(); ++i) {
    const Axis& axis = storage.axes[i];
    if (loops[i] >= 0 && is_write && dice_.percent(5)) {
      const char* periodic = dice_.pick({"(($0 + 1) % $1)", "(($0 + $1 - 1) % $1)",
                                         "(($0 + $1 / 2) % $1)", "($0 + 1 == $1 ? 0 : $0 + 1)"});
      access.indices.push_back(
          {format(periodic, {loops_[loops[i]].position.text, axis.extent->text}), loops[i]});
      continue;
    }
    if (loops[i] >= 0) {
      access.indices.push_back(make_index(axis, loops[i], is_write && loops_[loops[i]].is_marked));
      continue;
    }
    const int length = std::min(axis.extent->small, axis.extent->large) + axis.halo;
    if (length == 0) {
      return std::nullopt;
    }
    access.indices.push_back({number(dice_.between(0, std::min(length, 3) - 1))});
  }
  return admit({access}) ? std::optional(access) : std::nullopt;
}

std::optional<Access> Builder::reach_anywhere(Storage& storage, bool is_write) {
  Depths loops;
  for (const Axis& axis : storage.axes) {
    Depths fitting;
    for (int loop = 0; loop < depth(); ++loop) {
      if (loops_[loop].extent == axis.extent && !loops_[loop].is_hidden &&
          (std::count(loops.begin(), loops.end(), loop) == 0 || dice_.percent(10))) {
        fitting.push_back(loop);
      }
    }
    loops.push_back(fitting.empty() ? -1 : dice_.pick(fitting));
  }
  return reach(storage, loops, is_write);
}

// What has been written comes first, since that makes dependences.
std::optional<Access> Builder::reach_existing(const Depths& loops, bool is_write) {
  const auto fits = [&](const Storage& storage) {
    return (storage.is_writable || !is_write) &&
           std::equal(
               loops.begin(), loops.end(), storage.axes.begin(), storage.axes.end(),
               [&](int loop, const Axis& axis) { return loops_[loop].extent == axis.extent; });
  };
  for (Storage* storage : dice_.shuffled(visible(fits))) {
    if (dice_.percent(storage->is_written && !is_write ? 75 : 35)) {
      if (auto access = reach(*storage, loops, is_write)) {
        return access;
      }
    }
  }
  return std::nullopt;
}

Access Builder::reach_new(Type type, const Depths& loops, const Range& range, bool is_write) {
  const std::vector<Axis> axes = axes_for(loops);
  const Form form = any_form(axes);
  const bool is_constant = !is_write && dice_.percent(35);
  return reach(add_array(type, axes, range, form, is_constant), loops, is_write).value();
}

Value Builder::load(const Depths& loops) {
  if (const auto access = reach_existing(loops, false)) {
    return access->value();
  }
  const Type type = any_type();
  return reach_new(type, loops, any_range(type), false).value();
}

// `loops` holds every marked one.
void Builder::store(const Depths& loops, const Value& value) {
  if (const auto access = reach_existing(loops, true)) {
    assign(*access, value);
    return;
  }
  const Type type = dice_.percent(50) ? value.type : any_type();
  const Range range = arithmetic_.assigned(value, type).range.with(small_range(type));
  assign(reach_new(type, loops, range, true), value);
}

void Builder::assign(const Access& target, const Value& value) {
  const Storage& storage = *target.storage;
  emit_piece(format(
      "$0 = $1;", {target.text(), arithmetic_.fitted(value, storage.type, storage.stored).bare()}));
}

// Most of the open loops, mostly in order.
Depths Builder::some_loops(bool with_marked) {
  Depths loops;
  double elements = 1;
  for (const bool is_needed : {true, false}) {
    for (int loop = depth() - 1; loop >= 0; --loop) {
      const double more = elements * (loops_[loop].extent->most() + 2);
      if (is_needed == (with_marked && loops_[loop].is_marked) &&
          (is_needed || (!loops_[loop].is_hidden && loops.size() < 3 && more <= kMostElements &&
                         dice_.percent(75)))) {
        loops.push_back(loop);
        elements = more;
      }
    }
  }
  std::sort(loops.begin(), loops.end());
  return dice_.percent(25) ? dice_.shuffled(loops) : loops;
}

}  // namespace pp::test::random
