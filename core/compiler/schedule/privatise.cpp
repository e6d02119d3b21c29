#include "schedule/privatise.hpp"

#include "schedule/bursts.hpp"
#include "schedule/widen.hpp"

namespace pp::compiler {
namespace {

// With a copy for each bank of shared memory, no data can make a sub-group's updates collide.
constexpr int64_t kBanks = 32;

Expr low_bits(const Expr& value, const Expr& power_of_two) {
  return binary(Op::BitAnd, value, power_of_two - 1);
}

class Privatiser {
 public:
  Privatiser(Builder& builder, size_t number, Stage& stage)
      : builder_(builder),
        stage_(stage),
        tally_(builder.nest.tallies[number]),
        type_(tally_.array->type),
        nothing_(identity(tally_.combine, type_)) {
    const ArrayParameters& touched =
        builder.schedule.parameters[builder.nest.array_of(tally_.array)];
    first_ = read(touched.first);
    length_ = read(touched.length);
  }

  // As many copies as fit, interleaved, which lanes share by turns.
  void in_group(int64_t room) {
    Expr copies = integer(1);
    for (int64_t count = 2; count <= kBanks; count *= 2) {
      copies = select(at_most(length_ * count, integer(room)), integer(count), copies);
    }
    copies = builder_.on_host("copies", copies);
    const Variable shared = builder_.add_local(tally_.array->name, type_, room, true);
    redirect([&](Stmt update) {
      update.variable = shared;
      update.index = (update.index - first_) * copies + low_bits(lane(), copies);
      return Block{update};
    });
    Block flush = total_of(copies, [&](const Expr& copy) {
      return load(shared, element() * copies + low_bits(copy + element(), copies));
    });
    append(flush, apply(element(), read(total_)));
    surround({for_elements(length_ * copies, {store(shared, element(), nothing_)})},
             {for_elements(length_, std::move(flush))});
  }

  // Each slot goes to the first element that asks for it, which a popular one is likely to be.
  // Those that find theirs taken are updated in place.
  void in_cache(int64_t slots) {
    const Variable shared = builder_.add_local(tally_.array->name, type_, slots, true);
    const Variable owners = builder_.add_local("owners", Type::I32, slots, true);
    const Expr nobody = integer(-1, Type::I32);
    redirect([&](Stmt update) {
      Block block;
      update.index = let(block, "index", update.index);
      const Expr key = let(block, "key", cast(Type::I32, update.index - first_));
      Stmt cached = update;
      cached.variable = shared;
      cached.index = let(block, "slot", hashed_slot(key, slots));
      block.push_back(atomic_update(owners, cached.index, [&](const Expr& owner) {
        return select(equal(owner, nobody), key, owner);
      }));
      const Expr owner = read(block.back().old);
      block.push_back(if_then(either(equal(owner, key), equal(owner, nobody)), {cached}, {update}));
      return block;
    });
    Block flush;
    const Expr owner = let(flush, "owner", load(owners, element()));
    const Expr part = let(flush, "part", load(shared, element()));
    append_if(flush, negation(equal(owner, nobody)), apply(cast(Type::I64, owner), part));
    surround({for_elements(integer(slots),
                           {store(shared, element(), nothing_), store(owners, element(), nobody)})},
             {for_elements(integer(slots), std::move(flush))});
  }

  // With a stride, each lane meets only the column that its place in a row of lanes gives it.
  TallyMerge in_lanes(const TallyRoom& room) {
    const int64_t size = stage_.group_size;
    const int64_t across = room.stride > 1 ? builder_.choice.mapping.lanes : 1;
    const Variable shared = builder_.add_local(tally_.array->name, type_, room.length * size, true);
    const auto row_of = [&](const Expr& offset) {
      return room.stride > 1 ? cast(Type::I64, cast(Type::U32, offset) / room.stride) : offset;
    };
    redirect([&](Stmt update) {
      Block block;
      update.variable = shared;
      update.index = let(block, "place", row_of(update.index - first_) * size + lane());
      append(block, without_atomicity(update));
      return block;
    });
    const Variable parts = builder_.add_scratch(tally_.array->name, type_, stage_.groups * length_);
    const auto place = [&](const Expr& worker) { return element() * stage_.groups + worker; };
    const Expr row = row_of(element());
    const Expr column = element() - row * room.stride;
    const Expr copies = integer(size / across);
    Block flush =
        total_of(select(less(column, integer(across)), copies, integer(0)), [&](const Expr& copy) {
          return load(shared, row * size + low_bits(copy + row, copies) * across + column);
        });
    flush.push_back(store(parts, place(group()), read(total_)));
    surround({for_elements(integer(room.length * size), {store(shared, element(), nothing_)})},
             {for_elements(length_, std::move(flush))});
    return merge_copies(stage_.groups, [&](const Expr& each) { return load(parts, place(each)); });
  }

