// Fixed costs: of a launch, of a call, of the first call, and in memory.
#include <array>

#include "baselines/raw_launch.hpp"
#include "harness/data.hpp"
#include "harness/function.hpp"
#include "suites/fresh_process.hpp"
#include "suites/suite.hpp"

namespace pp::bench {
namespace {

constexpr double kLaunchOverheadUs = 1;

// The `empty` kernel through core.h.
class CoreLauncher : public Launcher {
 public:
  CoreLauncher(const Device& device, bool is_pinned)
      : device_(device),
        is_pinned_(is_pinned),
        a_(device.context, 1),
        b_(device.context, 1),
        out_(device.context, 1) {
    kernel_ = create_empty_kernel(device.context);
    check(pp_kernel_add_source(kernel_.get(), device.dialect.c_str(), empty_kernel(device).text,
                               "empty", 1));
    // With the code and the data already here, placement has no reason to go elsewhere.
    launch(0, true);
  }

  const char* name() const override { return "pp_launch"; }

  double time(Wait wait, int mark) override {
    const auto enqueue = [&](int scalar) { launch(scalar, is_pinned_); };
    return time_batch(wait, mark, enqueue, [&] { check(pp_context_finish(device_.context)); });
  }

  int read_mark() override {
    int mark = 0;
    check(pp_buffer_read(out_.in().bytes, &mark));
    return mark;
  }

  // Placement may still prefer another device of the same dialect.
  bool has_strayed() const { return has_strayed_; }

 private:
  void launch(int scalar, bool is_pinned) {
    const std::array<pp_view, 3> arguments = {a_.in().bytes, b_.in().bytes, out_.out().bytes};
    const pp_launch_desc desc{.struct_size = sizeof desc,
                              .arguments = arguments.data(),
                              .argument_count = arguments.size(),
                              .scalars = &scalar,
                              .scalars_size = sizeof scalar,
                              .extent = {1},
                              .device = is_pinned ? device_.handle : nullptr,
                              .flags = is_pinned ? 0U : unsigned{PP_LAUNCH_ANY_DEVICE}};
    pp_device* ran_on = nullptr;
    check(pp_launch(kernel_.get(), &desc, &ran_on));
    has_strayed_ |= ran_on != device_.handle;
  }

  const Device& device_;
  bool is_pinned_;
  bool has_strayed_ = false;
  Array<int> a_;
  Array<int> b_;
  Array<int> out_;
  apps::Kernel kernel_;
};

Contender launching(Launcher& launcher, Wait wait) {
  const auto verify = [&launcher, wait] {
    // Two marks, since one might be left over from an earlier case.
    for (const int mark : {0x600d, 0xf00d}) {
      launcher.time(wait, mark);
      if (const int found = launcher.read_mark(); found != mark) {
        throw_wrong_result(found, mark);
      }
    }
  };
  return {[&launcher, wait] { return launcher.time(wait, 0); }, verify};
}

// A small loop on resident buffers, through compiler.h.
class SmallCall {
 public:
  explicit SmallCall(const Device& device)
      : context_(device.context),
        add_(device, embedded_source("kernels/stream.c"), "add", kRealDefinition<float>),
        a_(random_array<float>(context_, kCount, 1)),
        b_(random_array<float>(context_, kCount, 2)),
        c_(context_, kCount) {}

  Contender contender(Wait wait) const {
    return {[this, wait] { return time(wait); }, [this, wait] { verify(wait); }};
  }

 private:
  static constexpr long kCount = 256;

  double time(Wait wait) const {
    const auto call = [&](int) { add_.call(kCount, a_.in(), b_.in(), c_.out()); };
    return time_batch(wait, 0, call, [&] { check(pp_context_finish(context_)); });
  }

  void verify(Wait wait) const {
    const std::vector<float> poison(kCount, kPoison<float>);
    check(pp_buffer_write(c_.out().bytes, poison.data()));
    time(wait);
    const Mapping a(a_.in());
    const Mapping b(b_.in());
    check_elements(Mapping(c_.in()).span(), [&](long i) { return a.data()[i] + b.data()[i]; });
  }

  pp_context* context_;
  Function add_;
  Array<float> a_;
  Array<float> b_;
  Array<float> c_;
};

void measure_warm_costs(const Run& run, const Device& device) {
  std::unique_ptr<Launcher> raw;
  const auto compare = [&](const std::string& name, Wait wait, const Contender& ours) {
    if (!raw) {
      raw = make_raw_launcher(device);
    }
    const std::vector<Measurement> batches =
        measure({ours, launching(*raw, wait)}, run.settings.max_samples);
    constexpr double kToMicroseconds = 1e6 / kBatchLaunches;
    return Row{run.suite,
               name,
               device.id,
               "us",
               scaled(batches[0], kToMicroseconds),
               scaled(batches[1], kToMicroseconds),
               raw->name()};
  };

  for (const Wait wait : {Wait::kNever, Wait::kEachLaunch}) {
    const std::string suffix = wait == Wait::kNever ? ", enqueue only" : ", with wait";
    for (const bool is_pinned : {true, false}) {
      const std::string name = (is_pinned ? "pinned launch" : "auto launch") + suffix;
      if (run.wants(name)) {
        CoreLauncher core(device, is_pinned);
        Row row = compare(name, wait, launching(core, wait));
        row.target.greatest_difference = kLaunchOverheadUs;
        // Another device's time says nothing against this driver's.
        if (core.has_strayed() && row.ours.error.empty()) {
          run.report.add_note(name + " on " + device.id + " is left out: placement went elsewhere");
        } else {
          run.report.add(row);
        }
      }
    }
    if (const std::string name = "warm function call" + suffix; run.wants(name)) {
      run.report.add(compare(name, wait, SmallCall(device).contender(wait)));
    }
  }
}

}  // namespace

void run_launch(const Run& run) {
  run.for_each_device([&](const Device& device) { measure_warm_costs(run, device); });
  run.for_each_device([&](const Device& device) {
    measure_first_call(run, device);
    measure_memory(run, device);
  });
  measure_small_job(run);
}

}  // namespace pp::bench
