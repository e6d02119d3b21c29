#include "analysis/iterations.hpp"

#include <algorithm>
#include <unordered_set>

namespace pp::compiler {

std::optional<Values> iteration_at(const Nest& nest, Values inputs, const Access& access,
                                   const CounterChoice& choose) {
  for (const int number : nest.path_to(access.scope)) {
    const Scope& scope = nest.scopes[number];
    if (scope.loop >= 0) {
      const LoopInfo& loop = nest.loops[scope.loop];
      const int64_t count = try_evaluate(loop.count, inputs).value_or(Scalar{.i = 1}).i;
      const int64_t counter = count > 0 ? choose(scope.loop, count) : -1;
      if (counter < 0 || counter >= count) {
        return std::nullopt;
      }
      inputs[loop.counter.get()].i = counter;
    } else if (scope.guard && try_evaluate(scope.guard, inputs).value_or(Scalar{.i = 1}).i == 0) {
      return std::nullopt;
    }
  }
  return inputs;
}

bool never_repeats(const LoopInfo& loop, Values inputs, const Expr& expr) {
  constexpr int64_t kMaxTrips = 1 << 14;  // a few milliseconds
  const std::optional<Scalar> count = try_evaluate(loop.count, inputs);
  if (!count || count->i > kMaxTrips) {
    return false;
  }
  std::unordered_set<int64_t> seen;
  for (int64_t& trip = inputs[loop.counter.get()].i = 0; trip < count->i; trip++) {
    const std::optional<Scalar> value = try_evaluate(expr, inputs);
    if (!value || !seen.insert(value->i).second) {
      return false;
    }
  }
  return true;
}

std::optional<Values> sample_iteration(const Nest& nest, const Values& inputs, const Access& access,
                                       int sample) {
  const auto depth = std::ranges::count_if(nest.path_to(access.scope),
                                           [&](int scope) { return nest.scopes[scope].loop >= 0; });
  if (sample < kCornerSamples && depth < 5 && sample >= 1 << depth) {
    return std::nullopt;
  }
  auto bits = static_cast<uint64_t>(sample);
  return iteration_at(nest, inputs, access, [&](int, int64_t count) {
    if (sample < kCornerSamples) {
      const bool is_last = (bits & 1) != 0;
      bits >>= 1;
      return is_last ? count - 1 : 0;
    }
    // Knuth's linear congruential generator.
    bits = bits * 6364136223846793005U + 1442695040888963407U;
    const auto scattered = static_cast<int64_t>(bits >> 8);
    const int64_t near = (scattered >> 40) % std::min<int64_t>(count, 4);
    return sample % 2 == 0              ? (scattered >> 8) % count
           : (scattered >> 50) % 2 == 0 ? near
                                        : count - 1 - near;
  });
}

}  // namespace pp::compiler
