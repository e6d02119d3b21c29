#include "frontend/macro_trace.hpp"

namespace pp::compiler::frontend {
namespace {

// Of a longer chain, the outermost macros and the innermost one are shown.
constexpr size_t kMaxSteps = 8;

}  // namespace

void MacroTrace::expand(std::string name, const TextPlace& definition, const TextPlace& call) {
  Expansion expansion{std::move(name)};
  if (const Expansion* outer = expansion_at(call)) {
    expansion.depth = outer->depth + 1;
    expansion.call = expansion.depth < kMaxSteps ? step_at(call) : outer->call;
  }
  expansions_.try_emplace({definition.file, definition.line}, std::move(expansion));
}

size_t MacroTrace::trace(const TextPlace& place) {
  std::shared_ptr<const MacroStep> step = step_at(place);
  if (!step) {
    return kUntraced;
  }
  traces_.push_back(std::move(step));
  return traces_.size() - 1;
}

Position MacroTrace::position(const TextPlace& place, size_t trace) const {
  Position position = (*sources_)[place.file].position(place.line, place.column);
  if (trace != kUntraced) {
    position.provenance = std::make_shared<const Provenance>(
        Provenance{position.provenance->file, traces_.at(trace)});
  }
  return position;
}

const MacroTrace::Expansion* MacroTrace::expansion_at(const TextPlace& place) const {
  const auto found = expansions_.find({place.file, place.line});
  return found == expansions_.end() ? nullptr : &found->second;
}

std::shared_ptr<const MacroStep> MacroTrace::step_at(const TextPlace& place) const {
  const Expansion* expansion = expansion_at(place);
  if (expansion == nullptr) {
    return nullptr;
  }
  if (sources_->is_built_in(place.file)) {
    return expansion->call;
  }
  return std::make_shared<const MacroStep>(
      MacroStep{expansion->name, position(place), expansion->call});
}

}  // namespace pp::compiler::frontend
