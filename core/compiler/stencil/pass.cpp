#include "stencil/pass.hpp"

#include <algorithm>

namespace pp::compiler::stencil {
namespace {

Margins least(const Margins& a, const Margins& b) {
  Margins margins;
  for (const int d : kDimensions) {
    margins.low[d] = std::min(a.low[d], b.low[d]);
    margins.high[d] = std::min(a.high[d], b.high[d]);
  }
  return margins;
}

Margins greatest(const Margins& a, const Margins& b) {
  Margins margins;
  for (const int d : kDimensions) {
    margins.low[d] = std::max(a.low[d], b.low[d]);
    margins.high[d] = std::max(a.high[d], b.high[d]);
  }
  return margins;
}

// Around the cells that a tap reaches from those inside the margins.
Margins reached(Margins margins, const Offset& offset, const std::array<bool, 3>& wraps) {
  for (const int d : kDimensions) {
    const int low = margins.low[d] + offset[d];
    const int high = margins.high[d] - offset[d];
    const bool goes_round = wraps[d] && std::min(low, high) < 0;
    margins.low[d] = goes_round ? 0 : std::max(low, 0);
    margins.high[d] = goes_round ? 0 : std::max(high, 0);
  }
  return margins;
}

// Keeps `outside` only where it is read, and finds the arrays that are read only as that.
void trim_margins(Pass& pass) {
  std::vector<std::optional<Margins>> unread(pass.nodes.size());
  const auto need = [&](int node, const Margins& margins) {
    unread[node] = least(unread[node].value_or(margins), margins);
  };
  for (Node& node : pass.nodes) {
    node.is_rim = node.is_source();
  }
  for (const Output& output : pass.outputs) {
    need(output.node, output.margins);
    pass.nodes[output.node].is_rim = false;
  }
  for (size_t number = pass.nodes.size(); number-- > 0;) {
    Node& node = pass.nodes[number];
    const std::optional<Margins> needed = unread[number];
    if (node.is_source() || !needed) {
      continue;
    }
    const Margins computed = greatest(*needed, node.margins);
    for (const Term& tap : pass.terms.leaves(node.value, TermKind::Tap)) {
      need(tap.subject, reached(computed, tap.offset, pass.wraps));
      pass.nodes[tap.subject].is_rim = false;
    }
    if (computed == *needed) {
      node.outside = -1;
      node.margins = {};
    } else {
      need(node.outside, *needed);
      Node& outside = pass.nodes[node.outside];
      outside.margins =
          outside.is_source() ? greatest(outside.margins, node.margins) : outside.margins;
    }
  }
  for (Node& node : pass.nodes) {
    node.margins = node.is_source() && !node.is_rim ? Margins() : node.margins;
  }
}

class PassBuilder {
 public:
  explicit PassBuilder(const Chain& chain) : chain_(chain), versions_(chain.fields.size(), -1) {
    pass_ = {chain.grid.rank, chain.grid.wraps, chain.inputs};
  }

  void add_sweep(size_t sweep) {
    std::vector<Node> made;
    for (const Update& update : chain_.sweeps[sweep]) {
      const int value = pass_.terms.import(chain_.terms, update.value, [&](Term leaf) {
        leaf.subject = leaf.kind == TermKind::Tap      ? version(leaf.subject)
                       : leaf.kind == TermKind::Weight ? slot(leaf.subject, false)
                                                       : leaf.subject;
        return pass_.terms.add(leaf);
      });
      made.push_back(
          {chain_.fields[update.field].type(), -1, value, version(update.field), update.margins});
    }
    for (size_t i = 0; i < made.size(); i++) {
      versions_[chain_.sweeps[sweep][i].field] = static_cast<int>(pass_.nodes.size());
      pass_.nodes.push_back(made[i]);
    }
  }

  void add_output(int field, const Margins& margins, bool is_in_place) {
    if (versions_[field] >= 0 && !pass_.nodes[versions_[field]].is_source()) {
      const int number = slot(field, !is_in_place);
      pass_.slots[number].is_output = true;
      pass_.outputs.push_back({versions_[field], number, margins});
    }
  }

  Pass finish() {
    trim_margins(pass_);
    tidy(pass_);
    for (const Node& node : pass_.nodes) {
      require_whole(node.is_source() ? node.slot : -1);
    }
    for (const Output& output : pass_.outputs) {
      require_whole(output.margins == Margins() ? output.slot : -1);
    }
    return std::move(pass_);
  }

 private:
  void require_whole(int number) const {
    const Field* field = number >= 0 ? &chain_.fields[pass_.slots[number].field] : nullptr;
    if (field != nullptr && !field->covers) {
      throw Obstacle(cat('\'', field->pointer->name, "' is smaller than the grid"));
    }
  }

  int slot(int field, bool is_new) {
    const auto known = std::ranges::find(pass_.slots, field, &Slot::field);
    if (!is_new && known != pass_.slots.end()) {
      return static_cast<int>(known - pass_.slots.begin());
    }
    const Extents& strides = chain_.fields[field].strides;
    const auto alike = std::ranges::find_if(pass_.slots, [&](const Slot& other) {
      return chain_.fields[other.field].strides == strides;
    });
    pass_.slots.push_back({.field = field,
                           .type = chain_.fields[field].type(),
                           .layout = static_cast<int>(alike - pass_.slots.begin()),
                           .varies = {strides[kZ] != 0, strides[kY] != 0, strides[kX] != 0}});
    return static_cast<int>(pass_.slots.size()) - 1;
  }

