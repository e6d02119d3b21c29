// The ABI's status codes, as exceptions.
#pragma once

#include <perfport/mpi.h>
#include <perfport/ranks.h>
#include <perfport/split.h>

#include <memory>
#include <stdexcept>
#include <string>

namespace pp::mpi {

struct Failure : std::runtime_error {
  Failure(pp_status code, const std::string& message) : runtime_error(message), status(code) {}

  pp_status status;
};

inline void check(pp_status status) {
  if (status != PP_OK) {
    throw Failure(status, pp_last_error());
  }
}

inline void require(bool condition, const std::string& message) {
  if (!condition) {
    throw Failure(PP_ERROR_INVALID_ARGUMENT, message);
  }
}

template <typename Body>
pp_status guarded(const Body& body) noexcept {
  try {
    body();
    return PP_OK;
  } catch (const Failure& failure) {
    return pp_fail(failure.status, failure.what());
  } catch (const std::bad_alloc&) {
    return pp_fail(PP_ERROR_OUT_OF_MEMORY, "out of host memory");
  } catch (const std::exception& error) {
    return pp_fail(PP_ERROR_INTERNAL, error.what());
  }
}

struct ReleaseBuffer {
  void operator()(pp_buffer* buffer) const { pp_buffer_release(buffer); }
};
using Buffer = std::unique_ptr<pp_buffer, ReleaseBuffer>;

// Host access to a view, whose buffer it keeps alive.
class Mapping {
 public:
  Mapping(const pp_view& view, pp_access access) : view_(view) {
    check(pp_buffer_map(view, access, &data_));
    pp_buffer_retain(view.buffer);
  }
  Mapping(const Mapping&) = delete;
  ~Mapping() {
    pp_buffer_unmap(view_);
    pp_buffer_release(view_.buffer);
  }

  void* data() const { return data_; }

 private:
  pp_view view_;
  void* data_ = nullptr;
};

}  // namespace pp::mpi
