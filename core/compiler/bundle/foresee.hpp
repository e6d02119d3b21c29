// The variants of a function's loops that are worth making before any call.
#pragma once

#include "bundle/bundle.hpp"
#include "emit/unit.hpp"

namespace pp::compiler {

// Adds their code to `unit`. Every call finds one that is right for it: fast ones serve separate,
// aligned arrays of common shapes, and general ones the rest.
std::vector<StoredNest> foresee_variants(const Program& program, const Target& target, Unit& unit);

}  // namespace pp::compiler
