// survival-stress [LAUNCHES]: 8 threads launch on mock devices, first on one context and then on
// four, each time a million launches in all. Results must be right, and memory must stay flat.
// They tune among variants and replay loops as they go, and a shorter third run writes a trace.
// It needs only the core, so it is cheap to build with a sanitizer.
#include <malloc.h>
#include <perfport/loop.h>
#include <unistd.h>

#include <algorithm>
#include <barrier>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <random>
#include <thread>
#include <vector>

#include "common/handles.hpp"
#include "runtime/mock/kernels.hpp"
#include "support/files.hpp"

extern "C" [[gnu::weak]] size_t __sanitizer_get_current_allocated_bytes();

// Freed blocks in quarantine would look like growth.
extern "C" [[gnu::visibility("default")]] const char* __asan_default_options() {
  return "quarantine_size_mb=1";
}

namespace pp::test {
namespace {

using apps::check;
using apps::create;
using apps::whole;

constexpr int kThreads = 8;
constexpr int kPhases = 4;  // the first warms up
constexpr size_t kMostPhases = 12;
constexpr uint64_t kBytes = 61;
// Too little for all the threads' buffers, so that they evict each other's.
constexpr uint64_t kMemoryLimit = 6 * kBytes;
// A leak of one small block in fifty launches would pass the first of these.
constexpr int64_t kHeapSlack = 256 << 10;
constexpr int64_t kLaunchesToSettle = 1'000'000;
constexpr int64_t kResidentSlack = 16 << 20;

using Bytes = std::array<uint8_t, kBytes>;

struct Usage {
  int64_t heap = 0;
  int64_t resident = 0;
};

Usage measure_usage() {
  Usage usage;
  usage.heap = static_cast<int64_t>(__sanitizer_get_current_allocated_bytes != nullptr
                                        ? __sanitizer_get_current_allocated_bytes()
                                        : mallinfo2().uordblks + mallinfo2().hblkhd);
  std::ifstream("/proc/self/statm") >> usage.resident >> usage.resident;
  usage.resident *= getpagesize();
  return usage;
}

void expect(bool condition, const char* what) {
  if (!condition) {
    throw std::logic_error(what);
  }
}

// Its plans come from a provider, so that the memo of keys is used, and some pass through scratch.
apps::Kernel make_kernel(pp_context* context, pp_program* program) {
  const std::array<pp_access, 2> parameters{PP_ACCESS_READ_WRITE, PP_ACCESS_READ};
  const pp_kernel_desc desc{sizeof desc, "mix", parameters.data(), parameters.size()};
  auto kernel = create<apps::Kernel>(pp_kernel_create, context, &desc);
  const auto provide = [](void* user, pp_device*, const pp_launch_desc* launch,
                          pp_plan_list* list) {
    const std::array<uint32_t, 4> slots{2, 1, 0, 2};
    std::array<pp_step, 2> steps{
        {{sizeof(pp_step),
          PP_STEP_COPY,
          slots.data(),
          2,
          nullptr,
          nullptr,
          {},
          {},
          nullptr,
          0,
          kBytes},
         {sizeof(pp_step), PP_STEP_DISPATCH, launch->key != 0 ? &slots[2] : nullptr, 2,
          static_cast<pp_program*>(user), "mix"}}};
    const size_t extra = launch->key != 0 ? 1 : 0;
    for (const char* name : {"mix", "mix_other"}) {
      steps[1].entry = name;
      const pp_plan plan{sizeof plan, name, "mock", &kBytes, extra, &steps[1 - extra], 1 + extra};
      check(pp_plan_list_add(list, &plan));
    }
    return +PP_OK;
  };
  const char* dialect = "mock";
  const pp_provider provider{sizeof provider, &dialect, 1, provide, nullptr, program};
  check(pp_kernel_add_provider(kernel.get(), &provider));
  return kernel;
}

// What the threads of one context have in common.
struct Shared {
  Shared(const TempDir& folder, pp_tuning tuning, const std::string& trace) {
    const std::string cache = folder / "cache";
    const pp_context_desc desc{sizeof desc,
                               folder.path().c_str(),
                               cache.c_str(),
                               "auto",
                               kMemoryLimit,
                               PP_CONTEXT_ONLY_PLUGIN_PATH,
                               "",
                               tuning,
                               trace.c_str()};
    context = create<apps::Context>(pp_context_create, &desc);
    const pp_program_desc code{sizeof code, "mock", "source"};
    program = create<apps::Program>(pp_program_create, context.get(), &code);
    kernel = make_kernel(context.get(), program.get());
    zeros = create<apps::Buffer>(pp_buffer_create, context.get(), kBytes);
    common = create<apps::Buffer>(pp_buffer_create, context.get(), kBytes);
  }

