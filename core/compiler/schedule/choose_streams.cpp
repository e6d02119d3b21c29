#include "schedule/choose_streams.hpp"

#include <algorithm>

#include "schedule/lockstep.hpp"
#include "schedule/strips.hpp"

namespace pp::compiler {
namespace {

// The ends of a row are stored as usual.
constexpr double kLeastStreamedRow = 128;

// Whether the store's elements follow each other along the lanes, and start a vector whenever
// those of `leader` do.
bool can_stream(const Survey& survey, int site, int leader) {
  const Nest& nest = survey.nest;
  const int array = nest.accesses[site].array;
  const int64_t size = size_of(nest.arrays[array].pointer->type);
  const ArrayArgument& argument = survey.arguments.arrays[array];
  const AccessFacts& own = survey.facts.accesses[site];
  const Variable& counter = nest.loops[survey.lane_loop()].counter;
  const bool is_contiguous =
      own.coefficient_of(counter) == 1 && !nest.depends_on_data(nest.accesses[site].index) &&
      std::ranges::all_of(own.terms, [&](const AccessFacts::Term& term) {
        return is_read_of(term.symbol, counter) || !mentions(term.symbol, counter);
      });
  if (!is_contiguous || own.safety != Safety::Proved || argument.alignment < kVectorBytes ||
      argument.byte_offset % size != 0 || nest.arrays[array].pointer->is_punned) {
    return false;
  }
  // Strips start where the leader starts a line, so at a multiple of this many of its elements.
  const int leading = nest.accesses[leader].array;
  const int64_t leading_size = size_of(nest.arrays[leading].pointer->type);
  const AccessFacts& led = survey.facts.accesses[leader];
  const auto is_whole = [&](Wide elements) { return elements * size % kVectorBytes == 0; };
  const auto coefficient = [](const AccessFacts& of, const Expr& symbol) {
    const auto found = std::ranges::find_if(
        of.terms, [&](const AccessFacts::Term& term) { return same(term.symbol, symbol); });
    return found == of.terms.end() ? 0 : found->coefficient;
  };
  const auto agrees = [&](const AccessFacts::Term& term) {
    return is_whole(coefficient(own, term.symbol) - coefficient(led, term.symbol));
  };
  return is_whole(kLineBytes / leading_size) && std::ranges::all_of(own.terms, agrees) &&
         std::ranges::all_of(led.terms, agrees) &&
         is_whole(argument.byte_offset / size + own.constant - led.constant -
                  survey.arguments.arrays[leading].byte_offset / leading_size);
}

}  // namespace

std::vector<int> choose_streams(const Survey& survey, const Leaning& leaning) {
  const Nest& nest = survey.nest;
  const auto cache = static_cast<double>(survey.target.cache_bytes);
  const double bytes = survey.facts.work.bytes;
  // What fits the cache should stay there for the next loop, whose loss no trial would see.
  const bool is_wanted =
      leaning.flips_streams ? bytes > cache && bytes <= 2 * cache : bytes > 2 * cache;
  if (survey.is_generic || nest.has_private_arrays() || !is_wanted ||
      survey.trips(survey.lane_loop()) < kLeastStreamedRow ||
      !is_unconditional(nest, nest.loops[survey.band.back()->site].scope)) {
    return {};
  }
  std::vector<int> stores;
  for (const Stmt& stmt : survey.body()) {
    if (stmt.kind == StmtKind::Store) {
      stores.push_back(stmt.site);
    }
  }
  // A streamed store comes late, so whatever else may reach its array must be one too.
  std::vector<int> streams;
  const std::vector<int> sites = survey.sites_in(0);
  for (const int site : stores) {
    const int leader = streams.empty() ? site : streams[0];
    const Array& array = nest.arrays[nest.accesses[site].array];
    if (std::ranges::count(sites, site) > 0 && std::ranges::all_of(sites, [&](int other) {
          return !nest.may_alias(array, nest.arrays[nest.accesses[other].array]) ||
                 (nest.accesses[other].array == nest.accesses[site].array &&
                  std::ranges::count(stores, other) > 0 && can_stream(survey, other, leader));
        })) {
      streams.push_back(site);
    }
  }
  return streams;
}

}  // namespace pp::compiler
