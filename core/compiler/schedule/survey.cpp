#include "schedule/survey.hpp"

#include <algorithm>
#include <cmath>

#include "schedule/private_arrays.hpp"

namespace pp::compiler {
namespace {

// A loop this short, such as over colour channels, is left inside each point.
constexpr double kTinyTrips = 4;

// Fewer lanes than this in a run waste the rest of a memory transaction or a vector.
constexpr double kFullRun = 8;

// Wider strides would load vectors that are mostly unused.
constexpr int kMaxStride = 4;
constexpr int kMaxFamilyOffset = 8;

constexpr int64_t kMaxSmallExtent = 4;

// With less work than this, no gain would repay another compilation.
constexpr double kWorthSpecialising = 1e6;

bool same_terms(const AccessFacts& a, const AccessFacts& b) {
  return std::ranges::is_permutation(a.terms, b.terms, [](const auto& x, const auto& y) {
    return x.coefficient == y.coefficient && same(x.symbol, y.symbol);
  });
}

// Whether a symbol other than a counter changes with `loop`'s counter.
bool follows(const Nest& nest, const Expr& symbol, int loop) {
  return any_node(symbol, [&](const Expr& node) {
    const bool is_data = node->variable && nest.depends_on_data(node);
    return is_read_of(node, nest.loops[loop].counter) || (is_data && nest.varies_in(node, loop));
  });
}

std::vector<int> checked_sites(const Facts& facts) {
  std::vector<int> sites;
  for (int site = 0; site < std::ssize(facts.accesses); site++) {
    if (facts.accesses[site].safety == Safety::Checked) {
      sites.push_back(site);
    }
  }
  return sites;
}

}  // namespace

int power_of_two_below(double value, int low, int high) {
  int power = low;
  while (power * 2 <= high && power * 2 <= value) {
    power *= 2;
  }
  return power;
}

int power_of_two_above(double value, int low, int high) {
  return power_of_two_below(2 * std::ceil(value) - 1, low, high);
}

Survey::Survey(const Situation& situation) : Situation(situation) {
  for (const Stmt* loop : perfect_loops(nest, nest.body[0])) {
    if (!band.empty() && (!facts.loops[loop->site].is_parallel || trips(loop->site) < 1)) {
      break;
    }
    band.push_back(loop);
  }
  while (band.size() > 1 && trips(band.back()->site) <= kTinyTrips) {
    band.pop_back();
  }
  const std::vector<int> sites = sites_in(0);
  for (int i = 0; i < std::ssize(band); i++) {
    points *= trips(band[i]->site);
    if (traffic(sites, band[i]->site) <= traffic(sites, lane_loop())) {
      lane_dimension = i;
    }
  }
}

int Survey::body_size() const {
  int nodes = 0;
  for_each_node(*band.back(), [&](const Expr&) { nodes++; });
  return nodes;
}

std::vector<int> Survey::sites_in(int loop) const {
  std::vector<int> sites;
  for (int site = 0; site < std::ssize(nest.accesses); site++) {
    const Access& access = nest.accesses[site];
    if (facts.accesses[site].is_reached && nest.is_inside(access.scope, loop) &&
        !nest.arrays[access.array].is_private) {
      sites.push_back(site);
    }
  }
  return sites;
}

double Survey::traffic(int site, int loop) const {
  const Access& access = nest.accesses[site];
  const auto size = static_cast<double>(size_of(nest.arrays[access.array].pointer->type));
  if (nest.arrays[access.array].is_private) {
    return 0;
  }
  const double transaction = target.is_cpu ? 64 : 32;
  double bytes = transaction;
  if (loop >= 0) {
    double stride = 0;
    for (const auto& term : facts.accesses[site].terms) {
      if (follows(nest, term.symbol, loop)) {
        // A clamped or wrapped counter mostly moves as the counter does.
        stride += nest.depends_on_data(term.symbol)
                      ? transaction
                      : static_cast<double>(magnitude(term.coefficient));
      }
    }
    bytes = std::clamp(stride * size, size / kFullRun, transaction) *
            std::max(1.0, kFullRun / std::max(trips(loop), 1.0));
  }
  return facts.accesses[site].executions * bytes * (access.kind == AccessKind::Read ? 1 : 2);
}

double Survey::traffic(const std::vector<int>& sites, int loop) const {
  double sum = 0;
  for (const int site : sites) {
    sum += traffic(site, loop);
  }
  return sum;
}

bool Survey::is_uniform(const Stmt& loop) const {
  return !nest.depends_on_data(loop.end) && !breaks_out(loop.body) &&
         std::ranges::none_of(
             band, [&](const Stmt* outer) { return mentions(loop.end, outer->variable); });
}

bool Survey::updates_outer_state(const Stmt& stmt) const {
  const VariableSet assigned = assigned_variables(stmt);
  return any_stmt(stmt, accesses_memory) ||
         std::ranges::any_of(nest.accumulators, [&](const Accumulator& accumulator) {
           return assigned.contains(accumulator.variable);
         });
}

const Stmt* Survey::splittable_loop() const {
  const auto loop = std::ranges::find_if(body(), holds_loop);
  if (is_generic || !nest.tallies.empty() || std::ranges::count_if(body(), holds_loop) != 1 ||
      loop->kind != StmtKind::For || !nest.depends_on_inputs_only(loop->end)) {
    return nullptr;
  }
  // What comes before the loop runs in both stages. So does what the band's own loops hold, which
  // must not be a test.
  const bool is_pure = std::none_of(body().begin(), loop + 1,
                                    [&](const Stmt& stmt) { return updates_outer_state(stmt); });
  const bool is_guarded = std::any_of(band.begin(), band.end() - 1, [](const Stmt* outer) {
    return outer->body.back().kind == StmtKind::If;
  });
  const LoopInfo& info = nest.loops[loop->site];
  return is_pure && !is_guarded && facts.loops[loop->site].is_parallel &&
                 !info.reductions.empty() && info.ordered.empty()
             ? &*loop
             : nullptr;
}

Layout Survey::layout_of(int site, int loop, int width, int shift) const {
  const AccessFacts& known = facts.accesses[site];
  const int array = nest.accesses[site].array;
  const ArrayArgument& argument = arguments.arrays[array];
  const int64_t size = size_of(nest.arrays[array].pointer->type);
  const int64_t elements = std::min<int64_t>(width, kVectorBytes / size);
  const Wide stride = known.coefficient_of(nest.loops[loop].counter);
  if (known.safety != Safety::Proved || stride < 1 || stride > kMaxStride ||
      nest.arrays[array].pointer->is_punned || argument.alignment < elements * size ||
      argument.byte_offset % size != 0) {
    return {};
  }
  for (const auto& [symbol, coefficient, range] : known.terms) {
    if (!is_read_of(symbol, nest.loops[loop].counter) &&
        (follows(nest, symbol, loop) || coefficient % elements != 0)) {
      return {};
    }
  }
  const Wide first = argument.byte_offset / size + known.constant - stride * shift;
  return {.stride = static_cast<int>(stride),
          .phase = static_cast<int>((first % elements + elements) % elements),
          .family = site};
}

void Survey::add_layouts(std::vector<Layout>& layouts, int loop, int width, int shift) const {
  layouts.resize(nest.accesses.size());
  const std::vector<int> sites = sites_in(loop);
  for (const int site : sites) {
    Layout& layout = layouts[site] = layout_of(site, loop, width, shift);
    for (const int head : sites) {
      const Wide offset = facts.accesses[site].constant - facts.accesses[head].constant;
      if (head < site && layout.stride > 0 && layouts[head].stride > 0 &&
          layouts[head].family == head && nest.accesses[head].array == nest.accesses[site].array &&
          magnitude(offset) <= kMaxFamilyOffset &&
          same_terms(facts.accesses[site], facts.accesses[head])) {
        layout.family = head;
        layout.offset = static_cast<int>(offset);
        break;
      }
    }
  }
}

std::vector<std::pair<Variable, int64_t>> Survey::small_extents() const {
  std::vector<std::pair<Variable, int64_t>> extents;
  for (const Variable& input : nest.shape_inputs) {
    auto scales_counter = [&](const Expr& node) {
      return node->op == Op::Multiply && mentions(node, input) &&
             !nest.depends_on_inputs_only(node);
    };
    auto sets_length = [&](const LoopInfo& loop) {
      return mentions(loop.count, input) && nest.depends_on_inputs_only(loop.count);
    };
    const int64_t value = input == arguments.span.input ? 0 : arguments.scalars.at(input.get()).i;
    if (is_integer(input->type) && value >= 1 && value <= kMaxSmallExtent &&
        std::ranges::none_of(band, [&](const Stmt* loop) { return mentions(loop->end, input); }) &&
        (std::ranges::any_of(nest.loops, sets_length) ||
         std::ranges::any_of(nest.accesses, [&](const Access& access) {
           return any_node(access.index, scales_counter);
         }))) {
      extents.emplace_back(input, value);
    }
  }
  return extents;
}

int64_t Survey::tally_length(const Tally& tally) const {
  return static_cast<int64_t>(facts.touched[nest.array_of(tally.array)].size());
}

double Survey::tally_updates(const Tally& tally) const {
  double updates = 0;
  for (const int site : sites_in(0)) {
    if (nest.arrays[nest.accesses[site].array].pointer == tally.array) {
      updates += facts.accesses[site].executions;
    }
  }
  return updates;
}

Decision choose(const Survey& survey, const Leaning& leaning) {
  Decision decision =
      survey.target.is_cpu ? choose_for_cpu(survey, leaning) : choose_for_groups(survey, leaning);
  if (!survey.is_generic && survey.operations() >= kWorthSpecialising) {
    auto& fixed = decision.choice.fixed_inputs;
    std::ranges::copy_if(
        survey.small_extents(), std::back_inserter(fixed),
        [&](const auto& extent) { return std::ranges::count(fixed, extent) == 0; });
  }
  provide_for_private_arrays(survey, leaning, decision);
  decision.choice.depth = static_cast<int>(survey.band.size());
  decision.choice.checked = checked_sites(survey.facts);
  return decision;
}

Decision choose(const Situation& situation) {
  if (situation.nest.is_parallel) {
    return choose(Survey(situation), {});
  }
  Decision decision;
  decision.choice.checked = checked_sites(situation.facts);
  return decision;
}

}  // namespace pp::compiler
