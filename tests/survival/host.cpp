// survival-host SCENARIO DEVICE: an application, for what only a whole process can show.
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <future>
#include <map>
#include <thread>

#include "calls.hpp"
#include "runtime/mock/control.hpp"

namespace pp::test {
namespace {

constexpr int kCount = 1001;

// Made before the library's own statics, and so destroyed after them and after the driver's.
apps::Buffer static_buffer;
apps::Module static_module;
apps::Kernel static_kernel;
apps::Context static_context;

void expect(bool condition, const char* what) {
  if (!condition) {
    throw std::logic_error(what);
  }
}

struct Job {
  apps::Context context = make_context();
  apps::Module module = load_kernels(context.get(), "relax.c");

  pp_status run(const char* device) const {
    return Relaxation(context.get(), kCount, getpid()).run(module, {.device = device});
  }
};

void run_job(const char* device) {
  const Job job;
  apps::check(job.run(device));
  const auto totals = apps::query<pp_statistics>(pp_context_get_statistics, job.context.get());
  std::printf("compiles %d\n", static_cast<int>(totals.compiles));
}

void run_as_daemon(const char* device) {
  std::signal(SIGCHLD, SIG_IGN);
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    close(descriptor);
  }
  apps::check(Job().run(device));
}

void leave_work_in_flight(const char* device) {
  constexpr int kBytes = 1 << 22;
  static_context = make_context();
  static_module = load_kernels(static_context.get(), "extents.c");
  static_buffer = apps::create<apps::Buffer>(pp_buffer_create, static_context.get(), kBytes);
  const pp_value bytes{PP_VALUE_BUFFER, PP_TYPE_U8, {.buffer = apps::whole(static_buffer)}};
  for (int i = 0; i < 20; ++i) {
    apps::check(call(static_module, "mark", {scalar(0, PP_TYPE_I64), scalar(kBytes), bytes},
                     {.device = device}));
  }
}

void exit_with_live_handles(const char* device) {
  leave_work_in_flight(device);
  [[maybe_unused]] static const void* volatile kept[] = {
      static_context.release(), static_module.release(), static_buffer.release()};
  std::exit(0);
}

template <typename Body>
bool holds_in_child(const Body& body) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(100);
    _exit(body() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

void run_with_forks(const char* device) {
  const Job job;
  pp_device* found = nullptr;
  apps::check(pp_context_find_device(job.context.get(), device, &found));
  expect(holds_in_child([&] { return job.run(device) == PP_OK; }), "an early child failed");
  Relaxation relaxation(job.context.get(), kCount, 1);
  apps::check(relaxation.run(job.module, {.device = device}));
  const auto is_refused = [&] {
    return relaxation.run(job.module, {.device = device}) == PP_ERROR_UNSUPPORTED &&
           std::string(pp_last_error()).find("forked") != std::string::npos;
  };
  expect(holds_in_child(is_refused), "a late child got no named error");
  apps::check(relaxation.run(job.module, {.device = device}));
}

// Leaves the threads that copy alive, and one that compiles a variant inside the mock plugin.
void fork_and_exit_beside_threads(const char* name) {
  constexpr uint64_t kBytes = 20 << 20;
  static auto& mock = *new MockControl;
  const std::string copy = std::string(std::getenv("PP_PLUGIN_PATH")) + "/" + name + ".so";
  void* attach = dlsym(dlopen(copy.c_str(), RTLD_NOW), "pp_mock_attach");
  reinterpret_cast<decltype(&pp_mock_attach)>(attach)(&mock);
  mock.clock = [](const MockWork&) { return 10.0; };
  mock.hold_compiles("mix_second");

  static_context = make_context();
  apps::check(pp_context_set_tuning(static_context.get(), PP_TUNING_ON));
  const pp_access access = PP_ACCESS_READ_WRITE;
  const pp_kernel_desc desc{sizeof desc, "tuned", &access, 1};
  static_kernel = apps::create<apps::Kernel>(pp_kernel_create, static_context.get(), &desc);
  for (const char* entry : {"mix_first", "mix_second"}) {
    apps::check(pp_kernel_add_source(static_kernel.get(), "mock", entry, entry, 1));
  }
  static_buffer = apps::create<apps::Buffer>(pp_buffer_create, static_context.get(), kBytes);
  const pp_view view = apps::whole(static_buffer);
  apps::check(pp_buffer_write(view, std::vector<char>(kBytes, 1).data()));
  pp_launch_desc launch{
      .struct_size = sizeof launch, .arguments = &view, .argument_count = 1, .extent = {1}};
  apps::check(pp_context_find_device(static_context.get(), name, &launch.device));
  alarm(100);
  // Only a launch starts the rival's compile, and only once another thread has listed the rivals.
  while (!mock.has_held_compiles()) {
    apps::check(pp_launch(static_kernel.get(), &launch, nullptr));
    apps::check(pp_context_finish(static_context.get()));
  }
  // With the handlers and destructors that _exit would skip. The child has none of the threads.
  expect(holds_in_child([]() -> bool { std::exit(0); }), "a child could not exit");
  std::thread([] {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));  // into the exit
    mock.release_compiles();
  }).detach();
}

// Each thread has sizes of its own, so that shapes and plans are made and dropped meanwhile.
void run_from_threads(const char* device) {
  const Job job;
  std::vector<std::future<void>> threads;
  for (int thread = 0; thread < 8; ++thread) {
    threads.push_back(std::async(std::launch::async, [&, thread] {
      for (int i = 0; i < 24; ++i) {
        Relaxation relaxation(job.context.get(), kCount + 6 * thread + i % 6, i);
        apps::check(relaxation.run(job.module, {.device = i % 2 == 0 ? device : "auto"}));
      }
    }));
  }
  for (std::future<void>& thread : threads) {
    thread.get();
  }
}

}  // namespace
}  // namespace pp::test

int main(int argc, char** argv) {
  using namespace pp::test;
  try {
    expect(argc == 3, "usage: survival-host SCENARIO DEVICE");
    const std::map<std::string, void (*)(const char*)> scenarios{
        {"job", run_job},
        {"daemon", run_as_daemon},
        {"static-handles", leave_work_in_flight},
        {"live-handles", exit_with_live_handles},
        {"forks", run_with_forks},
        {"background", fork_and_exit_beside_threads},
        {"threads", run_from_threads}};
    scenarios.at(argv[1])(argv[2]);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
