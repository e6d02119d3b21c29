#include "suites/stencil/gcc_side.hpp"

#include <deque>
#include <limits>
#include <optional>

#include "baselines/gcc.hpp"

namespace pp::bench::stencil {
namespace {

constexpr int kTrialSteps = 2;
constexpr int kTrialRounds = 2;

class GccSide final : public Side {
 public:
  GccSide(const Case& job, const Inputs& inputs, BufferPool& pool, Builds& builds)
      : job_(job), builds_(builds), arrays_(job, inputs, pool, true) {
    arrays_.reset();
    double least = std::numeric_limits<double>::infinity();
    for (int round = 0; round < kTrialRounds; ++round) {
      for (const Way way : {Way{false, false}, {false, true}, {true, false}, {true, true}}) {
        const double seconds = time(way, kTrialSteps);
        if (seconds < least) {
          least = seconds;
          best_ = way;
        }
      }
    }
  }

  std::string description() const override {
    return kGccName + std::string(best_.reorders ? ", reordering" : "") +
           (best_.is_bound ? ", bound" : ", unbound");
  }

  void reset() override { arrays_.reset(); }
  void read(std::size_t field, std::span<std::byte> values) override {
    arrays_.read(field, values);
  }

  double call() override {
    const double seconds = time(best_, job_.steps);
    arrays_.note_call();
    return seconds;
  }

 private:
  struct Way {
    bool reorders = false;
    bool is_bound = false;
  };

  double time(Way way, int steps) const {
    const Library library = builds_.by_gcc(job_, way.reorders).get();
    std::deque<apps::Mapping> mappings;
    std::vector<void*> arrays;
    for (const pp_view& view : arrays_.views()) {
      arrays.push_back(mappings.emplace_back(view, PP_ACCESS_READ_WRITE).data());
    }
    std::optional<BoundTeam> team;
    if (way.is_bound) {
      team.emplace(library);
    }
    return seconds_of([&] { call_c(library, job_.stencil, steps, job_.extents, arrays); });
  }

  const Case& job_;
  Builds& builds_;
  Arrays arrays_;
  Way best_;
};

}  // namespace

std::unique_ptr<Side> gcc_side(const Case& job, const Inputs& inputs, BufferPool& pool,
                               Builds& builds) {
  return std::make_unique<GccSide>(job, inputs, pool, builds);
}

}  // namespace pp::bench::stencil
