#pragma once

#include <unistd.h>

#include <cerrno>
#include <string_view>
#include <utility>

namespace pp::runtime {

// An open file, or a negative number.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (is_open()) {
      close(number_);
    }
  }

  bool is_open() const { return number_ >= 0; }
  int get() const { return number_; }

  bool write_all(std::string_view bytes) const {
    while (!bytes.empty()) {
      const ssize_t written = write(number_, bytes.data(), bytes.size());
      if (written >= 0) {
        bytes.remove_prefix(static_cast<size_t>(written));
      } else if (errno != EINTR) {
        return false;
      }
    }
    return true;
  }

 private:
  int number_;
};

}  // namespace pp::runtime
