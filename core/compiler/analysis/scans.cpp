#include "analysis/scans.hpp"

#include <algorithm>

#include "analysis/liveness.hpp"
#include "analysis/pointers.hpp"
#include "analysis/scan_encoding.hpp"
#include "analysis/scan_terms.hpp"
#include "ir/build.hpp"
#include "ir/primitives.hpp"

namespace pp::compiler {
namespace {

Variable twin_of(const Variable& variable) {
  return std::make_shared<const VariableInfo>(*variable);
}

Stmt with_twins(Stmt stmt, const VariableSet& variables) {
  Renaming twins;
  for (const Variable& variable : variables) {
    twins[variable] = twin_of(variable);
  }
  return rename(Block{std::move(stmt)}, twins)[0];
}

// It is to run as it was written, in one thread.
void make_serial(Stmt& loop) {
  replace_stmts(loop.body, [](Stmt stmt) {
    stmt.marking = Marking::None;
    stmt.promise = nullptr;
    stmt.clauses = {};
    return is_scan_mark(stmt) ? Block() : Block{std::move(stmt)};
  });
  loop.marking = Marking::None;
  loop.promise = nullptr;
  loop.clauses = {};
}

Stmt serial_copy(Stmt loop, std::string reason) {
  make_serial(loop);
  loop.marking = Marking::Auto;
  loop.text = std::move(reason);
  VariableSet own = declared_arrays(loop);
  for_each_stmt(loop, [&](const Stmt& stmt) {
    if (stmt.kind == StmtKind::For) {
      own.insert(stmt.variable);
    }
  });
  return with_twins(std::move(loop), own);
}

class ScanLowering {
 public:
  ScanLowering(const Stmt& loop, const VariableSet& live_after)
      : original_(loop), phases_(separate_phases(loop, live_after)), position_(loop.position) {}

  Block run() {
    if (phases_.scanned.empty()) {
      return {phases_.loop};
    }
    if (any_stmt(original_, is_request)) {
      Stmt loop = serial_copy(original_, "it makes a call that only the host can");
      loop.marking = original_.marking == Marking::Parallel ? Marking::Parallel : loop.marking;
      return {std::move(loop)};
    }
    ScanTerms terms = find_terms(phases_, read(count_));
    if (!terms.obstacle.empty()) {
      return {serial_copy(original_, terms.obstacle)};
    }
    std::optional<Block> scan = scan_directly();
    Block body = std::move(terms.tests);
    append(body,
           unless(negation(terms.is_safe),
                  "the terms of its scan are read from memory that may overlap what it stores",
                  scan ? std::move(*scan) : scan_through_arrays(std::move(terms.body))));
    return {assign(count_, original_.end, position_),
            if_then(less(integer(0), read(count_)), std::move(body), {}, position_)};
  }

 private:
  Block unless(const Expr& must_be_serial, const std::string& reason, Block parallel) const {
    if (is_constant(must_be_serial, 0)) {
      return parallel;
    }
    return {
        if_then(must_be_serial, {serial_copy(original_, reason)}, std::move(parallel), position_)};
  }

  Stmt call_scan(const Expr& count, const Expr& input, const ScanEncoding& encoding,
                 const Expr& initial, const Expr& output) const {
    return phases_.is_inclusive
               ? call_primitive(Algorithm::InclusiveScan, {count, input, encoding.op(), output},
                                phases_.position)
               : call_primitive(Algorithm::ExclusiveScan,
                                {count, input, encoding.op(), initial, output}, phases_.position);
  }

  // The address of the first, if each iteration takes the next element. Otherwise null.
  Expr find_start(Type type, const Variable& array, const Expr& index) const {
    const Stmt& loop = phases_.loop;
    const Expr stride = find_stride(index, loop);
    const Scanned& scanned = phases_.scanned[0];
    return type == scanned.variable->type && stride && is_constant(stride, 1) &&
                   !mentions(index, scanned.prefix)
               ? address_as(type, array, substitute(index, {{loop.variable, integer(0)}}))
               : nullptr;
  }

