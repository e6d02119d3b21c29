#include "emit/wgsl/memory.hpp"

#include <algorithm>

#include "emit/expressions.hpp"
#include "ir/walk.hpp"

namespace pp::compiler::wgsl {

std::string bits_type(int64_t bytes) {
  return bytes <= 4 ? "u32" : cat("vec", bytes / 4, "<u32>");
}

Memory::Memory(const std::string& prefix, const Schedule& schedule, const Block& body) {
  for (int binding = 0; binding < schedule.binding_count; binding++) {
    areas_.push_back({.name = cat(prefix, "_binding", binding), .binding = binding});
  }
  for (const DeviceArray& array : schedule.arrays) {
    numbers_[array.pointer] = array.binding;
  }
  for (const auto& [pointer, length, is_shared] : schedule.locals) {
    numbers_[pointer] = areas_.size();
    areas_.push_back({.name = cat(prefix, "_array", areas_.size()),
                      .space = is_shared ? Space::Group : Space::Lane,
                      .bytes = length * size_of(pointer->type)});
  }
  for_each_stmt(body, [&](const Stmt& stmt) {
    for_each_operand(stmt, [&](const Expr& operand) {
      for_each_node(operand, [&](const Expr& node) {
        if (node->op == Op::Load) {
          note(node->variable, size_of(node->type), false);
        }
      });
    });
    if (accesses_memory(stmt)) {
      const int64_t count =
          std::max({std::ssize(stmt.results), std::ssize(stmt.values), ptrdiff_t{1}});
      Area& area = note(stmt.variable, count * size_of(stmt.variable->type),
                        stmt.kind != StmtKind::LoadVector);
      area.is_atomic |= stmt.kind == StmtKind::Atomic;
      area.is_read |= stmt.kind == StmtKind::Atomic;
    }
  });
}

Memory::Area& Memory::note(const Variable& pointer, int64_t bytes, bool writes) {
  Area& area = areas_[numbers_.at(pointer)];
  area.widest = std::clamp(bytes, area.widest, kVectorBytes);
  (writes ? area.is_written : area.is_read) = true;
  // Other lanes may be storing the rest of the word.
  area.is_atomic |= writes && bytes < 4 && area.space != Space::Lane;
  return area;
}

std::string Memory::load(const Variable& pointer, int64_t bytes, const std::string& place) {
  Area& area = areas_[numbers_.at(pointer)];
  area.loads.insert(bytes);
  return cat(area.name, "_load", bytes, '(', place, ')');
}

std::string Memory::store(const Variable& pointer, int64_t bytes, const std::string& place,
                          const std::string& bits) {
  Area& area = areas_[numbers_.at(pointer)];
  area.stores.insert(bytes);
  return cat(area.name, "_store", bytes, '(', place, ", ", bits, ')');
}

std::string Memory::word(const Variable& pointer, const std::string& place) const {
  return '&' + of(pointer).word(place);
}

std::string Memory::Area::word(const std::string& place) const {
  const int64_t words = grain() / 4;
  return words == 1 ? cat(name, '[', place, ']')
                    : cat(name, "[(", place, ") / ", words, "u][(", place, ") % ", words, "u]");
}

std::string Memory::Area::declaration() const {
  const std::string element = is_atomic ? "atomic<u32>" : bits_type(grain());
  if (space == Space::Binding) {
    return cat("@group(0) @binding(", binding, ") var<storage, ",
               is_written ? "read_write> " : "read> ", name, ": array<", element, ">;\n");
  }
  return cat(space == Space::Group ? "var<workgroup> " : "var<private> ", name, ": array<", element,
             ", ", (bytes + grain() - 1) / grain(), ">;\n");
}

std::string Memory::Area::loader(int64_t size) const {
  const auto loaded = [&](const std::string& place) {
    return is_atomic ? cat("atomicLoad(&", word(place), ')') : word(place);
  };
  std::string value;
  if (size < 4) {
    value = cat("extractBits(", loaded(cat("i / ", 4 / size, 'u')), ", i % ", 4 / size, "u * ",
                8 * size, "u, ", 8 * size, "u)");
  } else if (size == 4) {
    value = loaded("i");
  } else if (size == grain()) {
    value = name + "[i]";
  } else {
    std::vector<std::string> words;
    for (int64_t k = 0; k < size / 4; k++) {
      words.push_back(loaded(cat(size / 4, "u * i + ", k, 'u')));
    }
    value = cat(bits_type(size), '(', join(words, ", "), ')');
  }
  return cat("fn ", name, "_load", size, "(i: u32) -> ", bits_type(size), " { return ", value,
             "; }\n");
}

std::string Memory::Area::part_storer(int64_t size) const {
  const std::string target = word(cat("i / ", 4 / size, 'u'));
  const auto merged = [&](const std::string& old) {
    return cat("insertBits(", old, ", bits, i % ", 4 / size, "u * ", 8 * size, "u, ", 8 * size,
               "u)");
  };
  if (!is_atomic) {
    return cat(' ', target, " = ", merged(target), "; ");
  }
  if (!is_read) {
    return cat("\n  atomicAnd(&", target, ", ", merged("~0u"), ");\n  atomicOr(&", target, ", ",
               merged("0u"), ");\n");
  }
  // A lane that reads meanwhile must see the old value or the new.
  return cat("\n  var seen = atomicLoad(&", target, ");\n  loop {\n",
             "    let swap = atomicCompareExchangeWeak(&", target, ", seen, ", merged("seen"),
             ");\n", "    if (swap.exchanged) { break; }\n    seen = swap.old_value;\n  }\n");
}

std::string Memory::Area::storer(int64_t size) const {
  const auto stored = [&](const std::string& place, const std::string& bits) {
    return is_atomic ? cat(" atomicStore(&", word(place), ", ", bits, "); ")
                     : cat(' ', word(place), " = ", bits, "; ");
  };
  std::string body;
  if (size < 4) {
    body = part_storer(size);
  } else if (size == 4) {
    body = stored("i", "bits");
  } else if (size == grain()) {
    body = cat(' ', name, "[i] = bits; ");
  } else {
    for (int64_t k = 0; k < size / 4; k++) {
      body += stored(cat(size / 4, "u * i + ", k, 'u'), cat("bits[", k, ']'));
    }
  }
  return cat("fn ", name, "_store", size, "(i: u32, bits: ", bits_type(size), ") {", body, "}\n");
}

std::string Memory::declarations() const {
  std::string text;
  for (const Area& area : areas_) {
    text += area.is_read || area.is_written ? area.declaration() : "";
    for (const int64_t size : area.loads) {
      text += area.loader(size);
    }
    for (const int64_t size : area.stores) {
      text += area.storer(size);
    }
  }
  return text;
}

}  // namespace pp::compiler::wgsl
