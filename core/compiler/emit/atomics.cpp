#include "emit/atomics.hpp"

#include "analysis/tallies.hpp"

namespace pp::compiler {
namespace {

class AtomicPrinter {
 public:
  AtomicPrinter(ExpressionPrinter& printer, const Stmt& atomic, bool is_shared)
      : printer_(printer),
        dialect_(printer.dialect),
        atomic_(atomic),
        type_(atomic.variable->type),
        width_(width_index(type_)),
        // Devices with groups swap nothing narrower than 32 bits.
        is_partial_(dialect_.has_groups && size_of(type_) < 4),
        word_(is_partial_ ? "u32" : cat('u', 8 * size_of(type_))),
        pointer_(cat(is_shared ? dialect_.local : dialect_.global, word_, '*')),
        old_(printer.name(atomic.old)) {
    printer.needs.atomics64 = printer.needs.atomics64 || width_ == 1;
  }

  std::vector<std::string> lines() {
    const std::string address = '&' + printer_.element(atomic_.variable, atomic_.index);
    const Expr amount = added_amount(atomic_);
    if (amount && is_integer(type_)) {
      return {cat(old_, " = (", c_type(type_), ')', dialect_.atomic_add[width_], "((", pointer_,
                  ')', address, ", (", word_, ")(", printer_.text(amount), "));")};
    }
    if (!amount || !dialect_.adds_floats_atomically) {
      return swap_loop(address, "{");
    }
    const std::string added = printer_.text(amount);
    const std::string native =
        cat(old_, " = ", dialect_.atomic_add[width_], '(', address, ", ", added, ");");
    if (type_ == Type::F64) {
      return {native};
    }
    // The f32 instruction flushes subnormals. Beside an amount above 2^-100 they cannot matter.
    std::vector<std::string> lines = swap_loop(address, "} else {");
    lines.insert(lines.begin(), {cat("if (fabsf(", added, ") > 1e-30f) {"), "  " + native});
    return lines;
  }

 private:
  std::vector<std::string> swap_loop(const std::string& address, const std::string& opening) {
    const std::string swap = cat(dialect_.compare_and_swap[width_], "(word, ");
    std::vector<std::string> lines = {opening};
    if (is_partial_) {
      lines.push_back(cat("  const size_t address = (size_t)", address, ';'));
      lines.emplace_back("  const u32 shift = (u32)(address & 3) * 8;");
    }
    lines.push_back(cat("  ", pointer_, " const word = (", pointer_, ')',
                        is_partial_ ? "(address & ~(size_t)3)" : address, ';'));
    // OpenCL has no atomic load, and calls a plain one a race.
    lines.push_back(
        cat("  ", word_, " seen = ",
            dialect_.has_origins ? swap + "0, 0)" : cat("*(volatile ", pointer_, ")word"), ';'));
    const std::string unpack = cat(
        old_, " = ",
        is_float(type_) ? cat(dialect_.from_bits[width_], "(seen)")
                        : cat('(', c_type(type_), ')', is_partial_ ? "(seen >> shift)" : "seen"),
        ';');
    if (!atomic_.value) {
      lines.insert(lines.end(), {"  " + unpack, "}"});
      return lines;
    }
    const std::string value = printer_.text(atomic_.value);
    const std::string mask = size_of(type_) == 1 ? "0xffu" : "0xffffu";
    const std::string packed = is_float(type_) ? cat(dialect_.to_bits[width_], '(', value, ')')
                               : is_partial_   ? cat("(seen & ~(", mask, " << shift)) | (((u32)(",
                                                     value, ") & ", mask, ") << shift)")
                                               : cat('(', word_, ")(", value, ')');
    lines.insert(lines.end(), {"  for (;;) {", "    " + unpack,
                               cat("    const ", word_, " expected = seen, wanted = ", packed, ';'),
                               "    if (wanted == expected) break;",
                               cat("    seen = ", swap, "expected, wanted);"),
                               "    if (seen == expected) break;", "  }", "}"});
    return lines;
  }

  ExpressionPrinter& printer_;
  const Dialect& dialect_;
  const Stmt& atomic_;
  Type type_;
  size_t width_;
  bool is_partial_;
  std::string word_;
  std::string pointer_;
  std::string old_;
};

}  // namespace

std::vector<std::string> atomic_lines(ExpressionPrinter& printer, const Stmt& atomic,
                                      bool is_shared) {
  return AtomicPrinter(printer, atomic, is_shared).lines();
}

}  // namespace pp::compiler
