// Single dispatches through the core: sizes, views, geometry and refusals.
#include <chrono>
#include <numeric>
#include <thread>

#include "ppinfo/conformance/core.hpp"

namespace pp::conformance {
namespace {

constexpr const char* kCallingConvention =
    "Compare `dispatch` with the dialect's calling convention in base.h.";

PP_CHECK(Core, "core/odd-and-zero-sizes",
         "A kernel gets its bindings and scalars, and runs every group once.", kCallingConvention) {
  pp_kernel* add = kernel(2, {dispatch("axpy")});
  for (const int64_t n : {0, 1, 2, 63, 64, 65, 1001, 4099}) {
    const Words x = random_words(n);
    const Words y = random_words(n);
    const pp_view result = upload(y);
    launch(add, {result, upload(x)}, {n, 7});
    require_equal(read<uint32_t>(result), axpy(y, x, 7), std::to_string(n) + " results");
  }
}

PP_CHECK(Core, "core/large-odd-size",
         "Millions of lanes run once each, and their data arrives through pinned memory.",
         "Look at the limits on `groups`, and at `event_wait` after a copy.") {
  const int64_t n = 5'000'011;
  pp_kernel* add = kernel(2, {dispatch("axpy")});
  const Words x = random_words(n);
  const Words y = random_words(n);
  const pp_view result = upload(y);
  launch(add, {result, upload(x)}, {n, 3});
  require_equal(read<uint32_t>(result), axpy(y, x, 3));
}

PP_CHECK(Core, "core/mailbox",
         "The host and the device see each other's writes to visible memory, once it is idle.",
         "If they do not, give PP_ERROR_UNSUPPORTED from `memory_allocate_visible`.") {
  const Words x = random_words(9);
  Words y(x.size());
  pp_view mailbox{nullptr, 0, y.size() * sizeof y[0]};
  check(pp_buffer_create_mailbox(context(), mailbox.size, &mailbox.buffer));
  owned_.emplace_back(mailbox.buffer, pp_buffer_release);
  pp_kernel* add = kernel(2, {dispatch("axpy")});
  for (int round = 0; round < 3; ++round) {
    launch(add, {mailbox, upload(x)}, {9, 7});
    require_equal(read<uint32_t>(mailbox), axpy(y, x, 7));
    y = random_words(9);
    check(pp_buffer_write(mailbox, y.data()));
  }
}

PP_CHECK(Core, "core/empty-view", "A binding's `memory` is NULL for an empty view.",
         "Pass a null pointer for such a binding in `dispatch`.") {
  const Words y = random_words(5);
  const pp_view result = upload(y);
  pp_step step = dispatch("axpy");
  step.groups[0] = 1;
  launch(kernel(2, {step}), {result, pp_view{}}, {0, 7});
  require_equal(read<uint32_t>(result), y);
}

PP_CHECK(Core, "core/views-of-one-buffer",
         "Two bindings can be different parts of the same memory.",
         "Apply each binding's own `origin` in `dispatch`.") {
  Words expected = random_words(1000);
  const pp_view whole = upload(expected);
  pp_kernel* add = kernel(2, {dispatch("axpy")});
  const uint64_t n = 101;
  for (const uint64_t to : {1, 3, 777}) {
    const uint64_t from = 300 + to % 7;
    launch(add, {{whole.buffer, 4 * to, 4 * n}, {whole.buffer, 4 * from, 4 * n}}, {n, 5});
    for (uint64_t i = 0; i < n; ++i) {
      expected[to + i] += 5 * expected[from + i];
    }
  }
  require_equal(read<uint32_t>(whole), expected);
}

PP_CHECK(Core, "core/borrowed-memory",
         "A host's array of any alignment gets its results, and its later writes are seen.",
         "`copy` and `memory_wrap` must accept any address, and keep nothing from earlier calls.") {
  Bytes host = random_bytes(700);
  pp_kernel* add = kernel(1, {dispatch("add_to_bytes")});
  for (const size_t offset : {0, 1, 2, 7, 20, 129}) {
    host[offset] = 42;
    const Bytes expected = added(host, offset, offset + 333, 3);
    const pp_host_span span = {host.data() + offset, 333};
    pp_view view{};
    check(pp_buffer_borrow(context(), &span, 1, &view));
    apps::Buffer loan(view.buffer);
    launch(add, {view}, {333, 1});
    launch(add, {view}, {333, 2});
    check(pp_buffer_release(loan.release()));
    require_equal(host, expected, "an array at offset " + std::to_string(offset));
  }
}

PP_CHECK(Core, "core/three-dimensions",
         "A dispatch covers three dimensions once, and passes no block of scalars if it is empty.",
         kCallingConvention) {
  pp_step step = dispatch("number_lanes");
  size_t lanes = 1;
  for (int d = 0; d < 3; ++d) {
    step.group_size[d] = dialect_ == PP_DIALECT_C ? 1 : 4 - d;
    step.groups[d] = 3 + 2 * d;
    lanes *= step.groups[d] * step.group_size[d];
  }
  const Words y = random_words(lanes);
  Words numbers(lanes);
  std::iota(numbers.begin(), numbers.end(), 0);
  const pp_view result = upload(y);
  check(try_launch(kernel(1, {step}), {result}, {1}, 0));
  require_equal(read<uint32_t>(result), axpy(y, numbers, 1));
}

PP_CHECK(Core, "core/unpadded-scalars",
         "The block of scalars may lack the padding at the end of the kernel's struct.",
         "If the driver insists on the struct's size, pad the block in `dispatch`.") {
  const Words x = random_words(99);
  const Words y = random_words(99);
  const uint32_t a = 11;
  pp_step step = dispatch("axpy");
  step.constants = &a;
  step.constants_size = sizeof a;
  const pp_view result = upload(y);
  check(try_launch(kernel(2, {step}), {result, upload(x)}, {99}, sizeof(int64_t)));
  require_equal(read<uint32_t>(result), axpy(y, x, a));
}

PP_CHECK(Core, "core/large-number-of-launches", "Any function may be called from any thread.",
         "Make the driver current in each call, and keep no state in the thread.") {
  constexpr int kLaunches = 300;
  const Words x = random_words(1001);
  const Words y = random_words(1001);
  const pp_view input = upload(x);
  const pp_view result = upload(y);
  pp_kernel* add = kernel(2, {dispatch("axpy")});
  std::string errors[3];
  std::vector<std::jthread> threads;
  for (uint32_t a = 1; a <= 3; ++a) {
    threads.emplace_back([&, a] {
      for (int i = 0; i < kLaunches; ++i) {
        if (try_launch(add, {result, input}, {1001, a}) != PP_OK) {
          errors[a - 1] = pp_last_error();
        }
      }
    });
  }
  threads.clear();
  for (const std::string& error : errors) {
    require(error.empty(), error);
  }
  require_equal(read<uint32_t>(result), axpy(y, x, kLaunches * (1 + 2 + 3)));
}

PP_CHECK(Core, "core/timed-launch",
         "Timed events enclose the whole of a dispatch, whose lanes may do unequal work.",
         "Check the unit in `event_seconds`, and that an event marks the end of earlier work.") {
  const int64_t n = 100;
  Words expected = random_words(n);
  const pp_view result = upload(expected);
  Words rounds(n);
  for (uint32_t i = 0; i < n; ++i) {
    rounds[i] = i % 10 == 0 ? 40 * i : 1;
    for (uint32_t k = 0; k < rounds[i]; ++k) {
      expected[i] = (expected[i] ^ expected[i] >> 15) * 69069 + 1;
    }
  }
  pp_kernel* iterate = kernel(2, {dispatch("iterate")});
  const auto start = std::chrono::steady_clock::now();
  check(
      try_launch(iterate, {result, upload(rounds)}, {n, 69069}, sizeof(Scalars), PP_LAUNCH_TIMED));
  double seconds = -1;
  check(pp_kernel_get_seconds(iterate, device_, &seconds));
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  // No device does 3600 dependent multiplications in a microsecond.
  require(seconds > 1e-6 && seconds < elapsed.count(),
          "the device counted " + std::to_string(seconds) + " s, and the host " +
              std::to_string(elapsed.count()) + " s");
  require_equal(read<uint32_t>(result), expected);
}

PP_CHECK(Core, "core/refuses-bad-source",
         "Bad source fails each launch with the compiler's log and the source's own line numbers. "
         "With no compiler, a launch of source fails. Neither changes a buffer.",
         "Pass the log to `fail`. If `compile` adds lines before the source, add `#line 1`.") {
  const Words y = random_words(9);
  const pp_view result = upload(y);
  const bool compiles = no_compiler_.empty();
  pp_step step = compiles ? dispatch("axpy") : pp_step{sizeof step, PP_STEP_DISPATCH};
  step.program = program("\n\nno_such_type x;\n");
  step.entry = "axpy";
  pp_kernel* broken = kernel(1, {step});
  for (int attempt = 0; attempt < 2; ++attempt) {
    const pp_status status = try_launch(broken, {result}, {9});
    const std::string message = pp_last_error();
    require(status != PP_OK, "the launch succeeded");
    if (compiles) {
      require_status(status, PP_ERROR_COMPILE, "the launch");
      require_part(message, "no_such_type");
      require_part(message, message.find("(3)") != std::string::npos ? "(3)" : ":3:");
    }
  }
  require_equal(read<uint32_t>(result), y);
}

PP_CHECK(Core, "core/refuses-missing-entry",
         "`module_function` gives PP_ERROR_NOT_FOUND, and the name, if the module lacks an entry.",
         "Look only in the module itself, and not in the libraries that it uses.") {
  // The C library has one of this name.
  require_status(try_launch(kernel(1, {dispatch("memset")}), {upload(random_words(9))}, {9}),
                 PP_ERROR_NOT_FOUND, "launching 'memset'");
  require_part(pp_last_error(), "memset");
}

PP_CHECK(Core, "core/refuses-too-few-arguments",
         "A dispatch with too few bindings gives PP_ERROR_INVALID_ARGUMENT and the entry's name, "
         "and the device goes on.",
         "Compare the arguments with the kernel's parameters in `dispatch`.") {
  skip_if(dialect_ == PP_DIALECT_C, "a C entry does not declare its bindings");
  const Words y = random_words(9);
  require_status(try_launch(kernel(1, {dispatch("axpy")}), {upload(y)}, {9, 1}),
                 PP_ERROR_INVALID_ARGUMENT, "the launch");
  require_part(pp_last_error(), "axpy");
  const pp_view fresh = upload(y);
  launch(kernel(2, {dispatch("axpy")}), {fresh, upload(y)}, {9, 1});
  require_equal(read<uint32_t>(fresh), axpy(y, y, 1));
}

}  // namespace
}  // namespace pp::conformance
