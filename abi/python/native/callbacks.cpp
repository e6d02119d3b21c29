#include "callbacks.hpp"

namespace pp::python {

template <typename Work>
void Callbacks::attempt(const Work& work) noexcept {
  if (failure_) {
    return;
  }
  const nb::gil_scoped_acquire gil;
  try {
    work();
  } catch (...) {
    failure_ = std::current_exception();
  }
}

Callbacks::Callbacks(pp_call_desc& call) {
  call.progress_user = this;
  call.progress = [](void* user, uint32_t, uint64_t, uint64_t) -> int32_t {
    auto& self = *static_cast<Callbacks*>(user);
    self.attempt(check_interrupts);
    return self.failure_ ? 1 : 0;
  };
  call.output_user = this;
  call.output = [](void* user, int32_t stream, const char* text, size_t size) {
    auto& self = *static_cast<Callbacks*>(user);
    self.attempt([&] { self.print(stream, {text, size}, false); });
  };
}

void Callbacks::finish() {
  if (failure_) {
    std::rethrow_exception(failure_);
  }
  for (const int32_t stream : {1, 2}) {
    if (!unfinished_[stream - 1].empty()) {
      print(stream, "", true);
    }
  }
}

// Through sys.stdout, which keeps the order with Python's own output and reaches a notebook.
void Callbacks::print(int32_t stream, std::string_view bytes, bool is_last) {
  std::string& pending = unfinished_.at(stream - 1);
  pending += bytes;
  Py_ssize_t used = std::ssize(pending);
  const nb::object text = nb::steal(
      PyUnicode_DecodeUTF8Stateful(pending.data(), used, "replace", is_last ? nullptr : &used));
  if (!text.is_valid()) {
    throw nb::python_error();
  }
  pending.erase(0, used);
  const nb::object file = nb::borrow(PySys_GetObject(stream == 1 ? "stdout" : "stderr"));
  if (file.is_valid() && !file.is_none()) {
    file.attr("write")(text);
  }
}

}  // namespace pp::python
