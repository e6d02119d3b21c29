// How other libraries get views of a perfport.Array: DLPack, and the buffer protocol.
#pragma once

#include "array.hpp"

namespace pp::python {

nb::tuple dlpack_device(const Array& array);

// The arguments are those of __dlpack__.
nb::object to_dlpack(nb::handle self, nb::handle stream, nb::handle max_version,
                     nb::handle dl_device, nb::handle copy);

// The slots of Array's type.
int get_buffer(PyObject* array, Py_buffer* view, int flags);
void release_buffer(PyObject* array, Py_buffer* view);

}  // namespace pp::python
