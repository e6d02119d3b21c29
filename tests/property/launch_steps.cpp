// The steps that launch kernels, one by one or as a loop.
#include <perfport/loop.h>

#include <algorithm>
#include <utility>

#include "world.hpp"

namespace pp::test {

void World::draw_launch(Launch& launch, pp_device* device) {
  const bool loses_device = scenario_.has_faults && random_.one_in(80);
  launch.kernel = loses_device ? &kernels_.back() : &kernels_[random_.below(kernels_.size() - 1)];
  Buffer& source = pick_buffer();
  launch.out = pick_view(pick_buffer(), source.cells.size());
  const uint64_t room = source.cells.size() - launch.out.size;
  const uint64_t any_begin = random_.below(room + 1);
  launch.in = {&source, random_.pick({uint64_t{0}, room, any_begin}), launch.out.size};
  if (!launch.kernel->has_scratch && random_.one_in(5)) {
    launch.in = {};
  }
  describe(launch, device);
}

// Makes views around the parts that the launch touches.
void World::describe(Launch& launch, pp_device* device) {
  auto& [kernel, out, in, arguments, touches, scalars, desc] = launch;
  if (kernel->has_scratch && out.overlaps(in) && in.begin < out.begin) {
    std::swap(out, in);  // or else the variants would differ
  }
  const bool is_partial = random_.one_in(3) && in.buffer != nullptr;
  const uint64_t margin = random_.below(std::min(out.begin, in.begin) + 1);
  scalars = {is_partial ? margin * cell_ : 0, 1 + random_.below(200)};
  const uint64_t lanes = out.size * cell_;
  arguments = {api_view(out), api_view(in)};
  for (pp_view& view : arguments) {
    view.offset -= scalars.first;
    view.size = is_partial ? pp_buffer_size(view.buffer) - view.offset : view.size;
  }
  touches = {{{scalars.first, lanes, kernel->access}, {scalars.first, lanes, PP_ACCESS_READ}}};
  desc = {.struct_size = sizeof desc,
          .arguments = arguments.data(),
          .argument_count = arguments.size(),
          .scalars = &scalars,
          .scalars_size = sizeof scalars,
          .extent = {lanes},
          .device = device,
          .flags = random_.one_in(8) ? uint32_t{PP_LAUNCH_TIMED} : 0,
          .touches = is_partial ? touches.data() : nullptr,
          .key = key_of(scalars, lanes),
          .work = {.operations = random_.pick({0.0, 1e9, 1e14})},
          .trip_count = random_.pick({0.0, 0.0, 1e6})};
  transcript_.note("launch ", kernel->name, " ", out, " from ", in, " on ", id_of(device),
                   is_partial ? ", in larger views" : "", desc.flags != 0 ? ", timed" : "",
                   ", operations ", desc.work.operations);
}

void World::apply(const Launch& launch, uint64_t k) {
  int16_t* out = launch.out.cells().data();
  const int16_t* in = launch.in.buffer != nullptr ? launch.in.cells().data() : nullptr;
  Cells scratch;
  if (launch.kernel->has_scratch) {
    scratch.assign(in, in + launch.in.size);
    in = scratch.data();
  }
  for (const bool mix : launch.kernel->passes) {
    for (uint64_t i = 0; i < launch.out.size; ++i) {
      const int old = mix ? out[i] : 0;
      const int given = in != nullptr ? in[i] : 0;
      const bool is_known = old != kUnknown && given != kUnknown;
      out[i] = is_known ? static_cast<int16_t>((3 * old + given + k) % 256) : kUnknown;
    }
  }
  ++transcript_.launches;
}

bool World::is_refused(const Launch& launch) const {
  return meets_mapping(launch.out, PP_ACCESS_READ_WRITE) ||
         meets_mapping(launch.in, PP_ACCESS_READ);
}

// A device needs a window over what the launch touches of each buffer, and some alignment.
bool World::may_not_fit(const Launch& launch) const {
  constexpr uint64_t kAlignment = 256 + 16;
  const auto& [kernel, out, in, arguments, touches, scalars, desc] = launch;
  const uint64_t apart = std::max(out.begin, in.begin) - std::min(out.begin, in.begin);
  uint64_t cells = out.size + (out.buffer == in.buffer ? apart : in.size);
  cells += kernel->has_scratch ? scalars.first / cell_ + out.size : 0;
  for (const Buffer& buffer : buffers_) {
    cells += buffer.exports != 0 ? buffer.cells.size() : 0;
  }
  return limit_ != 0 && cells * cell_ + 2 * kAlignment > limit_;
}

void World::judge_failure(const Launch& launch, pp_status status) {
  const bool is_full = status == PP_ERROR_OUT_OF_MEMORY || status == PP_ERROR_NO_DEVICE;
  if ((is_refused(launch) && status == PP_ERROR_INVALID_ARGUMENT) ||
      (is_full && may_not_fit(launch))) {
    transcript_.note("  refused: ", pp_last_error());
  } else {
    succeeds(status);
  }
  if (has_struck() && !is_refused(launch)) {
    doubt_if_shared(launch.out);
  }
}

// Often several times over, which is what tuning and placement learn from.
void World::launch() {
  Launch made{};
  draw_launch(made, random_.one_in(3) ? nullptr : pick_device());
  run_launch(made, random_.pick({1, 1, 1, 1, 2, 12}));
}

// More separate ranges of one buffer in flight than the core has room to list, and then a use of
// one.
void World::launch_tiles() {
  constexpr uint64_t kTiles = 24;
  Buffer& buffer = pick_buffer();
  pp_device* device = pick_device();
  const uint64_t size = buffer.cells.size() / kTiles;
  const auto tile = [&](uint64_t index) { return View{&buffer, index * size, size}; };
  for (uint64_t i = 0; i < kTiles && size != 0; ++i) {
    Launch made{kernels_.data(), tile(i)};
    describe(made, device);
    run_launch(made, 1);
  }
  read(tile(random_.below(kTiles / 2)));
}

void World::run_launch(Launch& made, int times) {
  const pp_device* before = made.desc.device;
  if (times > 1) {
    transcript_.note("  ", times, " times");
  }
  for (int i = 0; i < times; ++i) {
    struck_ = struck_ || made.kernel == &kernels_.back();
    pp_device* ran_on = nullptr;
    if (const pp_status status = pp_launch(made.kernel->handle.get(), &made.desc, &ran_on)) {
      judge_failure(made, status);
      return;
    }
    if (std::exchange(before, ran_on) != ran_on) {
      transcript_.note("  from number ", i, " on ", id_of(ran_on));
    }
    expect(!is_refused(made), "a launch ran over a mapping");
    expect(made.desc.device == nullptr || made.desc.device == ran_on, "a pinned launch moved");
    apply(made, made.scalars.k++);
  }
}

void World::loop() {
  pp_device* device = random_.one_in(3) ? nullptr : pick_device();
  const uint64_t count = random_.pick({0, 1, 5, 23, 70, 150}) / (cell_ > 1000 ? 3 : 1);
  const bool scalars_change = random_.one_in(2);
  std::vector<Launch> launches(1 + random_.below(3));
  transcript_.note("loop of ", count, scalars_change ? " with changing scalars" : "",
                   " over the next ", launches.size());
  std::vector<pp_loop_step> steps;
  for (Launch& each : launches) {
    draw_launch(each, random_.one_in(12) ? pick_device() : device);
    struck_ = struck_ || each.kernel == &kernels_.back();
    steps.push_back({each.kernel->handle.get(), &each.desc});
  }
  std::vector<MockScalars> scalars;
  for (uint64_t i = 0; i < count; ++i) {
    scalars.push_back(launches[i % launches.size()].scalars);
    scalars.back().k += scalars_change ? i : 0;
  }
  // The second time, a graph may be there already.
  for (int left = random_.pick({1, 2}); left > 0; --left) {
    uint64_t reported = 0;
    const pp_loop_desc desc{.struct_size = sizeof desc,
                            .steps = steps.data(),
                            .step_count = steps.size(),
                            .launch_count = count,
                            .scalars = scalars_change ? scalars.data() : nullptr,
                            .launched =
                                [](void* total, size_t, pp_device*, uint64_t more) {
                                  *static_cast<uint64_t*>(total) += more;
                                  return +PP_OK;
                                },
                            .user = &reported};
    const pp_status status = pp_launch_loop(&desc);
    transcript_.note("  ", reported, " were reported");
    expect(reported <= count && (status != PP_OK || reported == count), "a loop miscounted");
    for (uint64_t i = 0; i < reported; ++i) {
      expect(!is_refused(launches[i % launches.size()]), "a loop ran over a mapping");
      apply(launches[i % launches.size()], scalars[i].k);
    }
    if (status != PP_OK) {
      judge_failure(launches[reported % launches.size()], status);
      return;
    }
  }
}

}  // namespace pp::test
