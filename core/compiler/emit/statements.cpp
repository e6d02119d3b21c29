#include "emit/statements.hpp"

#include <perfport/base.h>

#include <algorithm>

#include "emit/atomics.hpp"
#include "emit/declarations.hpp"
#include "emit/forks.hpp"
#include "emit/running_sums.hpp"

namespace pp::compiler {
namespace {

class StatementPrinter {
 public:
  StatementPrinter(ExpressionPrinter& printer, const Block& body,
                   const std::vector<LocalArray>& locals)
      : printer_(printer), dialect_(printer.dialect), locals_(locals), declarations_(body) {
    if (!dialect_.has_groups) {
      running_sums_ = find_running_sums(body);
      printer.needs.running_sums |= !running_sums_.empty();
    }
  }

  std::string text;

  void block(const Block& body) {
    depth_++;
    for (const Variable& variable : declarations_.in(body)) {
      line(printer_.type(variable->type), variable->is_pointer ? "* " : " ",
           printer_.name(variable), ';');
    }
    std::ranges::for_each(body, [&](const Stmt& stmt) { print(stmt); });
    depth_--;
  }

 private:
  template <typename... Parts>
  void line(const Parts&... parts) {
    text += cat(std::string(2 * depth_, ' '), parts..., '\n');
  }

  const LocalArray* find_local(const Variable& pointer) const {
    const auto found = std::ranges::find(locals_, pointer, &LocalArray::pointer);
    return found == locals_.end() ? nullptr : &*found;
  }

  void print(const Stmt& stmt) {
    switch (stmt.kind) {
    case StmtKind::Assign:
    case StmtKind::Store: {
      if (stmt.value->op == Op::Address) {
        return print_pointer(stmt);
      }
      const std::string target =
          stmt.index ? printer_.element(stmt.variable, stmt.index) : printer_.name(stmt.variable);
      const std::string value = printer_.text(stmt.value);
      return line(target, " = ",
                  running_sums_.contains(&stmt) ? cat("PP_CARRY(", value, ')') : value, ';');
    }
    case StmtKind::Atomic:
      for (const std::string& part :
           atomic_lines(printer_, stmt, find_local(stmt.variable) != nullptr)) {
        line(part);
      }
      return;
    case StmtKind::If:
      if (stmt.body.size() == 1 && stmt.otherwise.empty() && takes_guard(stmt.body[0])) {
        return print_guarded(stmt.body[0], printer_.text(stmt.value));
      }
      line("if (", printer_.text(stmt.value), ") {");
      if (stmt.is_rare && dialect_.has_ptx) {
        line("  asm volatile(\"\");");
      }
      block(stmt.body);
      if (!stmt.otherwise.empty()) {
        line("} else {");
        block(stmt.otherwise);
      }
      return line('}');
    case StmtKind::For:
      return print_for(stmt);
    case StmtKind::While:
      print_hint(stmt);
      line("for (;;) {");
      block(stmt.body);
      return line('}');
    case StmtKind::Break:
      return line("break;");
    case StmtKind::LoadVector:
    case StmtKind::StoreVector:
      return stmt.is_streaming && takes_guard(stmt) ? print_guarded(stmt, "1") : print_vector(stmt);
    case StmtKind::StreamStore: {
      printer_.needs.streams = true;
      const std::string staged = printer_.name(stmt.old);
      return line("pp_stream(&", printer_.element(stmt.variable, stmt.index), ", ", staged,
                  ", sizeof ", staged, ");");
    }
    case StmtKind::StreamCopy:
      printer_.needs.streams = true;
      return line("pp_stream_copy((char*)&", printer_.element(stmt.variable, stmt.index),
                  ", (const char*)&", printer_.text(stmt.value), ", (", printer_.text(stmt.end),
                  ") * ", size_of(stmt.value->type), ");");
    case StmtKind::Fetch:
      return print_guarded(stmt, "1");
    case StmtKind::Await:
      printer_.needs.fetches = true;
      return line("PP_AWAIT(", stmt.value->value.i, ");");
    case StmtKind::Barrier:
      if (!stmt.text.empty()) {
        text += cat("#ifdef ", stmt.text, '\n');
      }
      line(dialect_.barrier, ';');
      text += stmt.text.empty() ? "" : "#endif\n";
      return;
    default:
      throw InternalError("a host-level statement in device code");
    }
  }

  // Only C has these. If gcc saw where one points, it would want a register for each element that
  // is accessed through it.
  void print_pointer(const Stmt& stmt) {
    const std::string pointer = printer_.name(stmt.variable);
    line(pointer, " = &", printer_.element(stmt.value->variable, stmt.value->operands[0]), ';');
    line(R"(__asm__("" : "+r"()", pointer, "));");
  }

