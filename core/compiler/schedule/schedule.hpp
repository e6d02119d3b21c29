// From a nest and a choice to device-level IR.
#pragma once

#include "schedule/choice.hpp"

namespace pp::compiler {

struct LocalArray {
  Variable pointer;
  int64_t length = 0;
  bool is_shared = false;  // by the group; otherwise each lane has one
};

// One dispatch.
struct Stage {
  std::string name;
  Block body;
  int group_size = 1;
  Expr groups;              // on the host
  int resident_groups = 0;  // that a compute unit must have registers for; 0 leaves that open
};

// A pointer into a binding: the nest's, then the scratch areas.
struct DeviceArray {
  Variable pointer;
  int binding = 0;
  Expr byte_offset;
};

// What a call says of one of the nest's arrays.
struct ArrayParameters {
  Variable byte_offset;
  Variable low;  // the valid indices
  Variable high;
  Variable first;  // the touched ones
  Variable length;
};

struct Schedule {
  std::string name;
  std::string description;
  std::vector<Stage> stages;
  std::vector<DeviceArray> arrays;
  std::vector<LocalArray> locals;
  int binding_count = 0;
  bool bindings_may_overlap = false;  // then none is `restrict`, and loads keep their places
  bool has_dynamic_shared = false;    // more than can be declared
  std::vector<Expr> scratch_bytes;    // of the last bindings

  // The host sets these from the geometry and the facts, then runs `setup`.
  Variable workers;
  Variable splits;
  std::vector<ArrayParameters> parameters;
  Block setup;

  // The block of scalars: the nest's inputs, then those of the host's values that stages read.
  std::vector<Variable> inputs;
  std::vector<Variable> constants;
};

// Lanes that combine the partial results of one point, when there are many points.
constexpr int kMergingTeam = 32;

Schedule make_schedule(const Nest& nest, const Choice& choice);

}  // namespace pp::compiler
