#include "module.hpp"

#include <perfport/split.h>

#include <algorithm>

#include "array.hpp"
#include "scalar.hpp"

namespace pp::python {
namespace {

std::vector<const char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<const char*> pointers;
  for (const std::string& text : strings) {
    pointers.push_back(text.c_str());
  }
  return pointers;
}

apps::Module load(pp_context* context, const ModuleOptions& options) {
  const std::vector<const char*> defines = c_strings(options.defines);
  const std::vector<const char*> include_dirs = c_strings(options.include_dirs);
  std::vector<pp_source> more;
  for (size_t index = 1; index < options.paths.size(); ++index) {
    more.push_back({options.paths[index].c_str()});
  }
  const pp_module_desc desc = {.struct_size = sizeof desc,
                               .path = options.paths.at(0).c_str(),
                               .text = options.text ? options.text->c_str() : nullptr,
                               .text_size = options.text ? options.text->size() : 0,
                               .defines = defines.data(),
                               .define_count = defines.size(),
                               .include_dirs = include_dirs.data(),
                               .include_dir_count = include_dirs.size(),
                               .fp = options.fp,
                               .more_sources = more.data(),
                               .more_source_count = more.size()};
  return apps::create<apps::Module>(pp_module_load, context, &desc);
}

// A variable's memory runs from where it points to the end of its array.
bool points_into(const Extent& target, const ForeignArray& array) {
  return Extent::of(array.data(), array.size(), false).contains(target);
}

// C may move a pointer back, so all of the buffer counts.
Extent whole_buffer(const Extent& part) {
  return {0, UINTPTR_MAX, true, part.buffer};
}

// The declared extents, after the count that a pointer or an open array leaves out.
std::vector<int64_t> shape_of(const pp_variable& variable, int64_t elements) {
  std::vector<int64_t> shape(variable.extents, variable.extents + variable.rank);
  if (variable.kind == PP_VARIABLE_POINTER) {
    shape.insert(shape.begin(), 0);
  }
  if (!shape.empty() && shape[0] == 0) {
    shape[0] = elements;
    for (const int64_t extent : std::span(shape).subspan(1)) {
      shape[0] /= std::max<int64_t>(extent, 1);
    }
  }
  return shape;
}

}  // namespace

Module::Module(const ModuleOptions& options) : device_(options.device) {
  pp_context* const shared = context();
  const nb::gil_scoped_release released;
  if (size_t count = 0; device_ && *device_ != "reference") {
    check(pp_context_find_devices(shared, device_->c_str(), nullptr, 0, &count));
  }
  handle_ = load(shared, options);
  sources_ = apps::page::read_sources(get());
  if (options.text) {
    std::erase_if(sources_, [&](const auto& file) { return file.path == options.paths[0]; });
    sources_.insert(sources_.begin(), {options.paths[0], *options.text});
  }
}

nb::list Module::function_names() const {
  nb::list names;
  for (size_t index = 0; index < pp_module_count_definitions(get()); ++index) {
    const auto definition = query<pp_definition>(pp_module_get_definition, get(), index);
    names.append(nb::make_tuple(to_text(definition.name), definition.is_static != 0));
  }
  return names;
}

pp_variable Module::find_variable(const std::string& name) const {
  pp_variable variable = PP_INIT(pp_variable);
  const pp_status status =
      without_gil([&] { return pp_module_find_variable(get(), name.c_str(), &variable); });
  if (status == PP_ERROR_NOT_FOUND) {
    raise(PyExc_KeyError, name);
  }
  check(status);
  return variable;
}

void Module::add_extents(std::vector<Extent>& extents) const {
  extents.push_back(Extent::of(this, sizeof *this, true));
  for (const auto& array : kept_) {
    extents.push_back(Extent::of(array->data(), array->size(), true));
  }
  for (const auto& [name, target] : targets_) {
    if (target.buffer != nullptr) {
      extents.push_back(whole_buffer(target));
    }
  }
}

Claim Module::claim_variables() const {
  return Claim({Extent::of(this, sizeof *this, true)});
}

nb::object Module::get_variable(const std::string& name) {
  const pp_variable variable = find_variable(name);
  const Claim claim = claim_variables();
  pp_value value = {};
  const pp_status status =
      without_gil([&] { return pp_module_get_value(get(), name.c_str(), &value); });
  if (status == PP_ERROR_SOURCE || status == PP_ERROR_DATA_LOST) {
    throw Error(PP_ERROR_INVALID_ARGUMENT, pp_last_error());
  }
  check(status);
  if (value.kind == PP_VALUE_BUFFER &&
      (variable.is_const == 0 || variable.kind == PP_VARIABLE_POINTER)) {
    watch(name);
    targets_[name] = Extent::of(value, true);
  }
  return value.kind == PP_VALUE_SCALAR ? from_scalar(value.as.scalar, value.type)
                                       : to_array(variable, value);
}

