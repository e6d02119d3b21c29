// The steps in which the host makes, reads, writes, maps and releases buffers.
#include <algorithm>
#include <cstring>

#include "world.hpp"

namespace pp::test {

World::Buffer& World::pick_buffer() {
  Buffer& buffer = buffers_[random_.below(buffers_.size())];
  if (buffer.handle == nullptr) {
    create(buffer);
  }
  return buffer;
}

// Often whole, or with edges that other views have too.
World::View World::pick_view(Buffer& buffer, uint64_t most) {
  const uint64_t total = buffer.cells.size();
  const uint64_t any_size = 1 + random_.below(total);
  const uint64_t size = std::min({total, most, random_.pick({total, total, total / 2, any_size})});
  const uint64_t any_begin = random_.below(total - size + 1);
  return {&buffer, random_.pick({uint64_t{0}, total - size, any_begin}), size};
}

bool World::meets_mapping(const View& view, pp_access access) const {
  return std::ranges::any_of(mappings_, [&](const Mapping& mapping) {
    return mapping.view.overlaps(view) &&
           (access != PP_ACCESS_READ || mapping.access != PP_ACCESS_READ);
  });
}

// From a seed of its own, so that it is the same whichever step first needs it.
void World::create(Buffer& buffer) {
  const auto index = static_cast<uint64_t>(&buffer - buffers_.data());
  Random random(scenario_.seed * 1000 + index + buffers_.size() * buffer.generation++);
  buffer.name = std::string(1, static_cast<char>('a' + index));
  buffer.kind = random.pick({Kind::kOwned, Kind::kOwned, Kind::kOwned, Kind::kOwned,
                             Kind::kBorrowed, Kind::kBorrowed, Kind::kMailbox, Kind::kImported});
  const uint64_t any_size = 1 + random.below(600);
  const uint64_t size = random.pick<uint64_t>({7, 256, 300, 300, any_size, any_size});
  buffer.cells.assign(buffer.kind == Kind::kMailbox ? 1 + size % 16 : size, 0);
  if (buffer.kind == Kind::kBorrowed || buffer.kind == Kind::kImported) {
    lend(buffer, random);
  }
  if (buffer.handle == nullptr) {
    const bool is_mailbox = buffer.kind == Kind::kMailbox;
    transcript_.note("create ", is_mailbox ? "mailbox " : "", buffer.whole());
    apps::check((is_mailbox ? pp_buffer_create_mailbox : pp_buffer_create)(
        context_.get(), buffer.cells.size() * cell_, &buffer.handle));
  }
}

void World::release(Buffer& buffer) {
  if (buffer.handle == nullptr) {
    return;
  }
  for (size_t i = mappings_.size(); i-- > 0;) {
    if (mappings_[i].view.buffer == &buffer) {
      unmap(i);
    }
  }
  if (buffer.exports != 0) {
    end_export(buffer);
  }
  transcript_.note("release ", buffer.name);
  if (buffer.lent.empty()) {
    succeeds(pp_buffer_release(buffer.handle));
  } else {
    take_back(buffer);
  }
  buffer = {.generation = buffer.generation};
}

void World::read(const View& view) {
  if (meets_mapping(view, PP_ACCESS_READ)) {
    return;
  }
  transcript_.note("read ", view);
  Bytes bytes(view.size * cell_ + 1, kPoison);
  if (succeeds(pp_buffer_read(api_view(view), bytes.data()))) {
    compare(bytes.data(), view.cells());
  }
  expect(bytes.back() == kPoison, "a read passed its end");
}

void World::write(const View& view) {
  if (meets_mapping(view, PP_ACCESS_DISCARD)) {
    return;
  }
  transcript_.note("write ", view);
  Cells cells(view.size);
  Bytes& bytes = returned_.emplace_back(view.size * cell_ + 1);
  scribble(cells, bytes.data());
  if (succeeds((random_.one_in(4) ? pp_buffer_restore : pp_buffer_write)(api_view(view),
                                                                         bytes.data()))) {
    std::ranges::copy(cells, view.cells().begin());
  } else {
    doubt_if_shared(view);
  }
  std::memset(bytes.data(), kPoison, bytes.size());
}

void World::map(const View& view) {
  const pp_access access = random_.pick({PP_ACCESS_READ, PP_ACCESS_DISCARD, PP_ACCESS_READ_WRITE});
  if (view.size == 0 || meets_mapping(view, access)) {
    return;
  }
  transcript_.note("map ", view, " with access ", access);
  void* data = nullptr;
  if (!succeeds(pp_buffer_map(api_view(view), access, &data))) {
    return;
  }
  const Mapping& mapping = mappings_.emplace_back(view, access, static_cast<uint8_t*>(data));
  if (access != PP_ACCESS_DISCARD) {
    compare(mapping.data, view.cells());
  }
  if (access != PP_ACCESS_READ) {
    scribble(view.cells(), mapping.data);
  }
  if (!random_.one_in(3)) {
    unmap(mappings_.size() - 1);
  }
}

// Whatever happened meanwhile, the mapping still holds its data and takes more.
void World::unmap(size_t index) {
  const auto [view, access, data] = mappings_[index];
  mappings_.erase(mappings_.begin() + static_cast<ptrdiff_t>(index));
  transcript_.note("unmap ", view);
  compare(data, view.cells());
  if (access != PP_ACCESS_READ) {
    scribble(view.cells(), data);
  }
  if (!succeeds(pp_buffer_unmap(api_view(view))) && access != PP_ACCESS_READ) {
    doubt_if_shared(view);
  }
}

void World::doubt_if_shared(const View& view) {
  if (view.buffer->home != nullptr) {
    std::ranges::fill(view.cells(), kUnknown);
  }
}

}  // namespace pp::test
