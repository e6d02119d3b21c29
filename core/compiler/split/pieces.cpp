#include "split/pieces.hpp"

#include "emit/unit.hpp"
#include "exec/refusal.hpp"
#include "ir/arithmetic.hpp"

namespace pp::compiler::split {
namespace {

constexpr size_t kMostPieces = 3;  // of a member

bool conflicts(const Whole& whole, const Piece& piece, int member, const std::vector<Move>& moves) {
  return std::ranges::any_of(piece.touches, [&](const pp_piece_touch& each) {
    const pp_view view = whole.view(each.argument, each.touch);
    return std::ranges::any_of(moves, [&](const Move& move) {
      return move.from != move.to && (move.to == member || each.touch.access != PP_ACCESS_READ) &&
             overlaps(view, move.target);
    });
  });
}

// Folds one piece's results into those of the trips before it.
void merge_into(const Nest& nest, std::span<uint64_t> total, std::span<const uint64_t> later) {
  Values values;
  std::unordered_map<Variable, Expr> others;
  for (size_t i = 0; i < nest.results.size(); i++) {
    const Variable& variable = nest.results[i].variable;
    values[variable.get()] = load_scalar(&total[i + 1], variable->type);
    others[variable] = constant(variable->type, load_scalar(&later[i + 1], variable->type));
  }
  std::vector<Expr> operands;
  for (const Variable& variable : variables_of(nest.accumulators)) {
    operands.push_back(others.at(variable));
  }
  for (const Stmt& stmt : merge(nest.accumulators, operands)) {
    const std::optional<Scalar> value = try_evaluate(stmt.value, values);
    if (!value) {
      throw InternalError("a reduction's results cannot be merged");
    }
    values[stmt.variable.get()] = *value;
  }
  for (size_t i = 0; i < nest.results.size(); i++) {
    const Variable& variable = nest.results[i].variable;
    store_scalar(&total[i + 1], variable->type, values[variable.get()]);
  }
}

}  // namespace

std::string describe_part(const Team& team, const char* items, const Range& part, int64_t count) {
  return cat("split among ", team.size(), team.ranks().table() != nullptr ? " rank" : " device",
             team.size() == 1 ? "" : "s", ": this one has ", items, ' ', part.begin, " to ",
             part.end - 1, " of ", count);
}

void Pieces::launch(const Whole& whole, const Division& division) {
  std::vector<Move> moves;
  std::vector<Move> to_hosts;
  for (int member = 0; member < team_.size(); member++) {
    for (const Piece& piece : division.pieces[member]) {
      for (const auto& [argument, touch] : piece.touches) {
        if (touch.access != PP_ACCESS_DISCARD) {
          traffic_.plan(member, whole.view(argument, touch), piece.is_on_host ? to_hosts : moves);
        }
      }
    }
  }
  const auto launch_those = [&](int member, bool that_are_early) {
    const std::vector<Piece>& pieces = division.pieces[member];
    for (size_t number = 0; number < pieces.size(); number++) {
      if ((pieces[number].is_interior && !conflicts(whole, pieces[number], member, moves)) ==
          that_are_early) {
        launch_piece(whole, division, member, number);
      }
    }
  };

  for (const int member : team_.own()) {
    reserve(whole, division, member);
  }
  traffic_.deliver(to_hosts);
  traffic_.overlap(moves, [&](int member) { launch_those(member, true); });
  for (const int member : team_.own()) {
    launch_those(member, false);
  }

  for (int member = 0; member < team_.size(); member++) {
    for (const Piece& piece : division.pieces[member]) {
      for (const auto& [argument, touch] : piece.touches) {
        if (touch.access != PP_ACCESS_READ) {
          traffic_.wrote(member, whole.view(argument, touch));
        }
      }
    }
  }
  if (whole.shape.touches.back().size > 0) {
    merge_results(whole, division);
  }
}

// Otherwise each piece would widen the windows, and copy them.
void Pieces::reserve(const Whole& whole, const Division& division, int member) const {
  for (const auto& [argument, bytes] : find_windows(division.pieces[member])) {
    if (const pp_status status = pp_buffer_reserve(
            view_of(whole.desc.arguments[argument].buffer, bytes), team_.device(member));
        status != PP_OK) {
      raise_launch_failure(status, whole.kernel.nest());
    }
  }
}

void Pieces::launch_piece(const Whole& whole, const Division& division, int member, size_t number) {
  const Piece& piece = division.pieces[member][number];
  Kernel& slice = whole.kernel.slice();
  std::vector<Scalar> inputs = whole.inputs();
  std::vector<uint64_t> slots(inputs.size());
  std::copy_n(static_cast<const uint64_t*>(whole.desc.scalars), slots.size(), slots.begin());
  for (const int64_t value : {piece.trips.begin, piece.trips.size()}) {
    inputs.push_back({.i = value});
    slots.push_back(value);
  }
  const std::shared_ptr<const Shape> shape =
      slice.find_shape(inputs, whole.shape.arguments.arrays, {}, false);
  if (shape->has_checks || !shape->facts.loops[0].is_parallel) {
    throw InternalError("less is known of a part of a loop than of all of it");
  }

  std::vector<pp_view> views(whole.desc.arguments,
                             whole.desc.arguments + whole.desc.argument_count);
  std::vector<pp_piece_touch> touches = piece.touches;
  if (const pp_touch& results = shape->touches.back(); results.size > 0) {
    views.back() = mailbox(member, number, results.size);
    touches.push_back({views.size() - 1, results});
  }
  pp_launch_desc launch = whole.desc;
  launch.arguments = views.data();
  launch.scalars = slots.data();
  launch.scalars_size = slots.size() * kScalarSlot;
  launch.device = piece.is_on_host ? team_.host() : team_.device(member);
  launch.work = shape->facts.work;
  recorder_.before_piece(launch);
  if (const pp_status status =
          pp_launch_piece(slice.prepare(*shape, launch), &launch, touches.data(), touches.size());
      status != PP_OK) {
    raise_launch_failure(status, slice.nest());
  }

  if (piece.is_interior || division.pieces[member].size() == 1) {
    recorder_.after(whole.loop, slice, *shape, launch.device, "");
    if (recorder_.explains()) {
      recorder_.note(whole.loop, launch.device,
                     describe_part(team_, "trips", division.trips(member),
                                   static_cast<int64_t>(whole.shape.facts.loops[0].trips)));
    }
  }
}

pp_view Pieces::mailbox(int member, size_t number, uint64_t size) {
  BufferHandle& buffer = mailboxes_[{member, number}];
  if (!buffer || pp_buffer_size(buffer.get()) < size) {
    pp_buffer* made = nullptr;
    check(pp_buffer_create_mailbox(context_, size, &made));
    buffer.reset(made);
  }
  return {buffer.get(), 0, size};
}

// In the order of the trips, whichever piece finishes first.
void Pieces::merge_results(const Whole& whole, const Division& division) {
  const uint64_t size = whole.shape.touches.back().size;
  const size_t slots = size / kSlotBytes;
  const bool has_ranks = team_.ranks().table() != nullptr;
  std::vector<uint64_t> all(slots * kMostPieces * team_.own().size());
  for (const int member : team_.own()) {
    for (size_t number = 0; number < division.pieces[member].size(); number++) {
      check(pp_buffer_read(mailbox(member, number, size),
                           &all[((has_ranks ? 0 : member) * kMostPieces + number) * slots]));
    }
  }
  all = team_.ranks().gather(all);

  std::span<uint64_t> total;
  for (int place = 0; place < team_.size(); place++) {
    const int member = division.is_reversed ? team_.size() - 1 - place : place;
    for (size_t number = 0; number < division.pieces[member].size(); number++) {
      const std::span own = std::span(all).subspan((member * kMostPieces + number) * slots, slots);
      if (total.empty()) {
        total = own;
      } else {
        merge_into(whole.kernel.nest(), total, own);
      }
    }
  }
  check(pp_buffer_write(whole.desc.arguments[whole.desc.argument_count - 1], total.data()));
}

}  // namespace pp::compiler::split
