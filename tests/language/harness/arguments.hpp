#pragma once

#include <perfport/compiler.h>

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "language/harness/case_file.hpp"
#include "language/harness/interface.hpp"

namespace pp::test {

// One array, between two guard zones.
class Block {
 public:
  static constexpr std::size_t kGuardBytes = 256;  // Also the alignment.

  // The elements start `skew` of them past an aligned address.
  Block(std::string name, Layout layout, std::size_t count, std::size_t skew);

  const std::string& name() const { return name_; }
  const Layout& layout() const { return layout_; }
  std::span<std::byte> elements() const { return elements_; }
  std::span<std::byte> with_guards() const { return with_guards_; }
  std::span<std::byte> front_guard() const { return {with_guards_.data(), elements_.data()}; }
  std::span<std::byte> back_guard() const { return with_guards_.last(kGuardBytes); }
  bool guards_are_intact() const;

 private:
  std::string name_;
  Layout layout_;
  std::unique_ptr<std::byte[]> memory_;
  std::span<std::byte> with_guards_;
  std::span<std::byte> elements_;
};

// A file-scope variable in one call.
struct Global {
  Declared declared;
  bool is_set = false;  // Otherwise it starts as C says.
  pp_value value{};
  // Inside a block. Whoever makes the call leaves the final value here, except that of a pointer.
  std::span<std::byte> memory;
};

// What a call passes, and afterwards what it left. The same call always gives the same data.
struct Arguments {
  Arguments(const Interface& interface, const Call& call);
  // Uses the name, type and is_array of each parameter, none of which is a struct.
  Arguments(const std::vector<pp_parameter>& parameters, const Call& call);

  std::vector<pp_value> values;  // Scalars, and host arrays inside `blocks`.
  std::vector<Global> globals;
  std::vector<Block> blocks;
  std::array<std::string, 2> printed;  // On stdout and stderr.
  bool has_aliases = false;
};

// Writes `value` as C would store it in a variable of `type`.
void store_scalar(pp_type type, pp_scalar value, std::span<std::byte> memory);

}  // namespace pp::test
