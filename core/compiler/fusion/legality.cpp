#include "fusion/legality.hpp"

#include <algorithm>

#include "analysis/typical.hpp"
#include "fusion/merge.hpp"
#include "schedule/typical_targets.hpp"

namespace pp::compiler {
namespace {

// Scalars that a schedule adds for its geometry.
constexpr size_t kGeometryScalars = 16;

// With less traffic than this, a launch costs more than any schedule can lose.
constexpr double kFewBytes = 1 << 18;

std::string quoted(const Nest& nest, int array) {
  return cat('\'', nest.arrays[array].pointer->name, '\'');
}

// Whether one of the two may store into memory that the other uses.
bool interfere(const Nest& nest, const Loop& first, const Loop& second,
               bool only_as_other_type = false) {
  return std::ranges::any_of(first.pointers, [&](const Variable& a) {
    return std::ranges::any_of(second.pointers, [&](const Variable& b) {
      return (!only_as_other_type || a->type != b->type) &&
             (first.written.contains(a) || second.written.contains(b)) &&
             nest.may_alias(nest.arrays[nest.array_of(a)], nest.arrays[nest.array_of(b)]);
    });
  });
}

std::string find_member_obstacle(const Loop& fused, const Nest& nest) {
  for (auto member = fused.members.begin(); member != fused.members.end(); ++member) {
    const auto is_changed = [&](const Expr& count) { return nest.loads_written_array(count); };
    if (std::ranges::any_of((*member)->counts, is_changed)) {
      return "a trip count is in an array that one of them stores into";
    }
    const auto puns = [&](const Loop* later) { return interfere(nest, **member, *later, true); };
    if (std::any_of(member + 1, fused.members.end(), puns)) {
      return "they use one array as different types";
    }
    const auto spoils = [&](const Loop* later) { return interfere(nest, **member, *later); };
    if (!(*member)->parallel->hazards.empty() &&
        std::any_of(member + 1, fused.members.end(), spoils)) {
      return cat("the loop at line ", (*member)->source.position.line,
                 " may have to run again, serially, on the same data");
    }
  }
  return "";
}

bool has_typically_equal_counts(const Loop& first, const Loop& second) {
  const auto typical = [](const Expr& count) {
    return rewrite(count, [](const Expr& node) {
      return node->op == Op::Read || node->op == Op::Load ? integer(kTypicalExtent, node->type)
                                                          : node;
    });
  };
  return std::ranges::equal(first.counts, second.counts, same, typical, typical);
}

bool fuses_typically(const Loop& fused, pp_fp_mode fp) {
  Nest nest = make_nest(fused, *fused.parallel, no_sharing(fused), fp);
  nest.divisions.clear();  // a made-up divisor may be zero
  const Arguments arguments = typical_arguments(nest);
  try {
    const auto is_alike = [&](const Loop* member) {
      return has_typically_equal_counts(*fused.members[0], *member);
    };
    return std::ranges::all_of(fused.members, is_alike) &&
           find_fusion_obstacle(fused, {nest, arguments, find_facts(nest, arguments)}).empty();
  } catch (const SourceError&) {
    return false;
  }
}

}  // namespace

std::string find_fusion_obstacle(const Loop& fused, const Analysed& analysed) {
  const auto& [nest, arguments, facts] = analysed;
  // With every point independent of every other, only the order within a point matters.
  for (size_t site = 0; site < facts.loops.size(); site++) {
    const LoopFacts& loop = facts.loops[site];
    if (loop.other_array >= 0) {
      return cat(quoted(nest, loop.array), " and ", quoted(nest, loop.other_array), " overlap");
    }
    if (loop.array >= 0) {
      return "different iterations may use one element of " + quoted(nest, loop.array);
    }
    if (!loop.is_parallel) {
      return cat("an inner loop is serial: ", nest.loops[site].obstacle);
    }
  }
  if (needs_checks(facts)) {
    return "an index must be checked as the loop runs";
  }
  if ((nest.inputs.size() + nest.arrays.size() + kGeometryScalars) * 8 > PP_MAX_SCALAR_BYTES) {
    return "one launch cannot take so many scalars";
  }
  return find_member_obstacle(fused, nest);
}

std::string find_fusion_loss(const Analysed& fused, const std::vector<Analysed>& members) {
  for (const Analysed& member : members) {
    if (!member.facts.loops[0].is_parallel || needs_checks(member.facts)) {
      return cat("the loop at line ", member.nest.position.line,
                 " is serial, or has an index that must be checked");
    }
  }
  if (fused.facts.work.bytes < kFewBytes) {
    return "";
  }
  const auto choice_for = [](const Analysed& loop) {
    // Placement comes later, so schedules are compared where a poor one loses most.
    return choose({loop.nest, loop.arguments, loop.facts, kTypicalGpu}).choice;
  };
  const Choice together = choice_for(fused);
  bool all_have_vectors = true;
  for (const Analysed& member : members) {
    const Choice alone = choice_for(member);
    if (alone.strategy != together.strategy || alone.depth != together.depth ||
        alone.lane_dimension != together.lane_dimension) {
      return "they run through memory along different dimensions";
    }
    all_have_vectors = all_have_vectors && alone.mapping.width > 1;
  }
  return all_have_vectors && together.mapping.width == 1
             ? "their arrays are not aligned alike, so together they would lose vector accesses"
             : "";
}

int64_t count_bindings(const Nest& nest, bool binds_each_pointer) {
  const auto pointers = static_cast<int64_t>(nest.pointer_count());
  return (binds_each_pointer ? pointers : nest.results_binding) + 1 +
         std::ssize(variables_of(nest.accumulators));
}

int find_longest_group(int most, const std::function<bool(int)>& fuses) {
  // Most chains fuse wholly or not at all.
  if (most < 2 || !fuses(2)) {
    return 1;
  }
  int accepted = 2;
  int refused = most + 1;
  for (int count = most; refused - accepted > 1; count = (accepted + refused) / 2) {
    (fuses(count) ? accepted : refused) = count;
  }
  return accepted;
}

std::vector<std::pair<int, Loop>> foresee_fused_loops(const Program& program) {
  std::vector<std::pair<int, Loop>> fused;
  std::vector<bool> is_taken(program.loops.size());
  for (int first = 0; first < std::ssize(program.loops); first++) {
    if (is_taken[first] || program.loops[first].next < 0) {
      continue;
    }
    const int count = find_longest_group(count_candidates(program, first), [&](int members) {
      return fuses_typically(merge_loops(program, first, members), program.fp);
    });
    if (count > 1) {
      fused.emplace_back(fused_number(program, first, count), merge_loops(program, first, count));
      for (const Loop* member : fused.back().second.members) {
        is_taken[member - program.loops.data()] = true;
      }
    }
  }
  return fused;
}

std::string not_fused_text(const Loop& previous, std::string_view reason) {
  return cat("not fused with the loop at line ", previous.source.position.line, ": ", reason);
}

}  // namespace pp::compiler