  TallyMerge in_scratch() {
    const bool is_cpu = builder_.is_cpu();
    const Expr workers = builder_.on_host("copies", stage_.groups * stage_.group_size);
    // Lanes should share cache lines. Threads must not even share a page, for their prefetchers.
    const int64_t padding = 4096 / size_of(type_);
    const Expr pitch = is_cpu ? builder_.on_host("pitch", length_ + padding) : length_;
    const Variable copies = builder_.add_scratch(tally_.array->name, type_, workers * pitch);
    const auto place = [&](const Expr& worker, const Expr& offset) {
      return is_cpu ? worker * pitch + offset : offset * workers + worker;
    };
    const Expr own = is_cpu ? group() : group() * stage_.group_size + lane();
    Block start = {for_count(element_, length_, {store(copies, place(own, element()), nothing_)})};
    const Expr origin = let(start, "origin", place(own, integer(0) - first_));
    redirect([&](Stmt update) {
      update.variable = copies;
      update.index = origin + (is_cpu ? update.index : update.index * workers);
      return without_atomicity(update);
    });
    stage_.body.insert(stage_.body.begin(), start.begin(), start.end());
    return merge_copies(workers,
                        [&](const Expr& worker) { return load(copies, place(worker, element())); });
  }

 private:
  Expr element() const { return read(element_); }

  void redirect(const std::function<Block(Stmt)>& replace) {
    replace_stmts(stage_.body, [&](const Stmt& stmt) {
      return stmt.kind == StmtKind::Atomic && stmt.variable == tally_.array ? replace(stmt)
                                                                            : Block{stmt};
    });
  }

  Stmt for_elements(const Expr& count, Block body) const {
    return for_range(element_, lane(), count, integer(stage_.group_size), std::move(body));
  }

  void surround(Block before, Block after) {
    before.push_back(barrier());
    append(before, std::move(stage_.body));
    before.push_back(barrier());
    append(before, std::move(after));
    stage_.body = std::move(before);
  }

  // Callers start each element at another copy, so that lanes read different banks.
  Block total_of(const Expr& copies, const ExprRewriter& part) const {
    const Variable copy = make_variable("copy", Type::I64);
    return {assign(total_, nothing_),
            for_count(copy, copies, merge({{tally_.combine, total_}}, {part(read(copy))}))};
  }

  Block apply(const Expr& offset, const Expr& part) const {
    const Stmt update = atomic_update(tally_.array, first_ + offset, [&](const Expr& old) {
      return tally_.combine == Combine::Add ? old + part : combined(tally_.combine, old, part);
    });
    // Zeros of either sign compare equal, so floating parts are all applied.
    Block block;
    append_if(block, is_float(type_) ? boolean(true) : negation(equal(part, nothing_)), {update});
    return block;
  }

  TallyMerge merge_copies(const Expr& workers, const ExprRewriter& part) const {
    const SharedLoop loop{.accumulators = {{tally_.combine, total_}}};
    const Variable worker = make_variable("worker", Type::I64);
    const Expr index = first_ + element();
    Stmt sum = for_count(worker, workers, merge(loop.accumulators, {part(read(worker))}));
    sum.site = loop.site;
    return {{.dimensions = {{element_, length_}},
             .body = {assign(total_, load(tally_.array, index)), sum,
                      store(tally_.array, index, read(total_))}},
            loop};
  }

  Builder& builder_;
  Stage& stage_;
  const Tally& tally_;
  Type type_;
  Expr nothing_;
  Expr first_;  // of the elements that the nest touches
  Expr length_;
  Variable element_ = make_variable("element", Type::I64);
  Variable total_ = make_variable("total", type_);
};

}  // namespace

Band with_rows_together(const Builder& builder, Band band) {
  constexpr int kRows = 4;
  const std::vector<TallyRoom>& rooms = builder.choice.tally_rooms;
  if (rooms.empty() || rooms[0].stride == 1) {
    return band;
  }
  Dimension& rows = band.dimensions[band.dimensions.size() - 2];
  const Variable set = make_variable("set", Type::I64);
  std::vector<Expr> firsts;
  for (int row = 0; row < kRows; row++) {
    firsts.push_back(read(set) * kRows + row);
  }
  Stmt rest = for_range(rows.counter, firsts[0], rows.count, integer(1), band.body);
  rest.hint = LoopHint::Rolled;
  band.body = {if_then(less(firsts.back(), rows.count),
                       widen(builder, band.body, rows.counter, firsts, 1, band.accumulators),
                       {rest})};
  rows = {set, ceil_divide(rows.count, integer(kRows))};
  return band;
}

std::optional<TallyMerge> privatise(Builder& builder, size_t number, Stage& stage) {
  const Choice& choice = builder.choice;
  Privatiser privatiser(builder, number, stage);
  switch (choice.tallies[number]) {
  case TallyPlace::PerWorker:
    return privatiser.in_scratch();
  case TallyPlace::PerLane:
    return privatiser.in_lanes(choice.tally_rooms[number]);
  case TallyPlace::PerGroup:
    privatiser.in_group(choice.tally_rooms[number].length);
    break;
  case TallyPlace::Cached:
    if (builder.is_cpu()) {
      cache_bursts(builder, builder.nest.tallies[number].array, stage.body);
    } else {
      privatiser.in_cache(choice.tally_rooms[number].length);
    }
    break;
  case TallyPlace::Staged:  // as the points are mapped
  case TallyPlace::Atomics:
    break;
  }
  return std::nullopt;
}

}  // namespace pp::compiler
