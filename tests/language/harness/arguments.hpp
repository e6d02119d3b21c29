#pragma once

#include <perfport/compiler.h>

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "language/harness/case_file.hpp"

namespace pp::test {

// One array, between two guard zones.
class Block {
 public:
  static constexpr std::size_t kGuardBytes = 256;  // Also the alignment.

  // The elements start `skew` of them past an aligned address.
  Block(std::string name, pp_type type, std::size_t count, std::size_t skew);

  const std::string& name() const { return name_; }
  pp_type type() const { return type_; }
  std::span<std::byte> elements() const { return elements_; }
  std::span<std::byte> with_guards() const { return with_guards_; }
  std::span<std::byte> front_guard() const { return {with_guards_.data(), elements_.data()}; }
  std::span<std::byte> back_guard() const { return with_guards_.last(kGuardBytes); }
  bool guards_are_intact() const;

 private:
  std::string name_;
  pp_type type_;
  std::unique_ptr<std::byte[]> memory_;
  std::span<std::byte> with_guards_;
  std::span<std::byte> elements_;
};

// What a call passes. The same call always gives the same data.
struct Arguments {
  // Uses the name, type and is_array of each parameter.
  Arguments(const std::vector<pp_parameter>& parameters, const Call& call);

  std::vector<pp_value> values;  // Scalars, and host arrays inside `blocks`.
  std::vector<Block> blocks;
  bool has_aliases = false;
};

}  // namespace pp::test
