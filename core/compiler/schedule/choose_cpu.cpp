// Choosing for a CPU.
#include <algorithm>
#include <cmath>

#include "schedule/blocks.hpp"
#include "schedule/bursts.hpp"
#include "schedule/choose_lockstep.hpp"
#include "schedule/choose_streams.hpp"
#include "schedule/lockstep.hpp"
#include "schedule/survey.hpp"

namespace pp::compiler {
namespace {

// Less work than this, about 10 microseconds, is not worth another thread.
constexpr double kTaskOperations = 1 << 16;

// Operations are counted roughly, and threads cost more on some machines than on others, so tuning
// may try anything between these.
constexpr double kLeastTaskOperations = kTaskOperations / 32;
constexpr double kMostForOneThread = kTaskOperations * 32;

// Enough tasks to even out iterations of unequal length.
constexpr double kTasksPerThread = 16;

// Floating sums stay accurate if no partial one takes more terms than this.
constexpr double kTermsPerTask = 1 << 17;
constexpr double kMaxTasks = 1 << 14;

// A shorter reduction is over before separate partial results pay.
constexpr double kLongReduction = 64;

// Terms that take this many operations each are worth computing by SIMD even for a short sum, or
// for one that must then add them in order.
constexpr double kCostlyTerm = 28;
constexpr double kLeastCostlyTerms = 16;

constexpr double kTallyScratchBytes = 16 << 20;

// With fewer for each task, setting up and emptying a cache would show.
constexpr double kLeastCachedUpdates = 1024;

// Atomics are worth a trial if private copies are expected to gain less than this factor.
constexpr double kCloseCall = 16;

// Rows whose sums advance together. That hides the latency of each addition, keeps several streams
// of memory going, and loads what the rows share once.
constexpr int kInterleavedRows = 4;
constexpr int kSmallBody = 200;

class CpuChooser {
 public:
  CpuChooser(const Survey& survey, const Leaning& leaning)
      : survey_(survey),
        leaning_(leaning),
        nest_(survey.nest),
        threads_(static_cast<double>(survey.target.compute_units)) {}

  Decision run() {
    choice_.strategy = Strategy::Ranges;
    choice_.lane_dimension = survey_.lane_dimension;
    const bool has_loops = holds_loops(survey_.body());
    if (!has_loops) {
      choice_.is_lockstep = is_worth_simd(*survey_.band[survey_.lane_dimension]);
    } else if (!nest_.has_private_arrays()) {
      choose_lockstep(survey_, leaning_, choice_);
    }
    if (has_loops && !choice_.is_lockstep) {
      choice_.lane_dimension = static_cast<int>(survey_.band.size()) - 1;
      pick_inner_loops();
    }
    count_tasks(has_loops);
    if (choice_.is_lockstep && choice_.split_loop < 0 &&
        (!has_loops || choice_.mapping.width > 1)) {
      choice_.streams = choose_streams(survey_, leaning_);
    }
    place_tallies();
    return decision_;
  }

 private:
  bool is_worth_simd(const Stmt& loop) const {
    const VariableSet assigned = assigned_variables(loop);
    const bool accumulates = !nest_.loops[loop.site].reductions.empty() ||
                             std::ranges::any_of(nest_.accumulators, [&](const Accumulator& outer) {
                               return assigned.contains(outer.variable);
                             });
    // One variant should serve a flat loop of any length.
    return !accumulates || loop.site == 0 || survey_.trips(loop.site) >= kLongReduction;
  }

  bool has_costly_terms(const Stmt& loop) const {
    const Facts& facts = survey_.facts;
    double operations = 0;
    for (int scope = 0; scope < std::ssize(nest_.scopes); scope++) {
      if (nest_.is_inside(scope, loop.site)) {
        operations += nest_.scopes[scope].operations + nest_.scopes[scope].fp64_operations;
      }
    }
    const bool is_plain = std::ranges::none_of(survey_.sites_in(loop.site), [&](int site) {
      return facts.accesses[site].safety == Safety::Checked ||
             nest_.accesses[site].kind == AccessKind::Atomic;
    });
    return is_plain && operations >= kCostlyTerm && survey_.trips(loop.site) >= kLeastCostlyTerms &&
           !leaning_.flips_strategy &&
           std::ranges::all_of(nest_.loops[loop.site].ordered, &Reduction::has_single_term);
  }

  void pick_inner_loops() {
    bool reduces_rows = false;
    for_each_stmt(survey_.body(), [&](const Stmt& stmt) {
      if (stmt.kind != StmtKind::For || !survey_.facts.loops[stmt.site].is_parallel ||
          holds_loops(stmt.body)) {
        return;
      }
      const LoopInfo& loop = nest_.loops[stmt.site];
      const bool is_costly = has_costly_terms(stmt);
      reduces_rows =
          reduces_rows || (!loop.reductions.empty() && survey_.is_uniform(stmt) && !is_costly);
      if (is_costly || (loop.ordered.empty() && is_worth_simd(stmt))) {
        choice_.vector_loops.push_back(stmt.site);
      }
    });
    const int rows = leaning_.unroll > 0 ? leaning_.unroll : kInterleavedRows;
    if (reduces_rows && !nest_.has_private_arrays() && survey_.points >= rows * threads_ &&
        survey_.body_size() * rows <= kSmallBody * kInterleavedRows) {
      choice_.mapping.unroll = rows;
    }
  }

