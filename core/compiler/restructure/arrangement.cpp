#include "restructure/arrangement.hpp"

#include <algorithm>

#include "restructure/pivots.hpp"
#include "restructure/slices.hpp"
#include "restructure/triangles.hpp"
#include "schedule/band.hpp"

namespace pp::compiler {
namespace {

// Each group is analysed a few times over, and each piece is compiled and dispatched.
constexpr size_t kMaxGroups = 16;
constexpr size_t kMaxPieces = 8;
constexpr size_t kMaxAccesses = 512;

struct Draft {
  Effects effects;
  Piece piece;
  std::vector<std::string> notes;

  size_t depth() const { return perfect_loops(piece.nest, piece.nest.body[0]).size(); }
};

// The outer loop becomes a reduction into each element, which its directive allows us to regroup.
void stop_tallying(Stmt& outer) {
  outer.marking = Marking::Auto;
  outer.promise = nullptr;
  replace_stmts(outer.body, [&](const Stmt& stmt) {
    if (stmt.kind != StmtKind::Atomic) {
      return Block{stmt};
    }
    outer.clauses.reductions.push_back({.variable = stmt.variable, .is_implied = true});
    return without_atomicity(stmt);
  });
}

std::optional<Draft> make_draft(const Nest& whole, const EffectGroup& group, bool fuses) {
  Stmt outer = slice(whole, group.effects);
  if (group.is_by_column) {
    stop_tallying(outer);
  }
  Nest nest = nest_around(whole, std::move(outer));
  Moves moves;
  outer = outer_loop_of(nest);
  hoist_independent_loops(nest, outer.body, fuses, moves);
  if (group.is_by_column &&
      !(sink_loop(nest, outer, moves) && nest.depends_on_inputs_only(outer.end))) {
    return std::nullopt;
  }
  if (!moves.to_prove.empty()) {
    nest = nest_around(std::move(nest), std::move(outer));
    outer = outer_loop_of(nest);
  }
  Piece piece{.to_prove = moves.to_prove, .is_transposed = group.is_by_column};
  if (square_triangles(nest, outer, moves)) {
    piece.witness = nest;
    nest = nest_around(std::move(nest), std::move(outer));
  }
  piece.nest = std::move(nest);
  return Draft{group.effects, std::move(piece), std::move(moves.notes)};
}

// Neighbours stay together unless one of them would have a deeper band alone.
std::vector<Draft> draft_pieces(const Nest& nest, const std::vector<EffectGroup>& groups,
                                bool fuses) {
  std::vector<Draft> drafts;
  std::vector<Draft> transposed;
  for (const EffectGroup& group : groups) {
    if (auto columns = group.is_by_column ? make_draft(nest, group, fuses) : std::nullopt) {
      transposed.push_back(std::move(*columns));
      continue;
    }
    drafts.push_back(*make_draft(nest, {group.effects}, fuses));
    while (drafts.size() > 1) {
      Draft& previous = drafts[drafts.size() - 2];
      EffectGroup both{previous.effects};
      both.effects.insert(drafts.back().effects.begin(), drafts.back().effects.end());
      Draft together = *make_draft(nest, both, fuses);
      if (together.depth() < std::max(previous.depth(), drafts.back().depth())) {
        break;
      }
      previous = std::move(together);
      drafts.pop_back();
    }
  }
  std::ranges::move(transposed, std::back_inserter(drafts));
  return drafts;
}

// A shape says nothing of other inputs.
bool has_same_shapes(const Nest& piece, const Nest& original) {
  return std::ranges::all_of(piece.shape_inputs, [&](const Variable& input) {
    return original.shape_inputs.contains(input);
  });
}

std::optional<Arrangement> arrange(const Nest& original, const Nest& nest,
                                   const std::vector<EffectGroup>& groups, bool fuses) {
  const size_t depth = perfect_loops(original, original.body[0]).size();
  Arrangement arrangement;
  std::vector<Effects> slices;
  bool gains = false;
  for (Draft& draft : draft_pieces(nest, groups, fuses)) {
    const Piece& piece = draft.piece;
    gains = gains || draft.depth() > depth || piece.is_transposed || !piece.to_prove.empty();
    slices.push_back(std::move(draft.effects));
    arrangement.pieces.push_back(std::move(draft.piece));
    std::ranges::move(draft.notes, std::back_inserter(arrangement.notes));
  }
  const auto conditions =
      gains && slices.size() <= kMaxPieces ? find_conditions(nest, slices) : std::nullopt;
  if (!conditions) {
    return std::nullopt;
  }
  for (const int loop : *conditions) {
    arrangement.independent.insert(nest.loops[loop].counter);
  }
  if (slices.size() > 1) {
    arrangement.notes.insert(arrangement.notes.begin(),
                             cat("distributed into ", slices.size(), " nests"));
  }
  return arrangement;
}

// Whether some loop is worth bringing into the band, or sinking out of it.
bool may_gain(const Nest& nest, const std::vector<EffectGroup>& groups) {
  const std::vector<const Stmt*> band = perfect_loops(nest, nest.body[0]);
  bool follows_serial_loop = false;
  bool found = std::ranges::any_of(groups, &EffectGroup::is_by_column);
  for_each_stmt(nest.body[0].body, [&](const Stmt& stmt) {
    const bool is_in_band = std::ranges::count(band, &stmt) > 0;
    if (looks_independent(nest, stmt)) {
      found = found || !is_in_band || follows_serial_loop;
    } else {
      follows_serial_loop = follows_serial_loop || is_in_band;
    }
  });
  return found;
}

void add_wider_bands(const Nest& nest, std::vector<Arrangement>& arrangements) {
  const Nest expanded = with_temporaries(nest);
  const std::vector<EffectGroup> groups = group_effects(expanded);
  if (groups.size() > kMaxGroups) {
    return;
  }
  std::optional<Arrangement> fused = arrange(nest, expanded, groups, true);
  std::optional<Arrangement> apart = arrange(nest, expanded, groups, false);
  // Without fusion there may be less to prove.
  if (fused && (!apart || fused->notes != apart->notes)) {
    arrangements.push_back(std::move(*fused));
  }
  if (apart) {
    arrangements.push_back(std::move(*apart));
  }
}

// Even an accumulator that nothing updates has a result to deliver.
bool totals_everything(const Arrangement& arrangement, const Nest& original) {
  size_t count = 0;
  for (const Piece& piece : arrangement.pieces) {
    count += piece.nest.accumulators.size();
  }
  return count == original.accumulators.size();
}

// By array and position, which is all that a message about an access says.
void find_origins(Piece& piece, const Nest& original) {
  for (const Access& access : piece.nest.accesses) {
    const auto found = std::ranges::find_if(
        original.accesses, [&](const Access& other) { return stand_together(access, other); });
    piece.origins.push_back(found == original.accesses.end()
                                ? -1
                                : static_cast<int>(found - original.accesses.begin()));
  }
}

}  // namespace

bool stand_together(const Access& a, const Access& b) {
  return a.array == b.array && a.position.line == b.position.line &&
         a.position.column == b.position.column;
}

std::vector<Arrangement> list_arrangements(const Nest& nest) {
  if (!nest.is_parallel || nest.is_cautious || nest.loops.size() < 2 ||
      nest.accesses.size() > kMaxAccesses || nest.has_private_arrays() ||
      std::ranges::any_of(nest.arrays, [](const Array& a) { return a.pointer->is_punned; })) {
    return {};
  }
  std::vector<Arrangement> arrangements;
  if (std::optional<Arrangement> peeled = peel_pivot(nest)) {
    arrangements.push_back(std::move(*peeled));
  }
  if (may_gain(nest, group_effects(nest))) {
    add_wider_bands(nest, arrangements);
  }
  std::erase_if(arrangements, [&](const Arrangement& arrangement) {
    return !totals_everything(arrangement, nest) ||
           !std::ranges::all_of(arrangement.pieces, [&](const Piece& piece) {
             return has_same_shapes(piece.nest, nest) &&
                    (!piece.witness || has_same_shapes(*piece.witness, nest));
           });
  });
  for (Arrangement& arrangement : arrangements) {
    for (Piece& piece : arrangement.pieces) {
      find_origins(piece, nest);
    }
  }
  return arrangements;
}

}  // namespace pp::compiler
