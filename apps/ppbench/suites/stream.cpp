// Memory bandwidth: copy, scale, add, triad and dot.
#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "baselines/cuda_stream.hpp"
#include "baselines/gcc.hpp"
#include "harness/data.hpp"
#include "harness/function.hpp"
#include "suites/suite.hpp"

namespace pp::bench {
namespace {

constexpr long kArrayBytes = 1L << 30;

enum class Operation { kCopy, kScale, kAdd, kTriad, kDot };

struct Loop {
  Operation operation;
  const char* name;
  int arrays_moved;
};

constexpr std::array<Loop, 5> kLoops = {{{Operation::kCopy, "copy", 2},
                                         {Operation::kScale, "scale", 2},
                                         {Operation::kAdd, "add", 3},
                                         {Operation::kTriad, "triad", 3},
                                         {Operation::kDot, "dot", 2}}};

Target target_for(const Device& device, const Loop& loop) {
  if (device.dialect == PP_DIALECT_CUDA) {
    return {.least_ratio = 0.97};
  }
  if (device.dialect == PP_DIALECT_WGSL) {
    const bool is_judged = device.cuda_ordinal && loop.operation == Operation::kTriad;
    return is_judged ? Target{.least_ratio = 0.85} : Target{};
  }
  if (device.cuda_ordinal || device.dialect == PP_DIALECT_C) {
    return {.least_ratio = 0.95};
  }
  return {};
}

template <typename T>
std::string case_name(const Loop& loop) {
  return std::string(loop.name) + (sizeof(T) == 4 ? " f32" : " f64");
}

// The arrays of one element type, shared by every loop and device.
template <typename T>
class Stream {
 public:
  explicit Stream(const Run& run)
      : run_(run),
        count_((kArrayBytes >> run.settings.shrink) / sizeof(T)),
        a_(random_array<T>(run.context, count_, 1)),
        b_(random_array<T>(run.context, count_, 2)),
        c_(run.context, count_),
        scratch_(std::make_unique_for_overwrite<T[]>(count_)) {
    const Mapping a(a_.in());
    const Mapping b(b_.in());
    expected_dot_ = static_cast<double>(parallel_sum(count_, [&](long begin, long end) {
      return precise_dot(a.data() + begin, b.data() + begin, end - begin);
    }));
    fill_poison(scratch());
  }

  void compare(const Device& device, const Loop& loop) {
    std::string baseline_name = kGccName;
    std::vector<Contender> contenders = {on_buffers(loop, our_timer(device, loop))};
    std::optional<Stream> twin;  // with arrays of its own, so that none moves between routes
    if (device.cuda_ordinal && device.dialect == PP_DIALECT_WGSL) {
      const Device cuda =
          select_devices(run_.context, {"cuda:" + std::to_string(*device.cuda_ordinal)})[0];
      baseline_name = "ours on " + cuda.id;
      twin.emplace(run_);
      contenders.push_back(twin->on_buffers(loop, twin->our_timer(cuda, loop)));
    } else if (device.cuda_ordinal) {
      CudaStream<T>& cuda = cuda_baseline(*device.cuda_ordinal);
      baseline_name = cuda.tune(loop.name);
      contenders.push_back(on_card(loop, cuda));
    } else {
      contenders.push_back(on_buffers(loop, gcc_timer(loop)));
    }

    const std::vector<Measurement> seconds = measure(contenders, run_.settings.max_samples);
    const auto bytes = static_cast<double>(count_ * sizeof(T) * loop.arrays_moved);
    run_.report.add(
        {run_.suite, case_name<T>(loop), device.id, "GB/s", gigabytes_per_second(seconds[0], bytes),
         gigabytes_per_second(seconds[1], bytes), baseline_name, target_for(device, loop)});
  }

 private:
  // Runs a loop, stores its result if it has one, and returns the seconds.
  using Timer = std::function<double(double& result)>;

  static constexpr T kScalar = T(0.4);

  std::span<T> scratch() const { return {scratch_.get(), static_cast<std::size_t>(count_)}; }

