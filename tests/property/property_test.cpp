// Random scenarios on mock devices always agree with one memory: see world.hpp.
//
// PP_PROPERTY_SEEDS=FIRST:COUNT runs other seeds, or many more.
#include <dlfcn.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cinttypes>
#include <cstring>
#include <set>

#include "support/files.hpp"
#include "world.hpp"

namespace pp::test {
namespace {

namespace fs = std::filesystem;

#ifdef __SANITIZE_ADDRESS__
constexpr uint64_t kThinning = 5;
#else
constexpr uint64_t kThinning = 1;
#endif

class Properties : public testing::Test {
 protected:
  Properties() {
    fs::create_directory(dir_ / "plugins");
    for (const std::string name : kPlugins) {
      const fs::path copy = dir_ / "plugins" / (name + ".so");
      fs::copy_file(build_dir() / "tests/mock/mock.so", copy);
      void* attach = dlsym(dlopen(copy.c_str(), RTLD_NOW), "pp_mock_attach");
      reinterpret_cast<decltype(&pp_mock_attach)>(attach)(&mock_);
    }
    EXPECT_TRUE(passes_in_child([&] { start_every_device(); })) << text();
    probes_ = cache_entries();
  }
  ~Properties() override { munmap(transcript_, sizeof(Transcript)); }

  void run_seeds(uint64_t count, bool has_faults, std::initializer_list<uint64_t> cells) {
    uint64_t first = 1;
    count = std::max<uint64_t>(count / kThinning, 1);
    if (const char* asked = std::getenv("PP_PROPERTY_SEEDS")) {
      ASSERT_EQ(std::sscanf(asked, "%" SCNu64 ":%" SCNu64, &first, &count), 2) << "FIRST:COUNT";
    }
    for (uint64_t seed = first; seed < first + count; ++seed) {
      Random random(~seed);
      Scenario scenario{random.next(), has_faults, random.pick(cells)};
      scenario.steps.resize(scenario.cell > 10'000 ? 16 : 60);
      std::ranges::generate(scenario.steps, [&] { return random.next(); });
      ASSERT_TRUE(passes(scenario)) << "PP_PROPERTY_SEEDS=" << seed << ":1\n" << shrink(scenario);
    }
    std::printf("%" PRIu64 " seeds: %" PRIu64 " launches, %" PRIu64 " comparisons, %" PRIu64
                " more after a fault, %" PRIu64 " losses reported\n",
                count, transcript_->launches, transcript_->comparisons,
                transcript_->comparisons_after_faults, transcript_->losses);
    EXPECT_GT(transcript_->comparisons + transcript_->comparisons_after_faults, count - 1);
  }

 private:
  std::string text() const { return {transcript_->text.data(), transcript_->size}; }

  // In a process of its own, so that a crash or a hang can be shrunk like any other failure.
  bool passes_in_child(const std::function<void()>& body) {
    transcript_->size = 0;
    const pid_t child = fork();
    if (child == 0) {
      alarm(120);
      try {
        body();
        _exit(0);
      } catch (const std::exception& error) {
        transcript_->note("FAILED: ", error.what());
        _exit(1);
      }
    }
    int status = -1;
    waitpid(child, &status, 0);
    if (WIFSIGNALED(status)) {
      transcript_->note("FAILED: ", strsignal(WTERMSIG(status)));
    }
    return status == 0;
  }

  // Each run starts with the probes cached, and with no code or history.
  bool passes(const Scenario& scenario) {
    for (const fs::path& entry : cache_entries()) {
      if (!probes_.contains(entry)) {
        fs::remove_all(entry);
      }
    }
    return passes_in_child([&] {
      // Not destroyed by a failure, since queued work still uses its memory.
      static World world(scenario, dir_.path(), mock_, *transcript_);
      world.run();
    });
  }

  // Drops ever shorter runs of steps while it still fails, and gives what the rest did.
  std::string shrink(Scenario scenario) {
    std::string shortest = text();
    for (const ptrdiff_t length : {16, 8, 4, 2, 1, 1}) {
      for (ptrdiff_t end = std::ssize(scenario.steps); end >= length; end -= length) {
        Scenario shorter = scenario;
        shorter.steps.erase(shorter.steps.begin() + end - length, shorter.steps.begin() + end);
        if (!passes(shorter)) {
          scenario = shorter;
          shortest = text();
        }
      }
    }
    return shortest;
  }

  void start_every_device() const {
    const std::string plugins = dir_ / "plugins";
    const std::string cache = dir_ / "cache";
    const pp_context_desc desc{sizeof desc,
                               plugins.c_str(),
                               cache.c_str(),
                               "auto",
                               0,
                               PP_CONTEXT_ONLY_PLUGIN_PATH,
                               "",
                               PP_TUNING_OFF,
                               ""};
    const auto context = apps::create<apps::Context>(pp_context_create, &desc);
    pp_device* device = nullptr;
    for (size_t i = 0; pp_context_get_device(context.get(), i, &device) == PP_OK; ++i) {
      apps::check(pp_device_start(device));
    }
  }

  std::set<fs::path> cache_entries() const {
    return {fs::recursive_directory_iterator(dir_ / "cache"), fs::recursive_directory_iterator()};
  }

  TempDir dir_;
  MockControl mock_;
  std::set<fs::path> probes_;
  Transcript* transcript_ = static_cast<Transcript*>(
      mmap(nullptr, sizeof(Transcript), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
};

TEST_F(Properties, HoldOnSoundDevices) {
  run_seeds(100, false, {1, 1, 1, 37});
}

TEST_F(Properties, HoldThroughFaults) {
  run_seeds(150, true, {1, 1, 1, 37});
}

// Where copies are staged, and overlap kernels.
TEST_F(Properties, HoldForLargeBuffers) {
  run_seeds(10, true, {1031, 4099});
}

}  // namespace
}  // namespace pp::test
