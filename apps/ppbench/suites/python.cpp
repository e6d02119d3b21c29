// The Python package beside CuPy, Numba and torch.compile, and beside the same calls from C.
#include <array>
#include <perfport/cpp/interop.hpp>
#include <stdexcept>

#include "common/split.hpp"
#include "harness/function.hpp"
#include "harness/system.hpp"
#include "suites/suite.hpp"

namespace pp::bench {
namespace {

constexpr std::array kFiles = {
    "../examples/blur.c", "../examples/heat.c", "kernels/programs/nbody.c", "kernels/python.c",
    "kernels/stream.c",   "python/by_cupy.cu",  "python/by_cupy.py",        "python/by_numba.py",
    "python/by_numpy.py", "python/by_torch.py", "python/by_perfport.py",    "python/problems.py"};

struct Case {
  const char* name;
  const char* key;
  double least_ratio;
};
constexpr std::array<Case, 7> kCases = {{{"triad f32", "triad", 0.97},
                                         {"row sums f32", "row_sums", 0.97},
                                         {"Gaussian blur f32", "gaussian", 0.97},
                                         {"box blur u8", "box", 0.97},
                                         {"n-body, rsqrtf", "nbody", 0.97},
                                         {"n-body, 1 / sqrtf", "nbody/rounded", 0.97},
                                         {"100 steps of heat f64", "heat", 2.5}}};

constexpr std::string_view kOurs = "perfport on ";
constexpr double kTuneSeconds = 2;
constexpr double kMostExtraMicroseconds = 5;
constexpr double kMostImportMilliseconds = 50;

// As in python/problems.py and python/serve.py.
constexpr long kTinyCount = 4;
constexpr float kScale = 3;
constexpr int kTinyCalls = 200;

std::string interpreter(const Run& run) {
  return run.settings.python.empty() ? "python3" : run.settings.python;
}

// python/serve.py describes the commands.
class Peer {
 public:
  Peer(const Run& run, const Device& device) : server_(command(run, device), {}) {}

  struct Opened {
    double amount;
    std::string unit;
    std::vector<std::string> sides;
  };

  Opened open(const std::string& key) const {
    const std::vector<std::string> words = apps::split(ask("open " + key), '\t');
    return {std::stod(words.at(0)), words.at(1), {words.begin() + 2, words.end()}};
  }

  Contender contender(const std::string& side) const {
    return {[this, side] { return std::stod(ask("run " + side)); },
            [this, side] { ask("check " + side); }};
  }

 private:
  std::vector<std::string> command(const Run& run, const Device& device) const {
    for (const char* path : kFiles) {
      folder_.write(embedded_source(path));
    }
    return {interpreter(run),
            folder_.write(embedded_source("python/serve.py")),
            device.id,
            std::to_string(run.settings.shrink),
            std::to_string(run.settings.tune_seconds.value_or(kTuneSeconds)),
            run.settings.explains ? "1" : "0"};
  }

  std::string ask(const std::string& line) const {
    server_.send_line(line);
    std::string answer = server_.receive_line();
    if (answer.starts_with("error: ")) {
      throw std::runtime_error(answer.substr(answer.find(' ') + 1));
    }
    return answer;
  }

  TemporaryDirectory folder_;
  Server server_;
};

// A row for each kind of array that we are given, against the fastest of the others.
void compare(const Run& run, const Device& device, const Peer& peer, const Case& job) {
  const auto [amount, unit, sides] = peer.open(job.key);
  std::vector<Contender> contenders;
  for (const std::string& side : sides) {
    contenders.push_back(peer.contender(side));
  }
  const std::vector<Measurement> seconds = measure(contenders, run.settings.max_samples);

  Row row{.suite = run.suite, .device = device.id, .unit = "G" + unit + "/s"};
  for (std::size_t i = 0; i < sides.size(); ++i) {
    if (sides[i].starts_with(kOurs)) {
      continue;
    }
    const Figure figure = gigabytes_per_second(seconds[i], amount);
    row.sides.push_back({sides[i], figure});
    if (!figure.error.empty()) {
      run.report.add_error(std::string(job.name) + " by " + sides[i] + ": " + figure.error);
    } else if (figure.value > row.baseline.value) {
      row.baseline = figure;
      row.baseline_name = sides[i];
    }
  }
  if (row.baseline_name.empty()) {
    return run.report.add_note(std::string(job.name) + " is left out: no baseline could run");
  }
  for (std::size_t i = 0; i < sides.size(); ++i) {
    if (sides[i].starts_with(kOurs)) {
      row.name = job.name + (" on " + sides[i].substr(kOurs.size()));
      row.ours = gigabytes_per_second(seconds[i], amount);
      row.target.least_ratio = device.is_cpu ? std::nullopt : std::optional(job.least_ratio);
      run.report.add(row);
    }
  }
}

// The triad of four elements, from C, on each kind of memory.
class TinyCalls {
 public:
  explicit TinyCalls(const Device& device)
      : device_(device),
        context_(device.context),
        triad_(device, embedded_source("kernels/stream.c"), "triad", kRealDefinition<float>) {}

  Contender on_host() {
    return contender([this] { call(std::span(a_), std::span(b_), std::span(c_)); },
                     [this] { return c_; });
  }

  Contender on_buffers() {
    return contender([this] { call(resident_[0], resident_[1], resident_[2]); },
                     [this] { return read(resident_[2]); });
  }

