// Carries parcels of buffers over the wire, as one message for each peer and direction.
//
// A GPU packs and unpacks them itself. MPI gets the packs' device pointers if it accepts those, and
// otherwise their host copies, which the core moves through its pinned memory. Parcels on the host
// go as they lie.
#pragma once

#include <deque>
#include <map>

#include "wire.hpp"

namespace pp::mpi {

class Courier {
 public:
  Courier(pp_context* context, Wire& wire) : context_(context), wire_(wire) {}

  // Valid for as long as this lives.
  pp_ranks table();

  // Lets go of the parcels, once the wire has.
  void clear();

 private:
  using Route = std::pair<int, bool>;  // a peer, and whether it is outgoing

  class Pack {
   public:
    Pack(pp_context* context, uint64_t size, pp_device* device);
    Pack(const Pack&) = delete;
    ~Pack();

    bool serves(uint64_t size, const pp_device* device) const {
      return device == device_ && size <= pp_buffer_size(buffer_.get());
    }
    pp_buffer* buffer() const { return buffer_.get(); }
    std::byte* exported() const { return exported_; }  // null unless MPI takes device pointers

   private:
    Buffer buffer_;
    pp_device* device_;
    std::byte* exported_ = nullptr;
  };

  void pack(std::span<const pp_parcel> parcels, pp_device* device);
  void send();
  void finish();
  void copy_packs(bool are_outgoing);
  std::span<std::byte> expose(const pp_view& view, bool is_outgoing);

  pp_context* context_;
  Wire& wire_;
  std::map<Route, std::unique_ptr<Pack>> packs_;

  // Of the exchange in hand.
  pp_device* packer_ = nullptr;
  std::map<Route, std::vector<pp_view>> parcels_;
  std::deque<Mapping> mappings_;
};

}  // namespace pp::mpi
