#include "stencil/stages.hpp"

#include <algorithm>
#include <climits>
#include <set>
#include <utility>

#include "stencil/pipeline.hpp"

namespace pp::compiler::stencil {
namespace {

// That may be repeated in each cell to save a node, which costs about as much.
constexpr size_t kSpareOperations = 4;

struct Readers {
  std::set<std::pair<int, Offset>> taps;  // by the node that makes them
  bool needs_node = false;
};

std::vector<Readers> find_readers(const Pass& pass) {
  std::vector<Readers> readers(pass.nodes.size());
  for (int number = 0; number < std::ssize(pass.nodes); number++) {
    for (const Term& tap : pass.taps(number)) {
      readers[tap.subject].taps.emplace(number, tap.offset);
    }
    if (const int outside = pass.nodes[number].outside; outside >= 0) {
      readers[outside].needs_node = true;
    }
  }
  for (const Output& output : pass.outputs) {
    readers[output.node].needs_node = true;
  }
  return readers;
}

bool is_worth_fusing(const Pass& pass, const Node& node, const Readers& readers) {
  if (node.is_source() || node.outside >= 0 || readers.needs_node) {
    return false;
  }
  const bool is_shifted =
      std::ranges::any_of(readers.taps, [](const auto& tap) { return tap.second != Offset(); });
  size_t operations = 0;
  for (const int number : pass.terms.below(node.value)) {
    const Term& term = pass.terms[number];
    if (is_shifted && (term.kind == TermKind::Edge || term.kind == TermKind::Coordinate)) {
      return false;
    }
    const bool is_slow = term.op == Op::Call || term.op == Op::Divide;
    operations += is_slow ? kSpareOperations + 1 : term.kind == TermKind::Operation ? 1 : 0;
  }
  return operations * (readers.taps.size() - 1) <= kSpareOperations;
}

// A node that only repeats another gives way to it.
void drop_copies(Pass& pass) {
  std::vector<int> originals;
  for (Node& node : pass.nodes) {
    originals.push_back(static_cast<int>(originals.size()));
    if (node.is_source()) {
      continue;
    }
    node.value = pass.terms.import(pass.terms, node.value, [&](Term leaf) {
      leaf.subject = leaf.kind == TermKind::Tap ? originals[leaf.subject] : leaf.subject;
      return pass.terms.add(leaf);
    });
    node.outside = node.outside >= 0 ? originals[node.outside] : -1;
    const Term& value = pass.terms[node.value];
    if (value.kind == TermKind::Tap && value.offset == Offset() && node.outside < 0) {
      originals.back() = value.subject;
    }
  }
  for (Output& output : pass.outputs) {
    output.node = originals[output.node];
  }
  tidy(pass);
}

class Accumulator {
 public:
  Accumulator(Pass& pass, bool may_reorder) : pass_(pass), may_reorder_(may_reorder) {}

  int visit(int number) {
    const Term term = pass_.terms[number];
    if (term.kind != TermKind::Operation) {
      return number;
    }
    if (const auto known = done_.find(number); known != done_.end()) {
      return known->second;
    }
    Term made = term;
    if (const auto [beside, last] = find_planes(number); !is_sum(term) || beside >= last) {
      for (int& operand : made.operands) {
        operand = visit(operand);
      }
      return done_[number] = pass_.terms.add(made);
    }
    std::vector<Addend> addends;
    list_addends(number, false, addends);
    if (may_reorder_ && is_float(term.type)) {
      std::ranges::stable_sort(addends, {}, &Addend::plane);
    }
    return done_[number] = add_up(addends, term.type);
  }

 private:
  struct Addend {
    int term = 0;
    bool is_negative = false;
    int plane = INT_MIN;  // the last that it reads
    bool reads_beside = false;
  };

  static bool is_sum(const Term& term) {
    return term.kind == TermKind::Operation && (term.op == Op::Add || term.op == Op::Subtract);
  }

  // The first plane in which it reads beside the cell, and the last in which it reads at all.
  std::pair<int, int> find_planes(int number) const {
    std::pair planes = {INT_MAX, INT_MIN};
    for (const Term& tap : pass_.terms.leaves(number, TermKind::Tap)) {
      const bool is_beside = tap.offset[kY] != 0 || tap.offset[kX] != 0;
      planes = {std::min(planes.first, is_beside ? tap.offset[kZ] : INT_MAX),
                std::max(planes.second, tap.offset[kZ])};
    }
    return planes;
  }

