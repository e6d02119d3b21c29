#include "split/slab_run.hpp"

#include <perfport/split.h>

#include <bit>
#include <utility>

#include "split/pieces.hpp"

namespace pp::compiler::split {

using stencil::Field;
using stencil::kHome;
using stencil::kZ;

namespace {

pp_touch touch_of(const pp_view& view, pp_access access) {
  return {view.offset, view.size, access};
}

}  // namespace

int64_t typical_planes(int64_t planes) {
  return static_cast<int64_t>(
      std::bit_floor(static_cast<uint64_t>(std::max<int64_t>(planes + planes / 4, 1))));
}

pp_buffer* Shelves::find(const Key& key, int64_t size) {
  BufferHandle& buffer = buffers_[key];
  if (!buffer || std::cmp_less(pp_buffer_size(buffer.get()), size)) {
    pp_buffer* made = nullptr;
    check(pp_buffer_create_sparse(context_, size, &made));
    buffer.reset(made);
  }
  return buffer.get();
}

SlabRun::SlabRun(const WholeSteps& whole, const SlabRoute& route, const Cuts& cuts,
                 const Team& team, Traffic& traffic, Shelves& shelves, Recorder& recorder)
    : whole_(whole),
      chain_(whole.kernel.job().chain()),
      route_(route),
      cuts_(cuts),
      team_(team),
      traffic_(traffic),
      shelves_(shelves),
      recorder_(recorder),
      grid_{0, chain_.grid.extents[kZ]} {
  for (const SlabPass& pass : route.passes) {
    read_.insert(pass.reads.begin(), pass.reads.end());
    written_.insert(pass.writes.begin(), pass.writes.end());
  }
  const Range own = team.ranks().table() != nullptr ? part_of(cuts, team.ranks().rank()) : grid_;
  for (int member = 0; member < team.size(); member++) {
    const auto is_near = [&](int64_t shift) {
      return !overlap(part_of(cuts, member),
                      {own.begin + shift - route.halo, own.end + shift + route.halo})
                  .empty();
    };
    if (is_near(0) || is_near(grid_.end) || is_near(-grid_.end)) {
      near_.push_back(member);
    }
  }
}

// An end that borders on nothing belongs to the interior. Where no exchange can be hidden, cutting
// off ends would only repeat work, unless they need seams.
Range SlabRun::planes_of(int member, Part part) const {
  const Range slab = part_of(cuts_, member);
  const bool wraps = chain_.grid.wraps[kZ];
  const Range interior = {slab.begin + (wraps || slab.begin > 0 ? route_.halo : 0),
                          slab.end - (wraps || slab.end < grid_.end ? route_.halo : 0)};
  if (interior.empty() || (!wraps && team_.shares_cores())) {
    return part == kLow ? slab : Range();
  }
  return part == kLow    ? Range{slab.begin, interior.begin}
         : part == kHigh ? Range{interior.end, slab.end}
                         : interior;
}

bool SlabRun::has_seam(const Range& planes, int field) const {
  const Range needed = route_.around(field, planes);
  return chain_.grid.wraps[kZ] && !planes.empty() && plane_bytes(chain_.fields[field]) != 0 &&
         (needed.begin < 0 || needed.end > grid_.end);
}

SlabRun::Store SlabRun::store_of(const Version& version) const {
  const Field& field =
      chain_.fields[version.place == kHome ? version.field : route_.areas[version.place]];
  if (version.place == kHome) {
    return {whole_.desc.arguments[field.binding].buffer, field.origin};
  }
  return {shelves_.find({-1, version.place}, static_cast<int64_t>(field.bytes().high) + 1),
          field.origin};
}

SlabRun::Store SlabRun::seam_of(const Version& version, int member, Part part) const {
  const Field& field = chain_.fields[version.field];
  const Range planes = route_.around(version.field, planes_of(member, part));
  const int64_t start = -planes.begin * plane_bytes(field);
  const int64_t origin = start + ((field.origin - start) & (kVectorBytes - 1));
  return {shelves_.find({member, part, version.field, version.place},
                        bytes_of_planes(field, origin, planes).end),
          origin};
}

pp_view SlabRun::view(int field, const Store& store, const Range& planes) const {
  return view_of(store.buffer, bytes_of_planes(chain_.fields[field], store.origin, planes));
}

// Of those planes that the array has.
pp_view SlabRun::view(const Version& version, const Range& planes) const {
  const Field& field = chain_.fields[version.field];
  const Range present = plane_bytes(field) == 0
                            ? planes
                            : overlap(planes, {field.touched.low[kZ], field.touched.high[kZ]});
  return view(version.field, store_of(version), present);
}

void SlabRun::reserve(int member) const {
  const Range slab = part_of(cuts_, member);
  std::set<Version> used = written_;
  used.insert(read_.begin(), read_.end());
  for (const Version& leftover : route_.leftovers) {
    used.insert({leftover.field});
  }
  for (const Version& version : slab.empty() ? std::set<Version>() : used) {
    check(pp_buffer_reserve(view(version, {slab.begin - route_.halo, slab.end + route_.halo}),
                            team_.device(member)));
    for (const Part part : {kLow, kHigh}) {
      if (const Range planes = planes_of(member, part);
          read_.contains(version) && has_seam(planes, version.field)) {
        check(pp_buffer_reserve(view(version.field, seam_of(version, member, part),
                                     route_.around(version.field, planes)),
                                team_.device(member)));
      }
    }
  }
}

// Brings each member what the arrays held before the first pass.
void SlabRun::start() {
  std::vector<Move> moves;
  std::vector<Move> seams;
  for (int field = 0; field < std::ssize(chain_.fields); field++) {
    const bool is_read = read_.contains({field});
    const bool is_partly_written =
        written_.contains({field}) &&
        (route_.passes[0].keeps_cells || has_gaps(chain_.fields[field], chain_.grid));
    for (int member = 0; member < team_.size() && (is_read || is_partly_written); member++) {
      if (const Range slab = part_of(cuts_, member); !slab.empty()) {
        traffic_.plan(member, view({field}, route_.around(field, slab)), moves);
      }
    }
    if (is_read) {
      add_seams({field}, seams);
    }
  }
  traffic_.overlap(moves, [](int) {});
  traffic_.overlap(seams, [](int) {});
}

// From the owners of the planes, which lie inside the grid.
void SlabRun::add_moves(const Version& version, const Range& planes, int member,
                        const std::function<pp_view(const Range&)>& target,
                        std::vector<Move>& moves) const {
  auto owner = static_cast<int>(std::ranges::upper_bound(cuts_, planes.begin) - cuts_.begin()) - 1;
  for (; !planes.empty() && cuts_[owner] < planes.end; owner++) {
    const Range part = overlap(planes, part_of(cuts_, owner));
    if (!part.empty() && traffic_.concerns(owner, member)) {
      moves.push_back({owner, member, view(version, part),
                       team_.device(member) != nullptr ? target(part) : pp_view()});
    }
  }
}

void SlabRun::add_halos(const Version& version, std::vector<Move>& moves) const {
  const auto in_place = [&](const Range& planes) { return view(version, planes); };
  for (const int member : near_) {
    const Range slab = part_of(cuts_, member);
    const Range needed = overlap(route_.around(version.field, slab), grid_);
    add_moves(version, {needed.begin, slab.begin}, member, in_place, moves);
    add_moves(version, {slab.end, needed.end}, member, in_place, moves);
  }
}

// The planes that lie outside the grid. A halo deeper than the grid goes round more than once.
void SlabRun::add_seams(const Version& version, std::vector<Move>& moves) const {
  for (const int member : near_) {
    for (const Part part : {kLow, kHigh}) {
      if (!has_seam(planes_of(member, part), version.field)) {
        continue;
      }
      const Range needed = route_.around(version.field, planes_of(member, part));
      for (auto shift = static_cast<int64_t>(floor_divide(needed.begin, grid_.end)) * grid_.end;
           shift < needed.end; shift += grid_.end) {
        const auto in_seam = [&](const Range& planes) {
          return view(version.field, seam_of(version, member, part),
                      {planes.begin + shift, planes.end + shift});
        };
        if (shift != 0) {
          add_moves(version, overlap({needed.begin - shift, needed.end - shift}, grid_), member,
                    in_seam, moves);
        }
      }
    }
  }
}

void SlabRun::launch(const SlabPass& pass, int member, Part part) {
  const Range planes = planes_of(member, part);
  if (planes.empty()) {
    return;
  }
  pp_device* const device = team_.device(member);
  const size_t count = 2 * chain_.fields.size();
  std::vector<pp_view> views(count);
  std::vector<int64_t> origins(count);
  std::vector<pp_touch> windows(count, {.access = PP_ACCESS_READ});
  std::vector<pp_piece_touch> touches;
  const auto bind = [&](size_t argument, const Store& store, const pp_touch& touch) {
    views[argument] = {store.buffer, 0, pp_buffer_size(store.buffer)};
    origins[argument] = store.origin;
    windows[argument] = touch;
    touches.push_back({argument, touch});
  };

  for (const Version& version : pass.reads) {
    const Range needed = route_.around(version.field, planes);
    Store store = store_of(version);
    pp_view read = view(version, needed);
    if (has_seam(planes, version.field)) {
      store = seam_of(version, member, part);
      check(pp_buffer_copy(view(version.field, store, overlap(needed, grid_)), read, device));
      read = view(version.field, store, needed);
    }
    bind(argument_of(version.field, false), store, touch_of(read, PP_ACCESS_READ));
  }
  for (const Version& version : pass.writes) {
    const bool is_whole = !pass.keeps_cells && !has_gaps(chain_.fields[version.field], chain_.grid);
    bind(argument_of(version.field, true), store_of(version),
         touch_of(view(version, planes), is_whole ? PP_ACCESS_DISCARD : PP_ACCESS_READ_WRITE));
  }

  SlabKernel& kernel = whole_.kernel;
  const Range slab = part_of(cuts_, member);
  Shape shape = kernel.make_shape({kernel.job().single, kernel.job().rounds, pass.first_step,
                                   pass.depth, typical_planes(slab.size())},
                                  planes, origins);
  shape.touches = std::move(windows);
  pp_launch_desc desc = whole_.desc;
  desc.arguments = views.data();
  desc.argument_count = count;
  desc.device = device;
  desc.work = shape.facts.work;
  desc.trip_count *= static_cast<double>(route_.passes.size());
  recorder_.before_piece(desc);
  check(pp_launch_piece(kernel.prepare(shape, desc), &desc, touches.data(), touches.size()));

  if (part == kInterior || planes.size() == slab.size()) {
    shape.facts.work = kernel.work_of(pass.depth, slab.size());
    recorder_.after_steps(whole_.loop, kernel, shape, device);
    if (recorder_.explains()) {
      recorder_.note(
          whole_.loop, device,
          cat(describe_part(team_, "planes", slab, grid_.end), ", with halos of ", route_.halo));
    }
  }
}

void SlabRun::finish() {
  for (const Version& leftover : route_.leftovers) {
    written_.insert({leftover.field});
    for (const int member : team_.own()) {
      const Range slab = part_of(cuts_, member);
      check(
          pp_buffer_copy(view({leftover.field}, slab), view(leftover, slab), team_.device(member)));
    }
  }
  for (int field = 0; field < std::ssize(chain_.fields); field++) {
    const Field& own = chain_.fields[field];
    for (int member = 0; member < team_.size() && written_.contains({field}); member++) {
      traffic_.wrote(member, view({field}, part_of(cuts_, member)));
    }
    if (plane_bytes(own) != 0) {
      Cuts& home = traffic_.homes()[whole_.desc.arguments[own.binding].buffer] = cuts_;
      std::ranges::for_each(home, [&](int64_t& cut) { cut = own.origin + cut * plane_bytes(own); });
    }
  }
}

void SlabRun::run() {
  for (const int member : team_.own()) {
    reserve(member);
  }
  start();
  for (const SlabPass& pass : route_.passes) {
    for (const int member : team_.own()) {
      launch(pass, member, kLow);
      launch(pass, member, kHigh);
    }
    std::vector<Move> moves;
    for (const Version& version : pass.writes) {
      if (read_.contains(version) && &pass != &route_.passes.back()) {
        add_halos(version, moves);
        add_seams(version, moves);
      }
    }
    traffic_.overlap(moves, [&](int member) { launch(pass, member, kInterior); });
  }
  finish();
}

}  // namespace pp::compiler::split
