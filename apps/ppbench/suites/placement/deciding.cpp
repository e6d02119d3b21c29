// What it costs to choose a device for a warm launch.
#include <array>

#include "baselines/raw_launch.hpp"
#include "suites/placement/lab.hpp"
#include "suites/placement/placement.hpp"

namespace pp::bench {
namespace {

constexpr double kLimitUs = 0.3;
// Placement has settled by then.
constexpr int kWarmUpBatches = 50;
// The sides alternate batch by batch, so that they meet the same noise.
constexpr int kBatchesPerSample = 10;

// The `empty` kernel in each dialect of `candidates`, in a context of its own.
class EmptyLaunches {
 public:
  EmptyLaunches(const Lab& lab, const std::vector<Device>& candidates, pp_tuning tuning)
      : context_(lab.open(lab.new_cache(), {.tuning = tuning})) {
    kernel_ = create_empty_kernel(context_.get());
    for (auto device = candidates.begin(); device != candidates.end(); ++device) {
      if (std::ranges::find(candidates, device->dialect, &Device::dialect) == device) {
        check(pp_kernel_add_source(kernel_.get(), device->dialect.c_str(),
                                   empty_kernel(*device).text, "empty", 1));
      }
    }
    for (std::size_t i = 0; i < buffers_.size(); ++i) {
      buffers_[i] = apps::create<apps::Buffer>(pp_buffer_create, context_.get(), sizeof(int));
      arguments_[i] = apps::whole(buffers_[i]);
    }
  }

  void pin(const std::string& id) {
    check(pp_context_find_device(context_.get(), id.c_str(), &pinned_));
  }

  // Seconds for each launch of a batch.
  double time(int mark = 0) {
    const auto launch = [&](int scalar) {
      const pp_launch_desc desc{.struct_size = sizeof desc,
                                .arguments = arguments_.data(),
                                .argument_count = arguments_.size(),
                                .scalars = &scalar,
                                .scalars_size = sizeof scalar,
                                .extent = {1},
                                .device = pinned_};
      check(pp_launch(kernel_.get(), &desc, &ran_on_));
    };
    const auto finish = [&] { check(pp_context_finish(context_.get())); };
    return time_batch(Wait::kNever, mark, launch, finish) / kBatchLaunches;
  }

  std::string latest_device() const {
    return apps::query<pp_device_info>(pp_device_get_info, ran_on_).id;
  }

  void verify() {
    constexpr int kMark = 0x600d;
    time(kMark);
    int found = 0;
    check(pp_buffer_read(arguments_.back(), &found));
    check_near(found, kMark, 0);
  }

 private:
  apps::Context context_;
  apps::Kernel kernel_;
  std::array<apps::Buffer, 3> buffers_;
  std::array<pp_view, 3> arguments_{};
  pp_device* pinned_ = nullptr;
  pp_device* ran_on_ = nullptr;
};

void compare(const Run& run, const Lab& lab, const std::string& name,
             const std::vector<Device>& candidates) {
  EmptyLaunches automatic(lab, candidates, PP_TUNING_ON);
  EmptyLaunches pinned(lab, candidates, PP_TUNING_OFF);
  for (int i = 0; i < kWarmUpBatches; ++i) {
    automatic.time();
  }
  const std::string device = automatic.latest_device();
  pinned.pin(device);
  pinned.time();

  Measurement ours;
  Measurement baseline;
  for (int i = 0; i < kBatchesPerSample * run.settings.max_samples; ++i) {
    const double seconds = automatic.time();
    // Another device's time says nothing of the choice's cost.
    if (automatic.latest_device() == device) {
      ours.samples.push_back(seconds);
      baseline.samples.push_back(pinned.time());
    }
  }
  automatic.verify();
  pinned.verify();
  if (ours.samples.empty()) {
    run.report.add_note("'" + name + "' is left out: placement left " + device);
    return;
  }
  run.report.add({run.suite,
                  name,
                  device,
                  "us",
                  scaled(ours, kMicroseconds),
                  scaled(baseline, kMicroseconds),
                  "pinned there",
                  {.greatest_difference = kLimitUs}});
}

}  // namespace

void measure_deciding(const Run& run, const Lab& lab) {
  std::vector<Device> all;
  std::vector<Device> gpus;
  for (const Device& device : lab.devices()) {
    if (device.cuda_ordinal || device.is_cpu) {
      all.push_back(device);
    }
    if (device.cuda_ordinal) {
      gpus.push_back(device);
    }
  }
  if (const std::string name = "deciding, with code for every device"; run.wants(name)) {
    run.attempt(name, [&] { compare(run, lab, name, all); });
  }
  on_card(run, gpus.empty() ? nullptr : &gpus.front(), "deciding, with code for GPUs only",
          [&](const std::string& name) { compare(run, lab, name, gpus); });
}

}  // namespace pp::bench
