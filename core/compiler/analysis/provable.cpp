#include "analysis/provable.hpp"

#include <algorithm>

#include "analysis/accesses.hpp"
#include "analysis/polynomial.hpp"

namespace pp::compiler {
namespace {

// A loop of unknown length is surely longer than this. A larger constant distance may be a layout.
constexpr int64_t kShortDistance = 16;

bool is_unconditional(const Nest& nest, const Access& access) {
  return !access.may_keep_value && access.kind != AccessKind::Atomic &&
         !nest.scopes[access.scope].is_uncertain && !nest.depends_on_data(access.index) &&
         std::ranges::none_of(nest.path_to(access.scope), [&](int scope) {
           const int loop = nest.scopes[scope].loop;
           return nest.scopes[scope].guard ||
                  (loop >= 0 && !nest.depends_on_inputs_only(nest.loops[loop].count));
         });
}

void refuse_pair(const Nest& nest, const Access& write, const Access& other) {
  const LoopInfo& outer = nest.loops[0];
  Polynomials polynomials;
  const Polynomial written = polynomials.expand(write.index);
  const Polynomial gap = add_scaled(written, polynomials.expand(other.index), -1);
  const std::optional<Polynomial> stride = polynomials.coefficient(written, outer.counter);
  const std::optional<int64_t> distance = stride ? exact_ratio(gap, *stride) : std::nullopt;
  if (!distance || (*distance == 0 && !stride->empty())) {
    return;
  }
  const int64_t trips = is_constant(outer.count) ? outer.count->value.i : kShortDistance;
  if (trips < 2 || *distance >= trips || *distance <= -trips) {
    return;
  }
  const std::string& name = nest.arrays[write.array].pointer->name;
  const std::string verb = other.kind == AccessKind::Read ? "reads" : "also stores";
  throw SourceError(
      write.position,
      cat("the iterations of the parallel loop at line ", nest.position.line,
          " depend on each other: ",
          *distance == 0
              ? cat("each stores an element of '", name, "' that every other ", verb,
                    "; use a reduction clause or 'atomic', or mark the inner loop instead")
              : cat("one stores an element of '", name, "' that the iteration ",
                    std::abs(*distance), *distance > 0 ? " later " : " earlier ", verb,
                    "; store into a second array, or remove the directive")));
}

}  // namespace

void refuse_provable_dependence(const Loop& loop) {
  const Nest nest = make_plain_nest(loop, *loop.parallel);
  for (const Access& write : nest.accesses) {
    // Reads that race only with stores of one value are legal.
    if (write.kind != AccessKind::Write || !is_unconditional(nest, write) ||
        store_same_value(nest, write, write, 0)) {
      continue;
    }
    for (const Access& other : nest.accesses) {
      if (other.array == write.array && is_unconditional(nest, other)) {
        refuse_pair(nest, write, other);
      }
    }
  }
}

}  // namespace pp::compiler
