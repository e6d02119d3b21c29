// What a stencil file may not exceed, besides the size, nesting and depth that C may not.
#pragma once

#include "frontend/limits.hpp"

namespace pp::compiler::dsl {

constexpr size_t kMaxTokens = 400'000;
constexpr size_t kMaxTokenBytes = 256;
constexpr int64_t kMaxOffset = 1'000'000;  // with kMaxStages, sums of offsets fit 32 bits
constexpr size_t kMaxParams = 1024;
constexpr size_t kMaxStages = 1024;
constexpr size_t kMaxLoopInputs = 100;      // arrays and params, which a launch's scalars must hold
constexpr size_t kMaxFields = 48;           // one loop may copy them all
constexpr int64_t kMaxOperations = 20'000;  // in one step, with its stages inlined

}  // namespace pp::compiler::dsl