  void list_addends(int number, bool is_negative, std::vector<Addend>& addends) {
    const Term term = pass_.terms[number];
    const bool may_open = addends.empty() || (may_reorder_ && is_float(term.type));
    if (is_sum(term) && may_open && addends.size() < kMostAddends) {
      list_addends(term.operands[0], is_negative, addends);
      list_addends(term.operands[1], is_negative != (term.op == Op::Subtract), addends);
      return;
    }
    const auto [beside, last] = find_planes(number);
    addends.push_back({visit(number), is_negative, last, beside != INT_MAX});
  }

  // Cells in line with this one are at hand anyway, so their terms need no running sum.
  int add_up(const std::vector<Addend>& addends, Type type) {
    Terms& terms = pass_.terms;
    const Addend& first = addends[0];
    int sum = first.is_negative ? terms.operation(Op::Negate, type, {first.term}) : first.term;
    int plane = first.plane;
    bool reads_beside = first.reads_beside;
    for (size_t i = 1; i < addends.size(); i++) {
      if (addends[i].plane > plane && reads_beside) {
        pass_.nodes.push_back({.type = type, .value = sum});
        sum = terms.tap(type, static_cast<int>(pass_.nodes.size()) - 1);
      }
      plane = std::max(plane, addends[i].plane);
      reads_beside = reads_beside || addends[i].reads_beside;
      sum = terms.operation(addends[i].is_negative ? Op::Subtract : Op::Add, type,
                            {sum, addends[i].term});
    }
    return sum;
  }

  static constexpr size_t kMostAddends = 1024;  // shared sums could unfold without end

  Pass& pass_;
  bool may_reorder_;
  std::map<int, int> done_;
};

// Within the margins a running sum is of no use, so it can hold what the node is to keep there.
// That saves keeping the plane that this comes from. Gives false if no node gains.
bool move_one_rim(Pass& pass) {
  const Pipeline pipeline = make_pipeline(pass);
  for (int number = 0; number < std::ssize(pass.nodes); number++) {
    Node& node = pass.nodes[number];
    if (node.outside < 0 || pass.nodes[node.outside].is_rim) {
      continue;
    }
    const Timing& kept = pipeline.nodes[node.outside];
    const int age = pipeline.nodes[number].lag - kept.lag;
    if (std::ranges::count_if(kept.uses, [&](const Use& use) { return use.age >= age; }) > 1) {
      continue;
    }
    for (const Term& tap : pass.terms.leaves(node.value, TermKind::Tap)) {
      Node& sum = pass.nodes[tap.subject];
      const Timing& timing = pipeline.nodes[tap.subject];
      if (!sum.is_source() && sum.outside < 0 && sum.type == node.type && tap.offset == Offset() &&
          timing.uses.size() == 1 && timing.uses[0].age > 0 && timing.lag >= kept.lag &&
          std::ranges::count(pass.outputs, tap.subject, &Output::node) == 0) {
        sum.margins = node.margins;
        sum.outside = std::exchange(node.outside, tap.subject);
        tidy(pass);
        return true;
      }
    }
  }
  return false;
}

}  // namespace

void fuse_stages(Pass& pass) {
  drop_copies(pass);
  const std::vector<Readers> readers = find_readers(pass);
  std::vector<bool> is_fused;
  Terms& terms = pass.terms;
  const auto expand = [&](const Term& leaf) {
    if (leaf.kind != TermKind::Tap || !is_fused[leaf.subject]) {
      return terms.add(leaf);
    }
    return terms.import(terms, pass.nodes[leaf.subject].value, [&](Term inner) {
      inner.offset = inner.kind == TermKind::Tap ? inner.offset + leaf.offset : inner.offset;
      return terms.add(inner);
    });
  };
  for (Node& node : pass.nodes) {
    node.value = node.is_source() ? -1 : terms.import(terms, node.value, expand);
    is_fused.push_back(is_worth_fusing(pass, node, readers[is_fused.size()]));
  }
  tidy(pass);
}

void accumulate_planes(Pass& pass, bool may_reorder) {
  Accumulator accumulator(pass, may_reorder);
  for (size_t number = 0, count = pass.nodes.size(); number < count; number++) {
    if (!pass.nodes[number].is_source()) {
      const int value = accumulator.visit(pass.nodes[number].value);
      pass.nodes[number].value = value;
    }
  }
  tidy(pass);
  while (move_one_rim(pass)) {
  }
}

}  // namespace pp::compiler::stencil
