#include "emit/wgsl/entry.hpp"

#include <bit>

#include "emit/wgsl/lower.hpp"
#include "emit/wgsl/statements.hpp"
#include "emit/wgsl/unroll.hpp"
#include "emit/wgsl/values.hpp"

namespace pp::compiler::wgsl {

std::string print_entry(const std::string& name, const Schedule& schedule, const Stage& stage,
                        const std::vector<Variable>& scalars) {
  const Block body = lower_expressions(unroll_loops(stage.body));
  const Widths widths(schedule, body, stage.group_size);
  Memory memory(name, schedule, body);
  Printer printer(body, widths, memory);
  VariableSet used = used_variables(body);
  for (const DeviceArray& array : schedule.arrays) {
    if (used.contains(array.pointer) && array.byte_offset->variable) {
      used.insert(array.byte_offset->variable);
    }
  }

  // Every dispatch has one group in the last dimension.
  std::string code = "  pp_zero = group.z;\n";
  for (size_t slot = 0; slot < scalars.size(); slot++) {
    if (const Variable& scalar = scalars[slot]; used.contains(scalar)) {
      const Type type = printer.is_narrowed(scalar) ? Type::I32 : scalar->type;
      const std::string_view words =
          std::string_view("xyzw").substr(slot % 2 * 2, size_of(type) == 8 ? 2 : 1);
      code += cat("  let ", printer.name(scalar), " = ",
                  from_bits(type, cat(name, "_scalars[", slot / 2, "].", words)), ";\n");
    }
  }
  for (const auto& [pointer, binding, byte_offset] : schedule.arrays) {
    if (used.contains(pointer)) {
      const std::string offset = printer.text(byte_offset);
      code += cat("  let ", printer.name(pointer), " = pp_first_element(", name, "_origins[",
                  binding, "].xy, ", offset, ", ",
                  std::countr_zero(static_cast<uint64_t>(size_of(pointer->type))), "u);\n");
    }
  }
  code += print_statements(printer, memory, body);

  const auto uniform = [&](int number, std::string_view role, size_t length) {
    return length == 0 ? ""
                       : cat("@group(1) @binding(", number, ") var<uniform> ", name, role,
                             ": array<vec4<u32>, ", length, ">;\n");
  };
  return cat('\n', uniform(0, "_scalars", (scalars.size() + 1) / 2),
             uniform(1, "_origins", schedule.binding_count), memory.declarations(),
             "\n@compute @workgroup_size(", stage.group_size, ")\nfn ", name,
             "(\n    @builtin(workgroup_id) group: vec3<u32>,\n"
             "    @builtin(local_invocation_id) lane: vec3<u32>) {\n",
             code, "}\n");
}

}  // namespace pp::compiler::wgsl
