// Runs random programs in worker processes, so that a crash or a hang costs one program. See
// README.md.
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <atomic>
#include <ctime>
#include <iostream>
#include <mutex>
#include <sstream>
#include <thread>

#include "random/check.hpp"
#include "random/generator/generate.hpp"
#include "support/devices.hpp"
#include "support/process.hpp"

namespace pp::test::random {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kProgramsPerGcc = 25;
// A worker's start costs as much as a few programs.
constexpr std::uint64_t kMostPerWorker = 250;

// Exit statuses, besides 0 and 1.
constexpr int kBroken = 2;
constexpr int kComplained = 3;
constexpr int kNoDevice = 77;  // CTest reports a skip.

struct Options {
  std::uint64_t count = 100;
  std::uint64_t seed = 1;
  Settings settings;
  Words devices;
  std::uint64_t variants = 20;
  unsigned jobs = std::thread::hardware_concurrency();
  std::time_t seconds = 0;
  unsigned patience = 120;
  int shrunk = 3;
  fs::path folder = build_dir() / "random-failures";
  fs::path file;
  bool prints = false;
  std::optional<std::time_t> worker_deadline;

  bool tries_variants(std::uint64_t of) const { return variants > 0 && of % variants == 0; }
};

// Any second file goes beside the first.
void save(const fs::path& file, const Program& program) {
  const Sources sources = program.sources();
  write_file(file, sources.first);
  const fs::path second = file.parent_path() / program.second_file();
  if (sources.second.empty()) {
    fs::remove(second);
  } else {
    write_file(second, sources.second);
  }
}

Case write_case(const fs::path& file, const Program& program) {
  save(file, program);
  return parse_cases(file, read_file(file)).at(0);
}

// Oclgrind and the sanitizers report only on standard error, which is a file in a worker.
bool has_complaints() {
  return lseek(STDERR_FILENO, 0, SEEK_CUR) > 0;
}

// Standard output gets a line as each program starts, then the totals so far. Failures go to files.
int work(const Options& options) {
  Checker checker(options.devices);
  const std::uint64_t end = options.seed + options.count;
  const auto has_time = [&] {
    return options.worker_deadline == 0 || std::time(nullptr) < options.worker_deadline;
  };
  for (std::uint64_t first = options.seed; first < end && has_time(); first += kProgramsPerGcc) {
    const TempDir folder;
    std::vector<Case> cases;
    for (std::uint64_t seed = first; seed < std::min(first + kProgramsPerGcc, end); ++seed) {
      const Program program = generate(seed, options.settings);
      cases.push_back(write_case(folder / (program.name + ".c"), program));
    }
    const OracleLibrary library = checker.compile(cases);
    for (std::uint64_t seed = first; seed - first < cases.size() && has_time(); ++seed) {
      std::cout << seed << " started\n" << std::flush;
      alarm(options.patience);
      const std::string wrong =
          checker.check(cases[seed - first], library, options.tries_variants(seed));
      if (has_complaints()) {
        return kComplained;
      }
      if (!wrong.empty()) {
        write_file(options.folder / (std::to_string(seed) + ".txt"), wrong + "\n");
        std::cout << seed << " failed\n";
      }
      for (const auto& [what, total] : checker.totals()) {
        std::cout << total << " " << what << "\n";
      }
    }
  }
  return 0;
}

int check_file(const Options& options) {
  alarm(options.patience);
  const std::vector<Case> cases = parse_cases(options.file, read_file(options.file));
  Checker checker(options.devices);
  const std::string wrong =
      checker.check(cases.at(0), checker.compile(cases), options.variants == 1);
  std::cout << wrong << "\n";
  return wrong.empty() ? 0 : 1;
}

class Campaign {
 public:
  explicit Campaign(const Options& options) : options_(options) {}

  int run() {
    const std::uint64_t rounds = 1 + options_.count / (options_.jobs * kMostPerWorker);
    const std::uint64_t share = 1 + (options_.count - 1) / (options_.jobs * rounds);
    in_parallel([&](std::uint64_t index) {
      const std::uint64_t first = index * share;
      if (first < options_.count) {
        run_range(options_.seed + first, options_.seed + std::min(first + share, options_.count));
      }
      return first < options_.count;
    });
    totals_["seconds in all"] = static_cast<double>(std::time(nullptr) - start_);
    std::sort(failed_.begin(), failed_.end());
    in_parallel([&](std::uint64_t index) {
      if (index < failed_.size()) {
        report(failed_[index], index < static_cast<std::uint64_t>(options_.shrunk));
      }
      return index < failed_.size();
    });
    for (const auto& [what, total] : totals_) {
      std::printf("%9.0f %s\n", total, what.c_str());
    }
    std::printf("%9zu failed\n", failed_.size());
    return failed_.empty() && !is_broken_ ? 0 : 1;
  }

