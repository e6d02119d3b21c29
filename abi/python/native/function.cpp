#include "function.hpp"

#include "callbacks.hpp"
#include "export.hpp"
#include "scalar.hpp"

namespace pp::python {
namespace {

pp_function* find_function(const Module& owner, const std::string& name) {
  pp_function* function = nullptr;
  without_gil([&] { check(pp_module_find_function(owner.get(), name.c_str(), &function)); });
  return function;
}

// The arguments as the C interface takes them.
class Arguments {
 public:
  Arguments(const Signature& signature, const std::vector<nb::handle>& objects)
      : values_(objects.size()), shapes_(objects.size()), operands_(objects.size()) {
    for (size_t index = 0; index < objects.size(); ++index) {
      const Parameter& parameter = signature.parameters()[index];
      const pp_parameter& info = parameter.info;
      const Subject subject{signature.name().c_str(), info.name};
      const nb::handle object = objects[index];
      pp_value& value = values_[index];
      value.type = info.type;
      if (!object.is_valid()) {
        value = {PP_VALUE_SCALAR, info.type, {info.default_value}};
      } else if (info.is_array != 0) {
        shapes_[index] = add_array(subject, parameter, object, value);
      } else if (info.record != nullptr) {
        add_struct(subject, parameter, object, value);
      } else {
        value = to_scalar(subject, object, info.type);
      }
    }
  }

  Operands& operands() { return operands_; }

  void describe(pp_call_desc& call) const {
    call.arguments = values_.data();
    call.argument_count = values_.size();
    call.shapes = shapes_.data();
  }

 private:
  pp_shape add_array(const Subject& subject, const Parameter& parameter, nb::handle object,
                     pp_value& value) {
    if (object.is_none()) {
      value.kind = PP_VALUE_HOST;
      value.as.host = {};
      return {};
    }
    const Operand& array = operands_.add(subject, object, parameter.is_written(), value);
    parameter.type.require(subject, *array.type, array.shape);
    return {array.shape.data(), array.shape.size()};
  }

  void add_struct(const Subject& subject, const Parameter& parameter, nb::handle object,
                  pp_value& value) {
    try {
      packed_.emplace_back(helper("perfport._structs", "pack")(parameter.type.describe(), object));
    } catch (nb::python_error& error) {
      subject.refuse(error, "is no " + parameter.type.name());
    }
    value.kind = PP_VALUE_HOST;
    value.as.host = {packed_.back().data(), packed_.back().size()};
  }

  std::vector<pp_value> values_;
  std::vector<pp_shape> shapes_;
  std::vector<nb::bytearray> packed_;
  Operands operands_;
};

// The source has been accepted, so what it is blamed for now is the call's doing.
void call_function(pp_function* function, const pp_call_desc& call, pp_scalar& result) {
  const pp_status status = pp_function_call(function, &call, &result);
  check(status == PP_ERROR_SOURCE ? PP_ERROR_INVALID_ARGUMENT : status);
}

}  // namespace

Function::Function(std::shared_ptr<Module> owner, const std::string& name)
    : owner_(std::move(owner)), handle_(find_function(*owner_, name)), signature_(name, handle_) {
  for (size_t index = 0; index < pp_function_count_variables(handle_); ++index) {
    const auto variable = query<pp_variable>(pp_function_get_variable, handle_, index);
    if (variable.is_const != 0 && variable.is_extern == 0) {
      continue;
    }
    uses_variables_ = true;
    uses_arrays_ |= variable.kind != PP_VARIABLE_SCALAR;
    if (variable.kind == PP_VARIABLE_POINTER) {
      uses_pointers_ = true;
      owner_->watch(variable.name);
    }
  }
}

std::optional<std::string> Function::choose_device(nb::handle named,
                                                   const Operands& operands) const {
  if (named.is_valid()) {
    return device_name(named);
  }
  return owner_->device() ? owner_->device() : operands.default_device();
}

nb::object Function::call(const nb::args& positional, const nb::kwargs& named,
                          pp_report* report) const {
  const Matched matched = signature_.match(positional, named);
  Arguments arguments(signature_, matched.arguments);
  Operands& operands = arguments.operands();
  const std::optional<std::string> device = choose_device(matched.device, operands);
  // Any of them may be a variable's. Each turn can run Python code that ends one.
  for (size_t index = 0; uses_arrays_ && index < Export::all().size(); ++index) {
    operands.order_with(*Export::all()[index]);
  }

  pp_call_desc call = PP_INIT(pp_call_desc);
  arguments.describe(call);
  call.device = device ? device->c_str() : nullptr;
  call.report = report;
  call.flags = report != nullptr ? PP_CALL_EXPLAIN | PP_CALL_TIME_LOOPS : 0;
  Callbacks callbacks(call);

  std::vector<Extent> extents = operands.take_extents();
  if (uses_variables_) {
    owner_->add_extents(extents);
  }
  const Claim claim(std::move(extents));
  pp_scalar result = {};
  std::exception_ptr failure;
  try {
    without_gil([&] { operands.while_lent([&] { call_function(handle_, call, result); }); });
  } catch (const Error&) {
    failure = std::current_exception();
  }
  if (uses_pointers_) {
    owner_->keep_reachable(operands);
  }
  callbacks.finish();
  if (failure) {
    std::rethrow_exception(failure);
  }
  return from_scalar(result, signature_.result());
}

}  // namespace pp::python
