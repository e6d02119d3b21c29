#include "schedule/choose_lockstep.hpp"

#include <algorithm>

#include "analysis/liveness.hpp"
#include "schedule/lockstep.hpp"

namespace pp::compiler {
namespace {

// A strip whose sums stay in registers: enough vectors to hide an addition's latency.
constexpr int64_t kRegisterStripBytes = 256;

// Places that a prefetcher follows at once.
constexpr double kMostStreams = 48;

// Gathered loads stay in the first-level cache, and must be used a few times to pay.
constexpr int kMostGatheredRows = 128;
constexpr int kMostGatheredTotal = 2 * kMostGatheredRows + 16;
constexpr double kLeastReuse = 4;

constexpr double kFewNeighbours = 8;
constexpr double kOperationsPerGather = 3;

class LockstepChooser {
 public:
  explicit LockstepChooser(const Survey& survey)
      : survey_(survey),
        nest_(survey.nest),
        varying_(varying_variables(survey.band[0]->body, nest_.loops[survey.lane_loop()].counter)) {
    visit(survey.body(), -1);
  }

  void run(const Leaning& leaning, Choice& choice) const {
    const int64_t width = kRegisterStripBytes / widest_ / (most_carried_ > 3 ? 2 : 1);
    const bool can_be_short =
        most_carried_ > 0 && survey_.trips(survey_.lane_loop()) >= static_cast<double>(width);
    // Long strips suit sums down the columns of a matrix. Convolutions and pairs of particles read
    // the same few lines again and again, and are limited by the traffic of their sums instead.
    const bool is_short = can_be_short && (streams_ <= kMostStreams) != leaning.flips_strategy;
    choice.is_lockstep = gain_ + (is_short ? gain_if_short_ : 0) > 0 &&
                         (leaning.flips_strategy || !only_gathers_rows());
    if (choice.is_lockstep && is_short) {
      choice.mapping.width = static_cast<int>(width);
      choice.tiling = gathered_;
    }
  }

 private:
  // As a mesh's cell does from its few neighbours. One point can load each row whole, and a strip
  // would gather every element by itself, which only much arithmetic repays.
  bool only_gathers_rows() const {
    double accesses = 0;
    bool has_rows = false;
    for (const int site : survey_.sites_in(0)) {
      const AccessFacts& known = survey_.facts.accesses[site];
      accesses += known.executions;
      has_rows = has_rows || std::ranges::any_of(known.terms, [&](const AccessFacts::Term& term) {
                   return has_load(term.symbol) && term.coefficient > 1;
                 });
    }
    const auto is_long = [&](const Stmt& stmt) {
      return is_loop(stmt) && &stmt != survey_.band.back() &&
             (stmt.kind == StmtKind::While || survey_.trips(stmt.site) > kFewNeighbours);
    };
    return has_rows && survey_.operations() < kOperationsPerGather * accesses &&
           !any_stmt(*survey_.band.back(), is_long);
  }

  void visit(const Block& block, int loop) {
    for (const Stmt& stmt : block) {
      if (spans_strip(nest_, stmt, varying_)) {
        note_carried(stmt);
        visit(stmt.body, stmt.kind == StmtKind::For ? stmt.site : loop);
        visit(stmt.otherwise, loop);
      } else if (can_mask(nest_, stmt, varying_)) {
        note_carried(stmt);
        gain_if_short_ += survey_.operations();
      } else if (loop >= 0 && !holds_loop(stmt)) {
        for_each_node(stmt, [&](const Expr& node) { add(node->site, loop); });
        for_each_stmt(stmt, [&](const Stmt& inner) { add(inner.site, loop); });
      }
    }
  }

  void note_carried(const Stmt& loop) {
    if (!is_loop(loop) || holds_loops(loop.body)) {
      return;
    }
    const VariableSet assigned = assigned_variables(loop.body);
    int carried = 0;
    for (const Variable& variable : exposed_variables(loop.body)) {
      if (assigned.contains(variable)) {
        carried++;
        widest_ = std::max(widest_, size_of(variable->type));
      }
    }
    most_carried_ = std::max(most_carried_, carried);
  }

  // Adds the traffic saved if SIMD runs along the band, and not along the access's own loop.
  void add(int site, int loop) {
    if (site < 0) {
      return;
    }
    const double along_band = survey_.traffic(site, survey_.lane_loop());
    gain_ += survey_.traffic(site, loop) - along_band;
    const Access& access = nest_.accesses[site];
    if (!nest_.varies_in(access.index, survey_.lane_loop())) {
      return;
    }
    const AccessFacts& known = survey_.facts.accesses[site];
    const auto size = static_cast<double>(size_of(nest_.arrays[access.array].pointer->type));
    double places = 1;
    double elements = 1;
    double reuse = 1;
    bool is_single = true;
    bool can_gather = access.kind == AccessKind::Read && nest_.arrays[access.array].is_constant &&
                      known.safety == Safety::Proved && is_unconditional(nest_, access.scope) &&
                      !nest_.depends_on_data(access.index);
    for (const int scope : nest_.path_to(access.scope)) {
      const int around = nest_.scopes[scope].loop;
      if (around > survey_.band.back()->site) {
        const LoopInfo& info = nest_.loops[around];
        const double trips = survey_.trips(around);
        can_gather = can_gather && nest_.depends_on_inputs_only(info.count) && trips >= 1;
        const bool follows = mentions(access.index, info.counter);
        (follows ? elements : reuse) *= trips;
        is_single = is_single && !follows;
        const bool is_far = std::ranges::any_of(known.terms, [&](const AccessFacts::Term& term) {
          return mentions(term.symbol, info.counter) &&
                 static_cast<double>(magnitude(term.coefficient)) * size >= 64;
        });
        places *= is_far ? trips : 1;
      }
    }
    const double contiguous = known.executions * size;
    if (can_gather && !survey_.is_generic && along_band > contiguous && reuse >= kLeastReuse &&
        elements <= kMostGatheredRows && reserve(access, is_single)) {
      gathered_.staging.push_back(site);
      gathered_.rows = kMostGatheredRows;
      gain_if_short_ += along_band - contiguous / 2 - 2 * contiguous / reuse;
    } else {
      streams_ += places;
    }
  }

  // Equal loads share a buffer.
  bool reserve(const Access& access, bool is_single) {
    const bool is_new = std::ranges::none_of(gathered_.staging, [&](int site) {
      return nest_.accesses[site].array == access.array &&
             same(nest_.accesses[site].index, access.index);
    });
    // A buffer for several elements takes the same room however many there are.
    const int needed = !is_new ? 0 : is_single ? 1 : kMostGatheredRows;
    if (gathered_rows_ + needed > kMostGatheredTotal) {
      return false;
    }
    gathered_rows_ += needed;
    return true;
  }

  const Survey& survey_;
  const Nest& nest_;
  VariableSet varying_;
  double gain_ = 0;
  double gain_if_short_ = 0;
  double streams_ = 0;  // places in memory that a strip's inner loops read side by side
  int most_carried_ = 0;
  int64_t widest_ = 4;
  Tiling gathered_;
  int gathered_rows_ = 0;
};

}  // namespace

void choose_lockstep(const Survey& survey, const Leaning& leaning, Choice& choice) {
  LockstepChooser(survey).run(leaning, choice);
}

}  // namespace pp::compiler