 private:
  // Calls `step` with 0, 1, 2 and so on, until it returns false.
  void in_parallel(const std::function<bool(std::uint64_t)>& step) const {
    std::atomic<std::uint64_t> next = 0;
    std::vector<std::jthread> threads;
    for (unsigned i = 0; i < options_.jobs; ++i) {
      threads.emplace_back([&] {
        while (step(next++)) {
        }
      });
    }
  }

  ProcessResult run_self(Words arguments, const Words& devices) const {
    arguments.insert(arguments.begin(), fs::read_symlink("/proc/self/exe"));
    arguments.push_back("--patience=" + std::to_string(options_.patience));
    if (!devices.empty()) {
      arguments.push_back("--devices=" + join(devices, ","));
    }
    return run_process(arguments);
  }

  void run_range(std::uint64_t first, std::uint64_t end) {
    const std::time_t deadline = options_.seconds == 0 ? 0 : start_ + options_.seconds;
    while (first < end && (deadline == 0 || std::time(nullptr) < deadline)) {
      Words arguments{std::to_string(end - first),
                      std::to_string(first),
                      "--worker=" + std::to_string(deadline),
                      "--variants=" + std::to_string(options_.variants),
                      "--work=" + std::to_string(options_.settings.work),
                      "--large=" + std::to_string(options_.settings.large),
                      "--failures=" + options_.folder.string()};
      for (const std::string& feature : options_.settings.without) {
        arguments.push_back("--without=" + feature);
      }
      if (!options_.settings.shape.empty()) {
        arguments.push_back("--shape=" + options_.settings.shape);
      }
      first = take_result(run_self(arguments, options_.devices)).value_or(end);
    }
  }

  // The seed to go on from, if the worker died.
  std::optional<std::uint64_t> take_result(const ProcessResult& worker) {
    const std::lock_guard lock(mutex_);
    std::optional<std::uint64_t> last;
    Totals own;
    std::istringstream lines(worker.out);
    for (std::string number, what; lines >> number >> std::ws && std::getline(lines, what);) {
      if (what == "started") {
        last = std::stoull(number);
      } else if (what == "failed") {
        failed_.push_back(std::stoull(number));
      } else {
        own[what] = std::stod(number);
      }
    }
    for (const auto& [what, total] : own) {
      totals_[what] += total;
    }
    if (worker.status == 0) {
      return std::nullopt;
    }
    if (!last || worker.status == kBroken) {
      std::cerr << "a worker failed: " << worker.err.substr(0, 4000) << "\n";
      is_broken_ = true;
      return std::nullopt;
    }
    failed_.push_back(*last);
    write_file(options_.folder / (std::to_string(*last) + ".txt"), symptom_of(worker));
    return *last + 1;
  }

  static std::string symptom_of(const ProcessResult& process) {
    if (process.status > 1 && process.status != kComplained) {
      return "dies with status " + std::to_string(process.status) + "\n" + process.err;
    }
    return process.err.empty() ? process.out : "draws complaints\n" + process.err;
  }

  // Takes pieces away for as long as the kind of failure stays.
  void shrink(Program& program, std::string& symptom, const fs::path& file) const {
    const std::string kind = symptom.substr(0, symptom.find('\n') + 1);
    const std::string device = kind.substr(kind.rfind(' ') + 1, kind.size() - kind.rfind(' ') - 2);
    const Words devices = device.find(':') == std::string::npos ? options_.devices : Words{device};
    const bool needs_variants = kind.find("variant") != std::string::npos;
    // Until a whole pass takes nothing away.
    for (std::size_t size = 0; size != program.text().size();) {
      size = program.text().size();
      for (std::size_t piece = 0; const auto smaller = program.without_piece(piece);) {
        save(file, *smaller);
        const std::string now = symptom_of(
            run_self({"--file", file, needs_variants ? "--variants=1" : "--variants=0"}, devices));
        if (now.starts_with(kind)) {
          program = *smaller;
          symptom = now;
        } else {
          ++piece;
        }
      }
    }
  }

