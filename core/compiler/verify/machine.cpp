#include "verify/machine.hpp"

#include <algorithm>

#include "ir/arithmetic.hpp"
#include "ir/math.hpp"

namespace pp::compiler::checking {
namespace {

// Local arrays compare as if they lay far apart, above all others.
constexpr int64_t kLocalAddresses = int64_t{1} << 62;
constexpr int64_t kLocalSpacing = int64_t{1} << 40;

}  // namespace

Machine::Machine(Code& code, Snapshot& snapshot, pp_fp_mode fp, Progress& progress)
    : code_(code),
      snapshot_(snapshot),
      fp_(fp),
      progress_(progress),
      races_(code.sites()),
      scalars_(snapshot.scalars),
      places_(snapshot.places),
      objects_(snapshot.objects) {
  for (int area = 0; area < snapshot.count_areas(); area++) {
    shadows_.emplace_back(snapshot.size_of_area(area));
  }
  for (const int slot : code.written()) {
    if (const int object = places_[slot].object; object >= 0 && objects_[object].area >= 0) {
      shadows_[objects_[object].area].is_written = true;
    }
  }
}

void Machine::run() {
  run(code_.steps());
}

Sighting Machine::find(Stamp access) {
  sought_time_ = access.time();
  try {
    run();
  } catch (const Sighting& sighting) {
    return sighting;
  }
  throw InternalError("the reference did not repeat itself");
}

std::pair<const Stmt*, uint64_t> Machine::first_to_assign(int slot) const {
  for (const auto& entry : finished_) {
    if (std::ranges::count(code_.effects_of(*entry.first).variables, slot) != 0) {
      return entry;
    }
  }
  return {finished_.empty() ? code_.steps().front().stmt : finished_.back().first, time_};
}

Value Machine::evaluate(const Term& term) {
  const ExprNode& node = *term.node;
  switch (node.op) {
  case Op::Constant:
    return {node.value};
  case Op::Read:
    if (term.site >= 0) {
      note_scalar(term.site, term.slot, nullptr);
    }
    return scalars_[term.slot];
  case Op::Load:
    return load(term.site, places_[term.slot], evaluate(term.operands[0]));
  case Op::Address: {
    const Place place = place_of(term);
    const int64_t start = place.object < 0 ? 0 : objects_[place.object].address;
    return {{.i = Pointer{.offset = start}.moved(place.offset, 1).offset},
            place.is_open ? kUnknown : 0};
  }
  case Op::Cast:
  case Op::ExactCast: {
    const Value operand = evaluate(term.operands[0]);
    const Type from = node.operands[0]->type;
    const Scalar result = convert(operand.scalar, from, node.type);
    return is_exact(operand) ? Value{result} : bound_cast(from, node.type, result, operand, fp_);
  }
  case Op::Negate:
  case Op::BitNot:
  case Op::Not: {
    Value value = evaluate(term.operands[0]);
    value.scalar = apply_unary(node.op, node.type, value.scalar);
    return value;
  }
  case Op::And:
  case Op::Or:
  case Op::Select: {
    const Value condition = evaluate(term.operands[0]);
    if (condition.error > 0) {
      return choose_in_doubt(term, condition);
    }
    const bool holds = condition.scalar.i != 0;
    if (node.op == Op::Select) {
      return evaluate(term.operands[holds ? 1 : 2]);
    }
    return holds == (node.op == Op::And) ? evaluate(term.operands[1]) : condition;
  }
  case Op::Call: {
    Value arguments[3];
    std::ranges::transform(term.operands, arguments, [&](const Term& t) { return evaluate(t); });
    return bound_call(*node.function, term.ulps, arguments);
  }
  case Op::Checked:
  case Op::Group:
  case Op::Lane:
  case Op::Shuffle:
  case Op::Neighbour:
    throw InternalError("a device-level expression in the reference");
  default:
    return evaluate_binary(term);
  }
}

Value Machine::evaluate_binary(const Term& term) {
  const ExprNode& node = *term.node;
  const ExprNode& first = *node.operands[0];
  const Value left = evaluate(term.operands[0]);
  const Value right = evaluate(term.operands[1]);
  if (node.op == Op::Distance) {
    const auto bytes = static_cast<int64_t>(left.scalar.u - right.scalar.u);
    return {{.i = bytes / size_of(first.type)}, left.error + right.error};
  }
  const Type type = first.op == Op::Address ? Type::I64 : first.type;
  const std::optional<Scalar> result = apply_binary(node.op, type, left.scalar, right.scalar);
  if (!result) {
    if (speculations_ > 0) {
      throw Abandon();
    }
    throw Fault{sight(-1, {}, 0), "integer division by zero", node.position};
  }
  if (!is_float(type) && left.error == 0 && right.error == 0) {
    return {*result};
  }
  // `x != x` asks for a NaN, however inexact x is.
  if (is_comparison(node.op) && left.error < kUnknown && same(node.operands[0], node.operands[1])) {
    return {*result};
  }
  return bound_binary(node.op, type, *result, left, right, fp_);
}

Place Machine::place_of(const Term& address) {
  const Value index = evaluate(address.operands[0]);
  Place place = address.slot < 0 ? Place() : places_[address.slot];
  place.offset =
      Pointer{.offset = place.offset}.moved(index.scalar.i, size_of(address.node->type)).offset;
  place.is_open = place.is_open || index.error > 0;
  return place;
}

bool Machine::run(const std::vector<Step>& steps) {
  for (const Step& step : steps) {
    switch (step.stmt->kind) {
    case StmtKind::Assign:
      assign(step);
      break;
    case StmtKind::Store: {
      const Value index = evaluate(step.index);
      store(step.site, places_[step.slot], index, evaluate(step.value));
      break;
    }
    case StmtKind::Atomic:
      run_atomic(step);
      break;
    case StmtKind::If: {
      const Value condition = evaluate(step.value);
      if (condition.error > 0 ? !branch_in_doubt(step, condition)
                              : !run(condition.scalar.i != 0 ? step.body : step.otherwise)) {
        return false;
      }
      break;
    }
    case StmtKind::For:
    case StmtKind::While:
      run_loop(step);
      break;
    case StmtKind::Break:
      return false;
    case StmtKind::Declare:
      declare(step);
      break;
    default:
      throw InternalError("a statement that no device runs is in a verified loop");
    }
  }
  return true;
}

void Machine::assign(const Step& step) {
  if (step.stmt->variable->is_pointer) {
    places_[step.slot] = place_of(step.value);
    return;
  }
  const Value value = evaluate(step.value);
  if (step.site >= 0) {
    note_scalar(step.site, step.slot, &value);
  }
  scalars_[step.slot] = value;
}

void Machine::run_loop(const Step& step) {
  const Stmt& loop = *step.stmt;
  const bool is_counted = loop.kind == StmtKind::For;
  const Value count = is_counted ? evaluate(step.value) : Value{{.i = -1}};
  const bool is_marked = step.promises && speculations_ == 0;
  const bool is_parallel = is_marked && step.promises->is_independent &&
                           (!loop.promise || evaluate(step.promise).scalar.i != 0);
  const std::vector<int> sums = is_marked ? enter_marked_loop(step) : std::vector<int>();
  if (is_parallel) {
    races_.enter_loop(step, time_ + 1);
  }
  const bool is_outermost = frames_.empty();
  frames_.push_back({&loop, 0, count.error > 0});
  for (int64_t trip = 0; !is_counted || trip < count.scalar.i; trip++) {
    frames_.back().trip = trip;
    if (is_counted) {
      scalars_[step.slot] = {{.i = trip}};
    }
    if (is_parallel) {
      races_.begin_iteration(time_ + 1);
    }
    if (is_outermost) {
      progress_.begin_trip(loop, trip, count.scalar.i);
    }
    spend();
    if (!run(step.body)) {
      break;
    }
  }
  if (frames_.back().has_doubtful_exit) {
    forget(loop);
  }
  frames_.pop_back();
  if (is_parallel) {
    races_.leave_loop();
  }
  for (const int slot : sums) {
    close_sum(scalars_[slot], code_.variables()[slot]->type);
  }
  if (is_marked && --marked_loops_ == 0) {
    reduced_roots_.clear();
  }
  if (is_outermost) {
    finished_.emplace_back(&loop, time_);
  }
}

// Gives the sums that it opened.
std::vector<int> Machine::enter_marked_loop(const Step& step) {
  if (marked_loops_++ == 0) {
    for (size_t slot = 0; slot < places_.size(); slot++) {
      places_[slot].root = static_cast<int>(slot);
    }
    reduced_roots_ = step.sections;
  }
  std::vector<int> opened;
  for (const int slot : step.sums) {
    if (scalars_[slot].sum.terms == 0) {
      open_sum(scalars_[slot]);
      opened.push_back(slot);
    }
  }
  return opened;
}

void Machine::run_atomic(const Step& step) {
  const Stmt& stmt = *step.stmt;
  const Site& site = code_.sites()[step.site];
  const Value index = stmt.index ? evaluate(step.index) : Value();
  Value old;
  if (stmt.index) {
    old = load(step.site, places_[step.slot], index);
  } else {
    note_scalar(step.site, step.slot, nullptr);
    old = scalars_[step.slot];
  }
  if (marked_loops_ > 0 && is_float(site.type) && site.is_update) {
    open_sum(old, true);
  }
  scalars_[step.old] = old;
  if (stmt.value) {
    Value value = evaluate(step.value);
    if (const Stamp other = latest_atomic(step, index); races_.is_concurrent(other)) {
      const Site& earlier = code_.sites()[other.site()];
      const bool commutes = site.combine && site.combine == earlier.combine;
      const bool repeats =
          !site.is_update && !earlier.is_update && old.error == 0 && old.scalar.u == value.scalar.u;
      value.error = commutes || repeats ? value.error : kUnknown;
    }
    if (stmt.index) {
      store(step.site, places_[step.slot], index, value);
    } else {
      note_scalar(step.site, step.slot, &value);
      scalars_[step.slot] = value;
    }
  }
  if (races_.is_active()) {
    const bool is_ticket =
        site.combine == Combine::Add && is_integer(site.type) && old.error == 0 && doubt_ == 0;
    const int64_t element = stmt.index ? places_[step.slot].offset + index.scalar.i : 0;
    scalars_[step.old] = {old.scalar, kUnknown, is_ticket, 0, static_cast<uint32_t>(element)};
  }
}

void Machine::declare(const Step& step) {
  const Variable& variable = step.stmt->variable;
  const int64_t length = std::max<int64_t>(evaluate(step.value).scalar.i, 0);
  const int64_t size = Pointer().moved(length, size_of(variable->type)).offset;
  if (size >= kLocalSpacing) {
    if (speculations_ > 0) {
      throw Abandon();
    }
    throw Fault{sight(-1, {}, 0), cat('\'', variable->name, "' is too large"), step.stmt->position};
  }
  const auto [entry, is_new] = locals_.emplace(step.stmt, static_cast<int>(objects_.size()));
  if (is_new) {
    Object& object = objects_.emplace_back(describe_object(variable, size));
    object.address = kLocalAddresses + std::ssize(locals_) * kLocalSpacing;
    object.area = static_cast<int>(shadows_.size());
    shadows_.emplace_back();
  }
  Object& object = objects_[entry->second];
  object.size = size;
  shadows_[object.area] = Shadow(size);
  shadows_[object.area].is_written = true;
  places_[step.slot] = {entry->second, step.slot};
}

}  // namespace pp::compiler::checking
