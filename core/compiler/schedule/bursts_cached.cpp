// Bursts on a CPU, where a floating atomic costs as much as dozens of additions.
#include <algorithm>
#include <bit>

#include "schedule/bursts.hpp"

namespace pp::compiler {
namespace {

// Of the stack and of the first-level cache.
constexpr int64_t kTableBytes = 24 << 10;
constexpr size_t kMostTables = 4;

class Table {
 public:
  Table(Builder& builder, const Variable& array, std::vector<Expr> offsets)
      : array_(array),
        offsets_(std::move(offsets)),
        length_(std::ssize(offsets_)),
        slots_(static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(
            kTableBytes / (length_ * size_of(array->type) + size_of(Type::I64)))))),
        owners_(builder.add_local("owners", Type::I64, slots_, false)),
        sums_(builder.add_local(array->name, array->type, slots_ * length_, false)) {}

  bool suits(const Burst& burst) const { return std::ranges::equal(offsets_, burst.offsets, same); }

  Block add(const Burst& burst) const {
    Block block;
    const Expr slot = let(block, "slot", hashed_slot(burst.index, slots_));
    Block again;
    Block anew = flush(slot);
    anew.push_back(store(owners_, slot, burst.index));
    for (int64_t i = 0; i < length_; i++) {
      const Expr place = slot * length_ + i;
      again.push_back(store(sums_, place, load(sums_, place) + burst.amounts[i]));
      anew.push_back(store(sums_, place, burst.amounts[i]));
    }
    block.push_back(
        if_then(equal(load(owners_, slot), burst.index), std::move(again), std::move(anew)));
    return block;
  }

  void surround(Block& task) const {
    const Variable slot = make_variable("slot", Type::I64);
    task.insert(task.begin(),
                for_count(slot, integer(slots_), {store(owners_, read(slot), nobody_)}));
    task.push_back(for_count(slot, integer(slots_), flush(read(slot))));
  }

 private:
  Block flush(const Expr& slot) const {
    Block block;
    const Expr owner = let(block, "owner", load(owners_, slot));
    Block updates;
    for (int64_t i = 0; i < length_; i++) {
      const Expr sum = let(updates, "sum", load(sums_, slot * length_ + i));
      updates.push_back(atomic_add(array_, owner + offsets_[i], sum));
    }
    append_if(block, negation(equal(owner, nobody_)), std::move(updates));
    return block;
  }

  Variable array_;
  std::vector<Expr> offsets_;
  int64_t length_;
  int64_t slots_;
  Variable owners_;
  Variable sums_;
  Expr nobody_ = integer(INT64_MIN);
};

}  // namespace

void cache_bursts(Builder& builder, const Variable& array, Block& task) {
  std::vector<Table> tables;
  replace_bursts(builder.nest, task, array, [&](const Burst& burst) {
    const auto table =
        std::ranges::find_if(tables, [&](const Table& each) { return each.suits(burst); });
    if (table != tables.end()) {
      return table->add(burst);
    }
    if (tables.size() < kMostTables) {
      return tables.emplace_back(builder, array, burst.offsets).add(burst);
    }
    Block updates;
    for (size_t i = 0; i < burst.amounts.size(); i++) {
      updates.push_back(atomic_add(array, burst.index + burst.offsets[i], burst.amounts[i]));
    }
    return updates;
  });
  for (const Table& table : tables) {
    table.surround(task);
  }
}

}  // namespace pp::compiler
