#include "stencil/rounds.hpp"

#include <algorithm>

#include "stencil/stages.hpp"

namespace pp::compiler::stencil {
namespace {

bool fills(const Update& update, const Field& field, const Grid& grid) {
  return std::ranges::all_of(kDimensions, [&](int d) {
    return update.margins.low[d] == field.written.low[d] &&
           update.margins.high[d] == grid.extents[d] - field.written.high[d];
  });
}

// How many sweeps from `first` on it takes to overwrite the field; 0 if one reads it before that.
size_t count_to_overwrite(const Chain& chain, size_t first, int field) {
  for (size_t count = 1; count <= chain.sweeps.size(); count++) {
    const size_t sweep = (first + count - 1) % chain.sweeps.size();
    const Update* update = chain.find_update(sweep, field);
    if (chain.reads(sweep, field) || update != nullptr) {
      return !chain.reads(sweep, field) && fills(*update, chain.fields[field], chain.grid) ? count
                                                                                           : 0;
    }
  }
  return 0;
}

}  // namespace

Prepared prepare_pass(Pass pass, bool accumulates, bool may_reorder) {
  fuse_stages(pass);
  if (accumulates) {
    accumulate_planes(pass, may_reorder);
  }
  Pipeline pipeline = make_pipeline(pass);
  std::string text = pass.text();
  return {std::move(pass), std::move(pipeline), std::move(text)};
}

Rounds::Rounds(Chain chain, bool may_reorder)
    : chain_(std::move(chain)), may_reorder_(may_reorder) {
  if (!chain_.has_neighbours()) {
    throw Obstacle("its loops read no neighbouring cell");
  }
  const size_t count = chain_.sweeps.size();
  std::vector<std::string> outlines;
  for (size_t sweep = 0; sweep < count; sweep++) {
    outlines.push_back(outline(sweep));
    std::vector<size_t>& counts = sweeps_to_overwrite_.emplace_back();
    for (int field = 0; field < std::ssize(chain_.fields); field++) {
      counts.push_back(count_to_overwrite(chain_, sweep, field));
    }
  }
  while (count % length_ != 0 || !std::equal(outlines.begin() + static_cast<ptrdiff_t>(length_),
                                             outlines.end(), outlines.begin())) {
    length_++;
  }
  // Steps begin where the least has to pass through memory.
  const auto load = [&](size_t sweep) {
    const std::vector<bool> live = live_at(sweep);
    size_t total = 0;
    for (size_t field = 0; field < live.size(); field++) {
      total += !live[field] ? 0 : chain_.fields[field].pointer->is_scratch ? live.size() : 1;
    }
    return total;
  };
  for (size_t sweep = 1; sweep < length_; sweep++) {
    first_ = load(sweep) < load(first_) ? sweep : first_;
  }
  for (int step = 0; step < steps_per_round(); step++) {
    if (pass(step, 1, false).pass.outputs.empty()) {
      throw Obstacle("no step uses what the one before it gave");
    }
  }
}

std::vector<bool> Rounds::live_at(size_t sweep) const {
  std::vector<bool> live;
  for (int field = 0; field < std::ssize(chain_.fields); field++) {
    live.push_back(sweeps_to_overwrite_[sweep][field] == 0 && is_written(field));
  }
  return live;
}

// Equal for sweeps that differ only in their arrays.
std::string Rounds::outline(size_t sweep) const {
  Terms terms;
  std::string text;
  for (const Update& update : chain_.sweeps[sweep]) {
    text += terms.text(terms.import(chain_.terms, update.value, [&](Term leaf) {
      leaf.subject = leaf.kind == TermKind::Tap ? 0 : leaf.subject;
      return terms.add(leaf);
    }));
  }
  const bool is_of_scratch = std::ranges::any_of(
      chain_.fields, [](const Field& field) { return field.pointer->is_scratch; });
  return is_of_scratch ? cat(sweep) : text;
}

// A stencil file's step ends by copying from its scratch arrays. So if all of them are both written
// and read, these are whole steps, and no later launch expects anything in them.
bool Rounds::drops_scratch() const {
  return std::ranges::all_of(chain_.fields, [](const Field& field) {
    return !field.pointer->is_scratch || (field.is_read && !field.written.is_empty());
  });
}

size_t Rounds::count_tail(int step) const {
  size_t tail = 0;
  for (int field = 0; field < std::ssize(chain_.fields); field++) {
    if (!chain_.fields[field].pointer->is_scratch || !drops_scratch()) {
      tail = std::max(tail, sweeps_to_overwrite_[sweep_of(step)][field]);
    }
  }
  return tail;
}

const Prepared& Rounds::pass(int step, int depth, bool accumulates) const {
  const std::tuple key(step % steps_per_round(), depth, accumulates);
  const std::lock_guard lock(mutex_);
  if (!passes_.contains(key)) {
    Pass made = make_pass(chain_, sweep_of(step), depth * length_, live_at(sweep_of(step + depth)));
    passes_[key] = made.outputs.empty() ? Prepared()
                                        : prepare_pass(std::move(made), accumulates, may_reorder_);
  }
  return passes_.at(key);
}

}  // namespace pp::compiler::stencil
