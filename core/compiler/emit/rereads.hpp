#pragma once

#include <set>

#include "schedule/schedule.hpp"

namespace pp::compiler {

// Whether a load of what the stage may have stored is one side of a choice. NVIDIA's compiler can
// merge such a load with the other side's, and then treats both as loads of constant memory if the
// other's array is `restrict` and never written. It misses the store.
bool may_choose_own_store(const Schedule& schedule, const Stage& stage);

// The bindings that a lane may load after it has stored into them. Under `restrict`, NVIDIA's
// compiler can reuse an earlier load across a store whose address a branch chose.
std::set<int> find_reread_bindings(const Schedule& schedule, const Stage& stage);

}  // namespace pp::compiler
