// Bursts on a GPU, where atomics are paid for by the sector, and those to one address queue.
#include <algorithm>
#include <bit>

#include "schedule/bursts.hpp"
#include "schedule/collectives.hpp"

namespace pp::compiler {
namespace {

// The fewest bursts that a team walks through. Fewer would leave too few equal ones to sum.
constexpr int64_t kShortestWalk = 8;

// Odd, so that lanes meet different banks.
int64_t pitch_of(const Burst& burst) {
  return std::ssize(burst.amounts) | 1;
}

// Each lane leaves its burst and a key for it. Then teams, with a lane for each of a burst's
// elements, walk through a few each, and add to the array only where the key changes.
class Stager {
 public:
  Stager(Builder& builder, const Variable& array, const Burst& burst)
      : array_(array),
        burst_(burst),
        group_size_(builder.choice.mapping.group_size),
        first_(read(builder.schedule.parameters[builder.nest.array_of(array)].first)),
        amounts_(builder.add_local(array->name, array->type, group_size_ * pitch_of(burst), true)),
        keys_(builder.add_local("keys", Type::I32, group_size_, true)) {}

  int depth() const { return burst_.depth; }

  // Brings equal keys together, wherever they are in a sub-group.
  void reorder(Builder& builder) {
    sources_ = builder.add_local("sources", Type::I32, group_size_, true);
  }

  Stmt clear() const { return assign(key_, none_); }

  Block leave() const {
    Block block = {assign(key_, cast(Type::I32, burst_.index - first_))};
    for (int64_t i = 0; i < std::ssize(burst_.amounts); i++) {
      block.push_back(store(amounts_, lane() * pitch_of(burst_) + i, burst_.amounts[i]));
    }
    return block;
  }

  Block publish() const {
    if (!sources_) {
      return {store(keys_, lane(), read(key_))};
    }
    Block block;
    const Expr place = let(block, "place", place_among_equals(read(key_)));
    block.push_back(store(keys_, place, read(key_)));
    block.push_back(store(sources_, place, cast(Type::I32, lane())));
    return block;
  }

  Block walk() const {
    const int64_t length = std::ssize(burst_.amounts);
    const int64_t teams = group_size_ / length;
    const auto steps = static_cast<int64_t>(
        std::bit_ceil<uint64_t>(std::max(kShortestWalk, (group_size_ + teams - 1) / teams)));
    Block block;
    const Expr team = let(block, "team", cast(Type::I64, cast(Type::U32, lane()) / length));
    const Expr element = let(block, "element", lane() - team * length);

    const Variable sum = make_variable("sum", array_->type);
    const Variable next = make_variable("next", Type::I32);
    const Stmt restart = assign(sum, identity(Combine::Add, array_->type));
    Block work = {restart, assign(next, load(keys_, team * steps))};
    const Expr origin = let(work, "origin", first_ + offset_of(element));

    const Variable step = make_variable("step", Type::I64);
    const Variable key = make_variable("key", Type::I32);
    const Expr place = team * steps + read(step);
    const Expr source = sources_ ? cast(Type::I64, load(sources_, place)) : place;
    const Stmt take = assign(sum, read(sum) + load(amounts_, source * pitch_of(burst_) + element));
    const Stmt give =
        if_then(negation(equal(read(next), read(key))),
                {atomic_add(array_, origin + cast(Type::I64, read(key)), read(sum)), restart});
    const Expr following =
        select(less(read(step), integer(steps - 1)), load(keys_, place + 1), none_);
    work.push_back(for_count(step, integer(steps),
                             {assign(key, read(next)), assign(next, following),
                              if_then(negation(equal(read(key), none_)), {take, give})}));
    work.back().hint = LoopHint::Unroll;
    append_if(block, less(team, integer(group_size_ / steps)), std::move(work));
    return block;
  }

 private:
  Expr offset_of(const Expr& element) const {
    Expr offset = element;
    for (int64_t i = 0; i < std::ssize(burst_.offsets); i++) {
      if (!is_constant(burst_.offsets[i], i)) {
        offset = select(equal(element, integer(i)), burst_.offsets[i], offset);
      }
    }
    return offset;
  }

  Variable array_;
  Burst burst_;
  int64_t group_size_;
  Expr first_;  // of the elements that the nest touches, so that keys are not negative
  Variable amounts_;
  Variable keys_;
  Variable sources_;  // the lane that left each key, if they are reordered
  Variable key_ = make_variable("key", Type::I32);
  Expr none_ = integer(-1, Type::I32);
};

}  // namespace

int64_t staged_bytes(const Burst& burst) {
  return pitch_of(burst) * size_of(burst.amounts[0]->type) + 2 * size_of(Type::I32);
}

void stage_bursts(Builder& builder, Block& tile) {
  std::vector<Stager> stagers;
  for (size_t i = 0; i < builder.choice.tallies.size(); i++) {
    if (builder.choice.tallies[i] == TallyPlace::Staged) {
      const Variable& array = builder.nest.tallies[i].array;
      replace_bursts(builder.nest, tile, array, [&](const Burst& burst) {
        return stagers.emplace_back(builder, array, burst).leave();
      });
    }
  }
  if (stagers.empty()) {
    return;
  }
  // Few lanes make a burst that has further conditions, so few of those are equal.
  const int usual = std::ranges::min_element(stagers, {}, &Stager::depth)->depth();
  for (Stager& stager : stagers) {
    if (builder.choice.shuffle_width > 0 && stager.depth() == usual) {
      stager.reorder(builder);
    }
    tile.insert(tile.begin(), stager.clear());
    append(tile, stager.publish());
  }
  tile.push_back(barrier());
  for (const Stager& stager : stagers) {
    append(tile, stager.walk());
  }
  tile.push_back(barrier());
}

}  // namespace pp::compiler