  // Of an update that applies its operator to an element, and does no more. Otherwise null.
  Expr find_input(const Stmt& update) const {
    Expr element;
    int operations = 0;
    const std::function<void(const Expr&)> visit = [&](const Expr& node) {
      if (node->op == Op::Load && (!element || same(element, node))) {
        element = node;
      } else if (!is_read_of(node, phases_.scanned[0].variable)) {
        const bool does_more = node->op == Op::Subtract || node->op == Op::Call;
        operations += node->op == Op::Select ? 0 : does_more ? 2 : 1;
        std::ranges::for_each(node->operands, visit);
      }
    };
    for_each_stmt(update, [&](const Stmt& stmt) {
      operations +=
          stmt.kind == StmtKind::If || stmt.variable == phases_.scanned[0].variable ? 0 : 2;
      for_each_operand(stmt, visit);
    });
    return element && operations == 1
               ? find_start(element->type, element->variable, element->operands[0])
               : nullptr;
  }

  // For `s += a[i]` and `b[i] = s`.
  std::optional<Block> scan_directly() const {
    const Block& body = phases_.loop.body;
    const auto& [variable, prefix, reduction, position] = phases_.scanned[0];
    const ScanEncoding encoding(reduction);
    if (phases_.scanned.size() != 1 || body.size() != 2 || encoding.is_ranked() ||
        encoding.type() != variable->type || (is_float(variable->type) && !reduction.rounds())) {
      return std::nullopt;
    }
    const Stmt& keep = body[phases_.is_inclusive ? 1 : 0];
    const Expr input = find_input(body[phases_.is_inclusive ? 0 : 1]);
    const Expr output = keep.kind == StmtKind::Store && is_read_of(keep.value, prefix)
                            ? find_start(keep.value->type, keep.variable, keep.index)
                            : nullptr;
    if (!input || !output) {
      return std::nullopt;
    }
    const auto element = [&](const Expr& start, const Expr& index) {
      return load_as(start->type, start->variable, start->operands[0] + index, position_);
    };
    const Expr count = read(count_);
    Block block = {call_scan(count, input, encoding, read(variable), output)};
    Expr total = element(output, count - 1);
    if (phases_.is_inclusive) {  // It takes no initial value.
      const Variable counter = twin_of(original_.variable);
      const Expr value = encoding.apply(read(variable), element(output, read(counter)));
      Stmt fix = for_count(
          counter, count,
          {store(output->variable, output->operands[0] + read(counter), value, position_)},
          position_);
      fix.marking = Marking::Parallel;
      block.push_back(
          if_then(binary(Op::NotEqual, read(variable), encoding.start()), {fix}, {}, position_));
    } else {
      total = encoding.apply(total, element(input, count - 1));
    }
    block.push_back(assign(variable, total, position_));
    return block;
  }

  Block scan_through_arrays(Block updates) const {
    const Expr count = read(count_);
    const Expr length = phases_.is_inclusive ? count : count + 1;  // The last is the total.
    const Expr iteration = read(original_.variable);
    Stmt first = phases_.loop;
    first.body = std::move(updates);
    first.position = phases_.scanned[0].position;
    first.end = count;
    first.clauses = {};
    Stmt second = phases_.loop;
    Block block;
    Block scans;
    Block totals;
    for (const auto& [variable, prefix, reduction, position] : phases_.scanned) {
      const ScanEncoding encoding(reduction);
      const Variable array = make_pointer(variable->name + "_terms", encoding.type(), position);
      block.push_back(declare_array(array, length, position_));
      block.back().text = "shared";
      store_terms(first, variable, encoding, array);
      const Expr whole = address(array, integer(0));
      scans.push_back(call_scan(length, whole, encoding, encoding.neutral(), whole));

      // The updates that are left in the second loop lead nowhere.
      const Variable unused = twin_of(variable);
      second.body = rename(std::move(second.body), {{variable, unused}});
      const Expr so_far = encoding.apply(read(variable), load(array, iteration, position_));
      second.body.insert(second.body.begin(),
                         {begin_lifetime(unused, position_), assign(prefix, so_far, position_)});
      const Expr total = encoding.apply(read(variable), load(array, length - 1, position_));
      totals.push_back(assign(variable, total, position_));
    }
    const VariableSet own = assigned_variables(first);
    const Expr is_hazardous = watch_for_hazards(first, block);
    block.push_back(with_twins(std::move(first), own));
    scans.push_back(std::move(second));
    append(scans, std::move(totals));
    append(block, unless(is_hazardous,
                         "a NaN, or a value too wide, makes a minimum or maximum depend on the "
                         "order of iterations",
                         std::move(scans)));
    return block;
  }

