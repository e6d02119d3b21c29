#include "array_protocols.hpp"

#include <memory>
#include <type_traits>

#include "export.hpp"

namespace pp::python {
namespace {

// What a consumer's view points into.
struct Shared {
  Shared(const Array& array, pp_device* device, std::optional<void*> consumer, int64_t unit)
      : memory(array.view(), device, consumer), shape(array.shape()), strides(shape.size()) {
    for (size_t axis = shape.size(); axis-- > 0; unit *= shape[axis]) {
      strides[axis] = unit;
    }
  }

  Export memory;
  std::vector<int64_t> shape;
  std::vector<int64_t> strides;
};

void require_numbers(const Array& array) {
  if (array.type().type == PP_TYPE_RECORD) {
    throw nb::buffer_error("an Array of structs is shared only by numpy.asarray");
  }
}

void require_free_to_move(const Array& array, pp_device* device) {
  const Export* shared = array.find_export();
  if (shared != nullptr && shared->device() != device) {
    raise(PyExc_BufferError, std::string("a view keeps the Array on ") + id_of(shared->device()) +
                                 "; drop that view, or take a copy with numpy()");
  }
}

pp_device* device_for(const Array& array, nb::handle dl_device) {
  if (dl_device.is_none()) {
    pp_device* const device = array.device();
    return is_host(place_of(device)) ? host_device() : device;
  }
  const auto part = [&](int index) {
    return nb::cast<int32_t>(nb::int_(nb::object(dl_device[index])));
  };
  const dlpack::Place place{part(0), part(1)};
  const bool is_plain = place.device_type == dlpack::kCuda || place.device_type == dlpack::kRocm;
  if (!is_plain && place.device_type != dlpack::kCpu) {
    throw nb::buffer_error("an Array can be shared only on the CPU, CUDA and ROCm");
  }
  return is_plain ? device_at(place) : host_device();
}

// DLPack's numbers for the default streams are also the drivers'.
std::optional<void*> consumer_stream(nb::handle stream, dlpack::Place place) {
  const intptr_t number = stream.is_none() || is_host(place) ? 0 : nb::cast<intptr_t>(stream);
  if (number == dlpack::kNoOrdering) {
    return std::nullopt;
  }
  return reinterpret_cast<void*>(number);
}

// A consumer may let go on any thread, and after the interpreter has ended.
template <typename Managed>
void destroy(Managed* managed) {
  if (nb::is_alive()) {
    if (const nb::gil_scoped_acquire gil; gil.is_valid()) {
      delete static_cast<Shared*>(managed->owner);
    }
  }
  delete managed;
}

template <typename Managed>
nb::object make_capsule(std::unique_ptr<Shared> shared, const dlpack::Tensor& tensor,
                        uint64_t flags) {
  auto* managed = new Managed;
  managed->tensor = tensor;
  managed->owner = shared.release();
  managed->deleter = destroy<Managed>;
  if constexpr (std::is_same_v<Managed, dlpack::ManagedVersioned>) {
    managed->flags = flags;
  }
  PyObject* capsule = PyCapsule_New(managed, Managed::kName, [](PyObject* self) {
    // A consumer that takes it over renames it.
    if (PyCapsule_IsValid(self, Managed::kName) != 0) {
      destroy(static_cast<Managed*>(PyCapsule_GetPointer(self, Managed::kName)));
    }
  });
  if (capsule == nullptr) {
    destroy(managed);
    throw nb::python_error();
  }
  return nb::steal(capsule);
}

void fill_buffer(nb::handle self, Py_buffer& view, int flags) {
  const InFlight in_flight;
  const Array& array = nb::cast<const Array&>(self);
  require_numbers(array);
  if ((flags & PyBUF_WRITABLE) != 0 && !array.is_writable()) {
    throw nb::buffer_error("the Array is read-only");
  }
  if ((flags & PyBUF_F_CONTIGUOUS) == PyBUF_F_CONTIGUOUS && array.shape().size() > 1) {
    throw nb::buffer_error("an Array is in C order");
  }
  pp_device* const host = host_device();
  require_free_to_move(array, host);
  const auto item_size = static_cast<Py_ssize_t>(array.type().size);
  auto* shared = new Shared(array, host, nullptr, item_size);
  const bool has_shape = (flags & PyBUF_ND) != 0;
  const char* format = number_type(array.type().type).format;
  // Consumers take a null pointer for a failure, even if there are no elements.
  view = {.buf = array.view().size > 0 ? static_cast<void*>(shared->memory.data()) : shared,
          .obj = self.inc_ref().ptr(),
          .len = static_cast<Py_ssize_t>(array.view().size),
          .itemsize = item_size,
          .readonly = array.is_writable() ? 0 : 1,
          .ndim = has_shape ? static_cast<int>(shared->shape.size()) : 1,
          .format = (flags & PyBUF_FORMAT) != 0 ? const_cast<char*>(format) : nullptr,
          .shape = has_shape ? shared->shape.data() : nullptr,
          .strides = (flags & PyBUF_STRIDES) == PyBUF_STRIDES ? shared->strides.data() : nullptr,
          .internal = shared};
}

}  // namespace

nb::tuple dlpack_device(const Array& array) {
  const dlpack::Place place = place_of(array.device());
  return nb::make_tuple(place.device_type, place.device_id);
}

nb::object to_dlpack(nb::handle self, nb::handle stream, nb::handle max_version,
                     nb::handle dl_device, nb::handle copy) {
  const Array& original = nb::cast<const Array&>(self);
  require_numbers(original);
  pp_device* const device = device_for(original, dl_device);
  const bool is_copy = !copy.is_none() && nb::cast<bool>(copy);
  const std::optional<Array> duplicate =
      is_copy ? std::optional(Array::copy_of(self)) : std::nullopt;
  const Array& array = is_copy ? *duplicate : original;
  require_free_to_move(array, device);
  const bool is_versioned = !max_version.is_none() && nb::cast<int>(max_version[0]) >= 1;
  if (!is_versioned && !array.is_writable()) {
    throw nb::buffer_error("the Array is read-only, which DLPack before 1.0 cannot say");
  }

  const dlpack::Place place = place_of(device);
  auto shared = std::make_unique<Shared>(array, device, consumer_stream(stream, place), 1);
  const dlpack::Tensor tensor{.data = shared->memory.data(),
                              .device = place,
                              .ndim = static_cast<int32_t>(shared->shape.size()),
                              .dtype = number_type(array.type().type).dlpack,
                              .shape = shared->shape.data(),
                              .strides = shared->strides.data()};
  const uint64_t flags =
      (array.is_writable() ? 0 : dlpack::kReadOnly) | (is_copy ? dlpack::kIsCopy : 0);
  return is_versioned ? make_capsule<dlpack::ManagedVersioned>(std::move(shared), tensor, flags)
                      : make_capsule<dlpack::Managed>(std::move(shared), tensor, flags);
}

int get_buffer(PyObject* array, Py_buffer* view, int flags) {
  view->obj = nullptr;
  try {
    fill_buffer(array, *view, flags);
    return 0;
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_BufferError, error.what());
  }
  return -1;
}

void release_buffer(PyObject*, Py_buffer* view) {
  delete static_cast<Shared*>(view->internal);
}

}  // namespace pp::python
