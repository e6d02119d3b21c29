#include "courier.hpp"

#include <perfport/interop.h>

#include "devices.hpp"

namespace pp::mpi {
namespace {

uint64_t total_size(const std::vector<pp_view>& views) {
  uint64_t size = 0;
  for (const pp_view& view : views) {
    size += view.size;
  }
  return size;
}

}  // namespace

Courier::Pack::Pack(pp_context* context, uint64_t size, pp_device* device) : device_(device) {
  pp_buffer* made = nullptr;
  check(pp_buffer_create(context, size, &made));
  buffer_.reset(made);
  if (takes_pointers_of(device)) {
    pp_native_span span{};
    check(pp_buffer_export({made, 0, size}, device, &span));
    exported_ = static_cast<std::byte*>(span.memory) + span.offset;
  } else {
    check(pp_buffer_reserve({made, 0, size}, device));
  }
}

Courier::Pack::~Pack() {
  if (exported_ != nullptr) {
    pp_buffer_unexport(buffer_.get());
  }
}

pp_ranks Courier::table() {
  return {
      .struct_size = sizeof(pp_ranks),
      .rank = static_cast<uint32_t>(wire_.rank()),
      .count = static_cast<uint32_t>(wire_.count()),
      .user = this,
      .gather =
          [](void* self, const void* own, size_t size, void* all) {
            return guarded([&] { static_cast<Courier*>(self)->wire_.gather(own, size, all); });
          },
      .pack =
          [](void* self, const pp_parcel* parcels, size_t count, pp_device* device) {
            return guarded([&] { static_cast<Courier*>(self)->pack({parcels, count}, device); });
          },
      .send = [](void* self) { return guarded([&] { static_cast<Courier*>(self)->send(); }); },
      .finish = [](void* self) { return guarded([&] { static_cast<Courier*>(self)->finish(); }); }};
}

void Courier::clear() {
  mappings_.clear();
  parcels_.clear();
}

void Courier::pack(std::span<const pp_parcel> parcels, pp_device* device) {
  packer_ =
      device != nullptr && pp_device_capability(device, PP_CAP_HOST_MEMORY) == 0 ? device : nullptr;
  for (const auto& [peer, is_outgoing, view] : parcels) {
    parcels_[{peer, is_outgoing != 0}].push_back(view);
  }
  if (packer_ == nullptr) {
    return;
  }
  for (const auto& [route, views] : parcels_) {
    if (std::unique_ptr<Pack>& known = packs_[route];
        !known || !known->serves(total_size(views), packer_)) {
      known = std::make_unique<Pack>(context_, total_size(views), packer_);
    }
  }
  copy_packs(true);
}

void Courier::copy_packs(bool are_outgoing) {
  for (const auto& [route, views] : parcels_) {
    pp_view place{packs_.at(route)->buffer()};
    for (const pp_view& view :
         route.second == are_outgoing ? std::span(views) : std::span<const pp_view>()) {
      place = {place.buffer, place.offset + place.size, view.size};
      check(are_outgoing ? pp_buffer_copy(place, view, packer_)
                         : pp_buffer_copy(view, place, packer_));
    }
  }
}

std::span<std::byte> Courier::expose(const pp_view& view, bool is_outgoing) {
  const Mapping& mapping =
      mappings_.emplace_back(view, is_outgoing ? PP_ACCESS_READ : PP_ACCESS_DISCARD);
  return {static_cast<std::byte*>(mapping.data()), view.size};
}

void Courier::send() {
  for (const auto& [route, views] : parcels_) {
    const auto [peer, is_outgoing] = route;
    std::vector<std::span<std::byte>> parts;
    if (packer_ == nullptr) {
      for (const pp_view& view : views) {
        parts.push_back(expose(view, is_outgoing));
      }
    } else if (const Pack& pack = *packs_.at(route); pack.exported() == nullptr) {
      parts = {expose({pack.buffer(), 0, total_size(views)}, is_outgoing)};
    } else {
      check(pp_buffer_finish({pack.buffer(), 0, total_size(views)}));
      parts = {{pack.exported(), total_size(views)}};
    }
    wire_.post(peer, is_outgoing, parts);
  }
  if (packer_ == nullptr) {
    wire_.drive();
  }
}

void Courier::finish() {
  wire_.wait();
  mappings_.clear();
  if (packer_ != nullptr) {
    copy_packs(false);
  }
  parcels_.clear();
}

}  // namespace pp::mpi
