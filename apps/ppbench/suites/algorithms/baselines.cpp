#include "suites/algorithms/baselines.hpp"

#include <cstring>
#include <list>

#include "baselines/cuda.hpp"
#include "baselines/nvcc.hpp"

namespace pp::bench::algorithms {
namespace {

const std::string kFolder = "baselines/algorithms/";

using Pointers = std::array<void*, 5>;
using Entry = std::function<void(const Pointers&)>;

Library build_for_card(const std::string& file, int ordinal) {
  const std::vector<std::string> toolkit = {"cublas", "curand", "cusparse"};
  return build_with_nvcc({kFolder + file, kFolder + "scratch.cuh", "baselines/ports/port.cuh"},
                         ordinal, file == "toolkit.cu" ? toolkit : std::vector<std::string>());
}

Library build_for_cpu(const std::string& file) {
  const TemporaryDirectory directory;
  const std::string source = directory.write(embedded_source(kFolder + file));
  const std::string library = source + ".so";
  run_process({"g++", "-std=c++17", "-O3", "-march=native", "-fopenmp-simd", "-fPIC", "-shared",
               source, "-o", library, "-ltbb"});
  return Library{library};
}

// A function ignores the arguments past its own.
Entry entry_of(const Library& library, const Case& problem) {
  std::string symbol = problem.name;
  std::ranges::replace(symbol, ' ', '_');
  void (*const function)(int, void*, void*, void*, void*, void*) = library[symbol];
  return [function, size = problem.size](const Pointers& arrays) {
    function(size, arrays[0], arrays[1], arrays[2], arrays[3], arrays[4]);
  };
}

Entry entry_of(const OpenBlas& blas, const Case& problem) {
  const auto product = problem.arrays[1].length == problem.size ? &OpenBlas::multiply_vector
                       : problem.arrays[0].type == PP_TYPE_F32  ? &OpenBlas::multiply
                                                                : &OpenBlas::multiply_doubles;
  return [&blas, product, size = problem.size](const Pointers& arrays) {
    (blas.*product)(size, arrays[0], arrays[1], arrays[2]);
  };
}

// It works on the same memory as we do.
std::function<double()> start_on_cpu(const Case& problem, const Workspace& workspace,
                                     const Entry& entry) {
  auto sample = [&problem, &workspace, entry] {
    workspace.restore();
    std::list<apps::Mapping> mappings;
    Pointers arrays{};
    for (std::size_t i = 0; i < problem.arrays.size(); ++i) {
      arrays[i] = mappings.emplace_back(workspace.array(i), PP_ACCESS_READ_WRITE).data();
    }
    return seconds_of([&] { entry(arrays); });
  };
  workspace.poison_outputs();
  sample();
  for (std::size_t i = 0; i < problem.arrays.size(); ++i) {
    if (problem.arrays[i].role != Role::Input) {
      const apps::Mapping expected(workspace.expected(i), PP_ACCESS_DISCARD);
      check(pp_buffer_read(workspace.array(i), expected.data()));
    }
  }
  return sample;
}

// It has its own copies of the arrays.
std::function<double()> start_on_card(const Case& problem, const Workspace& workspace,
                                      const Library& library, int ordinal) {
  const auto card = std::make_shared<CudaCard>(ordinal);
  const CudaCard::Current current(*card);
  Pointers arrays{};
  Pointers originals{};
  for (std::size_t i = 0; i < problem.arrays.size(); ++i) {
    const ArraySpec& spec = problem.arrays[i];
    arrays[i] = card->allocate(spec.bytes());
    if (spec.role == Role::Output) {
      card->poison(arrays[i], spec.bytes());
      continue;
    }
    originals[i] = spec.role == Role::InPlace ? card->allocate(spec.bytes()) : arrays[i];
    card->upload(originals[i], Mapping(View<const std::byte>{workspace.original(i)}).span());
  }

  const char* (*const finish)() = library["port_finish"];
  auto sample = [=, &problem, entry = entry_of(library, problem)] {
    const CudaCard::Current during_sample(*card);
    for (std::size_t i = 0; i < problem.arrays.size(); ++i) {
      if (problem.arrays[i].role == Role::InPlace) {
        card->copy(arrays[i], originals[i], problem.arrays[i].bytes());
      }
    }
    return seconds_of([&] {
      entry(arrays);
      if (const char* error = finish()) {
        throw std::runtime_error(error);
      }
    });
  };
  sample();
  for (std::size_t i = 0; i < problem.arrays.size(); ++i) {
    if (problem.arrays[i].role != Role::Input) {
      card->download(arrays[i],
                     Mapping(View<std::byte>{workspace.expected(i)}, PP_ACCESS_DISCARD).span());
    }
  }
  return sample;
}

}  // namespace

void Baselines::build(const std::vector<Case>& cases) {
  std::vector<std::shared_future<Library>> jobs;
  for (const Case& problem : cases) {
    const char* file = origin(problem).file;
    if (file != nullptr && !libraries_.contains(file)) {
      libraries_[file] = jobs.emplace_back(std::async(std::launch::deferred, [this, file] {
        return cuda_ordinal_ ? build_for_card(file, *cuda_ordinal_) : build_for_cpu(file);
      }));
    }
  }
  parallel_each(std::ssize(jobs), [&](long i) { jobs[i].wait(); });
}

std::optional<std::string> Baselines::find_lack(const Case& problem) {
  try {
    if (origin(problem).file == nullptr && !openblas_) {
      openblas_.emplace(openblas_path_);
    }
    return std::nullopt;
  } catch (const std::runtime_error& error) {
    if (!openblas_path_.empty()) {
      throw;
    }
    return std::string("see --openblas: ") + error.what();
  }
}

std::string Baselines::name(const Case& problem) const {
  return origin(problem).file != nullptr ? origin(problem).library : openblas_->description();
}

std::function<double()> Baselines::start(const Case& problem, const Workspace& workspace) const {
  const char* file = origin(problem).file;
  if (cuda_ordinal_) {
    return start_on_card(problem, workspace, libraries_.at(file).get(), *cuda_ordinal_);
  }
  return start_on_cpu(problem, workspace,
                      file != nullptr ? entry_of(libraries_.at(file).get(), problem)
                                      : entry_of(*openblas_, problem));
}

}  // namespace pp::bench::algorithms
