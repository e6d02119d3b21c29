#include <algorithm>
#include <bit>
#include <utility>

#include "ir/arithmetic.hpp"
#include "run.hpp"

namespace pp::algorithms {
namespace {

constexpr pp_algorithm_outcome kNothingDone = {0, "", ""};
constexpr uint64_t kCacheLine = 64;

class DeviceCall {
 public:
  DeviceCall(Library& library, Call& call, const pp_algorithm_options& options)
      : library_(library), call_(call), task_(call.task), options_(options) {
    check(pp_context_find_device(library.context(), options.device, &pinned_));
  }

  pp_algorithm_outcome run() {
    const bool is_answer_awaited = call_.answer >= 0 && call_.arrays[call_.answer].host != nullptr;
    lend();
    const pp_algorithm_outcome outcome =
        has_work() ? launch(is_answer_awaited) : settle_without_work();
    // A loan that someone else shares would not end here.
    for (const pp_view& output : lent_outputs_) {
      void* data = nullptr;
      check(pp_buffer_map(output, PP_ACCESS_READ, &data));
      check(pp_buffer_unmap(output));
    }
    for (BufferHandle& loan : held_) {
      check(pp_buffer_release(loan.release()));
    }
    return outcome;
  }

 private:
  pp_view& view(size_t array) { return call_.arrays[array].view; }

  void lend() {
    std::array<pp_host_span, kMaxArrays> spans;
    std::array<Bytes*, kMaxArrays> lent;
    size_t count = 0;
    for (Bytes& bytes : call_.arrays) {
      if (bytes.size() == 0) {
        bytes = {};
      } else if (bytes.host != nullptr) {
        spans[count] = {bytes.host, bytes.view.size};
        lent[count++] = &bytes;
      }
    }
    if (count == 0) {
      return;
    }
    std::array<pp_view, kMaxArrays> views;
    held_.reserve(2 * kMaxArrays);
    check(pp_buffer_borrow(library_.context(), spans.data(), count, views.data()));
    for (size_t i = 0; i < count; i++) {
      held_.emplace_back(views[i].buffer);
      *lent[i] = {views[i]};
      if (call_.writes(lent[i] - call_.arrays.data())) {
        lent_outputs_.push_back(views[i]);
      }
    }
  }

  bool has_work() const {
    const auto is_empty = [&](size_t array) { return task_.length(array) == 0; };
    if (task_.is_product()) {
      return !is_empty(task_.is(PP_ALGORITHM_SPMV) ? 4 : 2);
    }
    for (size_t array = 0; array < call_.count(); array++) {
      if (is_empty(array)) {
        return false;
      }
    }
    return true;
  }

  pp_algorithm_outcome settle_without_work() {
    if (call_.answer >= 0) {
      const Scalar answer = task_.is(PP_ALGORITHM_REDUCE)        ? task_.scalar(0)
                            : task_.is(PP_ALGORITHM_ARG_EXTREME) ? Scalar{.i = -1}
                                                                 : Scalar();
      Scalar bytes;
      store_scalar(&bytes, task_.type(call_.answer), answer);
      call_.arrays[call_.answer].write(&bytes);
    } else if (task_.is(PP_ALGORITHM_HISTOGRAM) || task_.is(PP_ALGORITHM_SEARCH)) {
      const size_t last = call_.count() - 1;
      Call zeros(PP_ALGORITHM_FILL);
      zeros.add({PP_VALUE_BUFFER, task_.problem.types[last], {.buffer = view(last)}},
                PP_ACCESS_DISCARD);
      pp_algorithm_options options = options_;
      options.variant = nullptr;
      return run_on_devices(library_, zeros, options);
    }
    return kNothingDone;
  }

  pp_launch_desc describe_launch(const pp_view* arguments, size_t count) const {
    return {.struct_size = sizeof(pp_launch_desc),
            .arguments = arguments,
            .argument_count = count,
            .device = pinned_,
            .flags = PP_LAUNCH_ANY_DEVICE,
            .trip_count = static_cast<double>(options_.call_count)};
  }

