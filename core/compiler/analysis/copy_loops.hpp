// memcpy, memmove and memset as loops over the widest elements that their sizes allow.
#pragma once

#include <unordered_map>

#include "ir/stmt.hpp"

namespace pp::compiler {

class CopyLoops {
 public:
  explicit CopyLoops(const Block& body);

  // Of a Copy or a Fill. `marking` is Auto in the host's code, and None inside a compiled loop.
  Block expand(const Stmt& request, Marking marking) const;

 private:
  int64_t known_divisor(const Expr& value) const;
  int64_t known_alignment(const Expr& address) const;
  Type element_type(const Stmt& request) const;

  // A power of two that divides every value of the variable.
  std::unordered_map<Variable, int64_t> divisors_;
};

}  // namespace pp::compiler
