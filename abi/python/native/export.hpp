// A resident buffer's memory, while another library has a view of it.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "devices.hpp"

namespace pp::python {

// Keeps the buffer on one device, where both sides use the same memory.
class Export {
 public:
  // Later work in the consumer's stream sees the data. Without one, nothing is ordered.
  Export(pp_view view, pp_device* device, std::optional<void*> consumer);
  Export(const Export&) = delete;
  Export& operator=(const Export&) = delete;
  ~Export();

  static std::span<const Export* const> all();

  pp_view view() const { return view_; }
  pp_device* device() const { return device_; }
  std::byte* data() const { return data_; }

 private:
  pp_view view_;
  pp_device* device_;
  std::byte* data_ = nullptr;
};

// Where the libraries that may hold views put their work for the device now, on this thread.
std::vector<Stream> current_streams(pp_device* device);

}  // namespace pp::python