  // To the library, another context's memory is an application's.
  Contender on_imports() {
    pp_device* const owner = other_.device(device_.id).get();
    std::array<NativeSpan<float>, 3> spans = {exported(0, owner), exported(1, owner),
                                              exported(2, owner)};
    check(pp_context_finish(other_.get()));
    const Stream stream(pp::Device(context_, device_.handle), nullptr);
    const auto body = [this](auto... slices) { call(slices...); };
    return contender([=] { lend(stream, body, spans[0], spans[1], spans[2]); },
                     [this] { return read(foreign_[2]); });
  }

 private:
  using Values = std::array<float, kTinyCount>;
  using Buffers = std::array<Buffer<float>, 3>;

  Buffers make_buffers(const Context& context) const {
    return {Buffer(context, a_), Buffer(context, b_), Buffer(context, c_)};
  }

  NativeSpan<float> exported(std::size_t index, pp_device* owner) {
    pp_native_span span = {};
    check(pp_buffer_export(foreign_[index].slice().get(), owner, &span));
    exports_.emplace_back(foreign_[index].get());
    return {span.memory, span.offset, kTinyCount};
  }

  static Values read(const Buffer<float>& buffer) {
    Values values{};
    buffer.read(values);
    return values;
  }

  static std::span<float> argument(std::span<float> host) { return host; }
  static View<float> argument(Slice<float> slice) { return {slice.get()}; }
  static View<float> argument(Buffer<float>& buffer) { return argument(buffer.slice()); }

  void call(auto&&... arrays) const { triad_.call(kTinyCount, kScale, argument(arrays)...); }

  Contender contender(const std::function<void()>& once, const std::function<Values()>& result) {
    const auto sample = [this, once] {
      const double seconds = seconds_of([&] {
        for (int i = 0; i < kTinyCalls; ++i) {
          once();
        }
      });
      context_.finish();
      return seconds / kTinyCalls;
    };
    const auto verify = [this, result] {
      const Values found = result();
      for (std::size_t i = 0; i < found.size(); ++i) {
        if (found[i] != a_[i] + kScale * b_[i]) {
          throw std::runtime_error("a result is wrong");
        }
      }
    };
    return {sample, verify};
  }

  const Device& device_;
  Context context_;
  Context other_;
  Function triad_;
  Values a_ = {1, 2, 3, 4};
  Values b_ = {8, 7, 6, 5};
  Values c_ = {};
  Buffers resident_ = make_buffers(context_);
  Buffers foreign_ = make_buffers(other_);
  std::vector<std::unique_ptr<pp_buffer, apps::Releaser<pp_buffer_unexport>>> exports_;
};

void compare_calls(const Run& run, const Device& device, const Peer& peer) {
  for (const std::string& side : peer.open("tiny").sides) {
    const std::string kind = side.substr(kOurs.size());
    TinyCalls from_c(device);
    const auto [baseline, name] = kind == "Array" ? std::pair(from_c.on_buffers(), "C, on buffers")
                                  : device.is_cpu
                                      ? std::pair(from_c.on_host(), "C, on host arrays")
                                      : std::pair(from_c.on_imports(), "C, on imports in a stream");
    const auto seconds = measure({peer.contender(side), baseline}, run.settings.max_samples);
    run.report.add({.suite = run.suite,
                    .name = "warm call on " + kind,
                    .device = device.id,
                    .unit = "us",
                    .ours = scaled(seconds[0], 1e6),
                    .baseline = scaled(seconds[1], 1e6),
                    .baseline_name = name,
                    .target = {.greatest_difference = kMostExtraMicroseconds}});
  }
}

void time_import(const Run& run) {
  constexpr const char* kScript =
      "import time\n"
      "start = time.perf_counter()\n"
      "import perfport\n"
      "print(time.perf_counter() - start)\n"
      "assert '/perfport/plugins/' not in open('/proc/self/maps').read(), 'a plugin is open'\n";
  const auto sample = [&] { return std::stod(run_process({interpreter(run), "-c", kScript})); };
  run.report.add({.suite = run.suite,
                  .name = "import perfport",
                  .device = "-",
                  .unit = "ms",
                  .ours = scaled(measure({{sample}}, run.settings.max_samples)[0], 1e3),
                  .baseline = {kMostImportMilliseconds},
                  .baseline_name = "the limit",
                  .target = {.greatest_ratio = 1}});
}

// Only a Python that the user named has to have the package.
bool has_package(const Run& run) {
  constexpr const char* kScript =
      "from importlib.util import find_spec as find\n"
      "print(bool(find('perfport') and find('numpy')))\n";
  if (!run.settings.python.empty()) {
    return run.settings.python != "none";
  }
  try {
    return run_process({interpreter(run), "-c", kScript}).starts_with("True");
  } catch (const std::runtime_error&) {
    return false;
  }
}

}  // namespace

void run_python(const Run& run) {
  if (!has_package(run)) {
    return run.report.add_note("python is left out: it needs perfport and NumPy; see --python");
  }
  run.for_each_device([&](const Device& device) {
    if (!device.is_cpu && device.dialect != PP_DIALECT_CUDA) {
      return;  // No library of Python's has arrays there.
    }
    const Peer peer(run, device);
    for (const Case& job : kCases) {
      if (run.wants(job.name)) {
        run.attempt(job.name, [&] { compare(run, device, peer, job); });
      }
    }
    if (run.wants("warm call")) {
      compare_calls(run, device, peer);
    }
  });
  if (run.wants("import perfport")) {
    time_import(run);
  }
}

}  // namespace pp::bench