  void replace_with_copy(size_t array) {
    pp_buffer* copy = nullptr;
    check(pp_buffer_create(library_.context(), view(array).size, &copy));
    held_.emplace_back(copy);
    const pp_view arguments[] = {{copy, 0, view(array).size}, view(array)};
    pp_launch_desc launch = describe_launch(arguments, std::size(arguments));
    launch.key = view(array).size;
    check(pp_launch(library_.copier(), &launch, nullptr));
    view(array) = arguments[0];
  }

  // A scan reads each element before it writes it. Any other input is set aside.
  void separate_inputs() {
    const bool is_scan = task_.is(PP_ALGORITHM_SCAN) || task_.is(PP_ALGORITHM_SEGMENTED_SCAN);
    for (size_t output = 0; output < call_.count(); output++) {
      for (size_t input = 0; input < call_.count() && call_.writes(output); input++) {
        if (call_.writes(input) || !overlap(call_.arrays[input], call_.arrays[output])) {
          continue;
        }
        if (is_scan && input + 1 == output && view(input).offset == view(output).offset) {
          task_.problem.flags |= PP_PROBLEM_IN_PLACE;
          call_.accesses[output] = PP_ACCESS_READ_WRITE;
        } else {
          replace_with_copy(input);
        }
      }
    }
  }

  // Gives the view that it stands in for.
  pp_view use_mailbox(size_t array, const BufferHandle& mailbox) {
    return std::exchange(view(array),
                         {mailbox.get(), 0, static_cast<uint64_t>(size_of(task_.type(array)))});
  }

  pp_algorithm_outcome launch(bool is_answer_awaited) {
    const bool is_checked = task_.has(PP_PROBLEM_CHECKED);
    const size_t last = call_.count() - 1;
    BufferHandle mailbox;
    pp_view answer = {};
    if (is_answer_awaited || is_checked) {
      mailbox = library_.take_mailbox(is_checked);
      answer = use_mailbox(last, mailbox);
    }
    separate_inputs();
    const pp_algorithm_outcome outcome = enqueue();
    if (mailbox) {
      Scalar heard;
      check(pp_buffer_read(view(last), &heard));
      if (is_checked && heard.u != 0) {
        call_.refuse_indices();
      }
      Bytes{answer}.write(&heard);
      library_.return_mailbox(is_checked, std::move(mailbox));
    }
    return outcome;
  }

  pp_algorithm_outcome enqueue() {
    std::array<pp_view, kMaxArrays> views;
    std::array<pp_touch, kMaxArrays> touches;
    for (size_t array = 0; array < call_.count(); array++) {
      const pp_view& own = views[array] = view(array);
      touches[array] = {0, own.size, call_.accesses[array]};
      const uint64_t base =
          kCacheLine | (own.buffer != nullptr ? pp_buffer_alignment(own.buffer) : 0);
      task_.alignments[array] = int64_t{1} << std::countr_zero(base | own.offset);
      task_.problem.buffer_alignments[array] = 1U << std::countr_zero(base);
      task_.problem.alignments[array] = std::min(task_.alignments[array], kVectorBytes);
    }
    pp_launch_desc desc = describe_launch(views.data(), call_.count());
    desc.touches = touches.data();
    const Kernel& kernel =
        library_.kernel(task_, options_.variant != nullptr ? options_.variant : "");
    pp_device* device = kernel.launch(task_, desc);
    if (options_.outcome == nullptr) {
      return kNothingDone;
    }
    return {0, describe_device(device).id, kernel.variant_in_use(device, desc)};
  }

  Library& library_;
  Call& call_;
  Task& task_;
  const pp_algorithm_options& options_;
  pp_device* pinned_ = nullptr;
  std::vector<BufferHandle> held_;  // loans and copies
  std::vector<pp_view> lent_outputs_;
};

}  // namespace

pp_algorithm_outcome run_on_devices(Library& library, Call& call,
                                    const pp_algorithm_options& options) {
  return DeviceCall(library, call, options).run();
}

}  // namespace pp::algorithms
