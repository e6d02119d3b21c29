// The module perfport._native. Its types are declared in perfport/_native.pyi.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <pthread.h>

#include "algorithms.hpp"
#include "array_protocols.hpp"
#include "explain.hpp"

namespace pp::python {
namespace {

using namespace nb::literals;
using Guard = nb::call_guard<InFlight>;

std::string to_string(const nb::bytes& bytes) {
  return {bytes.c_str(), bytes.size()};
}

std::vector<std::string> to_strings(const std::vector<nb::bytes>& list) {
  std::vector<std::string> strings;
  for (const nb::bytes& bytes : list) {
    strings.push_back(to_string(bytes));
  }
  return strings;
}

void bind_module(nb::module_& scope) {
  const auto construct =
      [](Module* self, const std::vector<nb::bytes>& paths, const std::optional<nb::bytes>& text,
         const std::vector<nb::bytes>& defines, const std::vector<nb::bytes>& include_dirs,
         pp_fp_mode fp, nb::handle device) {
        new (self) Module({to_strings(paths), text ? std::optional(to_string(*text)) : std::nullopt,
                           to_strings(defines), to_strings(include_dirs), fp,
                           device.is_none() ? std::nullopt : std::optional(device_name(device))});
      };
  const auto function = [](std::shared_ptr<Module> self, const std::string& name) {
    return Function(std::move(self), name);
  };
  nb::class_<Module>(scope, "Module")
      .def("__init__", construct, "paths"_a, "text"_a.none(), "defines"_a, "include_dirs"_a, "fp"_a,
           "device"_a.none(), Guard())
      .def("function_names", &Module::function_names)
      .def("function", function, "name"_a, Guard())
      .def("get_variable", &Module::get_variable, "name"_a, Guard())
      .def("set_variable", &Module::set_variable, "name"_a, "value"_a.none(), Guard())
      .def("reset_variable", &Module::reset_variable, "name"_a, Guard());
}

void bind_function(nb::module_& scope) {
  const auto call = [](const Function& self, const nb::args& positional, const nb::kwargs& named) {
    return self.call(positional, named);
  };
  const auto parameters = [](const Function& self) {
    return helper("perfport._module", "index_parameters")(self.signature().describe_parameters());
  };
  nb::class_<Function>(scope, "Function", "A C function, called with its own arguments.",
                       nb::is_final())
      .def("__call__", call, Guard())
      .def("explain", explain, Guard(), "Makes the call, and reports what ran where, and why.")
      .def_prop_ro("name", [](const Function& self) { return to_text(self.signature().name()); })
      .def_prop_ro("parameters", parameters, "Each perfport.Parameter by its name, in order.")
      .def("__repr__", [](const Function& self) {
        return to_text("<perfport.Function " + self.signature().text() + ">");
      });
}

Array placed(Array array, nb::handle device) {
  if (!device.is_none()) {
    array.move_to(device);
  }
  return array;
}

void bind_array(nb::module_& scope) {
  const auto construct = [](Array* self, nb::handle source, nb::handle device) {
    new (self) Array(placed(Array::copy_of(source), device));
  };
  const auto zeros = [](nb::handle shape, nb::handle dtype, nb::handle device) {
    const nb::object extents = helper("perfport._arrays", "to_shape")(shape);
    return placed({ElementType::of_dtype(dtype), nb::cast<std::vector<int64_t>>(extents)}, device);
  };
  const auto move_to = [](nb::handle_t<Array> self, nb::handle device) {
    nb::cast<const Array&>(self).move_to(device);
    return nb::borrow(self);
  };
  const auto device = [](const Array& self) {
    pp_device* const holder = self.device();
    return to_text(holder != nullptr ? id_of(holder) : "host");
  };
  const auto as_bytes = [](const Array& self) {
    return Array(self.view(), ElementType::of(PP_TYPE_U8), {static_cast<int64_t>(self.view().size)},
                 self.is_writable());
  };
  const auto in_python = [](const char* name) {
    return [name](nb::handle_t<Array> self, const nb::args& positional, const nb::kwargs& named) {
      return helper("perfport._arrays", name)(self, *positional, **named);
    };
  };
  static const PyType_Slot kSlots[] = {
      {Py_bf_getbuffer, reinterpret_cast<void*>(get_buffer)},
      {Py_bf_releasebuffer, reinterpret_cast<void*>(release_buffer)},
      {}};
  nb::class_<Array>(scope, "Array", "An array that stays on the device where it was last used.",
                    nb::type_slots(kSlots), nb::is_weak_referenceable(), nb::is_final())
      .def("__init__", construct, "source"_a, nb::kw_only(), "device"_a = nb::none(), Guard(),
           "A copy of any array.")
      .def_static("zeros", zeros, "shape"_a, "dtype"_a = "float64", nb::kw_only(),
                  "device"_a = nb::none(), Guard())
      .def_prop_ro("shape", [](const Array& self) { return nb::tuple(nb::cast(self.shape())); })
      .def_prop_ro("dtype", [](const Array& self) { return self.type().describe(); })
      .def_prop_ro("nbytes", [](const Array& self) { return self.view().size; })
      .def_prop_ro("readonly", [](const Array& self) { return !self.is_writable(); })
      .def_prop_ro("device", device, Guard(), "Where the data is now: a device, or \"host\".")
      .def("move_to", move_to, "device"_a, Guard(), "Brings the data there, and returns the array.")
      .def("assign", &Array::assign, "source"_a, Guard(),
           "Copies an array of this shape and dtype.")
      .def("numpy", in_python("to_numpy"), "A copy, which leaves the data where it is.")
      .def("__array__", in_python("view_in_numpy"))
      .def("__repr__", in_python("describe"))
      .def("__dlpack_device__", dlpack_device, Guard())
      .def(
          "__dlpack__",
          [](nb::handle_t<Array> self, nb::handle stream, nb::handle version, nb::handle place,
             nb::handle copy) { return to_dlpack(self, stream, version, place, copy); },
          nb::kw_only(), "stream"_a = nb::none(), "max_version"_a = nb::none(),
          "dl_device"_a = nb::none(), "copy"_a = nb::none(), Guard())
      .def("_as_bytes", as_bytes)
      .def("_read", &Array::read, Guard());
}

void synchronize() {
  pp_context* const shared = context();
  without_gil([&] { check(pp_context_finish(shared)); });
}

void bind_all(nb::module_& scope) {
  // Daemon threads and other libraries' views may rightly hold objects at the end.
  nb::set_leak_warnings(false);
  translate_errors();
  nb::module_::import_("atexit").attr("register")(nb::cpp_function(InFlight::await_all));
  pthread_atfork(nullptr, nullptr, [] {
    InFlight::forget_all();
    Claim::forget_all();
  });

  scope.attr("version") = pp_version();
  scope.def("list_devices", list_devices, Guard());
  scope.def("list_plugins", list_plugins, Guard());
  scope.def("synchronize", synchronize, Guard(),
            "Waits for all calls so far, and raises a fault that happened on the way.");
  bind_module(scope);
  bind_function(scope);
  bind_array(scope);
  bind_algorithms(scope);
}

}  // namespace
}  // namespace pp::python

NB_MODULE(_native, scope) {
  pp::python::bind_all(scope);
}
