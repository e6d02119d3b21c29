#include "analysis/tables.hpp"

#include <algorithm>

#include "analysis/names.hpp"
#include "ir/arithmetic.hpp"

namespace pp::compiler {

Tables::Tables(const Function& function) {
  for (const Global& global : function.globals) {
    if (global.is_const && global.is_defined && global.is_in_memory()) {
      pointers_.insert(global.variable);
      globals_[global.variable] = &global;
    }
  }
}

Expr Tables::fold(const Expr& node) const {
  if (node->op != Op::Load || !is_constant(node->operands[0]) ||
      !pointers_.contains(node->variable)) {
    return node;
  }
  const Global& table = *globals_.at(node->variable);
  const int64_t size = size_of(node->type);
  const int64_t index = node->operands[0]->value.i;
  if (index < 0 || index >= total_size(table.type) / size) {
    return node;
  }
  char bytes[sizeof(Scalar)] = {};
  table.initial.copy(bytes, size, std::min<size_t>(index * size, table.initial.size()));
  return constant(node->type, load_scalar(bytes, node->type));
}

}  // namespace pp::compiler
