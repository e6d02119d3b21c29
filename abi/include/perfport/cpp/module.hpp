// C functions with directives, run by libperfport-compiler.
#ifndef PERFPORT_CPP_MODULE_HPP
#define PERFPORT_CPP_MODULE_HPP

#include <perfport/cpp/argument.hpp>
#include <string_view>
#include <vector>

namespace pp {

// What ran where. Each call through Module::reporting adds to it, from one thread at a time.
class Report {
 public:
  Report() { check(pp_report_create(&raw_)); }
  Report(const Report&) = delete;
  Report& operator=(const Report&) = delete;
  ~Report() { pp_report_release(raw_); }

  pp_report* get() const noexcept { return raw_; }
  size_t count_loops() const noexcept { return pp_report_count_loops(raw_); }
  pp_loop_report loop(size_t index) const {
    return query<pp_loop_report>(pp_report_get_loop, raw_, index);
  }
  pp_candidate candidate(size_t loop, size_t index) const {
    return query<pp_candidate>(pp_report_get_candidate, raw_, loop, index);
  }
  std::string warnings() const { return pp_report_warnings(raw_); }

 private:
  pp_report* raw_ = nullptr;
};

template <typename Signature>
class Function;

namespace detail {

// `size` is that of the caller's struct, or 0 for a number.
inline void require_record_size(const char* name, const pp_record* record, size_t size) {
  if (record == nullptr || size == 0) {
    return;
  }
  const auto info = query<pp_record_info>(pp_record_get_info, record);
  if (info.size != size) {
    refuse("'" + std::string(name) + "' is a " + info.name + " of " + std::to_string(info.size) +
           " bytes, but the caller's struct has " + std::to_string(size));
  }
}

template <typename Argument>
pp_shape shape_of(const Argument&) noexcept {
  return {};
}

template <typename T, size_t Rank>
pp_shape shape_of(const Field<T, Rank>& field) noexcept {
  return field.shape();
}

// What a call takes for a parameter of a Function's signature, and the C type that stands for it.
template <typename T>
struct Passing {
  using Plain = T;
  using Argument =
      std::conditional_t<std::is_pointer_v<T>, Array<std::remove_pointer_t<T>>,
                         std::conditional_t<type_of<T>() == PP_TYPE_RECORD, Struct<T>, Scalar<T>>>;
};

template <typename T, size_t Rank>
struct Passing<Field<T, Rank>> {
  using Plain = T*;
  using Argument = Field<T, Rank>;
};

template <typename T>
constexpr pp_expected_parameter_ expected_parameter() {
  using Plain = typename Passing<T>::Plain;
  using Element = std::remove_pointer_t<Plain>;
  return {nullptr, type_of<Element>(), std::is_pointer_v<Plain>, !std::is_const_v<Element>};
}

}  // namespace detail

// A loaded file, and the settings of calls through this handle. Copies share the compiled code.
class Module : public detail::Handle<pp_module, pp_module_retain, pp_module_release> {
 public:
  Module(const Context& context, const pp_module_desc& desc) {
    check(pp_module_load(context.get(), &desc, &raw_));
  }

  // A C file, a stencil file or a bundle.
  Module(const Context& context, const std::string& path) {
    pp_module_desc desc = {};
    desc.struct_size = sizeof desc;
    desc.path = path.c_str();
    check(pp_module_load(context.get(), &desc, &raw_));
  }

  // For generated headers.
  Module(const Context& context, pp_status (*load)(pp_context*, pp_module**)) {
    check(load(context.get(), &raw_));
  }

  // Adds a reference to a module from the C interface.
  explicit Module(pp_module* raw) noexcept : Handle(raw) {}

  // Each gives a handle whose calls have one more setting:
  //   heat(module.on("cuda").reporting(report), ...)
  [[nodiscard]] Module on(std::string device) const {
    Module changed = *this;
    changed.device_ = std::move(device);
    return changed;
  }

  [[nodiscard]] Module on(const Device& device) const { return on(device.id()); }

  // `report` must outlive the calls. `flags` are PP_CALL_*.
  [[nodiscard]] Module reporting(Report& report, uint32_t flags = 0) const {
    Module changed = *this;
    changed.options_.report = report.get();
    changed.options_.flags = flags;
    return changed;
  }

  // Tells placement how many calls on the same buffers are still to come.
  [[nodiscard]] Module expecting(uint64_t call_count) const {
    Module changed = *this;
    changed.options_.call_count = call_count;
    return changed;
  }

  // Calls `output(stream, text)` with what the function prints; 1 is stdout, and 2 stderr. It must
  // outlive the calls, and not throw.
  template <typename Output>
  [[nodiscard]] Module printing(Output& output) const {
    Module changed = *this;
    changed.options_.output = [](void* user, int32_t stream, const char* text,
                                 size_t size) noexcept {
      (*static_cast<Output*>(user))(stream, std::string_view(text, size));
    };
    changed.options_.output_user = const_cast<std::remove_const_t<Output>*>(&output);
    return changed;
  }

