#include "stencil/time_loop.hpp"

#include <algorithm>

namespace pp::compiler::stencil {
namespace {

Sweep recognise_call(const Call& call) {
  try {
    return recognise(*call.nest, *call.arguments, *call.facts);
  } catch (const Obstacle& obstacle) {
    throw Obstacle(
        cat("the loop at line ", call.nest->position.line, " is no stencil: ", obstacle.what()));
  }
}

}  // namespace

TimeLoop::TimeLoop(const std::vector<Call>& calls)
    : position_(calls[0].nest->position),
      rounds_(compose(calls), calls[0].nest->fp == PP_FP_REORDER) {}

Chain TimeLoop::compose(const std::vector<Call>& calls) {
  std::vector<Sweep> sweeps;
  std::ranges::transform(calls, std::back_inserter(sweeps), recognise_call);
  std::vector<Member> members;
  std::vector<Type> types;
  std::map<int, int> inputs;  // by the calls' numbers for their values
  for (int number = 0; number < std::ssize(calls); number++) {
    const Sweep& sweep = sweeps[number];
    Member& member =
        members.emplace_back(Member{&sweep, calls[number].bindings, calls[number].values});
    for (const Store& store : sweep.stores) {
      for (const Term& input : sweep.terms.leaves(store.value, TermKind::Input)) {
        const auto [entry, is_new] =
            inputs.try_emplace(calls[number].values[input.subject], types.size());
        member.inputs[input.subject] = entry->second;
        if (is_new) {
          types.push_back(input.type);
          sources_.push_back({.call = number, .index = input.subject});
        }
      }
    }
  }
  Chain chain = make_chain(members, std::move(types));
  std::map<std::pair<int, int64_t>, int> weights;
  const auto as_input = [&](const Term& leaf) {
    if (leaf.kind != TermKind::Weight) {
      return chain.terms.add(leaf);
    }
    const auto [entry, is_new] = weights.try_emplace({leaf.subject, leaf.amount}, sources_.size());
    if (is_new) {
      chain.inputs.push_back(leaf.type);
      sources_.push_back({.table = leaf.subject, .index = leaf.amount});
    }
    return chain.terms.add({TermKind::Input, leaf.type, entry->second});
  };
  for (std::vector<Update>& sweep : chain.sweeps) {
    for (Update& update : sweep) {
      update.value = chain.terms.import(chain.terms, update.value, as_input);
    }
  }
  if (chain.grid.cells() < kFewestCells) {
    throw Obstacle("the grid is too small to gain");
  }
  return chain;
}

}  // namespace pp::compiler::stencil
