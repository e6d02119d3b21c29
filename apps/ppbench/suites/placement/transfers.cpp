// Moving data to and from a card: its speed, its overlap with other work, and a memory limit.
#include <array>
#include <stdexcept>

#include "baselines/cuda.hpp"
#include "suites/placement/lab.hpp"
#include "suites/placement/placement.hpp"

namespace pp::bench {
namespace {

constexpr long kMebibyte = 1 << 20;
constexpr std::array kCopyMebibytes = {1L, 4L, 16L, 64L, 256L};
constexpr int kMostCopySamples = 21;
const Target kUploadTarget{.least_ratio = 2};

constexpr int kIndependentCalls = 4;
constexpr long kLimitedArrayBytes = 64 * kMebibyte;

template <typename T>
long shrunk_count(const Run& run, long bytes) {
  constexpr long kFewest = 512;
  return std::max(kFewest, (bytes >> run.settings.shrink) / static_cast<long>(sizeof(T)));
}

// From and to ordinary memory, which the driver has not pinned.
void compare_copies(const Run& run, const Lab& lab, const Device& card, const std::string& name,
                    long bytes, bool is_upload) {
  const long n = shrunk_count<float>(run, bytes);
  const auto memory = std::make_unique_for_overwrite<float[]>(2 * n);
  const std::span data(memory.get(), n);
  const std::span found(&memory[n], n);
  fill_random(data, 1);
  fill_poison(found);

  const apps::Context context = lab.open(lab.new_cache(), {.tuning = PP_TUNING_OFF});
  const Array<float> zeros(context.get(), n);
  const Array<float> array(context.get(), n);
  // Once a kernel has written the array, only the card holds it.
  Function({.context = context.get(), .id = card.id}, embedded_source("kernels/stream.c"), "copy",
           kRealDefinition<float>)
      .call(n, zeros.in(), array.out());
  const auto copy_ours = [&](bool is_up) {
    const std::uint64_t before = statistics_of(context.get()).bytes_moved;
    const double seconds = seconds_of([&] {
      check(is_up ? pp_buffer_write(array.out().bytes, data.data())
                  : pp_buffer_read(array.in().bytes, found.data()));
      check(pp_context_finish(context.get()));
    });
    if (statistics_of(context.get()).bytes_moved - before != data.size_bytes()) {
      throw std::runtime_error("the copy did not cross the link exactly once");
    }
    return seconds;
  };

  CudaCard cuda(*card.cuda_ordinal);
  void* on_card = nullptr;
  const auto copy_cuda = [&](bool is_up) {
    const CudaCard::Current current(cuda);
    on_card = on_card != nullptr ? on_card : cuda.allocate(data.size_bytes());
    return seconds_of([&] {
      is_up ? cuda.upload(on_card, std::as_bytes(data))
            : cuda.download(on_card, std::as_writable_bytes(found));
    });
  };

  const auto contender = [&](const std::function<double(bool)>& copy) {
    copy(true);
    const auto verify = [&, copy] {
      fill_poison(found);
      copy(false);
      check_elements<float>(found, [&](long i) { return data[i]; });
    };
    return Contender{[=] { return copy(is_upload); }, verify};
  };
  const std::vector<Measurement> seconds =
      measure({contender(copy_ours), contender(copy_cuda)},
              std::min(run.settings.max_samples, kMostCopySamples));
  const auto size = static_cast<double>(data.size_bytes());
  run.report.add({run.suite, name, card.id, "GB/s", gigabytes_per_second(seconds[0], size),
                  gigabytes_per_second(seconds[1], size),
                  is_upload ? "cuMemcpyHtoD" : "cuMemcpyDtoH",
                  is_upload ? kUploadTarget : Target{}});
}

// Calls that share no array, with one wait for them all, against a wait for each. If the inputs are
// not resident, each sample lends them anew, so each call has an upload.
void compare_overlap(const Run& run, const Lab& lab, const Device& card, const std::string& name,
                     long n, int rounds, bool is_resident) {
  const apps::Context context = lab.open(lab.new_cache(), {.tuning = PP_TUNING_OFF});
  const Function iterate({.context = context.get(), .id = card.id},
                         embedded_source("kernels/placement.c"), "iterate");
  const auto x = std::make_unique_for_overwrite<float[]>(kIndependentCalls * n);
  fill_random(std::span(x.get(), kIndependentCalls * n), 1);
  std::array<apps::Buffer, kIndependentCalls> lent;
  std::vector<Array<float>> outputs;
  for (int i = 0; i < kIndependentCalls; ++i) {
    outputs.emplace_back(context.get(), n);
  }

  int samples = 0;
  const auto time = [&](bool waits_for_each) {
    for (int i = 0; i < kIndependentCalls && (samples == 0 || !is_resident); ++i) {
      const pp_host_span span{&x[i * n], n * sizeof(float)};
      pp_view view{};
      lent[i].reset();
      check(pp_buffer_borrow(context.get(), &span, 1, &view));
      lent[i].reset(view.buffer);
    }
    ++samples;
    return seconds_of([&] {
      for (int i = 0; i < kIndependentCalls; ++i) {
        iterate.call(n, 1, rounds, View<const float>{apps::whole(lent[i])}, outputs[i].out());
        if (waits_for_each || i + 1 == kIndependentCalls) {
          check(pp_context_finish(context.get()));
        }
      }
    });
  };
  const auto verify = [&] {
    constexpr long kChecked = 64;
    for (int i = 0; i < kIndependentCalls; ++i) {
      const Mapping output(outputs[i].in());
      for (long k = n - 1; k >= 0; k -= n / kChecked) {
        check_near(output.data()[k], samples * iterated(x[i * n + k], rounds), 1e-5 * samples, k);
      }
    }
  };
  compare_times(run, {.name = name, .device = card.id, .baseline_name = "a wait after each call"},
                {[&] { return time(false); }, verify}, {[&] { return time(true); }});
}

void exceed_limit(const Run& run, const Lab& lab, const Device& card, const std::string& name) {
  constexpr int kArrays = 6;
  constexpr int kSteps = 3;
  const long n = shrunk_count<double>(run, kLimitedArrayBytes);
  const std::uint64_t limit = kArrays * n * sizeof(double) / 2;
  const auto memory = std::make_unique_for_overwrite<double[]>(kArrays * n);
  fill_random(std::span(memory.get(), kArrays * n), 1);

  const apps::Context context =
      lab.open(lab.new_cache(), {.memory_limit = limit, .tuning = PP_TUNING_ON});
  std::vector<pp_value> arguments = {to_value(n), to_value(kSteps)};
  for (int k = 0; k < kArrays; ++k) {
    arguments.push_back(to_value(std::span(&memory[k * n], n)));
  }
  Function({.context = context.get(), .id = card.id}, embedded_source("kernels/sequences.c"),
           "circulate")
      .call_with(arguments);

  parallel_for(n, [&](long begin, long end) {
    for (long i = begin; i < end; ++i) {
      std::array<double, kArrays> expected{};
      for (int k = 0; k < kArrays; ++k) {
        expected[k] = random_real(1, k * n + i);
      }
      for (int k = 0; k < kArrays * kSteps; ++k) {
        expected[(k + 1) % kArrays] = 0.5 * (expected[(k + 1) % kArrays] + expected[k % kArrays]);
      }
      for (int k = 0; k < kArrays; ++k) {
        check_near(memory[k * n + i], expected[k], 0, k * n + i);
      }
    }
  });
  const std::uint64_t peak = statistics_of(context.get()).peak_device_bytes;
  Row row{run.suite,
          name,
          card.id,
          "MiB",
          {static_cast<double>(peak) / kMebibyte, 1},
          {static_cast<double>(limit) / kMebibyte},
          "limit",
          {.greatest_ratio = 1}};
  if (peak == 0 || peak > limit) {
    row.ours.error = "the peak was " + std::to_string(peak) + " bytes";
  }
  run.report.add(row);
}

}  // namespace

void measure_transfers(const Run& run, const Lab& lab, const Device* card) {
  for (const bool is_upload : {true, false}) {
    for (const long size : kCopyMebibytes) {
      on_card(run, card, (is_upload ? "upload, " : "download, ") + std::to_string(size) + " MiB",
              [&](const std::string& name) {
                compare_copies(run, lab, *card, name, size * kMebibyte, is_upload);
              });
    }
  }
  // Each leaves most of the card idle.
  on_card(run, card, "overlap of independent launches", [&](const std::string& name) {
    compare_overlap(run, lab, *card, name, 2048, 100'000, true);
  });
  // Each computes for about as long as its upload takes.
  on_card(run, card, "overlap of copies and launches", [&](const std::string& name) {
    compare_overlap(run, lab, *card, name, shrunk_count<float>(run, 64 * kMebibyte), 2000, false);
  });
  on_card(run, card, "peak, with arrays of twice the limit",
          [&](const std::string& name) { exceed_limit(run, lab, *card, name); });
}

}  // namespace pp::bench
