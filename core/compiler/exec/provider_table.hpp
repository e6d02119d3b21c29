// A pp_provider over two member functions, which get a launch's `situation` with its type.
#pragma once

#include "exec/device_code.hpp"
#include "support/boundary.hpp"

namespace pp::compiler {

template <typename Situation, auto kProvide, auto kPropose, typename Owner>
pp_provider make_provider(Owner* owner, bool proposes) {
  struct Kept {
    Owner* owner;
    Situation situation;
  };
  pp_provider provider{
      .struct_size = sizeof provider,
      .dialects = kDialects,
      .dialect_count = std::size(kDialects),
      .provide =
          [](void* self, pp_device* device, const pp_launch_desc* launch, pp_plan_list* plans) {
            const auto& situation = *static_cast<const Situation*>(launch->situation);
            return guarded(
                [&] { (static_cast<Owner*>(self)->*kProvide)(situation, device, plans); });
          },
      .user = owner};
  if (proposes) {
    provider.keep = [](void* self, const pp_launch_desc* launch) {
      void* kept = nullptr;
      guarded([&] {
        kept =
            new Kept{static_cast<Owner*>(self), *static_cast<const Situation*>(launch->situation)};
      });
      return kept;
    };
    provider.propose = [](void* kept, pp_device* device, const char* wanted, pp_plan_list* plans) {
      const Kept& own = *static_cast<Kept*>(kept);
      return guarded([&] {
        const DefaultFloatingPoint floating_point;  // Tuning's threads inherit the host's mode.
        (own.owner->*kPropose)(own.situation, device, wanted != nullptr ? wanted : "", plans);
      });
    };
    provider.drop = [](void* kept) { delete static_cast<Kept*>(kept); };
  }
  return provider;
}

}  // namespace pp::compiler