  apps::Context context;
  apps::Program program;
  apps::Kernel kernel;
  apps::Buffer zeros;
  apps::Buffer common;  // every thread applies the same step to it, so the order does not matter
  std::atomic<int64_t> common_launches{0};
};

class Worker {
 public:
  Worker(Shared& shared, unsigned seed) : shared_(shared), random_(seed) {
    for (apps::Buffer& buffer : buffers_) {
      buffer = create<apps::Buffer>(pp_buffer_create, shared.context.get(), kBytes);
    }
  }

  // One launch, and now and then something else.
  void step() {
    const size_t out = random_() % 2;
    const auto choice = random_() % 32;
    if (choice == 0) {
      launch(whole(shared_.common), whole(shared_.zeros), 1);
      ++shared_.common_launches;
    } else if (choice == 1) {
      mix_into_borrowed(out);
    } else if (choice == 4 && random_() % 32 == 0) {
      loop();
    } else {
      const uint64_t k = random_();
      launch(whole(buffers_[out]), whole(buffers_[1 - out]), k);
      run_mock_kernel(true, right_[out].data(), right_[1 - out].data(), {.k = k}, kBytes);
    }
    if (choice == 2) {
      verify();
    } else if (choice == 3) {
      buffers_[out] = create<apps::Buffer>(pp_buffer_create, shared_.context.get(), kBytes);
      std::ranges::generate(right_[out], std::ref(random_));
      check(pp_buffer_write(whole(buffers_[out]), right_[out].data()));
    }
  }

  void verify() const {
    for (size_t i = 0; i < buffers_.size(); ++i) {
      Bytes seen{};
      check(pp_buffer_read(whole(buffers_[i]), seen.data()));
      expect(seen == right_[i], "a thread's own buffer is wrong");
    }
  }

 private:
  void launch(pp_view out, pp_view in, uint64_t k) {
    if (random_() % 16 == 0) {
      const std::array names{"auto", "gpu", "alt", "cpu"};
      check(pp_context_find_device(shared_.context.get(), names[random_() % 4], &device_));
    }
    const std::array arguments{out, in};
    const MockScalars scalars{.k = k};
    const pp_launch_desc desc{.struct_size = sizeof desc,
                              .arguments = arguments.data(),
                              .argument_count = arguments.size(),
                              .scalars = &scalars,
                              .scalars_size = sizeof scalars,
                              .extent = {kBytes},
                              .device = device_,
                              .flags = random_() % 8 == 0 ? uint32_t{PP_LAUNCH_TIMED} : 0,
                              .key = random_() % 8 == 0 ? random_() % 50 : 0};
    check(pp_launch(shared_.kernel.get(), &desc, nullptr));
  }

  // Each buffer into the other, in turn.
  void loop() {
    constexpr uint64_t kLaunches = 101;
    const std::array views{whole(buffers_[0]), whole(buffers_[1]), whole(buffers_[0])};
    const MockScalars scalars{.k = random_()};
    const pp_launch_desc forth{sizeof forth,   views.data(), 2,      &scalars,
                               sizeof scalars, {kBytes},     device_};
    pp_launch_desc back = forth;
    ++back.arguments;
    pp_kernel* kernel = shared_.kernel.get();
    const std::array<pp_loop_step, 2> steps{{{kernel, &forth}, {kernel, &back}}};
    const pp_loop_desc desc{sizeof desc, steps.data(), steps.size(), kLaunches};
    check(pp_launch_loop(&desc));
    for (uint64_t i = 0; i < kLaunches; ++i) {
      run_mock_kernel(true, right_[i % 2].data(), right_[1 - i % 2].data(), scalars, kBytes);
    }
  }

