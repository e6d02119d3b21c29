#include "emit/wgsl/statements.hpp"

#include "analysis/tallies.hpp"
#include "emit/declarations.hpp"
#include "emit/wgsl/values.hpp"
#include "ir/build.hpp"

namespace pp::compiler::wgsl {
namespace {

// WGSL allows 127 braces, and some statements open a few of their own.
constexpr size_t kMaxNesting = 120;

class StatementPrinter {
 public:
  StatementPrinter(Printer& printer, Memory& memory, const Block& body)
      : printer_(printer), memory_(memory), declarations_(body) {}

  std::string text;

  void block(const Block& body) {
    if (++depth_ > kMaxNesting) {
      throw Error(PP_ERROR_UNSUPPORTED,
                  cat("WGSL cannot nest statements more than ", kMaxNesting, " deep"));
    }
    for (const Variable& variable : declarations_.in(body)) {
      line("var ", printer_.name(variable), ": ", printer_.type_of(variable), ';');
    }
    for (const Stmt& stmt : body) {
      print(stmt);
      if (stmt.kind == StmtKind::Break) {
        break;
      }
    }
    depth_--;
  }

 private:
  template <typename... Parts>
  void line(const Parts&... parts) {
    text += cat(std::string(2 * depth_, ' '), parts..., '\n');
  }

  void note_stores(const Stmt& stmt) {
    has_stored_ = has_stored_ || any_stmt(stmt, [&](const Stmt& inner) {
                    return writes_memory(inner) && !memory_.is_local(inner.variable);
                  });
  }

  std::string assignment(const Variable& variable, const Expr& value) {
    const std::string target = printer_.name(variable);
    return cat(target, " = ", printer_.value_for(variable, value));
  }

  void print(const Stmt& stmt) {
    note_stores(stmt);
    switch (stmt.kind) {
    case StmtKind::Assign:
      return line(assignment(stmt.variable, stmt.value), ';');
    case StmtKind::Store:
      return print_stores(stmt, {stmt.value});
    case StmtKind::StoreVector:
      return print_stores(stmt, stmt.values);
    case StmtKind::LoadVector:
      return print_loads(stmt);
    case StmtKind::Atomic:
      return print_atomic(stmt);
    case StmtKind::If:
      line("if ", printer_.text(stmt.value), " {");
      block(stmt.body);
      if (!stmt.otherwise.empty()) {
        line("} else {");
        block(stmt.otherwise);
      }
      return line('}');
    case StmtKind::For:
      return print_for(stmt);
    case StmtKind::While:
      line("loop {");
      block(stmt.body);
      return line('}');
    case StmtKind::Break:
      return line("break;");
    case StmtKind::Barrier:
      // The second is dear, and orders nothing before the first store to a binding.
      return line("workgroupBarrier();", has_stored_ ? " storageBarrier();" : "");
    default:
      throw InternalError("a statement that WGSL cannot have");
    }
  }

  void print_for(const Stmt& loop) {
    const Expr counter = read(loop.variable);
    const std::string start = assignment(loop.variable, loop.begin);
    const std::string test = printer_.text(less(counter, loop.end));
    line("for (var ", start, "; ", test, "; ", assignment(loop.variable, counter + loop.step),
         ") {");
    block(loop.body);
    line('}');
  }

  std::string bits_of(const Expr& value) {
    return is_integer(value->type) && !is_wide(value->type)
               ? printer_.word(value)
               : to_bits(value->type, printer_.text(value));
  }

  // Elements that share a word are packed into it.
  void print_stores(const Stmt& stmt, const std::vector<Expr>& values) {
    const int64_t size = size_of(stmt.variable->type);
    const int64_t bytes = size * std::ssize(values);
    const std::string place = printer_.place(stmt.variable, stmt.index, std::ssize(values));
    std::vector<std::string> parts;
    for (int64_t at = 0; at < bytes; at += size) {
      const std::string bits = bits_of(values[at / size]);
      if (at % 4 == 0) {
        parts.push_back(bits);
      } else {
        parts.back() = cat("pp_insert(", parts.back(), ", ", bits, ", ", at % 4 * 8, "u)");
      }
    }
    line(memory_.store(
             stmt.variable, bytes, place,
             parts.size() == 1 ? parts[0] : cat(bits_type(bytes), '(', join(parts, ", "), ')')),
         ';');
  }

  void print_loads(const Stmt& stmt) {
    const Type type = stmt.variable->type;
    const int64_t size = size_of(type);
    const int64_t bytes = size * std::ssize(stmt.results);
    line("{");
    line(
        "  let bits = ",
        memory_.load(stmt.variable, bytes, printer_.place(stmt.variable, stmt.index, bytes / size)),
        ';');
    for (int64_t at = 0; at < bytes; at += size) {
      const std::string words =
          bytes <= 4 ? "bits"
                     : cat("bits.", std::string_view("xyzw").substr(at / 4, (size + 3) / 4));
      line("  ", printer_.name(stmt.results[at / size]), " = ",
           from_bits(type, at % 4 == 0 ? words : cat('(', words, " >> ", at % 4 * 8, "u)")), ';');
    }
    line("}");
  }

  void print_atomic(const Stmt& atomic) {
    const Type type = atomic.variable->type;
    const int64_t size = size_of(type);
    if (size == 8) {
      throw Error(PP_ERROR_UNSUPPORTED, "WGSL has no atomic operations on 64 bits");
    }
    const std::string old = printer_.name(atomic.old);
    const std::string place = printer_.place(atomic.variable, atomic.index);
    if (!atomic.value) {
      return line(old, " = ", from_bits(type, memory_.load(atomic.variable, size, place)), ';');
    }
    const Expr amount =
        size == 4 && is_integer(type) && atomic.body.empty() ? added_amount(atomic) : nullptr;
    if (amount) {
      const std::string sum =
          cat("atomicAdd(", memory_.word(atomic.variable, place), ", ", bits_of(amount), ')');
      return line(old, " = ", from_bits(type, sum), ';');
    }
    const std::string word = memory_.word(atomic.variable, cat("place / ", 4 / size, 'u'));
    const std::string field = cat(", place % ", 4 / size, "u * ", 8 * size, "u, ", 8 * size, "u)");
    line("{");
    depth_++;
    line("let place = ", place, ';');
    line("var seen = atomicLoad(", word, ");");
    line("loop {");
    line("  ", old, " = ", from_bits(type, size == 4 ? "seen" : "extractBits(seen" + field), ';');
    block(atomic.body);
    const std::string bits = bits_of(atomic.value);
    line("  let wanted = ", size == 4 ? bits : cat("insertBits(seen, ", bits, field), ';');
    line("  if (wanted == seen) { break; }");
    line("  let swap = atomicCompareExchangeWeak(", word, ", seen, wanted);");
    line("  if (swap.exchanged) { break; }");
    line("  seen = swap.old_value;");
    line("}");
    depth_--;
    line("}");
  }

  Printer& printer_;
  Memory& memory_;
  Declarations declarations_;
  size_t depth_ = 0;
  bool has_stored_ = false;  // to a binding, so far or in a loop that is open
};

}  // namespace

std::string print_statements(Printer& printer, Memory& memory, const Block& body) {
  StatementPrinter statements(printer, memory, body);
  statements.block(body);
  return std::move(statements.text);
}

}  // namespace pp::compiler::wgsl
