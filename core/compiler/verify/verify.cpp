#include "verify/verify.hpp"

#include <algorithm>

#include "exec/report.hpp"
#include "ir/primitives.hpp"
#include "run/call.hpp"
#include "verify/compare.hpp"
#include "verify/findings.hpp"
#include "verify/stretches.hpp"

namespace pp::compiler {
namespace checking {
namespace {

class Verifier final : public Inspector {
 public:
  Verifier(const Program& program, const std::deque<Stretch>& stretches, const pp_call_desc& call)
      : program_(program), stretches_(stretches), call_(call), states_(stretches.size()) {}

  void inspect(const Stmt& request, Interpreter& host, const Memory& memory,
               Progress& progress) override {
    const auto [number, is_before] = checkpoint_of(request);
    stretch_ = &stretches_.at(number);
    state_ = &states_[number];
    progress.enter_loop();
    if (is_before) {
      start(request, host, memory);
      run_reference(progress);
    } else {
      compare(request, host, progress);
    }
    progress.leave_loop();
  }

 private:
  struct State {
    std::unique_ptr<Code> code;
    uint64_t launches = 0;
    std::unordered_set<int> warned;  // sites
  };

  void start(const Stmt& request, Interpreter& host, const Memory& memory) {
    if (!state_->code) {
      state_->code = std::make_unique<Code>(stretch_->block);
    }
    snapshot_.emplace(program_.source, *state_->code, stretch_->inputs, request, host, memory);
    // A stencil file's step that runs fused keeps its working arrays in registers.
    for (const Stmt& stmt : stretch_->block) {
      for_each_node(stmt, [&](const Expr& node) {
        if (node->op == Op::Load && node->variable->is_scratch) {
          snapshot_->leave_out(state_->code->find_slot(node->variable));
        }
      });
    }
    occasion_ = {.launch = ++state_->launches};
    for (size_t i = 0; i < stretch_->counters.size(); i++) {
      occasion_.counters.emplace_back(stretch_->counters[i],
                                      host.value_of(request.values[stretch_->inputs.size() + i]));
    }
  }

  void run_reference(Progress& progress) {
    while (!try_reference(progress)) {
    }
    const RaceFinder& races = reference_->races();
    totals().is_repeatable = races.benign().empty() ? totals().is_repeatable : 0;
    warn(races.benign(), explain_benign, progress);
    warn(races.accumulations(), explain_accumulation, progress);
    warn(races.overlaps(), explain_overlap, progress);
    comparison_.emplace(*state_->code, *snapshot_, *reference_, progress);
    comparison_->guard();
  }

  void warn(const std::map<int, Race>& races,
            std::string (*explain)(const Sighting&, const Sighting&), Progress& progress) {
    for (const auto& [site, race] : races) {
      if (call_.report != nullptr && state_->warned.insert(site).second) {
        call_.report->warn(race.loop->position,
                           explain(find(race.earlier, progress), find(race.later, progress)));
      }
    }
  }

  bool try_reference(Progress& progress) {
    try {
      reference_.emplace(*state_->code, *snapshot_, program_.fp, progress);
      reference_->run();
      return true;
    } catch (const RunAgain&) {
      return false;
    } catch (const Fault& fault) {
      throw fault_error(fault, occasion_);
    } catch (const Race& race) {
      reference_.reset();
      throw race_error(*race.loop, find(race.earlier, progress), find(race.later, progress),
                       occasion_);
    }
  }

  void compare(const Stmt& request, Interpreter& host, Progress& progress) {
    Comparison& comparison = *comparison_;
    comparison.compare_memory();
    for (size_t i = 0; i < stretch_->outputs.size(); i++) {
      comparison.compare_scalar(stretch_->outputs[i], host.value_of(request.values[i]));
    }
    pp_verification& figures = totals();
    figures.launches += stretch_->loops.size();
    figures.accesses += reference_->accesses();
    figures.values += comparison.values;
    figures.open_values += comparison.open_values;
    figures.is_repeatable = figures.is_repeatable != 0 && comparison.is_repeatable ? 1 : 0;
    const std::optional<Difference> difference = comparison.first();
    const uint64_t count = comparison.differences;
    comparison_.reset();
    reference_.reset();
    if (difference) {
      const Sighting store = difference->store ? find(difference->store, progress)
                                               : Sighting{.loop = difference->loop};
      const Position& loop = store.loop != nullptr ? store.loop->position : stretch_->loops[0];
      throw difference_error(*difference, count, store, loop, stretch_->loops, device_of(loop),
                             occasion_);
    }
    snapshot_.reset();
  }

  // Shadow memory keeps only when an access happened. A second run tells the rest.
  Sighting find(Stamp access, Progress& progress) {
    return Machine(*state_->code, *snapshot_, program_.fp, progress).find(access);
  }

  std::string device_of(const Position& loop) const {
    const LoopReport* latest = call_.report != nullptr ? call_.report->story(loop).latest : nullptr;
    return latest != nullptr ? latest->device : "the device";
  }

  pp_verification& totals() {
    return call_.report != nullptr ? call_.report->verification : unreported_;
  }

  const Program& program_;
  const std::deque<Stretch>& stretches_;
  const pp_call_desc& call_;
  std::vector<State> states_;
  pp_verification unreported_ = {};

  // Of the stretch in hand.
  const Stretch* stretch_ = nullptr;
  State* state_ = nullptr;
  Occasion occasion_;
  std::optional<Snapshot> snapshot_;
  std::optional<Machine> reference_;
  std::optional<Comparison> comparison_;
};

}  // namespace
}  // namespace checking

Scalar verify_call(Executable& executable, const pp_call_desc& call, const Job& job) {
  const Program& program = executable.program();
  const auto may_vary = [](const Stmt& stmt) {
    return (is_request(stmt) && stmt.service == Service::Clock) ||
           (primitive_of(stmt) != nullptr && !has_one_answer(stmt));
  };
  if (call.report != nullptr && std::ranges::any_of(program.host, [&](const Stmt& stmt) {
        return any_stmt(stmt, may_vary);
      })) {
    call.report->verification.is_repeatable = 0;
  }
  checking::Instrumented instrumented = checking::instrument(program);
  checking::Verifier verifier(program, instrumented.stretches, call);
  return call_function(*executable.with_body(std::move(instrumented.body)), call, job, &verifier);
}

}  // namespace pp::compiler
