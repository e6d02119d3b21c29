#include "emit/unit.hpp"

#include <algorithm>

#include "emit/prelude.hpp"
#include "emit/rereads.hpp"
#include "emit/statements.hpp"
#include "emit/wgsl/entry.hpp"
#include "emit/wgsl/library.hpp"
#include "schedule/entry_name.hpp"

namespace pp::compiler {
namespace {

// Tuned for AMD's cores, gcc loads a vector again for each use, which is dear if it is unaligned.
constexpr std::string_view kKeepLoads =
    R"(#if !defined(__clang__) && (__tune_znver2__ || __tune_znver3__)
__attribute__((target("tune=skylake")))
#endif
)";

std::vector<Variable> scalars_of(const Schedule& schedule) {
  std::vector<Variable> scalars = schedule.inputs;
  scalars.insert(scalars.end(), schedule.constants.begin(), schedule.constants.end());
  return scalars;
}

class StagePrinter {
 public:
  StagePrinter(ExpressionPrinter& printer, const Schedule& schedule, const Stage& stage,
               std::string scalars_type)
      : printer_(printer),
        dialect_(printer.dialect),
        schedule_(schedule),
        stage_(stage),
        scalars_type_(std::move(scalars_type)),
        used_(used_variables(stage.body)),
        is_written_(schedule.binding_count) {
    VariableSet written;
    for_each_stmt(stage.body, [&](const Stmt& stmt) {
      if (stmt.kind != StmtKind::LoadVector && accesses_memory(stmt)) {
        written.insert(stmt.variable);
      }
      for_each_operand(stmt, [&](const Expr& operand) {
        for_each_node(operand, [&](const Expr& node) {
          if (node->op == Op::Checked) {
            written.insert(node->variable);
          }
        });
      });
    });
    for (const DeviceArray& array : schedule.arrays) {
      is_written_[array.binding] = is_written_[array.binding] || written.contains(array.pointer);
      if (used_.contains(array.pointer) && array.byte_offset->variable) {
        used_.insert(array.byte_offset->variable);
      }
    }
  }

  std::string text(const std::string& entry) {
    std::string body = declarations();
    body += print_statements(printer_, stage_.body, schedule_.locals);
    if (dialect_.has_groups) {
      const bool is_bounded = dialect_.has_ptx && stage_.resident_groups > 0;
      return cat('\n',
                 dynamic_bytes_ > 0 ? cat("__device__ char ", entry, "_shared_kib[",
                                          (dynamic_bytes_ + 1023) / 1024, "];\n")
                                    : "",
                 dialect_.entry, stage_.group_size,
                 is_bounded ? cat(", ", stage_.resident_groups) : "", dialect_.entry_end, entry,
                 '(', parameters(), ") {\n", body, "}\n");
    }
    // Only parameters make `restrict` dependable, so the work is a function of its own.
    std::vector<std::string> arguments;
    for (int binding = 0; binding < schedule_.binding_count; binding++) {
      arguments.push_back(cat("bindings[", binding, ']'));
    }
    if (!scalars_type_.empty()) {
      arguments.push_back(cat("*(const ", scalars_type_, "*)scalars"));
    }
    const bool streams = std::ranges::any_of(stage_.body, [](const Stmt& outer) {
      return any_stmt(outer, [](const Stmt& stmt) {
        return stmt.kind == StmtKind::StreamStore || stmt.kind == StmtKind::StreamCopy;
      });
    });
    const bool has_pointers =
        std::ranges::any_of(assigned_variables(stage_.body), &VariableInfo::is_pointer);
    return cat('\n', has_pointers ? kKeepLoads : "", "static inline void ", entry, "_group(",
               parameters(), ", i64 group) {\n", body, "}\n\nvoid ", entry,
               "(void* const* bindings, const void* scalars, i64 first, i64 end) {\n",
               "  for (i64 group = first; group < end; group++) {\n    ", entry, "_group(",
               join(arguments, ", "), ", group);\n  }\n",
               streams ? "  __sync_synchronize();\n" : "", "}\n");
  }

 private:
  std::string pointer_type(int binding, std::string_view element) const {
    return cat(dialect_.global, is_written_[binding] ? "" : "const ", element, '*');
  }

