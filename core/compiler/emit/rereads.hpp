#pragma once

#include "schedule/schedule.hpp"

namespace pp::compiler {

// Whether a load of what the stage may have stored is one side of a choice. NVIDIA's compiler can
// merge such a load with the other side's, and then treats both as loads of constant memory if the
// other's array is `restrict` and never written. It misses the store.
bool may_choose_own_store(const Schedule& schedule, const Stage& stage);

}  // namespace pp::compiler