  void store_terms(Stmt& loop, const Variable& variable, const ScanEncoding& encoding,
                   const Variable& array) const {
    Expr term = encoding.encode(read(variable));
    if (encoding.is_ranked()) {
      const Variable rank = make_variable("rank", encoding.type(), position_);
      replace_stmts(loop.body, [&](const Stmt& stmt) {
        return stmt.variable == variable ? Block{stmt, assign(rank, term, position_)} : Block{stmt};
      });
      loop.body.insert(loop.body.begin(), begin_lifetime(rank, position_));
      term = read(rank);
    }
    loop.body.insert(loop.body.begin(), assign(variable, encoding.start(), position_));
    loop.body.push_back(store(array, read(loop.variable), term, position_));
  }

  // Gives what holds after the loop if the terms do not tell the result.
  Expr watch_for_hazards(Stmt& loop, Block& before) const {
    const Variable flag = make_variable("hazard", Type::I32, position_);
    Expr occurred = boolean(false);
    for (const Scanned& scanned : phases_.scanned) {
      const Combine combine = scanned.reduction.accumulator.combine;
      if (scanned.reduction.has_hazard) {
        raise_on_hazards(loop.body, scanned.variable, flag);
        loop.clauses.reductions = {{ReduceOp::BitOr, flag, position_}};
      }
      if (scanned.reduction.has_hazard || combine == Combine::LibraryMin ||
          combine == Combine::LibraryMax) {
        const Expr value = read(scanned.variable);
        occurred = either(occurred, binary(Op::NotEqual, value, value));
      }
    }
    if (loop.clauses.reductions.empty()) {
      return occurred;
    }
    before.push_back(begin_lifetime(flag, position_));
    return either(occurred, cast(Type::Bool, read(flag)));
  }

  const Stmt& original_;
  ScanPhases phases_;
  const Position& position_;
  Variable count_ = make_variable("count", Type::I64, position_);
};

// Whether the directive is the loop's own, and not that of a loop inside it.
bool holds_mark(const Block& block) {
  return std::ranges::any_of(block, [](const Stmt& stmt) {
    return is_scan_mark(stmt) ||
           (!is_loop(stmt) && (holds_mark(stmt.body) || holds_mark(stmt.otherwise)));
  });
}

bool is_scan(const Stmt& stmt) {
  return is_loop(stmt) && holds_mark(stmt.body);
}

using LiveAfter = std::unordered_map<const Stmt*, VariableSet>;

// Inside a parallel loop, a scan belongs to one iteration.
void lower(Block& block, const LiveAfter& live_after, bool is_nested) {
  Block done;
  for (Stmt& stmt : block) {
    const bool is_inside = is_nested || stmt.marking != Marking::None;
    lower(stmt.body, live_after, is_inside);
    lower(stmt.otherwise, live_after, is_inside);
    if (is_scan(stmt) && !is_nested && stmt.kind == StmtKind::For) {
      append(done, ScanLowering(stmt, live_after.at(&stmt)).run());
      continue;
    }
    if (is_scan(stmt)) {
      make_serial(stmt);
    }
    done.push_back(std::move(stmt));
  }
  block = std::move(done);
}

}  // namespace

void lower_scans(Function& function) {
  if (std::ranges::none_of(function.body,
                           [](const Stmt& stmt) { return any_stmt(stmt, is_scan_mark); })) {
    return;
  }
  LiveAfter live_after;
  for_each_live_after(function.body, live_at_end(function),
                      [&](const Stmt& stmt, const VariableSet& live) {
                        if (is_scan(stmt)) {
                          live_after[&stmt] = live;
                        }
                      });
  lower(function.body, live_after, false);
}

}  // namespace pp::compiler