  std::string parameters() const {
    // To LLVM, `restrict` also rules out other lanes' stores, so it moves accesses past barriers.
    const bool lanes_meet = std::ranges::any_of(stage_.body, [](const Stmt& outer) {
      return any_stmt(outer, [](const Stmt& stmt) { return stmt.kind == StmtKind::Barrier; });
    });
    const bool rereads = dialect_.has_groups && may_choose_own_store(schedule_, stage_);
    const std::set<int> reread =
        dialect_.has_groups ? find_reread_bindings(schedule_, stage_) : std::set<int>();
    std::vector<std::string> list;
    for (int binding = 0; binding < schedule_.binding_count; binding++) {
      const bool is_shared = schedule_.bindings_may_overlap || reread.contains(binding) ||
                             (is_written_[binding] ? lanes_meet : rereads);
      list.push_back(cat(pointer_type(binding, "char"), ' ', is_shared ? "" : dialect_.restrict,
                         "binding", binding,
                         dialect_.has_origins ? cat(", i64 origin", binding) : ""));
    }
    if (!scalars_type_.empty()) {
      list.push_back(cat("const ", scalars_type_, " scalars"));
    }
    return "\n    " + join(list, ",\n    ");
  }

  std::string declarations() {
    std::string text;
    for (const Variable& scalar : scalars_of(schedule_)) {
      if (used_.contains(scalar)) {
        const std::string& name = printer_.name(scalar);
        text += cat("  const ", printer_.type(scalar->type), ' ', name, " = scalars.", name, ";\n");
      }
    }
    for (const auto& [pointer, binding, byte_offset] : schedule_.arrays) {
      if (used_.contains(pointer)) {
        // Only the C compiler can be told that types say nothing about aliasing.
        const bool is_volatile = pointer->is_punned && dialect_.has_groups;
        const std::string type = pointer_type(
            binding, cat(is_volatile ? "volatile " : "", printer_.type(pointer->type)));
        const std::string offset = printer_.text(byte_offset);
        text +=
            cat("  ", type, " const ", printer_.name(pointer), " = (", type, ")(binding", binding,
                dialect_.has_origins ? cat(" + origin", binding) : "", " + ", offset, ");\n");
      }
    }
    if (schedule_.has_dynamic_shared) {
      text +=
          cat("  extern __shared__ __attribute__((aligned(", kVectorBytes, "))) char pool[];\n");
    }
    for (const auto& [pointer, length, is_shared] : schedule_.locals) {
      if (used_.contains(pointer) && is_shared && schedule_.has_dynamic_shared) {
        const std::string_view type = printer_.type(pointer->type);
        text += cat("  ", type, "* const ", printer_.name(pointer), " = (", type, "*)(pool + ",
                    dynamic_bytes_, ");\n");
        dynamic_bytes_ +=
            (length * size_of(pointer->type) + kVectorBytes - 1) / kVectorBytes * kVectorBytes;
      } else if (used_.contains(pointer)) {
        text += cat("  ", is_shared ? dialect_.shared : "", printer_.type(pointer->type), ' ',
                    printer_.name(pointer), '[', length, ']', " __attribute__((aligned(",
                    is_shared ? kVectorBytes : 64, ")));\n");
      }
    }
    return text;
  }

  ExpressionPrinter& printer_;
  const Dialect& dialect_;
  const Schedule& schedule_;
  const Stage& stage_;
  std::string scalars_type_;  // empty if there are none
  VariableSet used_;
  std::vector<bool> is_written_;  // for each binding
  int64_t dynamic_bytes_ = 0;
};

}  // namespace

void Unit::add(const std::string& name, const Schedule& schedule) {
  code_ += cat("\n/* ", name, ": ", schedule.name, " */\n");
  const std::vector<Variable> scalars = scalars_of(schedule);
  if (dialect_.name == PP_DIALECT_WGSL) {
    for (const Stage& stage : schedule.stages) {
      code_ += wgsl::print_entry(entry_name(name, stage.name), schedule, stage, scalars);
    }
    return;
  }
  ExpressionPrinter printer(dialect_, needs_);
  const std::string scalars_type = scalars.empty() ? "" : name + "_scalars";
  if (!scalars.empty()) {
    code_ += "typedef struct {\n";
    for (const Variable& scalar : scalars) {
      const std::string& member = printer.name(scalar);
      const int64_t spare = int64_t{kScalarSlot} - size_of(scalar->type);
      code_ += cat("  ", printer.type(scalar->type), ' ', member, ';',
                   spare > 0 ? cat(" u8 ", member, "_pad[", spare, "];") : "", '\n');
    }
    code_ += cat("} ", scalars_type, ";\n");
  }
  for (const Stage& stage : schedule.stages) {
    code_ +=
        StagePrinter(printer, schedule, stage, scalars_type).text(entry_name(name, stage.name));
  }
}

std::string Unit::text() const {
  return (dialect_.name == PP_DIALECT_WGSL ? wgsl::library_for(code_) : prelude(dialect_, needs_)) +
         code_;
}

}  // namespace pp::compiler