  int version(int field) {
    if (versions_[field] < 0) {
      versions_[field] = static_cast<int>(pass_.nodes.size());
      pass_.nodes.push_back({chain_.fields[field].type(), slot(field, false)});
    }
    return versions_[field];
  }

  const Chain& chain_;
  Pass pass_;
  std::vector<int> versions_;  // each field's latest node
};

bool has_whole_vectors(const Field& field, const Grid& grid) {
  constexpr int64_t kVectorBytes = 16;
  const int64_t elements = field.strides[kZ] | field.strides[kY] | grid.extents[kX];
  return field.covers && grid.rank > 1 &&
         (field.origin | field.alignment | elements * size_of(field.type())) % kVectorBytes == 0;
}

std::string text_of(const Margins& margins) {
  std::string text;
  for (const int d : kDimensions) {
    text += cat(' ', margins.low[d], ':', margins.high[d]);
  }
  return text;
}

}  // namespace

std::vector<Term> Pass::taps(int node) const {
  std::vector<Term> found;
  if (!nodes[node].is_source()) {
    found = terms.leaves(nodes[node].value, TermKind::Tap);
  }
  if (nodes[node].outside >= 0) {
    found.push_back({TermKind::Tap, nodes[node].type, nodes[node].outside});
  }
  return found;
}

Margins Pass::edges(int node) const {
  Margins deepest = nodes[node].margins;
  if (!nodes[node].is_source()) {
    for (const Term& edge : terms.leaves(nodes[node].value, TermKind::Edge)) {
      int& depth = (edge.amount > 0 ? deepest.low : deepest.high)[edge.subject];
      depth = std::max(depth, static_cast<int>(std::abs(edge.amount)));
    }
  }
  return deepest;
}

Margins Pass::edges() const {
  Margins deepest;
  for (int node = 0; node < std::ssize(nodes); node++) {
    deepest = greatest(deepest, edges(node));
  }
  for (const Output& output : outputs) {
    deepest = greatest(deepest, output.margins);
  }
  return deepest;
}

std::string Pass::text() const {
  const auto flags = [](const std::array<bool, 3>& set) {
    return cat(int{set[kZ]}, int{set[kY]}, int{set[kX]});
  };
  std::string text = cat("rank ", rank, " wraps ", flags(wraps), " inputs");
  for (const Type type : inputs) {
    text += cat(' ', name_of(type));
  }
  for (const Slot& slot : slots) {
    text += cat("\nslot ", name_of(slot.type), ' ', slot.layout, ' ', flags(slot.varies));
  }
  for (const Node& node : nodes) {
    text += cat("\nnode ", node.slot, ' ', node.outside, text_of(node.margins), ' ',
                node.is_source() ? "" : terms.text(node.value));
  }
  for (const Output& output : outputs) {
    text += cat("\noutput ", output.node, ' ', output.slot, text_of(output.margins));
  }
  return text;
}

Pass make_single_pass(const Chain& chain) {
  PassBuilder builder(chain);
  builder.add_sweep(0);
  for (const Update& update : chain.sweeps[0]) {
    // Storing an edge's vector whole is worth loading the cells that stay, if it has many cells.
    Margins margins = update.margins;
    const Field& field = chain.fields[update.field];
    if (size_of(field.type()) <= 4 && has_whole_vectors(field, chain.grid)) {
      margins.low[kX] = margins.high[kX] = 0;
    }
    builder.add_output(update.field, margins, true);
  }
  return builder.finish();
}

Pass make_pass(const Chain& chain, size_t first, size_t count, const std::vector<bool>& wanted) {
  PassBuilder builder(chain);
  for (size_t i = 0; i < count; i++) {
    builder.add_sweep((first + i) % chain.sweeps.size());
  }
  for (int field = 0; field < std::ssize(wanted); field++) {
    if (wanted[field]) {
      builder.add_output(field, {}, false);
    }
  }
  return builder.finish();
}

// Numbering by first use makes the result the same for sweeps that differ only in their arrays.
void tidy(Pass& pass) {
  Pass made{pass.rank, pass.wraps, pass.inputs};
  std::vector<int> nodes(pass.nodes.size(), -1);
  std::vector<int> slots(pass.slots.size(), -1);
  std::map<int, int> layouts;
  const auto keep_slot = [&](int number) {
    if (slots[number] < 0) {
      slots[number] = static_cast<int>(made.slots.size());
      made.slots.push_back(pass.slots[number]);
      made.slots.back().layout =
          layouts.try_emplace(pass.slots[number].layout, slots[number]).first->second;
    }
    return slots[number];
  };
  const std::function<int(int)> keep = [&](int number) {
    if (nodes[number] >= 0) {
      return nodes[number];
    }
    Node node = pass.nodes[number];
    if (node.is_source()) {
      node.slot = keep_slot(node.slot);
    } else {
      node.value = made.terms.import(pass.terms, node.value, [&](Term leaf) {
        leaf.subject = leaf.kind == TermKind::Tap      ? keep(leaf.subject)
                       : leaf.kind == TermKind::Weight ? keep_slot(leaf.subject)
                                                       : leaf.subject;
        return made.terms.add(leaf);
      });
      node.outside = node.outside >= 0 ? keep(node.outside) : -1;
    }
    made.nodes.push_back(node);
    return nodes[number] = static_cast<int>(made.nodes.size()) - 1;
  };
  std::ranges::stable_sort(pass.outputs, {}, &Output::node);
  for (const Output& output : pass.outputs) {
    const int node = keep(output.node);
    made.outputs.push_back({node, keep_slot(output.slot), output.margins});
  }
  pass = std::move(made);
}

}  // namespace pp::compiler::stencil