  void report(std::uint64_t seed, bool shrinks) {
    const fs::path file = options_.folder / (std::to_string(seed) + ".c");
    const fs::path note = options_.folder / (std::to_string(seed) + ".txt");
    Program program = generate(seed, options_.settings);
    std::string symptom = read_file(note);
    if (shrinks) {
      shrink(program, symptom, file);
      write_file(note, symptom);
    }
    save(file, program);
    const std::lock_guard lock(mutex_);
    std::cout << "seed " << seed << ", saved as " << file.string() << ": " << symptom.substr(0, 400)
              << "\n"
              << std::flush;
  }

  const Options& options_;
  std::time_t start_ = std::time(nullptr);
  std::mutex mutex_;
  Totals totals_;
  std::vector<std::uint64_t> failed_;
  bool is_broken_ = false;
};

// Starting a driver costs each worker seconds.
std::string unused_plugins(const Words& devices) {
  const std::string named = join(devices, ",");
  Words unused;
  for (const char* plugin : {"cuda", "hip", "opencl"}) {
    if (!devices.empty() && !mentions(named, "auto") && !mentions(named, plugin)) {
      unused.emplace_back(plugin);
    }
  }
  return join(unused, ",");
}

int run_tool(int argc, char** argv) {
  Options options;
  CLI::App app("Compares random programs on each device with serial gcc.");
  app.option_defaults()->always_capture_default();
  app.add_option("count", options.count, "How many programs")->check(CLI::PositiveNumber);
  app.add_option("seed", options.seed, "Of the first program");
  app.add_option("--devices", options.devices, "Such as verify,tbb:0; by default, all")
      ->delimiter(',');
  app.add_option("--variants", options.variants, "Run every variant of one program in this many");
  app.add_option("--without", options.settings.without, "Features to leave out")
      ->delimiter(',')
      ->check(CLI::IsMember(kFeatures));
  app.add_option("--shape", options.settings.shape, "Of each program's first nest")
      ->check(CLI::IsMember(kShapes) | CLI::IsMember({kSteps}));
  app.add_option("--large", options.settings.large, "Percent of stencils with over 2^20 cells")
      ->check(CLI::Range(0, 100));
  app.add_option("--work", options.settings.work, "About the most iterations in a nest")
      ->check(CLI::Range(100, 4000000));
  app.add_option("--jobs", options.jobs, "Worker processes")->check(CLI::PositiveNumber);
  app.add_option("--seconds", options.seconds, "Start no program after this long");
  app.add_option("--patience", options.patience, "Seconds after which a program hangs");
  app.add_option("--shrink", options.shrunk, "How many failures to shrink");
  app.add_option("--failures", options.folder, "Where to save them");
  app.add_option("--file", options.file, "Check a saved program instead");
  app.add_flag("--print", options.prints, "Only print the programs");
  app.add_option("--worker", options.worker_deadline)->group("");
  CLI11_PARSE(app, argc, argv);

  if (options.prints) {
    for (std::uint64_t i = 0; i < options.count; ++i) {
      std::cout << generate(options.seed + i, options.settings).text();
    }
    return 0;
  }
  // Thousands of kernels that never run again would push everything else out of a lasting cache.
  const TempDir cache;
  setenv("PP_CACHE_DIR", cache.path().c_str(), 0);
  setenv("POCL_CACHE_DIR", (cache / "pocl").c_str(), 0);
  setenv("CUDA_CACHE_DISABLE", "1", 0);
  setenv("PP_DEVICE_MASK", unused_plugins(options.devices).c_str(), 0);
  if (options.worker_deadline) {
    return work(options);
  }
  if (!options.file.empty()) {
    return check_file(options);
  }
  for (const std::string& id : options.devices) {
    if (id.find(':') != std::string::npos && !is_present(id)) {
      std::cerr << "this machine has no " << id << "\n";
      return kNoDevice;
    }
  }
  return Campaign(options).run();
}

}  // namespace
}  // namespace pp::test::random

int main(int argc, char** argv) {
  try {
    return pp::test::random::run_tool(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return pp::test::random::kBroken;
  }
}
