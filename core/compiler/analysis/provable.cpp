#include "analysis/provable.hpp"

#include <algorithm>

#include "analysis/accesses.hpp"
#include "analysis/pointers.hpp"
#include "analysis/polynomial.hpp"

namespace pp::compiler {
namespace {

// A loop of unknown length is surely longer than this. A larger constant distance may be a layout.
constexpr int64_t kShortDistance = 16;

// Every pair is compared. A dependence among the rest is still found at each call.
constexpr size_t kMaxSites = 512;

bool is_unconditional(const Nest& nest, const Access& access) {
  return !access.may_keep_value && access.kind != AccessKind::Atomic &&
         !nest.scopes[access.scope].is_uncertain && !nest.depends_on_data(access.index) &&
         std::ranges::none_of(nest.path_to(access.scope), [&](int scope) {
           const int loop = nest.scopes[scope].loop;
           return nest.scopes[scope].guard ||
                  (loop >= 0 && !nest.depends_on_inputs_only(nest.loops[loop].count));
         });
}

struct Site {
  const Access* access;
  Polynomial index;
  std::optional<Polynomial> stride;  // along the outer loop
};

// An array that is set before it is read, and at the same places in every iteration, is scratch.
std::string advice_on_collision(const Nest& nest, const Access& write) {
  const auto is_read = [&](const Access& access) {
    return access.array == write.array && access.kind == AccessKind::Read;
  };
  const auto first = std::ranges::find(nest.accesses, write.array, &Access::array);
  if (first->kind == AccessKind::Write && std::ranges::any_of(nest.accesses, is_read)) {
    return cat("if it is a work array, add private(",
               whole_of(nest.arrays[write.array].pointer)->name,
               ") or declare it inside the loop; otherwise mark the inner loop instead");
  }
  return "use a reduction clause or 'atomic', or mark the inner loop instead";
}

// Whether a constant gap may be between the rows of a small array: its extents are declared, some
// other term of the index steps by rows, or a loop over the rows has been unrolled.
bool may_have_short_rows(const Nest& nest, const Site& site, const Polynomial& gap) {
  const Access& access = *site.access;
  const auto& layout = nest.arrays[access.array].pointer->layout;
  const auto is_row = [&](int64_t length) {
    const Polynomial row = {{{}, length}};
    return row != site.stride && exact_ratio(gap, row);
  };
  const auto steps_by_rows = [&](const auto& term) {
    return !term.first.empty() && (term.second > 1 || term.second < -1) && is_row(term.second);
  };
  const std::vector<int64_t> extents = layout ? layout->extents : std::vector<int64_t>();
  return extents.size() > 1 || (!extents.empty() && extents[0] > 1 && is_row(extents[0])) ||
         std::ranges::any_of(site.index, steps_by_rows) ||
         std::ranges::any_of(nest.accesses, [&](const Access& other) {
           return &other != &access && other.array == access.array && other.kind == access.kind &&
                  other.position.line == access.position.line &&
                  other.position.column == access.position.column;
         });
}

std::string describe_iteration(int64_t distance) {
  if (std::abs(distance) == 1) {
    return distance > 0 ? "the next" : "the one before";
  }
  return cat("the one ", std::abs(distance), " iterations ", distance > 0 ? "later" : "earlier");
}

void refuse_pair(const Nest& nest, const Site& first, const Site& second) {
  const LoopInfo& outer = nest.loops[0];
  const Access& write = *first.access;
  const Access& other = *second.access;
  const std::optional<Polynomial>& stride = first.stride;
  const Polynomial gap = add_scaled(first.index, second.index, -1);
  const std::optional<int64_t> distance = stride ? exact_ratio(gap, *stride) : std::nullopt;
  if (!distance || (*distance == 0 && !stride->empty())) {
    return;
  }
  const int64_t trips = is_constant(outer.count) ? outer.count->value.i : kShortDistance;
  if (trips < 2 || *distance >= trips || *distance <= -trips) {
    return;
  }
  if (std::abs(*distance) > 1 && !is_constant(outer.count) &&
      (may_have_short_rows(nest, first, gap) || may_have_short_rows(nest, second, gap))) {
    return;
  }
  const std::string& name = nest.arrays[write.array].pointer->name;
  const std::string verb = other.kind == AccessKind::Read ? "reads" : "also stores";
  throw SourceError(
      write.position,
      cat("the iterations of the parallel loop at line ", nest.position.line,
          " depend on each other: ",
          *distance == 0
              ? cat("each stores an element of '", name, "' that every other ", verb, "; ",
                    advice_on_collision(nest, write))
              : cat("one stores an element of '", name, "' that ", describe_iteration(*distance),
                    ' ', verb, "; store into a second array, or remove the directive")));
}

}  // namespace

void refuse_provable_dependence(const Loop& loop) {
  const Nest nest = make_plain_nest(loop, *loop.parallel);
  Polynomials polynomials;
  std::vector<Site> sites;
  for (const Access& access : nest.accesses) {
    const Array& array = nest.arrays[access.array];
    if (!array.is_constant && !array.is_private && is_unconditional(nest, access) &&
        sites.size() < kMaxSites) {
      const Polynomial index = polynomials.expand(access.index);
      sites.push_back({&access, index, polynomials.coefficient(index, nest.loops[0].counter)});
    }
  }
  for (const Site& site : sites) {
    const Access& write = *site.access;
    // Reads that race only with stores of one value are legal.
    if (write.kind != AccessKind::Write || store_same_value(nest, write, write, 0)) {
      continue;
    }
    for (const Site& other : sites) {
      if (other.access->array == write.array) {
        refuse_pair(nest, site, other);
      }
    }
  }
}

}  // namespace pp::compiler