nb::object Module::to_array(const pp_variable& variable, const pp_value& value) const {
  const DeclaredType declared(variable.type, variable.record);
  const ElementType type = ElementType::of_dtype(declared.describe());
  const bool is_host = value.kind == PP_VALUE_HOST;
  const uint64_t size = is_host ? value.as.host.size : value.as.buffer.size;
  const auto shape =
      shape_of(variable, static_cast<int64_t>(size / std::max<size_t>(type.size, 1)));
  uint64_t used = type.size;
  for (const int64_t extent : shape) {
    used *= static_cast<uint64_t>(extent);
  }
  if (!is_host) {
    const pp_view view{value.as.buffer.buffer, value.as.buffer.offset, used};
    const bool is_const = variable.is_const != 0 && variable.kind != PP_VARIABLE_POINTER;
    return nb::cast(Array(view, type, shape, !is_const));
  }
  if (value.as.host.data == nullptr) {
    return nb::none();
  }
  for (const auto& array : kept_) {
    if (array->data() == value.as.host.data && array->size() == size) {
      return nb::borrow(array->object());
    }
  }
  // Part of the application's array. The copy is read-only, since writes to it would be lost.
  const Array copy(type, shape);
  check(pp_buffer_write(copy.view(), value.as.host.data));
  return nb::cast(Array(copy.view(), type, shape, false));
}

void Module::set_variable(const std::string& name, nb::handle object) {
  const pp_variable variable = find_variable(name);
  const Subject subject{nullptr, name.c_str()};
  const Claim claim = claim_variables();
  if (variable.kind == PP_VARIABLE_SCALAR) {
    const pp_value value = to_scalar(subject, object, variable.type);
    store(name, &value);
  } else {
    bind(subject, variable, object);
  }
}

void Module::bind(const Subject& subject, const pp_variable& variable, nb::handle object) {
  pp_value value = {PP_VALUE_HOST, variable.type};
  value.as.host = {};
  Operands operands(1);
  if (!object.is_none()) {
    const bool may_write = variable.is_const == 0 || variable.kind == PP_VARIABLE_POINTER;
    const Operand& array = operands.add(subject, object, may_write, value);
    DeclaredType(variable.type, variable.record).require(subject, *array.type, array.shape);
    if (array.needs_import) {
      subject.refuse("cannot keep another library's GPU memory; bind perfport.Array(array)");
    }
  }
  watch(subject.name);
  store(subject.name, &value);
  keep_reachable(operands);
}

void Module::reset_variable(const std::string& name) {
  find_variable(name);
  const Claim claim = claim_variables();
  store(name, nullptr);
  keep_reachable(Operands(0));
}

void Module::store(const std::string& name, const pp_value* value) {
  without_gil([&] { check(pp_module_set_value(get(), name.c_str(), value)); });
}

void Module::keep_reachable(const Operands& operands) {
  // Dropping an array can run any Python code, so that waits until the list is whole again.
  std::vector<std::shared_ptr<const ForeignArray>> candidates;
  for (const Operand& operand : operands.all()) {
    if (operand.value->kind == PP_VALUE_HOST) {
      candidates.push_back(operand.foreign);
    }
  }
  candidates.insert(candidates.end(), kept_.begin(), kept_.end());
  if (operands.all().empty() && kept_.empty() && targets_.empty()) {
    return;
  }

  const std::optional<Targets> targets = find_targets();
  targets_ = targets.value_or(targets_);
  kept_.clear();
  for (const auto& array : candidates) {
    const auto is_same = [&](const auto& other) {
      return other->data() == array->data() && other->size() == array->size();
    };
    const auto is_inside = [&](const auto& target) { return points_into(target.second, *array); };
    if (std::ranges::none_of(kept_, is_same) &&
        (!targets || std::ranges::any_of(*targets, is_inside))) {
      kept_.push_back(array);
    }
  }
  std::string refusal;
  for (const auto& [name, target] : targets.value_or(Targets())) {
    const std::string why = drop_if_read_only(name, target, operands);
    refusal = why.empty() ? refusal : why;
  }
  if (!refusal.empty()) {
    throw Error(PP_ERROR_INVALID_ARGUMENT, refusal);
  }
}

std::optional<Module::Targets> Module::find_targets() const {
  Targets targets;
  for (const std::string& name : watched_) {
    pp_value value = {};
    const pp_status status =
        without_gil([&] { return pp_module_get_value(get(), name.c_str(), &value); });
    // The first failure means that its memory was freed, and the second that it has none yet.
    if (status != PP_OK && status != PP_ERROR_DATA_LOST && status != PP_ERROR_SOURCE) {
      return std::nullopt;
    }
    if (status == PP_OK && (value.kind == PP_VALUE_BUFFER || value.as.host.data != nullptr)) {
      targets[name] = Extent::of(value, true);
    }
  }
  return targets;
}

// Nothing tells whether another function writes through the pointer. Gives why it was reset, or "".
std::string Module::drop_if_read_only(const std::string& name, const Extent& target,
                                      const Operands& operands) {
  for (const Operand& operand : operands.all()) {
    const Subject& subject = operand.subject;
    if (subject.function != nullptr && !operand.is_writable && !operand.needs_import &&
        Extent::of(*operand.value, false).contains(target)) {
      store(name, nullptr);
      return subject.text() + " is read-only, but the function keeps it in '" + name +
             "', through which a later call could write; pass a writable array";
    }
  }
  return "";
}

}  // namespace pp::python