  void mix_into_borrowed(size_t in) {
    alignas(16) Bytes memory{};
    Bytes right{};
    const pp_host_span span{memory.data(), kBytes};
    pp_view view{};
    check(pp_buffer_borrow(shared_.context.get(), &span, 1, &view));
    launch(view, whole(buffers_[in]), 5);
    check(pp_buffer_release(view.buffer));
    run_mock_kernel(true, right.data(), right_[in].data(), {.k = 5}, kBytes);
    expect(memory == right, "borrowed memory is wrong");
  }

  Shared& shared_;
  std::minstd_rand random_;
  pp_device* device_ = nullptr;
  std::array<apps::Buffer, 2> buffers_;
  std::array<Bytes, 2> right_{};
};

void verify_common(const Shared& shared) {
  uint8_t right = 0;
  for (int64_t i = 0; i < shared.common_launches; ++i) {
    run_mock_kernel(true, &right, nullptr, {.k = 1}, 1);
  }
  Bytes seen{};
  check(pp_buffer_read(whole(shared.common), seen.data()));
  expect(std::ranges::count(seen, right) == kBytes, "the common buffer lost an update");
}

// A failure in a thread ends the process, with its message.
void run(const TempDir& folder, int context_count, int64_t launches,
         const std::string& trace = "") {
  std::vector<std::unique_ptr<Shared>> contexts(context_count);
  for (int i = 0; i < context_count; ++i) {
    contexts[i] = std::make_unique<Shared>(folder, i == 1 ? PP_TUNING_AHEAD : PP_TUNING_ON, trace);
  }
  // A short run ends while graphs and variants are still being made.
  const int64_t heap_slack = launches < kLaunchesToSettle ? 16 * kHeapSlack : kHeapSlack;
  std::vector<Usage> usage;
  usage.reserve(kMostPhases);
  // A leak grows in every phase, and goes on. On a busy machine, the making of graphs and variants
  // can last for a few.
  Usage growth{INT64_MAX};
  bool is_over = false;
  std::barrier phase_end(kThreads, [&]() noexcept {
    const Usage now = measure_usage();
    if (!usage.empty()) {
      growth = {std::min(growth.heap, (now.heap - usage.back().heap) * (kPhases - 1)),
                now.resident - usage[0].resident};
    }
    usage.push_back(now);
    is_over = usage.size() == kMostPhases || (usage.size() >= kPhases && growth.heap < heap_slack);
  });
  const auto work = [&](int thread) {
    Worker worker(*contexts[thread % context_count], thread + 1);
    while (!is_over) {
      for (int64_t i = 0; i < launches / kThreads / kPhases; ++i) {
        worker.step();
      }
      worker.verify();
      phase_end.arrive_and_wait();
    }
  };
  std::vector<std::jthread> threads;
  for (int thread = 0; thread < kThreads; ++thread) {
    threads.emplace_back(work, thread);
  }
  threads.clear();
  uint64_t counted = 0;
  for (const std::unique_ptr<Shared>& shared : contexts) {
    verify_common(*shared);
    counted +=
        apps::query<pp_statistics>(pp_context_get_statistics, shared->context.get()).launches;
  }

  std::printf("contexts %d, launches %lu; steady growth: heap %+ld, resident %+ld bytes\n",
              context_count, counted, growth.heap, growth.resident);
  if (!trace.empty()) {
    return;  // too short for anything to settle
  }
  expect(growth.heap < heap_slack && growth.resident < kResidentSlack, "memory is not flat");
}

}  // namespace
}  // namespace pp::test

int main(int argc, char** argv) {
  using namespace pp::test;
  try {
    const TempDir folder;
    for (const char* name : {"gpu.so", "alt.so", "cpu.so"}) {
      std::filesystem::copy_file(build_dir() / "tests/mock/mock.so", folder / name);
    }
    const int64_t launches = argc > 1 ? std::stol(argv[1]) : 1'000'000;
    run(folder, 1, launches);
    run(folder, 4, launches);
    run(folder, 2, launches / 20, folder / "trace.json");
    expect(read_file(folder / "trace.json").find("mix") != std::string::npos, "nothing was traced");
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
