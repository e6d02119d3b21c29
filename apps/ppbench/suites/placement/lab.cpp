#include "suites/placement/lab.hpp"

#include <array>
#include <cstdlib>
#include <future>
#include <sstream>
#include <stdexcept>

#include "suites/placement/placement.hpp"

namespace pp::bench {
namespace {

constexpr const char* kMachineCache = "machine";
// Far more than any search needs.
constexpr int kMostTuningCalls = 2000;
// Larger arrays seldom get other code, and a warm-up would compile that.
constexpr long kLargestRehearsal = 10'000'000;
// What malloc gives a large array, and so what the code must be compiled for.
constexpr std::uint64_t kHostAlignment = 16;

std::string plugin_of(const Device& device) {
  return device.id.substr(0, device.id.find(':'));
}

std::string mask_for(const Run& run) {
  const char* inherited = std::getenv("PP_DEVICE_MASK");
  std::string mask = inherited != nullptr ? inherited : "";
  for (const Device& device : every_device(run.context)) {
    const std::string plugin = plugin_of(device);
    if (run.settings.names_devices && std::ranges::count(run.devices, plugin, plugin_of) == 0) {
      mask += (mask.empty() ? "" : ",") + plugin;
    }
  }
  return mask;
}

void compile_here(const Subject& subject, long most_elements, const Device& device) {
  const Function function(device, embedded_source(subject.path), subject.function);
  const Inputs none;
  for (long elements = kFewestElements; elements < 10 * most_elements; elements *= 10) {
    rehearse(device.context, function, device.id,
             subject.pose(none, std::min(elements, most_elements), 1));
    if (elements <= kMostInLongLoop) {
      rehearse(device.context, function, device.id,
               subject.pose(none, std::min(elements, most_elements), kLongLoop));
    }
  }
}

}  // namespace

pp_statistics statistics_of(pp_context* context) {
  return apps::query<pp_statistics>(pp_context_get_statistics, context);
}

void tune_ahead(pp_context* context, const std::function<void()>& call) {
  check(pp_context_set_tuning(context, PP_TUNING_AHEAD));
  int calls = 0;
  do {
    if (++calls > kMostTuningCalls) {
      throw std::runtime_error("tuning ahead does not come to an end");
    }
    call();
    check(pp_context_finish(context));
  } while (statistics_of(context).trials_left != 0);
  check(pp_context_set_tuning(context, PP_TUNING_ON));
}

void rehearse(pp_context* context, const Function& function, const std::string& device,
              const PlacementProblem& problem) {
  std::vector<pp_value> arguments = problem.given;
  arguments.insert(arguments.end(), problem.outputs.begin(), problem.outputs.end());
  std::vector<apps::Buffer> zeros;
  for (pp_value& argument : arguments) {
    if (argument.kind == PP_VALUE_HOST) {
      const std::uint64_t size = argument.as.host.size;
      zeros.push_back(apps::create<apps::Buffer>(pp_buffer_create, context, kHostAlignment + size));
      argument.kind = PP_VALUE_BUFFER;
      argument.as.buffer = {zeros.back().get(), kHostAlignment, size};
    }
  }
  function.call_with(arguments, {.device = device.c_str()});
  check(pp_context_finish(context));
}

Lab::Lab(const Run& run) : mask_(mask_for(run)) {
  // A driver's first start can add to /dev, which makes the next context probe again.
  for (int i = 0; i < 2; ++i) {
    apps::Context context = open(root_.path() / kMachineCache, {.tuning = PP_TUNING_OFF});
    devices_ = every_device(context.get());
    for (const Device& device : devices_) {
      check(pp_device_start(device.handle));
    }
    keeper_ = std::move(context);
  }
  // A machine is calibrated once, by the first launch that is placed, whatever its kernel.
  const apps::Context context = open(root_.path() / kMachineCache,
                                     {.flags = PP_CONTEXT_FIRST_VARIANTS, .tuning = PP_TUNING_ON});
  for (const Device& device : every_device(context.get())) {
    check(pp_device_start(device.handle));
  }
  std::array<float, kFewestElements> x{};
  std::array<float, kFewestElements> y{};
  Function({.context = context.get(), .id = "auto"}, embedded_source("kernels/saxpy.c"), "saxpy")
      .call(int{kFewestElements}, 1.0F, std::span<float>(x), std::span<float>(y));
}

Lab::Folder Lab::new_cache(const Folder& original) const {
  Folder folder = root_.path() / std::to_string(caches_++);
  std::filesystem::copy(original.empty() ? root_.path() / kMachineCache : original, folder,
                        std::filesystem::copy_options::recursive);
  return folder;
}

apps::Context Lab::open(const Folder& cache, pp_context_desc desc) const {
  desc.struct_size = sizeof desc;
  desc.cache_dir = cache.c_str();
  desc.device = "auto";
  desc.device_mask = mask_.c_str();
  desc.trace = "";
  return apps::create<apps::Context>(pp_context_create, &desc);
}

void Lab::compile(const Subject& subject, long most_elements, const Folder& cache) const {
  const long elements = std::min(most_elements, kLargestRehearsal);
  const auto compile_for = [&](const Device& device) {
    // PoCL takes seconds for a program, and a process compiles only one at a time.
    if (device.dialect == PP_DIALECT_OPENCL && device.is_cpu) {
      const std::string job =
          std::string(kCompileJob) + subject.function + " " + std::to_string(elements);
      run_process(
          {std::filesystem::read_symlink("/proc/self/exe"), "--child", job, "--device", device.id},
          {"PP_CACHE_DIR=" + cache.string(), "PP_TUNING=off", "PP_TRACE="});
    } else {
      const apps::Context context = open(cache, {.tuning = PP_TUNING_OFF});
      compile_here(subject, elements, {.context = context.get(), .id = device.id});
    }
  };
  std::vector<std::future<void>> jobs;
  for (const Device& device : devices_) {
    jobs.push_back(std::async(std::launch::async, compile_for, device));
  }
  for (std::future<void>& job : jobs) {
    job.get();
  }
}

void run_compile_job(const std::string& job, const Device& device) {
  std::string function;
  long elements = 0;
  std::istringstream(job.substr(kCompileJob.size())) >> function >> elements;
  const std::span<const Subject> subjects = matrix_subjects();
  const auto found = std::ranges::find(subjects, function, &Subject::function);
  compile_here(found != subjects.end() ? *found : phases_subject(), elements, device);
}

}  // namespace pp::bench
