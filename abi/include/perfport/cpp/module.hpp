// C functions with directives, run by libperfport-compiler.
#ifndef PERFPORT_CPP_MODULE_HPP
#define PERFPORT_CPP_MODULE_HPP

#include <perfport/cpp/argument.hpp>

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
  pp_candidate_report candidate(size_t loop, size_t index) const {
    return query<pp_candidate_report>(pp_report_get_candidate, raw_, loop, index);
  }
  std::string warnings() const { return pp_report_warnings(raw_); }

 private:
  pp_report* raw_ = nullptr;
};

template <typename Signature>
class Function;

// A loaded file, and the settings of calls through this handle. Copies share the compiled code.
class Module : public detail::Handle<pp_module, pp_module_retain, pp_module_release> {
 public:
  Module(const Context& context, const pp_module_desc& desc) {
    check(pp_module_load(context.get(), &desc, &raw_));
  }

  // A C file or a bundle.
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

  // Throws unless the function has this type, such as double(int, const double*).
  template <typename Signature>
  Function<Signature> function(std::string name) const {
    return {*this, std::move(name)};
  }

  // What generated headers and Function call.
  template <typename Result, typename... Argument>
  Result call(const pp_signature& signature, const Argument&... arguments) const {
    const pp_value values[] = {arguments.get()..., {}};
    if (signature.parameter_count != sizeof...(Argument) || signature.result != type_of<Result>()) {
      detail::refuse("the call does not match its signature");
    }
    pp_call_desc options = options_;
    options.struct_size = sizeof options;
    options.device = device_.empty() ? nullptr : device_.c_str();
    pp_scalar result = {};
    check(pp_call_checked(raw_, &signature, &options, values, &result));
    if constexpr (std::is_floating_point_v<Result>) {
      return static_cast<Result>(result.f);
    } else {
      return static_cast<Result>(result.u);
    }
  }

 private:
  std::string device_;
  pp_call_desc options_ = {};
};

// A function of a module that is loaded at run time, and so has no generated header.
template <typename Result, typename... Parameter>
class Function<Result(Parameter...)> {
  template <typename T>
  using Argument =
      std::conditional_t<std::is_pointer_v<T>, Array<std::remove_pointer_t<T>>, Scalar<T>>;

 public:
  Function(Module source, std::string name) : module_(std::move(source)), name_(std::move(name)) {
    const pp_signature expected = signature();
    check(pp_find_checked(module_.get(), &expected, &raw_));
  }

  pp_function* get() const noexcept { return raw_; }

  Result operator()(Argument<Parameter>... arguments) const {
    return module_.call<Result>(signature(), arguments...);
  }

 private:
  pp_signature signature() const {
    static constexpr pp_expected_parameter kParameters[] = {
        {nullptr, type_of<std::remove_pointer_t<Parameter>>(), std::is_pointer_v<Parameter>,
         !std::is_const_v<std::remove_pointer_t<Parameter>>}...,
        {}};
    return {name_.c_str(), type_of<Result>(), kParameters, sizeof...(Parameter)};
  }

  Module module_;
  std::string name_;
  pp_function* raw_ = nullptr;
};

}  // namespace pp

#endif
