// The steps that share memory with the application, and the application's own use of it.
#include <algorithm>
#include <cstring>

#include "world.hpp"

namespace pp::test {
namespace {

bool can_share(const std::string& id) {
  return id.starts_with("gpu") || id.starts_with("cpu");
}

// NULL for a device that works on host memory.
MockDriver* driver_of(pp_device* device) {
  void* driver = nullptr;
  pp_device_get_driver_context(device, &driver);
  return static_cast<MockDriver*>(driver);
}

}  // namespace

// At any alignment, and as two spans that overlap. If it cannot be lent, it is left to be owned.
void World::lend(Buffer& buffer, Random& random) {
  pp_device* home = devices_[random.below(devices_.size())];
  const bool is_import = buffer.kind == Kind::kImported && can_share(id_of(home));
  transcript_.note(is_import ? "import on " + id_of(home) : "borrow", " ", buffer.whole());
  const uint64_t size = buffer.cells.size() * cell_;
  const uint64_t margin = random.pick({16, 17, 24});
  const uint64_t split = random.below(size);
  buffer.lent.assign(size + 2 * margin, kPoison);
  buffer.memory = buffer.lent.data() + margin;
  scribble(buffer.cells, buffer.memory);
  const std::array<pp_host_span, 2> host{
      {{buffer.memory, split + 1}, {buffer.memory + split, size - split}}};
  const std::array<pp_native_span, 2> native{
      {{buffer.memory, 0, split + 1}, {buffer.memory, split, size - split}}};
  std::array<pp_view, 2> views{};
  if (!succeeds(is_import ? pp_buffer_import(home, native.data(), 2, views.data())
                          : pp_buffer_borrow(context_.get(), host.data(), 2, views.data()))) {
    buffer = {buffer.name, buffer.generation, Kind::kOwned, nullptr, Cells(buffer.cells.size())};
    return;
  }
  expect(views[0].buffer == views[1].buffer && views[1].offset == split, "spans were not merged");
  apps::check(pp_buffer_release(views[1].buffer));
  buffer.handle = views[0].buffer;
  buffer.kind = is_import ? Kind::kImported : Kind::kBorrowed;
  buffer.home = is_import ? home : nullptr;
}

void World::take_back(Buffer& buffer) {
  bool has_results = false;
  if (buffer.home != nullptr && random_.one_in(2)) {
    transcript_.note("  to a stream");
    MockDriver* driver = driver_of(buffer.home);
    has_results = succeeds(pp_buffer_release_to_stream(buffer.handle, nullptr));
    has_results = (driver == nullptr || driver->finish(nullptr)) && has_results;
  } else {
    has_results = succeeds(pp_buffer_release(buffer.handle));
  }
  if (has_results) {
    compare(buffer.memory, buffer.cells);
  }
  std::memset(buffer.memory, kPoison, buffer.cells.size() * cell_);
  returned_.push_back(std::move(buffer.lent));
}

void World::start_export(Buffer& buffer) {
  pp_device* home = pick_device();
  if (buffer.kind != Kind::kOwned || !can_share(id_of(home)) ||
      meets_mapping(buffer.whole(), PP_ACCESS_READ_WRITE)) {
    return;
  }
  transcript_.note("export ", buffer.name, " on ", id_of(home));
  pp_native_span span{};
  const pp_status status = pp_buffer_export(api_view(buffer.whole()), home, &span);
  if (status == PP_ERROR_OUT_OF_MEMORY && may_not_fit({kernels_.data(), buffer.whole()})) {
    transcript_.note("  refused: ", pp_last_error());
  } else if (succeeds(status)) {
    buffer.memory = static_cast<uint8_t*>(span.memory) + span.offset;
    buffer.home = home;
    ++buffer.exports;
  }
}

void World::end_export(Buffer& buffer) {
  transcript_.note("unexport ", buffer.name);
  succeeds(pp_buffer_unexport(buffer.handle));
  --buffer.exports;
  buffer.home = nullptr;
}

// Reads or writes a shared buffer behind the core's back, in an order that interop.h allows.
void World::use_shared() {
  std::vector<Buffer*> shared;
  for (Buffer& buffer : buffers_) {
    if (buffer.home != nullptr) {
      shared.push_back(&buffer);
    }
  }
  if (shared.empty()) {
    return;
  }
  const View view = pick_view(*shared[random_.below(shared.size())]);
  pp_device* home = view.buffer->home;
  const bool writes = random_.one_in(2);
  const bool joins_device = random_.one_in(5) && id_of(home).starts_with("gpu");
  if (meets_mapping(view, PP_ACCESS_READ_WRITE)) {
    return;
  }
  transcript_.note("the application ", writes ? "writes " : "reads ", view,
                   joins_device ? " on the device's stream" : "");
  void* stream = nullptr;
  if (!succeeds(joins_device ? pp_device_get_stream(home, &stream)
                             : pp_device_signal_stream(home, nullptr))) {
    return;
  }
  uint8_t* memory = view.buffer->memory + view.begin * cell_;
  MockDriver* driver = driver_of(home);
  if (driver == nullptr) {
    writes ? scribble(view.cells(), memory) : compare(memory, view.cells());
    return;
  }
  OwnCopy& copy = own_copies_.emplace_back(driver, stream, Bytes(view.size * cell_ + 1, kPoison));
  if (writes) {
    scribble(view.cells(), copy.bytes.data());
    driver->copy(stream, memory, copy.bytes.data(), view.size * cell_);
  } else {
    copy.expected.assign(view.cells().begin(), view.cells().end());
    driver->copy(stream, copy.bytes.data(), memory, view.size * cell_);
  }
  if (!joins_device && !succeeds(pp_device_wait_stream(home, nullptr))) {
    driver->finish(nullptr);
  }
}

void World::finish_own_copies() {
  transcript_.note("the application looks at what it read");
  for (const OwnCopy& copy : own_copies_) {
    if (copy.driver->finish(copy.stream)) {
      compare(copy.bytes.data(), copy.expected);
    }
  }
}

}  // namespace pp::test
