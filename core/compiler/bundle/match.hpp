// Whether code that was compiled ahead of time is right for a call.
#pragma once

#include <optional>

#include "bundle/bundle.hpp"

namespace pp::compiler {

// Stored code serves only a nest with the same interface. It leaves the body out, so that it
// outlives changes to analysis and scheduling that leave the host's side alone.
std::string interface_of(int loop, const Nest& nest);

// Equal for equal choices on one nest.
std::string key_of(const Choice& choice, const Nest& nest);

// For a choice that is generic, and checks every index or none.
Guards guards_of(const Choice& choice, const Nest& nest);

struct Match {
  const StoredVariant* variant;
  Geometry geometry;
};

// The variant that the compiler would make now, or else the first general one whose guards hold.
// `may_check` allows one that checks more indices than the call needs.
std::optional<Match> find_match(const StoredNest& stored, Situation situation, bool may_check);

}  // namespace pp::compiler