  using Handle::get;

  // File-scope variables. `T` is the type of the variable, or of its elements.
  pp_variable variable(const std::string& name) const {
    return query<pp_variable>(pp_module_find_variable, raw_, name.c_str());
  }

  template <typename T>
  void set(const std::string& name, Scalar<T> number) const {
    const pp_value value = number.get();
    check(pp_module_set_value(raw_, name.c_str(), &value));
  }

  template <typename T>
  T get(const std::string& name) const {
    const pp_value value = value_of(name, type_of<T>(), true);
    if constexpr (std::is_floating_point_v<T>) {
      return static_cast<T>(value.as.scalar.f);
    } else {
      return static_cast<T>(value.as.scalar.u);
    }
  }

  // Calls use the elements in place. Host memory must outlive the binding.
  template <typename T>
  void bind(const std::string& name, Array<T> array) const {
    detail::require_record_size(name.c_str(), variable(name).record, Array<T>::kRecordSize);
    const pp_value value = array.get();
    check(pp_module_set_value(raw_, name.c_str(), &value));
  }

  // A copy of an array, or of what lies from a pointer to the end of its array.
  template <typename T>
  std::vector<T> read(const std::string& name) const {
    detail::require_record_size(name.c_str(), variable(name).record, Array<T>::kRecordSize);
    const pp_value value = value_of(name, type_of<T>(), false);
    if (value.kind == PP_VALUE_HOST) {
      const T* first = static_cast<const T*>(value.as.host.data);
      const std::size_t count = value.as.host.size / sizeof(T);
      return std::vector<T>(first, first + count);
    }
    pp_view view = value.as.buffer;
    view.size -= view.size % sizeof(T);
    return Slice<const T>(view).map(
        [](Span<const T> host) { return std::vector<T>(host.begin(), host.end()); });
  }

  // Puts the variable back as it started.
  void reset(const std::string& name) const {
    check(pp_module_set_value(raw_, name.c_str(), nullptr));
  }

  // Throws unless the function has this type, such as double(int, const double*). That of a stencil
  // file is like void(int64_t, Field<float, 2>, float).
  template <typename Signature>
  Function<Signature> function(std::string name) const {
    return {*this, std::move(name)};
  }

  // What generated headers and Function call.
  template <typename Result, typename... Argument>
  Result call(const pp_signature_& signature, const Argument&... arguments) const {
    const pp_value values[] = {arguments.get()..., {}};
    if (signature.parameter_count != sizeof...(Argument) || signature.result != type_of<Result>()) {
      detail::refuse("the call does not match its signature");
    }
    if constexpr ((Argument::kRecordSize + ... + 0) != 0) {
      pp_function* found = nullptr;
      check(pp_find_checked_(raw_, &signature, &found));
      size_t index = 0;
      for (const size_t size : {Argument::kRecordSize...}) {
        const auto parameter = query<pp_parameter>(pp_function_get_parameter, found, index++);
        detail::require_record_size(parameter.name, parameter.record, size);
      }
    }
    const pp_shape shapes[] = {detail::shape_of(arguments)..., {}};
    pp_call_desc options = options_;
    options.shapes = shapes;
    options.struct_size = sizeof options;
    options.device = device_.empty() ? nullptr : device_.c_str();
    pp_scalar result = {};
    check(pp_call_checked_(raw_, &signature, &options, values, &result));
    if constexpr (std::is_floating_point_v<Result>) {
      return static_cast<Result>(result.f);
    } else {
      return static_cast<Result>(result.u);
    }
  }

 private:
  pp_value value_of(const std::string& name, pp_type type, bool is_scalar) const {
    pp_value value = {};
    check(pp_module_get_value(raw_, name.c_str(), &value));
    if ((value.kind == PP_VALUE_SCALAR) != is_scalar || value.type != type) {
      detail::refuse("the variable '" + name + "' has another type");
    }
    return value;
  }

  std::string device_;
  pp_call_desc options_ = {};
};

// A function of a module that is loaded at run time, and so has no generated header.
template <typename Result, typename... Parameter>
class Function<Result(Parameter...)> {
 public:
  Function(Module source, std::string name) : module_(std::move(source)), name_(std::move(name)) {
    const pp_signature_ expected = signature();
    check(pp_find_checked_(module_.get(), &expected, &raw_));
  }

  pp_function* get() const noexcept { return raw_; }

  Result operator()(typename detail::Passing<Parameter>::Argument... arguments) const {
    return module_.call<Result>(signature(), arguments...);
  }

 private:
  pp_signature_ signature() const {
    static constexpr pp_expected_parameter_ kParameters[] = {
        detail::expected_parameter<Parameter>()..., {}};
    return {name_.c_str(), type_of<Result>(), kParameters, sizeof...(Parameter)};
  }

  Module module_;
  std::string name_;
  pp_function* raw_ = nullptr;
};

}  // namespace pp

#endif
