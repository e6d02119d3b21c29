#include "ppinfo/conformance/table.hpp"

#include "ppinfo/kernels.hpp"

namespace pp::conformance {

Dispatch::Dispatch(pp_backend_function* function, std::vector<pp_binding> bindings, Scalars scalars,
                   uint32_t group_size)
    : bindings_(std::move(bindings)),
      scalars_(scalars),
      request_{{.struct_size = sizeof request_,
                .function = function,
                .groups = {static_cast<uint64_t>(scalars.n + group_size - 1) / group_size, 1, 1},
                .group_size = {group_size, 1, 1},
                .bindings = bindings_.data(),
                .binding_count = bindings_.size(),
                .scalars = &scalars_,
                .scalars_size = sizeof scalars_},
               ~uint64_t{0}} {}

Described::Described(const Subject& subject)
    : plugin_(subject.plugin_file),
      index_(std::stoul(subject.id.substr(subject.id.find(':') + 1))) {
  const std::vector<LoadedPlugin::Description> devices = plugin_.enumerate();
  require(index_ < devices.size(), "enumerate no longer lists the device");
  description_ = devices[index_];
}

std::string Described::no_compiler() const {
  static const PluginError error = error_of([&] { plugin_.identity(description_.target); });
  return error.status == PP_ERROR_NOT_FOUND ? error.what() : "";
}

std::string Described::source() const {
  const std::string reason = apps::why_no_kernels(description_.dialect, no_compiler());
  skip_if(!reason.empty(), reason);
  return kernel_source(description_.dialect);
}

Table::Table(const Subject& subject) : Described(subject) {
  check(plugin_->device_open(index_, &device_));
  opened_.reset(device_, plugin_->device_close);
  queue_ = create_queue();
}

Table::~Table() {
  for (pp_backend_queue* queue : queues_) {
    plugin_->queue_finish(queue);
  }
  while (!owned_.empty()) {
    owned_.pop_back();
  }
}

pp_backend_queue* Table::create_queue() {
  pp_backend_queue* queue = nullptr;
  check(plugin_->queue_create(device_, &queue));
  owned_.emplace_back(queue, plugin_->queue_destroy);
  return queues_.emplace_back(queue);
}

pp_backend_event* Table::create_event(bool timed) {
  pp_backend_event* event = nullptr;
  check(plugin_->event_create(device_, timed, &event));
  owned_.emplace_back(event, plugin_->event_destroy);
  return event;
}

pp_backend_memory* Table::allocate(uint64_t size) {
  pp_backend_memory* memory = nullptr;
  check(plugin_->memory_allocate(device_, size, &memory));
  return keep(memory);
}

pp_backend_memory* Table::keep(pp_backend_memory* memory) {
  owned_.emplace_back(memory,
                      [this](pp_backend_memory* kept) { plugin_->memory_free(device_, kept); });
  return memory;
}

void Table::copy(pp_copy_end to, pp_copy_end from, uint64_t row_bytes, uint64_t rows) {
  const pp_copy request = {sizeof request, to, from, row_bytes, rows};
  check(plugin_->copy(queue_, &request));
  check(plugin_->queue_finish(queue_));
}

pp_backend_function* Table::function(const char* entry) {
  static const std::string binary = plugin_.compile(description_.target, source());
  return function_in(binary, entry);
}

pp_backend_function* Table::function_in(const std::string& binary, const char* entry) {
  pp_backend_module* module = nullptr;
  check(plugin_->module_load(device_, binary.data(), binary.size(), &module));
  owned_.emplace_back(module, plugin_->module_unload);
  pp_backend_function* found = nullptr;
  check(plugin_->module_function(module, entry, &found));
  return found;
}

void Table::dispatch(pp_backend_queue* queue, pp_backend_function* function,
                     const std::vector<pp_binding>& bindings, Scalars scalars) {
  const Dispatch request(function, bindings, scalars, group_size_for(description_.dialect));
  check(plugin_->dispatch(queue, request.get()));
}

}  // namespace pp::conformance
