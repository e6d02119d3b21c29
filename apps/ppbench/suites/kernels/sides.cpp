#include "suites/kernels/sides.hpp"

#include <memory>
#include <stdexcept>

#include "baselines/cuda.hpp"
#include "baselines/gcc.hpp"
#include "suites/tune_ahead.hpp"

namespace pp::bench {
namespace {

Runner host_runner(std::string name, const Workspace& workspace,
                   const std::function<double(std::span<void* const>)>& timed_call) {
  const auto time = [&workspace, timed_call] { return workspace.with_pointers(timed_call); };
  return {std::move(name), time, [&workspace, time] {
            workspace.reset();
            time();
            return workspace.results();
          }};
}

class CudaPort {
 public:
  CudaPort(const Library& port, int ordinal, const Program& program, const Problem& problem)
      : problem_(problem),
        card_(ordinal),
        function_(port[program.name].address),
        finish_(port["port_finish"]) {
    const CudaCard::Current current(card_);
    for (const HostArray& array : problem.arrays) {
      pointers_.push_back(card_.allocate(array.size));
      fill(pointers_.size() - 1);
    }
  }

  double time() const {
    const CudaCard::Current current(card_);
    return seconds_of([&] {
      problem_.call(function_, pointers_);
      if (const char* error = finish_()) {
        throw std::runtime_error(std::string("CUDA failed: ") + error);
      }
    });
  }

  Results solve() const {
    const CudaCard::Current current(card_);
    for (std::size_t i = 0; i < pointers_.size(); ++i) {
      if (problem_.arrays[i].role != HostArray::Role::Input) {
        fill(i);
      }
    }
    time();
    return collect_results(problem_, [&](std::size_t i, std::span<std::byte> copy) {
      card_.download(pointers_[i], copy);
    });
  }

 private:
  void fill(std::size_t index) const {
    const HostArray& array = problem_.arrays[index];
    if (array.bytes) {
      card_.upload(pointers_[index], {array.bytes.get(), array.size});
    } else {
      card_.fill(pointers_[index], array.size, poison_of(array));
    }
  }

  const Problem& problem_;
  CudaCard card_;
  void* function_;
  const char* (*finish_)();
  std::vector<void*> pointers_;
};

}  // namespace

OurProgram::OurProgram(const Device& device, const Program& program, const Workspace& workspace,
                       pp_fp_mode fp)
    : context_(device.context),
      workspace_(workspace),
      function_(device, program.source(), program.name, nullptr, fp),
      arguments_(workspace.arguments_for(function_)) {}

double OurProgram::time(const pp_call_desc& call) const {
  return seconds_of([&] {
    function_.call_with(arguments_, call);
    check(pp_context_finish(context_));
  });
}

Results OurProgram::solve() const {
  workspace_.reset();
  time();
  return workspace_.results();
}

bool OurProgram::tune(double seconds) const {
  return tune_ahead(context_, seconds, 1, [&] { return time(); }).is_finished;
}

std::string OurProgram::explain() const {
  const auto report = apps::create<apps::Report>(pp_report_create);
  time({.flags = PP_CALL_EXPLAIN | PP_CALL_TIME_LOOPS, .report = report.get()});
  return describe_loops(report.get());
}

Runner gcc_runner(const Library& library, const Program& program, const Problem& problem,
                  const Workspace& workspace, bool is_bound) {
  void* function = library[program.name].address;
  return host_runner(is_bound ? "bound" : "unbound", workspace,
                     [=, &problem](std::span<void* const> pointers) {
                       std::optional<BoundTeam> team;
                       if (is_bound) {
                         team.emplace(library);
                       }
                       return seconds_of([&] { problem.call(function, pointers); });
                     });
}

Runner openblas_runner(const OpenBlas& blas, const Problem& problem, const Workspace& workspace) {
  const auto n = static_cast<int>(problem.arguments.front().as.scalar.i);
  return host_runner(blas.description(), workspace, [&blas, n](std::span<void* const> pointers) {
    return seconds_of([&] { blas.multiply(n, pointers[0], pointers[1], pointers[2]); });
  });
}

Runner cuda_runner(const Library& port, int ordinal, const Program& program,
                   const Problem& problem) {
  const auto state = std::make_shared<CudaPort>(port, ordinal, program, problem);
  return {program.kind == Program::Kind::MatrixProduct ? "cuBLAS, no TF32" : "plain CUDA",
          [state] { return state->time(); }, [state] { return state->solve(); }};
}

}  // namespace pp::bench
