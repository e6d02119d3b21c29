#include "foreign.hpp"

#include <array>
#include <unordered_map>

namespace pp::python {

// How one type of array is shared. See perfport/_libraries.py.
struct Producer {
  nb::object type;  // so that no other type takes its address
  bool has_dlpack;
  bool is_immutable;
  nb::object find_objection;
  nb::object current_stream;
  const dlpack::ExchangeApi* exchange = nullptr;
};

namespace {

const dlpack::ExchangeApi* find_exchange(nb::handle type) {
  const nb::object capsule = nb::getattr(type, "__dlpack_c_exchange_api__", nb::none());
  if (PyCapsule_IsValid(capsule.ptr(), dlpack::ExchangeApi::kName) == 0) {
    return nullptr;
  }
  const auto* api = static_cast<const dlpack::ExchangeApi*>(
      PyCapsule_GetPointer(capsule.ptr(), dlpack::ExchangeApi::kName));
  while (api != nullptr && api->version.major != dlpack::kMajor) {
    api = api->previous;
  }
  return api;
}

const Producer& producer_of(nb::handle type) {
  // Never destroyed, since that would be after the interpreter.
  static auto& known = *new std::unordered_map<PyObject*, Producer>;
  if (const auto found = known.find(type.ptr()); found != known.end()) {
    return found->second;
  }
  const nb::object library = helper("perfport._libraries", "describe")(type);
  const Producer producer{nb::borrow(type),
                          nb::cast<bool>(library.attr("has_dlpack")),
                          nb::cast<bool>(library.attr("is_immutable")),
                          library.attr("find_objection"),
                          library.attr("current_stream"),
                          find_exchange(type)};
  return known.try_emplace(type.ptr(), producer).first->second;
}

// Null if the capsule holds another kind.
template <typename Managed>
Managed* consume(nb::handle capsule) {
  if (PyCapsule_IsValid(capsule.ptr(), Managed::kName) == 0) {
    return nullptr;
  }
  auto* managed = static_cast<Managed*>(PyCapsule_GetPointer(capsule.ptr(), Managed::kName));
  PyCapsule_SetName(capsule.ptr(), Managed::kUsedName);
  return managed;
}

nb::object call_dlpack(nb::handle object, nb::handle stream) {
  using namespace nb::literals;
  // Making these anew would be a good part of a call's cost.
  const auto name = [](const char* text) { return nb::steal(PyUnicode_InternFromString(text)); };
  static PyObject* const kMethod = name("__dlpack__").release().ptr();
  static PyObject* const kKeywords =
      nb::make_tuple(name("stream"), name("max_version")).release().ptr();
  static PyObject* const kVersion = nb::make_tuple(dlpack::kMajor, 0).release().ptr();
  const std::array arguments = {object.ptr(), stream.ptr(), kVersion};
  if (PyObject* capsule = PyObject_VectorcallMethod(kMethod, arguments.data(), 1, kKeywords)) {
    return nb::steal(capsule);
  }
  if (PyErr_ExceptionMatches(PyExc_TypeError) == 0) {
    throw nb::python_error();
  }
  PyErr_Clear();  // A producer from before DLPack 1.0.
  const nb::object method = object.attr("__dlpack__");
  return stream.is_none() ? method() : method("stream"_a = stream);
}

// Whether the axes, taken from the fastest, leave no gap. Those of one element have any stride.
bool is_dense(Shape shape, const int64_t* strides, int64_t unit, bool is_last_fastest) {
  for (size_t step = 0; step < shape.size(); ++step) {
    const size_t axis = is_last_fastest ? shape.size() - 1 - step : step;
    if (shape[axis] != 1 && strides[axis] != unit) {
      return false;
    }
    unit *= shape[axis];
  }
  return true;
}

}  // namespace

ForeignArray::ForeignArray(const Subject& subject, nb::handle object, bool will_write,
                           const ForeignArray* sibling)
    : object_(nb::borrow(object)), producer_(producer_of(object.type())) {
  if (!producer_.has_dlpack && PyObject_CheckBuffer(object.ptr()) == 0) {
    subject.refuse(
        PyExc_TypeError,
        "needs an array that offers DLPack or the buffer protocol, not " + class_name(object));
  }
  if (!producer_.find_objection.is_none()) {
    const nb::object objection = producer_.find_objection(object, will_write);
    if (!objection.is_none()) {
      subject.refuse(nb::str(objection).c_str());
    }
  }
  if (producer_.has_dlpack) {
    take_dlpack(subject, sibling);
  } else {
    take_buffer(subject);
  }
  if (will_write && !is_writable_) {
    subject.refuse("is read-only, but may be written; pass a writable array");
  }
}

void ForeignArray::take_buffer(const Subject& subject) {
  Py_buffer& view = buffer_.view;
  std::optional<nb::python_error> failure;
  if (PyObject_GetBuffer(object_.ptr(), &view, PyBUF_RECORDS_RO) != 0) {
    failure.emplace();
  }
  const std::string_view format = view.format != nullptr ? view.format : "B";
  // NumPy's formats leave out some padding, and cannot describe a union, but its dtypes do.
  const bool has_fields =
      (failure || format.find('{') != std::string_view::npos) &&
      !nb::getattr(nb::getattr(object_, "dtype", nb::none()), "names", nb::none()).is_none();
  if (failure && (!has_fields || PyObject_GetBuffer(object_.ptr(), &view, PyBUF_STRIDES) != 0)) {
    PyErr_Clear();
    subject.refuse(*failure, "cannot be shared");
  }
  type_ = has_fields ? ElementType::of_dtype(object_.attr("dtype"))
                     : ElementType::of_format(format, view.itemsize);
  type_.size = view.itemsize;
  data_ = static_cast<std::byte*>(view.buf);
  shape_ = {view.shape, static_cast<size_t>(view.ndim)};
  is_writable_ = view.readonly == 0;
  describe(subject, view.strides, view.itemsize);
}

void ForeignArray::take_dlpack(const Subject& subject, const ForeignArray* sibling) {
  try {
    if (producer_.exchange == nullptr) {
      export_by_method(subject);
    } else if (dlpack::ManagedVersioned* exported = nullptr;
               producer_.exchange->export_without_ordering(object_.ptr(), &exported) == 0) {
      versioned_.reset(exported);
    } else {
      throw nb::python_error();
    }
  } catch (nb::python_error& error) {
    subject.refuse(error, "cannot be shared");
  }
  if (versioned_ && versioned_->version.major != dlpack::kMajor) {
    subject.refuse(PyExc_TypeError, "comes in DLPack " + std::to_string(versioned_->version.major) +
                                        ", which is too new");
  }
  const dlpack::Tensor& tensor = versioned_ ? versioned_->tensor : managed_->tensor;
  const uint64_t flags = versioned_ ? versioned_->flags : 0;
  type_ = ElementType::of_dlpack(tensor.dtype);
  data_ = static_cast<std::byte*>(tensor.data) + tensor.byte_offset;
  shape_ = {tensor.shape, static_cast<size_t>(tensor.ndim)};
  // Writes to a copy would be lost.
  is_writable_ = !producer_.is_immutable && (flags & (dlpack::kReadOnly | dlpack::kIsCopy)) == 0;
  describe(subject, tensor.strides, 1);

  if (is_host(tensor.device) || size_ == 0) {
    return;
  }
  device_ = device_at(tensor.device);
  if (device_ == nullptr) {
    subject.refuse("is on a kind of device whose memory no plugin shares (DLPack's " +
                   std::to_string(tensor.device.device_type) + "); move it to the host");
  }
  find_stream(tensor.device, sibling);
}

void ForeignArray::find_stream(dlpack::Place place, const ForeignArray* sibling) {
  follows_stream_ = producer_.exchange != nullptr || !producer_.current_stream.is_none();
  if (sibling != nullptr && &sibling->producer_ == &producer_ && sibling->device_ == device_) {
    stream_ = sibling->stream_;
  } else if (producer_.exchange != nullptr) {
    if (producer_.exchange->current_stream(place.device_type, place.device_id, &stream_) != 0) {
      throw nb::python_error();
    }
  } else if (follows_stream_) {
    const nb::object stream = producer_.current_stream(place.device_id);
    stream_ = reinterpret_cast<void*>(nb::cast<uintptr_t>(stream));
  }
}

// A library whose stream we cannot ask for is told to order its work before the default one.
void ForeignArray::export_by_method(const Subject& subject) {
  nb::object stream = nb::int_(dlpack::kNoOrdering);
  if (producer_.current_stream.is_none()) {
    const nb::object place = object_.attr("__dlpack_device__")();
    const int32_t device_type = nb::cast<int32_t>(nb::int_(nb::object(place[0])));
    const bool is_cuda = device_type == dlpack::kCuda || device_type == dlpack::kCudaManaged;
    stream = is_cuda || device_type == dlpack::kRocm
                 ? nb::object(nb::int_(is_cuda ? dlpack::kCudaDefaultStream : 0))
                 : nb::none();
  }
  const nb::object capsule = call_dlpack(object_, stream);
  versioned_.reset(consume<dlpack::ManagedVersioned>(capsule));
  managed_.reset(consume<dlpack::Managed>(capsule));
  if (!versioned_ && !managed_) {
    subject.refuse(PyExc_TypeError, "cannot be shared: its __dlpack__ gives no fresh capsule");
  }
}

// Null strides mean C order.
void ForeignArray::describe(const Subject& subject, const int64_t* strides, int64_t stride_unit) {
  size_ = type_.size;
  for (const int64_t extent : shape_) {
    size_ *= static_cast<uint64_t>(extent);
  }
  if (size_ == 0 || strides == nullptr || is_dense(shape_, strides, stride_unit, true)) {
    return;
  }
  subject.refuse(is_dense(shape_, strides, stride_unit, false)
                     ? "is in Fortran order, but C reads it row by row; pass its transpose, or a "
                       "contiguous copy"
                     : "is a strided view, but C needs contiguous memory; pass a contiguous copy");
}

}  // namespace pp::python
