// The devices that each copy of the mock describes.
#include <unistd.h>

#include <cstdio>

#include "mock.hpp"

namespace pp::test::mock {
namespace {

const char* uuid_of(int card) {
  if (is("portable")) {
    return nullptr;
  }
  return is("far") || card == 1 ? "0123456789abcdef0123456789abcdef"
                                : "ffffffffffffffffffffffffffffffff";
}

void describe(int card, pp_device_sink sink, void* user) {
  const bool cpu = is("cpu") || is("cpu2");
  const bool second = is("alt") || is("cpu2") || is("portable");
  const auto [rate, link_rate, launch_ns] = stated_rates();
  const std::array<pp_capability, 13> capabilities{{
      {PP_CAP_HOST_MEMORY, cpu},
      {PP_CAP_FP64, !is("far")},
      {PP_CAP_EXACT_FP, 1},
      {PP_CAP_COMPUTE_UNITS, cpu || runs_real_code() ? 4 : 100},
      {PP_CAP_LANES_PER_UNIT, cpu || runs_real_code() ? 1 : 2048},
      {PP_CAP_MAX_GROUP_SIZE, 1024},
      {PP_CAP_MAX_BINDINGS, cpu                ? 0
                            : runs_real_code() ? int64_t{kMaxBindings}
                                               : 4},
      {PP_CAP_BYTES_PER_SECOND, rate},
      {PP_CAP_FP32_PER_SECOND, 10 * rate},
      {PP_CAP_LINK_BYTES_PER_SECOND, link_rate},
      {PP_CAP_LAUNCH_NS, launch_ns},
      {PP_CAP_STARTUP_NS, (cpu ? 0 : 200'000'000) + (second ? 400'000'000 : 0)},
      {PP_CAP_COMPILE_NS, 50'000'000},
  }};
  const pp_device_description device{
      .name = cpu ? "Mock CPU" : "Mock card",
      .dialect = runs_real_code() ? PP_DIALECT_C : "mock",
      .target = "mock_1",
      .driver = "1.0",
      .kind = cpu ? PP_DEVICE_CPU : PP_DEVICE_GPU,
      .memory_bytes = uint64_t{1} << 30,
      .uuid = uuid_of(card),
      .pci_address = is("far") || card == 1 ? "0000:02:00.0" : "0000:01:00.0",
      .capabilities = capabilities.data(),
      .capability_count = capabilities.size()};
  const size_t size = is("short") ? offsetof(pp_device_description, binary_targets) : sizeof device;
  pp_device_description* given = resized(device, size + (is("long") ? 64 : 0));
  sink(user, given);
  std::free(given);
}

}  // namespace

Rates stated_rates() {
  const bool cpu = is("cpu") || is("cpu2");
  const int64_t card_rate = is("far") ? 200'000'000'000 : 2'000'000'000'000;
  return {cpu ? 20'000'000'000 : card_rate, 20'000'000'000, cpu || runs_real_code() ? 500 : 4000};
}

std::vector<int> visible_cards() {
  if (!is("duo") && !is("portable")) {
    return {0};
  }
  const char* listed = is("duo") ? std::getenv("MOCK_VISIBLE") : nullptr;
  std::vector<int> cards;
  for (const char digit : std::string_view(listed != nullptr ? listed : "0,1")) {
    if (digit != ',') {
      cards.push_back(digit - '0');
    }
  }
  return cards;
}

pp_status enumerate(pp_device_sink sink, void* user) {
  journal("enumerate");
  misbehave("enumerate");
  if (std::getenv("MOCK_VISIBLE") == nullptr) {
    misbehave("reveal");
  }
  if (is("chatty")) {
    std::puts("Welcome to the driver");
    std::fflush(stdout);
    std::fputs("It is a fine day\n", stderr);
  }
  if (is("daemon") && fork() == 0) {
    pause();
    _exit(0);
  }
  if (is_named_by("MOCK_ABSENT")) {
    return fail(PP_ERROR_NO_DEVICE, "no card is plugged in \xff");
  }
  if (is_named_by("MOCK_BUSY")) {
    return fail(PP_ERROR_DEVICE, "the driver is restarting");
  }
  if (const pp_status status = inject("enumerate")) {
    return status;
  }
  for (const int card : visible_cards()) {
    describe(card, sink, user);
  }
  return PP_OK;
}

}  // namespace pp::test::mock
