#include "suites/fresh_process.hpp"

#include <sys/resource.h>

#include <cmath>
#include <fstream>
#include <optional>
#include <stdexcept>
#include <vector>

#include "harness/data.hpp"
#include "harness/function.hpp"
#include "harness/system.hpp"
#include "suites/placement/placement.hpp"

namespace pp::bench {
namespace {

constexpr const char* kFirstCallJob = "first-call";
constexpr const char* kMemoryJob = "memory";
constexpr const char* kSmallJob = "small";

constexpr double kColdLimitMs = 400;
constexpr double kWarmLimitMs = 20;
constexpr double kSmallJobLimitMs = 30;
constexpr double kMemoryLimitMb = 64;

// Each child probes and starts drivers, which can take seconds, so rounds are bounded by time too.
constexpr int kRounds = 5;
constexpr double kRoundsSeconds = 4;

constexpr int kSmallCount = 1024;
// Well above the limit, so that one hidden copy would show.
constexpr long kLargeArrayBytes = 256L << 20;

// Calls saxpy on ordinary host arrays, checks them, and returns the seconds from source to result.
double time_saxpy(const Device& device, int count) {
  constexpr float kScalar = 0.4F;
  std::vector<float> x(count);
  fill_random(std::span(x), 1);
  std::vector<float> y(x.rbegin(), x.rend());
  std::optional<Function> saxpy;
  const double seconds = seconds_of([&] {
    saxpy.emplace(device, embedded_source("kernels/saxpy.c"), "saxpy");
    saxpy->call(count, kScalar, std::span(x), std::span(y));
  });
  check_elements<float>(y, [&](long i) { return kScalar * x[i] + x[count - 1 - i]; });
  return seconds;
}

void sample_in_child(const Run& run, const Device& device, const char* job,
                     const TemporaryDirectory& cache, Measurement& measurement) {
  try {
    const std::string figure = run_process(
        {std::filesystem::read_symlink("/proc/self/exe"), "--child", job, "--device", device.id,
         "--shrink", std::to_string(run.settings.shrink)},
        {"PP_CACHE_DIR=" + cache.path().string(), "CUDA_CACHE_DISABLE=1", "POCL_KERNEL_CACHE=0"});
    measurement.samples.push_back(std::stod(figure));
  } catch (const std::exception& error) {
    measurement.error = error.what();
  }
}

// Runs wherever placement likes. Returns 1 if it needed a probe or a compiler.
double run_small_job(pp_context* context) {
  time_saxpy({.context = context, .id = "auto"}, kSmallCount);
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    for (const char* driver : {"/libcuda.", "/libnvidia", "/libnvrtc", "/libamdhip", "/libhsa-",
                               "/libOpenCL.", "/libvulkan.", "/dev/nvidia", "/dev/kfd"}) {
      if (line.find(driver) != std::string::npos) {
        throw std::runtime_error("a small job started a GPU driver: " + line);
      }
    }
  }
  rusage children{};
  getrusage(RUSAGE_CHILDREN, &children);
  return children.ru_maxrss != 0 ? 1 : 0;
}

void report_against_limit(const Run& run, const Device& device, const std::string& name,
                          const Figure& ours, double limit, const char* unit) {
  if (!run.wants(name)) {
    return;
  }
  Row row{run.suite, name, device.id, unit, ours, {limit}, "limit"};
  // What an OpenCL driver spends on its own compiler is not ours to promise.
  if (device.dialect != PP_DIALECT_OPENCL) {
    row.target.greatest_difference = 0;
  }
  run.report.add(row);
}

}  // namespace

void measure_first_call(const Run& run, const Device& device) {
  const std::string cold_name = "first call, empty cache";
  const std::string warm_name = "first call, warm cache";
  if (!run.wants(cold_name) && !run.wants(warm_name)) {
    return;
  }
  Measurement cold;
  Measurement warm;
  const int rounds = std::min(kRounds, run.settings.max_samples);
  double spent = 0;
  for (int i = 0; i < rounds && spent < kRoundsSeconds && cold.error.empty(); ++i) {
    const TemporaryDirectory cache;
    spent += seconds_of([&] {
      sample_in_child(run, device, kFirstCallJob, cache, cold);
      sample_in_child(run, device, kFirstCallJob, cache, warm);
    });
  }
  report_against_limit(run, device, cold_name, scaled(cold, 1e3), kColdLimitMs, "ms");
  report_against_limit(run, device, warm_name, scaled(warm, 1e3), kWarmLimitMs, "ms");
}

void measure_small_job(const Run& run) {
  const std::string name = "small cached job, whole process";
  if (!run.wants(name)) {
    return;
  }
  const TemporaryDirectory cache;
  const auto run_job = [&] {
    return run_process({std::filesystem::read_symlink("/proc/self/exe"), "--child", kSmallJob},
                       {"PP_CACHE_DIR=" + cache.path().string(), "PP_DEVICE=auto"});
  };
  // A driver's first start can add to /dev, which makes the next run probe again.
  run_job();
  const auto verify = [&] {
    if (std::stod(run_job()) != 0) {
      throw std::runtime_error("a cached job started another process");
    }
  };
  const std::vector<Measurement> seconds =
      measure({{[&] { return seconds_of(run_job); }, verify},
               {[] { return seconds_of([] { run_process({"true"}); }); }, [] {}}},
              run.settings.max_samples);
  Row row{run.suite,      name, "auto", "ms", scaled(seconds[0], 1e3), scaled(seconds[1], 1e3),
          "empty process"};
  row.target.greatest_difference = std::floor(kSmallJobLimitMs - row.baseline.value);
  run.report.add(row);
}

void measure_memory(const Run& run, const Device& device) {
  const std::string name = "peak memory over the arrays";
  if (device.cuda_ordinal || !run.wants(name)) {
    return;
  }
  Measurement bytes;
  sample_in_child(run, device, kMemoryJob, TemporaryDirectory(), bytes);
  report_against_limit(run, device, name, scaled(bytes, 1e-6), kMemoryLimitMb, "MB");
}

double run_child_job(const std::string& job, const Device& device, const Settings& settings) {
  if (job == kSmallJob) {
    return run_small_job(device.context);
  }
  check(pp_device_start(device.handle));
  if (job.starts_with(kCompileJob)) {
    return seconds_of([&] { run_compile_job(job, device); });
  }
  if (job == kFirstCallJob) {
    return time_saxpy(device, kSmallCount);
  }
  if (job == kMemoryJob) {
    const long array_bytes = kLargeArrayBytes >> settings.shrink;
    time_saxpy(device, static_cast<int>(array_bytes / sizeof(float)));
    return static_cast<double>(peak_resident_bytes()) - static_cast<double>(2 * array_bytes);
  }
  throw std::runtime_error("there is no job named " + job);
}

}  // namespace pp::bench
