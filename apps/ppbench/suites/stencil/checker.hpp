// Checks every cell of every side's result.
//
// The oracle is the C file under gcc, with its sums in order. A hundred steps of a whole grid would
// take it seconds, so it computes only some windows, each from the cells that it depends on. The
// first result that matches them all is then what the others must match everywhere.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "harness/system.hpp"
#include "suites/stencil/arrays.hpp"

namespace pp::bench::stencil {

// On a periodic grid it may wrap around.
struct Box {
  Extents begin;
  Extents size;
};

class Checker {
 public:
  struct Memory {
    HostBlocks reference;  // Where the oracle works, too.
    HostBlock actual;
  };
  using Reader = std::function<void(std::size_t field, std::span<std::byte> values)>;

  Checker(const Case& job, const Inputs& inputs, const Library& oracle, Memory& memory);

  // These throw if the values are wrong, and say where.
  void check_result(const std::string& side, const Reader& read);
  void check_copy(const Reader& read) const;

 private:
  struct Window {
    Box box;
    std::map<std::size_t, std::vector<std::byte>> fields;
  };

  void solve(const Library& oracle, const Box& part) const;
  std::span<std::byte> reference(std::size_t field) const;
  void compare(std::size_t field, std::span<const std::byte> grid, const Box& box,
               std::span<const std::byte> expected, const std::string& authority) const;

  const Case& job_;
  const Inputs& inputs_;
  Memory& memory_;
  std::vector<Window> windows_;
  std::string reference_name_;  // Empty until there is a reference.
};

}  // namespace pp::bench::stencil
