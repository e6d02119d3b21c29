// Deciding, with a call's numbers, whether an arrangement means what its nest does.
#include <algorithm>

#include "restructure/arrangement.hpp"
#include "schedule/choice.hpp"

namespace pp::compiler {
namespace {

// Null if the loop had no effect, and is gone.
const LoopFacts* find_loop(const Nest& nest, const Facts& facts, const Variable& counter) {
  const auto found = std::ranges::find(nest.loops, counter, &LoopInfo::counter);
  return found == nest.loops.end() ? nullptr : &facts.loops[found - nest.loops.begin()];
}

bool is_proved(const Piece& piece, const Nest& nest, const Facts& facts) {
  return facts.loops[0].is_parallel && facts.loops[0].trips >= 1 &&
         std::ranges::all_of(piece.to_prove, [&](const Variable& counter) {
           const LoopFacts* loop = find_loop(nest, facts, counter);
           return loop != nullptr && loop->is_parallel && loop->dependence == Dependence::None;
         });
}

// A piece makes only accesses that the original makes. Those that it cannot prove to be safe are
// checked if the original's are.
void inherit_bounds(const Piece& piece, Facts& facts, const Nest& nest, const Facts& original) {
  for (size_t site = 0; site < facts.accesses.size(); site++) {
    Safety& safety = facts.accesses[site].safety;
    safety = safety == Safety::Checked ? Safety::Trusted : safety;
    for (size_t other = 0; other < nest.accesses.size() && safety == Safety::Trusted; other++) {
      if (original.accesses[other].safety == Safety::Checked &&
          stand_together(piece.nest.accesses[site], nest.accesses[other])) {
        safety = Safety::Checked;
      }
    }
  }
  for (size_t i = 0; i < original.touched.size(); i++) {
    facts.touched[i] = {std::max(facts.touched[i].low, original.touched[i].low),
                        std::min(facts.touched[i].high, original.touched[i].high)};
  }
}

bool can_report_faults(const Piece& piece, const Facts& facts) {
  return std::ranges::equal(piece.origins, facts.accesses,
                            [](int origin, const AccessFacts& known) {
                              return origin >= 0 || known.safety == Safety::Proved;
                            });
}

std::optional<Facts> prove_piece(const Piece& piece, const Arguments& arguments) {
  const Nest& tested = piece.witness ? *piece.witness : piece.nest;
  Facts proof = find_facts(tested, arguments);
  if (!is_proved(piece, tested, proof)) {
    return std::nullopt;
  }
  if (!piece.witness) {
    return proof;
  }
  Facts facts = find_facts(piece.nest, arguments);
  for (size_t site = 0; site < facts.loops.size(); site++) {
    if (const LoopFacts* known = find_loop(tested, proof, piece.nest.loops[site].counter)) {
      const double trips = facts.loops[site].trips;
      facts.loops[site] = *known;
      facts.loops[site].trips = trips;
    }
  }
  return facts;
}

std::optional<Arranged> prove(const Arrangement& arrangement, const Nest& nest,
                              const Arguments& arguments, const Facts& facts) {
  if (!std::ranges::all_of(arrangement.independent, [&](const Variable& counter) {
        const LoopFacts* loop = find_loop(nest, facts, counter);
        return loop != nullptr && loop->is_parallel;
      })) {
    return std::nullopt;
  }
  if (arrangement.freed && find_loop(nest, facts, arrangement.freed)->is_parallel) {
    return std::nullopt;
  }
  Arranged arranged{&arrangement, arguments};
  const auto rows = static_cast<int64_t>(facts.loops[0].trips);
  const std::vector<Array>& arrays = arrangement.pieces[0].nest.arrays;
  for (size_t i = nest.arrays.size(); i < arrays.size(); i++) {
    arranged.arguments.arrays.push_back({.high = rows, .alignment = kVectorBytes});
    arranged.temporary_bytes.push_back(rows * size_of(arrays[i].pointer->type));
  }
  for (const Piece& piece : arrangement.pieces) {
    std::optional<Facts> known = prove_piece(piece, arranged.arguments);
    if (!known) {
      return std::nullopt;
    }
    if (needs_checks(facts) && !can_report_faults(piece, *known)) {
      return std::nullopt;
    }
    inherit_bounds(piece, *known, nest, facts);
    arranged.facts.push_back(std::move(*known));
  }
  return arranged;
}

}  // namespace

std::optional<Arranged> prove_arrangement(const std::vector<Arrangement>& arrangements,
                                          const Nest& nest, const Arguments& arguments,
                                          const Facts& facts) {
  if (arrangements.empty() || !facts.loops[0].is_parallel) {
    return std::nullopt;
  }
  for (const Arrangement& arrangement : arrangements) {
    try {
      if (std::optional<Arranged> arranged = prove(arrangement, nest, arguments, facts)) {
        return arranged;
      }
    } catch (const SourceError&) {
      break;  // A piece sees through an index that the original trusts, which then decides.
    }
  }
  return std::nullopt;
}

}  // namespace pp::compiler