  void count_tasks(bool has_loops) {
    double tasks = std::min(survey_.operations() / kTaskOperations, threads_ * kTasksPerThread);
    const double terms = std::ranges::max(survey_.facts.executions);
    const double accurate = std::min(terms / kTermsPerTask, kMaxTasks);
    const bool is_strips = has_loops && choice_.is_lockstep;
    // Strips much shorter than a page would waste the prefetcher.
    const int64_t strip = choice_.mapping.width > 1 ? choice_.mapping.width : kLockstepStrip;
    const double pieces = std::ceil(survey_.points / static_cast<double>(is_strips ? strip : 1));
    const Stmt* splittable = survey_.splittable_loop();
    if (splittable != nullptr && tasks > 2 * pieces && pieces < 4 * threads_ &&
        survey_.trips(splittable->site) >= 16 * kLongReduction) {
      choice_.split_loop = splittable->site;
      const double splits =
          std::max(tasks / pieces, survey_.trips(splittable->site) / kTermsPerTask);
      decision_.geometry.splits =
          std::llround(std::min(splits, survey_.trips(splittable->site) / kLongReduction));
      tasks = std::min(tasks, pieces * splits);
    } else if (is_strips) {
      tasks = std::min(tasks, std::max(pieces, threads_));
    }
    if (leaning_.is_one_thread && survey_.operations() <= kMostForOneThread) {
      tasks = 1;
    } else if (leaning_.waves > 0) {
      const double parts = pieces * static_cast<double>(decision_.geometry.splits);
      tasks = std::min({threads_ * leaning_.waves, std::max(parts, tasks),
                        std::max(survey_.operations() / kLeastTaskOperations, 1.0)});
    }
    tasks = nest_.accumulators.empty() ? tasks : std::max(tasks, accurate);
    // A whole number of tasks for each thread.
    tasks = tasks > threads_ ? std::ceil(tasks / threads_) * threads_ : tasks;
    decision_.geometry.workers = std::max<int64_t>(1, std::llround(tasks));
  }

  // An integer's own atomic addition is cheap enough, unless one look-up saves several.
  bool is_worth_caching(const Tally& tally) const {
    const auto tasks = static_cast<double>(decision_.geometry.workers);
    if (leaning_.flips_tallies || survey_.is_generic || size_of(tally.array->type) < 4 ||
        survey_.tally_updates(tally) < kLeastCachedUpdates * tasks) {
      return false;
    }
    return std::ranges::any_of(find_bursts(nest_, survey_.body(), tally.array),
                               [&](const Burst& burst) {
                                 return is_float(tally.array->type) || burst.amounts.size() > 1;
                               });
  }

  void place_tallies() {
    int64_t& workers = decision_.geometry.workers;
    for (const Tally& tally : nest_.tallies) {
      const auto length = static_cast<double>(std::max<int64_t>(survey_.tally_length(tally), 1));
      const double fitting =
          kTallyScratchBytes / length / static_cast<double>(size_of(tally.array->type));
      // An atomic costs about as much as clearing and merging this many elements.
      constexpr double kAtomicCost = 16;
      const double paying = kAtomicCost * survey_.tally_updates(tally) / length;
      const double copies = std::min({fitting, paying, 4 * threads_});
      const double needed = std::min(threads_, static_cast<double>(workers));
      const bool pays = copies >= needed;
      const bool is_flipped = leaning_.flips_tallies && !tally.is_repeatable &&
                              (pays ? paying < kCloseCall * needed : fitting >= needed);
      const bool is_copied = tally.is_repeatable || pays != is_flipped;
      choice_.tallies.push_back(is_copied                 ? TallyPlace::PerWorker
                                : is_worth_caching(tally) ? TallyPlace::Cached
                                                          : TallyPlace::Atomics);
      if (is_copied) {
        workers =
            std::clamp<int64_t>(static_cast<int64_t>(is_flipped ? needed : copies), 1, workers);
      }
    }
  }

  const Survey& survey_;
  const Leaning& leaning_;
  const Nest& nest_;
  double threads_;
  Decision decision_;
  Choice& choice_ = decision_.choice;
};

}  // namespace

Decision choose_for_cpu(const Survey& survey, const Leaning& leaning) {
  if (leaning.flips_tiles) {
    return CpuChooser(survey, leaning).run();
  }
  if (holds_loops(survey.body())) {
    const std::optional<Decision> product = choose_product(survey, leaning);
    return product ? *product : CpuChooser(survey, leaning).run();
  }
  const std::optional<Transposition> transposition = choose_transposition(survey, leaning);
  if (!transposition) {
    return CpuChooser(survey, leaning).run();
  }
  Survey turned = survey;
  turned.lane_dimension = transposition->lane_dimension;
  Decision decision = CpuChooser(turned, leaning).run();
  decision.choice.strategy = Strategy::Blocks;
  decision.choice.tiling = transposition->tiling;
  return decision;
}

}  // namespace pp::compiler
