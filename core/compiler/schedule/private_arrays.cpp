#include "schedule/private_arrays.hpp"

#include <algorithm>

#include "analysis/pointers.hpp"

namespace pp::compiler {
namespace {

class Placer {
 public:
  Placer(Builder& builder, const Stage& stage, const Owners& owners)
      : builder_(builder),
        nest_(builder.nest),
        stage_(stage),
        owners_(owners),
        room_(owners.are_teams   ? kGroupArrayBytes / owners.count
              : builder.is_cpu() ? kTaskArrayBytes
                                 : kLaneArrayBytes) {}

  void place(const Variable& pointer) {
    const Array& array = nest_.arrays[nest_.array_of(pointer)];
    std::vector<Variable> views;
    for (const Array& other : nest_.arrays) {
      if (other.pointer->viewed == pointer) {
        views.push_back(other.pointer);
      }
    }
    const int64_t length = std::max<int64_t>(array.length->value.i, 1);
    if (is_constant(array.length) && views.empty() && length <= room_ / size_of(pointer->type)) {
      room_ -= length * size_of(pointer->type);
      return place_locally(pointer, length);
    }
    place_in_scratch(pointer, views);
  }

  void apply(Block& body) const {
    replace_stmts(body, [&](const Stmt& stmt) {
      const bool is_placed = places_.contains(stmt.variable);
      return is_placed && stmt.kind == StmtKind::Declare ? Block()
             : is_placed && stmt.kind == StmtKind::Atomic && !owners_.are_teams
                 ? without_atomicity(stmt)
                 : Block{stmt};
    });
    rewrite(body, [&](const Expr& node) {
      const auto found = places_.find(node->variable);
      return found == places_.end() ? node
                                    : load(found->second.storage,
                                           found->second.index(node->operands[0]), node->position);
    });
    edit_each_stmt(body, [&](Stmt& stmt) {
      if (const auto found = places_.find(stmt.variable); found != places_.end()) {
        stmt.variable = found->second.storage;
        stmt.index = found->second.index(stmt.index);
      }
    });
  }

 private:
  struct Place {
    Variable storage;
    Expr first;
    Expr stride = integer(1);

    Expr index(const Expr& element) const { return first + element * stride; }
  };

  void place_locally(const Variable& pointer, int64_t length) {
    const int copies = owners_.are_teams ? owners_.count : 1;
    places_[pointer] = {
        builder_.add_local(pointer->name, pointer->type, copies * length, owners_.are_teams),
        copies > 1 ? owners_.own * length : integer(0)};
  }

  void place_in_scratch(const Variable& pointer, const std::vector<Variable>& views) {
    const Expr capacity = read(builder_.schedule.parameters[nest_.array_of(pointer)].length);
    const Expr copies = builder_.on_host("copies", stage_.groups * owners_.count);
    const Expr own = group() * owners_.count + owners_.own;
    // Owners must not share cache lines, unless they are neighbouring lanes.
    const int64_t line = kLineBytes / size_of(pointer->type);
    const bool is_interleaved = !owners_.are_teams && owners_.count > 1 && views.empty();
    const Expr pitch = builder_.on_host(
        "pitch", is_interleaved ? maximum(capacity, integer(1)) : (capacity / line + 1) * line);
    const Variable storage = builder_.add_scratch(pointer->name, pointer->type, copies * pitch);
    places_[pointer] = is_interleaved ? Place{storage, own, copies} : Place{storage, own * pitch};
    const int binding = builder_.schedule.arrays.back().binding;
    for (const Variable& view : views) {
      const Variable typed = std::make_shared<const VariableInfo>(*view);
      builder_.schedule.arrays.push_back({typed, binding, integer(0)});
      places_[view] = {typed, own * length_as(view->type, pointer, pitch)};
    }
  }

  Builder& builder_;
  const Nest& nest_;
  const Stage& stage_;
  const Owners& owners_;
  int64_t room_;
  std::unordered_map<Variable, Place> places_;
};

}  // namespace

VariableSet declared_outside(const Block& block, const std::vector<int>& sites) {
  VariableSet declared;
  for (const Stmt& stmt : block) {
    if (stmt.kind == StmtKind::Declare) {
      declared.insert(stmt.variable);
    } else if (stmt.kind != StmtKind::For || std::ranges::count(sites, stmt.site) == 0) {
      declared.insert(declared_outside(stmt.body, sites));
      declared.insert(declared_outside(stmt.otherwise, sites));
    }
  }
  return declared;
}

void place_private_arrays(Builder& builder, Stage& stage, const VariableSet& arrays,
                          const Owners& owners) {
  if (arrays.empty()) {
    return;
  }
  // The iterations of a SIMD loop would all use the one copy.
  edit_each_stmt(stage.body, [](Stmt& stmt) {
    if (stmt.hint == LoopHint::Simd && !declared_arrays(stmt).empty()) {
      stmt.hint = LoopHint::None;
    }
  });
  Placer placer(builder, stage, owners);
  std::ranges::for_each(arrays, [&](const Variable& array) { placer.place(array); });
  placer.apply(stage.body);
}

}  // namespace pp::compiler
