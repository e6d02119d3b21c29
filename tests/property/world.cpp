#include "world.hpp"

#include <algorithm>
#include <cstring>

namespace pp::test {
namespace {

constexpr std::array kFallible{"compile",
                               "copy",
                               "copy",
                               "device_open",
                               "dispatch",
                               "dispatch",
                               "event_create",
                               "event_query",
                               "event_record",
                               "event_seconds",
                               "event_wait",
                               "fill",
                               "graph_create",
                               "graph_launch",
                               "graph_update",
                               "memory_import",
                               "memory_locate",
                               "memory_wrap",
                               "memory_allocate",
                               "module_function",
                               "module_load",
                               "queue_create",
                               "queue_finish",
                               "queue_native",
                               "pinned_allocate",
                               "queue_wait",
                               "queue_wait_stream",
                               "queue_signal_stream",
                               "function_describe",
                               "memory_allocate_visible"};

// Each route and entry gets its own speed, so that placement and tuning have something to find.
double made_up_seconds(const MockWork& work, uint64_t seed) {
  const std::hash<std::string_view> hash;
  Random random(seed + hash(work.plugin) + 3 * hash(work.entry));
  return work.seconds * random.pick({1, 3, 100, 10'000});
}

}  // namespace

World::World(const Scenario& scenario, const std::string& folder, MockControl& mock,
             Transcript& transcript)
    : scenario_(scenario), mock_(mock), transcript_(transcript), random_(scenario.seed) {
  const char* mask = random_.pick({"cpu2,alt,far,duo", "cpu2,alt,far,duo", "cpu,cpu2,alt,far,duo",
                                   "cpu2,duo", "cpu,cpu2,alt,duo", "gpu,alt,far", ""});
  limit_ = cell_ * random_.pick({0, 0, 700, 1200, 2000});
  const pp_tuning tuning = random_.pick({PP_TUNING_ON, PP_TUNING_AHEAD, PP_TUNING_OFF});
  if (limit_ == 0 && tuning != PP_TUNING_OFF) {
    limit_ = cell_ * 5000 + (1 << 18);  // ample, yet it keeps calibration short
  }
  const std::string trace = random_.one_in(6) ? folder + "/trace.json" : "";
  mock.keeps_misuse = true;
  mock.seed = random_.one_in(2) ? 0 : random_.next();
  mock.early_queries = random_.pick({0, 1, 1000});
  mock.clock = [seed = scenario.seed](const MockWork& work) { return made_up_seconds(work, seed); };
  transcript.note("mask '", mask, "', limit ", limit_, ", tuning ", tuning, ", cells of ", cell_,
                  " bytes", trace.empty() ? "" : ", traced", mock.seed == 0 ? "" : ", interleaved");

  const std::string plugins = folder + "/plugins";
  const std::string cache = folder + "/cache";
  const pp_context_desc desc{sizeof desc, plugins.c_str(), cache.c_str(),
                             "auto",      limit_,          PP_CONTEXT_ONLY_PLUGIN_PATH,
                             mask,        tuning,          trace.c_str()};
  context_ = apps::create<apps::Context>(pp_context_create, &desc);
  const pp_program_desc code{sizeof code, "mock", "source"};
  program_ = apps::create<apps::Program>(pp_program_create, context_.get(), &code);
  kernels_ = make_kernels(context_.get(), program_.get());
  size_t count = 0;
  apps::check(pp_context_count_devices(context_.get(), &count));
  for (size_t i = 0; i < count; ++i) {
    apps::check(pp_context_get_device(context_.get(), i, &devices_.emplace_back()));
  }
  last_device_ = devices_[0];
}

void World::run() {
  for (const uint64_t step : scenario_.steps) {
    random_ = Random(step);
    take_step();
  }
  end();
  expect(mock_.misuse.empty(), mock_.misuse);
  expect(mock_.live_objects == 0, "objects of a plugin were leaked");
  const auto peak = static_cast<uint64_t>(std::ranges::max(mock_.peak_bytes));
  expect(limit_ == 0 || peak <= limit_, "a card held " + std::to_string(peak) + " bytes");
  for (const Bytes& memory : returned_) {
    expect(memory == Bytes(memory.size(), kPoison), "memory was written after its return");
  }
}

void World::take_step() {
  const uint64_t choice = random_.below(100);
  if (choice < 40) {
    launch();
  } else if (choice < 42) {
    launch_tiles();
  } else if (choice < 50) {
    loop();
  } else if (choice < 60) {
    read(pick_view(pick_buffer()));
  } else if (choice < 70) {
    write(pick_view(pick_buffer()));
  } else if (choice < 76) {
    map(pick_view(pick_buffer()));
  } else if (choice < 80 && !mappings_.empty()) {
    unmap(random_.below(mappings_.size()));
  } else if (choice < 86) {
    use_shared();
  } else if (choice < 89) {
    Buffer& buffer = pick_buffer();
    buffer.exports != 0 ? end_export(buffer) : start_export(buffer);
  } else if (choice < 94) {
    release(buffers_[random_.below(buffers_.size())]);
  } else if (choice < 96) {
    change_setting();
  } else if (scenario_.has_faults) {
    inject_fault();
  }
}

void World::inject_fault() {
  has_struck();
  const std::string_view function = kFallible[random_.below(kFallible.size())];
  const int delay = random_.pick({0, 0, 1, 2, 5});
  const pp_status status =
      random_.pick({PP_ERROR_OUT_OF_MEMORY, PP_ERROR_DEVICE, PP_ERROR_INTERNAL});
  const Reach reach =
      random_.pick({Reach::kNothing, Reach::kNothing, Reach::kThatFunction, Reach::kThatPlugin});
  transcript_.note("inject status ", status, " into ", function, " after ", delay,
                   " calls, with reach ", static_cast<int>(reach));
  injected_internal_ = injected_internal_ || status == PP_ERROR_INTERNAL;
  const std::lock_guard lock(mock_.mutex);
  mock_.injection = {function, mock_.calls[function] + delay, status, reach};
  mock_.struck_plugin = mock_.struck_function = "";
}

void World::change_setting() {
  if (random_.one_in(2)) {
    transcript_.note("finish");
    succeeds(pp_context_finish(context_.get()));
    return;
  }
  const auto tuning = static_cast<pp_tuning>(PP_TUNING_ON + random_.below(4));
  transcript_.note("set tuning ", tuning);
  apps::check(pp_context_set_tuning(context_.get(), tuning));
}

// The kernels go first, with work in flight.
void World::end() {
  transcript_.note("end");
  random_ = Random(scenario_.seed);
  kernels_.clear();
  while (!mappings_.empty()) {
    unmap(0);
  }
  const size_t first = random_.below(buffers_.size());
  for (size_t i = 0; i < buffers_.size(); ++i) {
    if (Buffer& buffer = buffers_[(first + i) % buffers_.size()]; buffer.handle != nullptr) {
      read(buffer.whole());
      release(buffer);
    }
  }
  finish_own_copies();
  program_.reset();
  context_.reset();
}

bool World::has_struck() {
  const std::lock_guard lock(mock_.mutex);
  struck_ = struck_ || !mock_.struck_function.empty();
  return struck_;
}

bool World::succeeds(pp_status status) {
  if (status != PP_OK) {
    transcript_.note("  status ", status, ": ", pp_last_error());
    transcript_.losses += status == PP_ERROR_DATA_LOST ? 1 : 0;
    expect(has_struck(), "a call failed with no fault");
    expect(status != PP_ERROR_INVALID_ARGUMENT, "a fault was blamed on the caller");
    expect(status != PP_ERROR_INTERNAL || injected_internal_, "the core reported its own bug");
  }
  return status == PP_OK;
}

void World::expect(bool condition, const std::string& what) {
  if (!condition) {
    throw std::logic_error(what);
  }
}

void World::compare(const uint8_t* bytes, std::span<const int16_t> cells) {
  const int16_t* right = cells.data();
  for (size_t i = 0, count = cells.size(); i < count; ++i, bytes += cell_) {
    if (right[i] != kUnknown &&
        (*bytes != right[i] || std::memcmp(bytes, bytes + 1, cell_ - 1) != 0)) {
      transcript_.note("  cell ", i, " starts with ", +*bytes, ", and should be ", right[i]);
      expect(false, "wrong bytes");
    }
  }
  ++(has_struck() ? transcript_.comparisons_after_faults : transcript_.comparisons);
}

// Puts the same new data in the model and in memory.
void World::scribble(std::span<int16_t> cells, uint8_t* bytes) {
  uint64_t state = random_.next();
  for (int16_t& value : cells) {
    state = state * 6364136223846793005U + 1;
    value = static_cast<int16_t>(state >> 56);
    bytes = static_cast<uint8_t*>(std::memset(bytes, value, cell_)) + cell_;
  }
}

pp_view World::api_view(const View& view) const {
  return {view.buffer != nullptr ? view.buffer->handle : nullptr, view.begin * cell_,
          view.size * cell_};
}

// Mostly the same as before, so that work piles up in its queues.
pp_device* World::pick_device() {
  pp_device* other = devices_[random_.one_in(3) ? 0 : random_.below(devices_.size())];
  return last_device_ = random_.one_in(3) ? other : last_device_;
}

std::string World::id_of(pp_device* device) {
  return device != nullptr ? apps::query<pp_device_info>(pp_device_get_info, device).id : "auto";
}

}  // namespace pp::test
