// Schedules as a translation unit that follows the calling conventions of base.h.
#pragma once

#include "emit/expressions.hpp"
#include "schedule/schedule.hpp"

namespace pp::compiler {

// Every member of the block of scalars has a slot this large, so host and device agree on it.
constexpr size_t kScalarSlot = 8;

class Unit {
 public:
  explicit Unit(const Dialect& dialect) : dialect_(dialect) {}

  // Each stage becomes an entry point. `name` must be an identifier.
  void add(const std::string& name, const Schedule& schedule);

  std::string text() const;

 private:
  const Dialect& dialect_;
  Needs needs_;
  std::string code_;
};

}  // namespace pp::compiler