  void print_hint(const Stmt& loop) {
    if (loop.hint == LoopHint::Simd) {
      line("#pragma omp simd");
    } else if (loop.hint != LoopHint::None) {
      line("#pragma ", dialect_.has_groups ? "" : "GCC ", "unroll ",
           loop.hint == LoopHint::Unroll ? 8 : 1);
    }
  }

  void print_for(const Stmt& loop) {
    const std::string counter = printer_.name(loop.variable);
    const std::string begin = printer_.text(loop.begin);
    const std::string step = printer_.text(loop.step);
    std::string end = printer_.text(loop.end);
    // The bound is evaluated once, whatever the body changes.
    const bool keeps_end = has_load(loop.end) || mentions(loop.end, assigned_variables(loop));
    if (keeps_end) {
      line("{");
      line("const i64 ", counter, "_end = ", end, ';');
      end = counter + "_end";
    }
    print_hint(loop);
    const bool is_simple = loop.end->operands.empty() || keeps_end;
    line("for (i64 ", counter, " = ", begin, "; ", counter, " < ",
         is_simple ? end : cat('(', end, ')'), "; ", counter, " += ", step, ") {");
    block(loop.body);
    line(keeps_end ? "}}" : "}");
  }

  bool takes_guard(const Stmt& stmt) const {
    return stmt.kind == StmtKind::Fetch ||
           (dialect_.has_ptx && stmt.kind == StmtKind::StoreVector && !find_local(stmt.variable) &&
            !stmt.variable->is_punned &&
            size_of(stmt.variable->type) * std::ssize(stmt.values) == kVectorBytes &&
            std::ranges::all_of(stmt.values,
                                [](const Expr& value) { return value->operands.empty(); }) &&
            !has_load(stmt.index));
  }

  // As one instruction, which runs only if the condition holds.
  void print_guarded(const Stmt& stmt, const std::string& condition) {
    const std::string target = printer_.element(stmt.variable, stmt.index);
    if (stmt.kind == StmtKind::Fetch) {
      printer_.needs.fetches = true;
      const int64_t bytes = stmt.end->value.i * size_of(stmt.variable->type);
      return line("PP_FETCH(", condition, bytes == kVectorBytes ? ", cg, &" : ", ca, &", target,
                  ", &", printer_.text(stmt.value), ", ", bytes, ");");
    }
    printer_.needs.guarded_stores = true;
    std::vector<std::string> values;
    for (const Expr& value : stmt.values) {
      values.push_back(printer_.text(value));
    }
    line("{");
    line("  ", c_type(stmt.variable->type), " vector[", values.size(), "];");
    for (size_t i = 0; i < values.size(); i++) {
      line("  vector[", i, "] = ", values[i], ';');
    }
    line("  PP_STORE(", condition, stmt.is_streaming ? ", \".cs\", &" : ", \"\", &", target,
         ", vector)");
    line("}");
  }

  void print_vector(const Stmt& stmt) {
    const bool is_load = stmt.kind == StmtKind::LoadVector;
    const size_t length = is_load ? stmt.results.size() : stmt.values.size();
    printer_.needs.vectors.emplace(stmt.variable->type, length);
    const std::string type = cat(name_of(stmt.variable->type), 'x', length);
    const std::string_view space = find_local(stmt.variable) ? dialect_.local : dialect_.global;
    const std::string memory = cat("*(", is_load ? "const " : "", space, type, "*)&",
                                   printer_.element(stmt.variable, stmt.index));
    line("{");
    line("  ", type, " vector", is_load ? " = " + memory : "", ';');
    for (size_t i = 0; i < length; i++) {
      const std::string part = dialect_.has_vector_types ? cat("vector.s", "0123456789abcdef"[i])
                                                         : cat("vector.s[", i, ']');
      if (is_load) {
        line("  ", printer_.name(stmt.results[i]), " = ", part, ';');
      } else {
        line("  ", part, " = ", printer_.text(stmt.values[i]), ';');
      }
    }
    if (!is_load) {
      line("  ", memory, " = vector;");
    }
    line("}");
  }

  ExpressionPrinter& printer_;
  const Dialect& dialect_;
  const std::vector<LocalArray>& locals_;
  Declarations declarations_;
  std::unordered_set<const Stmt*> running_sums_;
  size_t depth_ = 0;
};

}  // namespace

std::string print_statements(ExpressionPrinter& printer, const Block& body,
                             const std::vector<LocalArray>& locals) {
  const Block printed = printer.dialect.name == PP_DIALECT_OPENCL ? isolate_forks(body) : body;
  StatementPrinter statements(printer, printed, locals);
  statements.block(printed);
  return std::move(statements.text);
}

}  // namespace pp::compiler