  template <typename Call>
  double with_arguments(const Loop& loop, Call call) const {
    switch (loop.operation) {
    case Operation::kCopy:
      return call(count_, a_.in(), c_.out());
    case Operation::kScale:
      return call(count_, kScalar, a_.in(), c_.out());
    case Operation::kAdd:
      return call(count_, a_.in(), b_.in(), c_.out());
    case Operation::kTriad:
      return call(count_, kScalar, a_.in(), b_.in(), c_.out());
    case Operation::kDot:
      break;
    }
    return call(count_, a_.in(), b_.in());
  }

  void check_output(const Loop& loop, std::span<const T> output) const {
    const Mapping a(a_.in());
    const Mapping b(b_.in());
    check_elements(output, [operation = loop.operation, x = a.data(), y = b.data()](long i) {
      switch (operation) {
      case Operation::kScale:
        return kScalar * x[i];
      case Operation::kAdd:
        return x[i] + y[i];
      case Operation::kTriad:
        return x[i] + kScalar * y[i];
      default:
        return x[i];
      }
    });
  }

  // A sum is checked at every sample, and an array after one more run over poison.
  Contender checked(const Loop& loop, const Timer& timer, const std::function<void()>& poison,
                    const std::function<void()>& check_array) const {
    const bool is_sum = loop.operation == Operation::kDot;
    Contender contender;
    contender.sample = [this, timer, is_sum] {
      double result = kPoison<double>;
      const double seconds = timer(result);
      if (is_sum) {
        check_sum(static_cast<T>(result), expected_dot_, count_);
      }
      return seconds;
    };
    if (!is_sum) {
      contender.verify = [poison, sample = contender.sample, check_array] {
        poison();
        sample();
        check_array();
      };
    }
    return contender;
  }

  Contender on_buffers(const Loop& loop, const Timer& timer) const {
    // Unlike a mapping, a write reaches the copy on the device.
    const auto poison = [this] {
      fill_poison(scratch());
      check(pp_buffer_write(c_.out().bytes, scratch_.get()));
    };
    return checked(loop, timer, poison,
                   [this, &loop] { check_output(loop, Mapping(c_.in()).span()); });
  }

  Contender on_card(const Loop& loop, CudaStream<T>& cuda) const {
    const auto timer = [&](double& result) { return cuda.time(loop.name, result); };
    const auto poison = [&] { cuda.poison_output(); };
    return checked(loop, timer, poison, [this, &loop, &cuda] {
      cuda.read_output(scratch());
      check_output(loop, scratch());
    });
  }

  CudaStream<T>& cuda_baseline(int ordinal) {
    const Mapping a(a_.in());
    const Mapping b(b_.in());
    return cards_.try_emplace(ordinal, ordinal, a.span(), b.span(), kScalar).first->second;
  }

  Timer our_timer(const Device& device, const Loop& loop) const {
    const auto function =
        std::make_shared<Function>(device, source_, loop.name, kRealDefinition<T>);
    return [this, &loop, function](double& result) {
      return with_arguments(loop,
                            [&](auto... values) { return function->time(result, values...); });
    };
  }

  Timer gcc_timer(const Loop& loop) {
    if (!gcc_) {
      gcc_ = build_with_gcc(source_, kRealDefinition<T>);
    }
    return [this, &loop, symbol = (*gcc_)[loop.name]](double& result) {
      return with_arguments(loop, [&](auto... values) {
        return loop.operation == Operation::kDot ? time_c_call<T>(symbol, result, values...)
                                                 : time_c_call<void>(symbol, result, values...);
      });
    };
  }

  const Run& run_;
  Source source_ = embedded_source("kernels/stream.c");
  long count_;
  Array<T> a_;
  Array<T> b_;
  Array<T> c_;
  std::unique_ptr<T[]> scratch_;
  double expected_dot_;
  std::map<int, CudaStream<T>> cards_;
  std::optional<Library> gcc_;
};

template <typename T>
void run_type(const Run& run) {
  const auto is_wanted = [&](const Loop& loop) { return run.wants(case_name<T>(loop)); };
  if (std::ranges::none_of(kLoops, is_wanted)) {
    return;
  }
  Stream<T> stream(run);
  run.for_each_device([&](const Device& device) {
    for (const Loop& loop : kLoops) {
      if (is_wanted(loop)) {
        stream.compare(device, loop);
      }
    }
  });
}

}  // namespace

void run_stream(const Run& run) {
  run_type<float>(run);
  run_type<double>(run);
}

}  // namespace pp::bench
