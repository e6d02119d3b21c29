#include "exec/shapes.hpp"

#include <algorithm>
#include <atomic>

#include "analysis/spans.hpp"
#include "restructure/course.hpp"
#include "stencil/job.hpp"

namespace pp::compiler {
namespace {

constexpr size_t kRememberedShapes = 16;

// An input that has taken so many values in turn is likely to be a loop's counter.
constexpr size_t kStepsBeforeSpan = 3;
constexpr int kMaxRefusedSpans = 4;

void describe_touches(const Nest& nest, Shape& shape) {
  for (const BindingFacts& binding : shape.facts.bindings) {
    shape.touches.push_back({static_cast<uint64_t>(binding.bytes.low),
                             static_cast<uint64_t>(binding.bytes.size()), binding.access});
  }
  const bool is_prepared =
      shape.has_checks || std::ranges::any_of(nest.results, &Result::starts_from_host);
  const size_t slots = is_prepared || !nest.results.empty() ? nest.results.size() + 1 : 0;
  shape.touches.back() = {0, slots * kSlotBytes,
                          is_prepared ? PP_ACCESS_READ_WRITE : PP_ACCESS_DISCARD};
}

// Each launch reads all that the span does, so that they are alike and can be replayed. But it must
// not claim to store what it does not.
void touch_span(const Nest& nest, Shape& shape) {
  const InputSpan& span = shape.arguments.span;
  for (int binding = 0; span.input && binding < nest.results_binding; binding++) {
    const Interval first = bytes_at(nest, shape.arguments, shape.facts, binding, span.low);
    const Interval last = bytes_at(nest, shape.arguments, shape.facts, binding, span.high);
    BindingFacts& known = shape.facts.bindings[binding];
    if (known.access == PP_ACCESS_READ || (first.contains(last) && last.contains(first))) {
      known.bytes = hull(first, last);
    } else {
      shape.moving_bindings.push_back(binding);
    }
  }
}

// Its code loads whole rows and planes, with corners that the nest may not touch.
void find_stencil(const Nest& nest, Shape& shape) {
  constexpr double kFewestCells = 1 << 15;
  const double cells = stencil::count_stencil_cells(nest, shape.facts);
  shape.reads_neighbours = cells > 0 || stencil::reads_shifted(nest, shape.facts);
  if (cells < kFewestCells) {
    return;
  }
  try {
    shape.stencil = std::make_shared<stencil::Single>(
        stencil::recognise(nest, shape.arguments, shape.facts), nest);
  } catch (const stencil::Obstacle&) {
    return;  // The general schedules serve.
  }
  const stencil::Pass& pass = shape.stencil->pass(false).pass;
  for (const stencil::Node& node : pass.nodes) {
    if (!node.is_source()) {
      continue;
    }
    const stencil::Field& field = shape.stencil->chain().fields[pass.slots[node.slot].field];
    BindingFacts& binding = shape.facts.bindings[field.binding];
    binding.bytes = hull(binding.bytes, field.bytes());
    binding.access = binding.access == PP_ACCESS_DISCARD ? PP_ACCESS_READ_WRITE : binding.access;
  }
}

std::shared_ptr<const Shape> narrow(const Nest& nest, const std::shared_ptr<const Shape>& shape,
                                    const std::vector<Scalar>& inputs) {
  if (shape->moving_bindings.empty()) {
    return shape;
  }
  const auto input = std::ranges::find(nest.inputs, shape->arguments.span.input, &Input::variable);
  auto own = std::make_shared<Shape>(*shape);
  for (const int binding : shape->moving_bindings) {
    const Interval bytes = bytes_at(nest, shape->arguments, shape->facts, binding,
                                    inputs[input - nest.inputs.begin()].i);
    own->touches[binding].offset = static_cast<uint64_t>(bytes.low);
    own->touches[binding].size = static_cast<uint64_t>(bytes.size());
  }
  return own;
}

}  // namespace

Shapes::Shapes(const Nest& nest, bool is_slice)
    : nest_(nest), is_slice_(is_slice), arrangements_(list_arrangements(nest)) {
  for (size_t i = 0; i < nest_.inputs.size(); i++) {
    if (nest_.shape_inputs.contains(nest_.inputs[i].variable)) {
      shape_inputs_.push_back(i);
    }
  }
}

bool Shapes::matches(const Shape& shape, const std::vector<Scalar>& inputs) const {
  const InputSpan& span = shape.arguments.span;
  return std::ranges::equal(shape.key, shape_inputs_, [&](int64_t known, size_t number) {
    const int64_t value = inputs[number].i;
    return value == known ||
           (nest_.inputs[number].variable == span.input && value >= span.low && value <= span.high);
  });
}

// A floating reduction must round alike in every call, whichever shapes came before.
void Shapes::try_span(Shape& shape) {
  if (spans_refused_ >= kMaxRefusedSpans || shapes_.size() < kStepsBeforeSpan ||
      nest_.is_cautious || may_regroup(nest_)) {
    return;
  }
  for (size_t place = 0; place < shape.key.size(); place++) {
    std::vector<int64_t> earlier;
    for (const std::shared_ptr<const Shape>& other : shapes_) {
      std::vector<int64_t> key = other->key;
      key[place] = shape.key[place];
      if (key == shape.key && other->arguments.arrays == shape.arguments.arrays) {
        earlier.push_back(other->key[place]);
      }
    }
    const Variable& input = nest_.inputs[shape_inputs_[place]].variable;
    if (earlier.size() >= kStepsBeforeSpan && only_offsets_indices(nest_, input)) {
      const bool is_rising = shape.key[place] > earlier[0];
      spans_refused_ +=
          extend_to_span(nest_, input, is_rising, shape.arguments, shape.facts) ? 0 : 1;
      return;
    }
  }
}

std::shared_ptr<const Shape> Shapes::find(const std::vector<Scalar>& inputs,
                                          const std::vector<ArrayArgument>& arrays,
                                          const Doubts& doubts, bool may_span) const {
  for (const std::shared_ptr<const Shape>& shape : shapes_) {
    if (matches(*shape, inputs) && shape->arguments.arrays == arrays && shape->doubts == doubts &&
        (may_span || !shape->arguments.span.input)) {
      return narrow(nest_, shape, inputs);
    }
  }
  return nullptr;
}

Shape Shapes::analyse(const std::vector<Scalar>& inputs, const std::vector<ArrayArgument>& arrays,
                      const Doubts& doubts, bool may_span) {
  static std::atomic<uint64_t> shapes_made = 0;
  Shape shape;
  shape.id = ++shapes_made;
  shape.arguments.arrays = arrays;
  for (const size_t number : shape_inputs_) {
    shape.key.push_back(inputs[number].i);
    shape.arguments.scalars[nest_.inputs[number].variable.get()] = inputs[number];
  }
  shape.facts = find_facts(nest_, shape.arguments);
  if (may_span) {
    try_span(shape);
  }
  touch_span(nest_, shape);
  shape.doubts = doubts;
  apply_doubts(doubts, shape.facts);
  shape.has_checks = needs_checks(shape.facts);
  shape.arranged = prove_arrangement(arrangements_, nest_, shape.arguments, shape.facts);
  if (!is_slice_) {
    find_stencil(nest_, shape);
  }
  return shape;
}

std::shared_ptr<const Shape> Shapes::add(Shape shape) {
  describe_touches(nest_, shape);
  shapes_.push_front(std::make_shared<const Shape>(std::move(shape)));
  shapes_.resize(std::min(shapes_.size(), kRememberedShapes));
  return shapes_.front();
}

}  // namespace pp::compiler
