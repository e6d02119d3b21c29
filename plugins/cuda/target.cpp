#include "target.hpp"

#include <algorithm>
#include <charconv>

#include "nvrtc.hpp"

namespace pp::cuda {
namespace {

// Every driver accepts this many bytes of kernel parameters.
constexpr int64_t kParameterBytes = 4096;
constexpr int64_t kKiB = 1 << 10;
constexpr int64_t kMiB = 1 << 20;

struct Generation {
  int sm;
  Geometry typical;
  bool is_tegra = false;  // NVIDIA promises no binary compatibility to or from these
};

// Dynamic shared memory is the least of any card that loads the target's binaries.
constexpr Generation kGenerations[] = {
    {50, {5, 2048, 2 * kMiB}},
    {52, {24, 2048, 3 * kMiB}},
    {53, {2, 2048, kMiB / 4}, true},
    {60, {56, 2048, 4 * kMiB}},
    {61, {28, 2048, 3 * kMiB}},
    {62, {2, 2048, kMiB / 2}, true},
    {70, {80, 2048, 6 * kMiB}},
    {72, {8, 2048, kMiB / 2}, true},
    {75, {40, 1024, 4 * kMiB}},
    {80, {108, 2048, 40 * kMiB, 99 * kKiB}},
    {86, {72, 1536, 6 * kMiB, 99 * kKiB}},
    {87, {16, 1536, 4 * kMiB}, true},
    {89, {128, 1536, 72 * kMiB, 99 * kKiB}},
    {90, {132, 2048, 50 * kMiB, 227 * kKiB}},
    {100, {148, 2048, 126 * kMiB, 227 * kKiB}},
    {101, {20, 1536, 32 * kMiB}, true},
    {103, {148, 2048, 126 * kMiB, 227 * kKiB}},
    {110, {20, 1536, 32 * kMiB}, true},
    {120, {170, 1536, 96 * kMiB, 99 * kKiB}},
    {121, {48, 1536, 24 * kMiB, 99 * kKiB}},
};

const Generation* find_generation(int sm) {
  const Generation* found = std::ranges::find(kGenerations, sm, &Generation::sm);
  return found != std::end(kGenerations) ? found : nullptr;
}

[[noreturn]] void refuse(const std::string& target) {
  throw sdk::Error(PP_ERROR_INVALID_ARGUMENT,
                   "'" + target + "' is not a CUDA target, such as sm_80, sm_90 or sm_120");
}

}  // namespace

int parse_target(const std::string& target) {
  int sm = 0;
  if (target.starts_with("sm_")) {
    std::from_chars(target.data() + 3, target.data() + target.size(), sm);
  }
  if (sm <= 0 || target != target_name(sm)) {
    refuse(target);
  }
  return sm;
}

std::string target_name(int sm) {
  return "sm_" + std::to_string(sm);
}

// A cubin runs on later minor versions of its major one.
std::vector<std::string> binary_targets(int sm) {
  std::vector<std::string> targets;
  if (const Generation* own = find_generation(sm); own != nullptr && own->is_tegra) {
    return targets;
  }
  for (int earlier = sm - 1; earlier >= sm - sm % 10; --earlier) {
    if (const Generation* known = find_generation(earlier); known != nullptr && !known->is_tegra) {
      targets.push_back(target_name(earlier));
    }
  }
  return targets;
}

sdk::Description describe_card(int sm, const Geometry& geometry) {
  return {
      .name = "NVIDIA " + target_name(sm),
      .dialect = PP_DIALECT_CUDA,
      .target = target_name(sm),
      .kind = PP_DEVICE_GPU,
      .capabilities =
          {
              {PP_CAP_FP64, 1},
              {PP_CAP_ATOMICS64, 1},
              {PP_CAP_EXACT_FP, 1},
              {PP_CAP_SHUFFLE, 1},
              {PP_CAP_ASYNC_COPY, sm >= 80},
              {PP_CAP_HOST_MEMORY, 0},
              {PP_CAP_COMPUTE_UNITS, geometry.compute_units},
              {PP_CAP_LANES_PER_UNIT, geometry.lanes_per_unit},
              {PP_CAP_SUBGROUP_WIDTH, 32},
              {PP_CAP_MAX_GROUP_SIZE, 1024},
              {PP_CAP_SHARED_BYTES, 48 << 10},
              {PP_CAP_DYNAMIC_SHARED_BYTES, geometry.dynamic_shared_bytes},
              {PP_CAP_REGISTERS_PER_UNIT, 64 << 10},
              {PP_CAP_CACHE_BYTES, geometry.cache_bytes},
              {PP_CAP_MAX_BINDINGS, (kParameterBytes - PP_MAX_SCALAR_BYTES) / sizeof(void*)},
          },
      .binary_targets = binary_targets(sm),
  };
}

sdk::Description describe_target(const std::string& target) {
  const int sm = parse_target(target);
  if (const Generation* known = find_generation(sm)) {
    return describe_card(sm, known->typical);
  }
  // NVRTC may know a newer card than the table does.
  if (choose_compiler(sm).architecture != target) {
    refuse(target);
  }
  return describe_card(sm, std::rbegin(kGenerations)->typical);
}

}  // namespace pp::cuda
