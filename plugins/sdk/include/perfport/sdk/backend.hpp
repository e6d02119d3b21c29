// The plugin ABI as C++ classes. A plugin implements these and returns publish() from its entry.
// plugin.h holds the contracts; here a failure is an exception, and structs have their full size.
#pragma once

#include <perfport/plugin_graph.h>
#include <perfport/plugin_interop.h>
#include <perfport/plugin_peer.h>

#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace pp::sdk {

class Error : public std::runtime_error {
 public:
  // `remedy` says what the user can do. Give one whenever `enumerate` fails.
  Error(pp_status status, const std::string& message, std::string remedy = {})
      : std::runtime_error(message), status_(status), remedy_(std::move(remedy)) {}
  pp_status status() const { return status_; }
  const std::string& remedy() const { return remedy_; }

 private:
  pp_status status_;
  std::string remedy_;
};

// What a handle of the ABI points to.
class Object {
 public:
  Object() = default;
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  virtual ~Object() = default;
};

class Memory : public Object {
 public:
  explicit Memory(void* native) : native_(native) {}
  // The driver's own pointer or handle.
  void* native() const { return native_; }

 private:
  void* native_;
};

class Function : public Object {
 public:
  // What the driver can say, for groups of `group_size` lanes. By default nothing.
  virtual pp_resources describe(uint32_t /*group_size*/) { return {}; }
};

class Module : public Object {
 public:
  // The function belongs to the module. Calls on one module never overlap.
  virtual Function& function(const std::string& entry) = 0;
};

class Event : public Object {
 public:
  virtual void wait() = 0;
  virtual bool reached() = 0;  // without waiting
  virtual double seconds_since(Event& start) = 0;
};

using NativeBody = pp_status (*)(void* user, void* stream);

class Queue : public Object {
 public:
  virtual void finish() = 0;
  virtual void record(Event& event) = 0;
  virtual void wait(Event& event) = 0;
  // Copies and fills are never empty, and rows without gaps arrive as a single row.
  virtual void copy(const pp_copy& copy) = 0;
  virtual void fill(Memory& memory, uint64_t offset, uint64_t size, uint8_t byte) = 0;
  virtual void dispatch(const pp_dispatch& dispatch) = 0;
  virtual pp_status run_native(NativeBody body, void* user) = 0;

  // With Backend::interop.
  virtual void wait_stream(void* stream);
  virtual void signal_stream(void* stream);
  virtual void* stream();
};

// With Backend::graphs. It may outlive the memory and the functions that it names.
class Graph : public Object {
 public:
  virtual void update(size_t index, const pp_dispatch& dispatch) = 0;
  virtual void launch(Queue& queue) = 0;
};

// Memory that the application owns, and the offset in it of the bytes that were asked for.
struct Imported {
  std::unique_ptr<Memory> memory;
  int64_t origin = 0;
};

class Device : public Object {
 public:
  virtual std::unique_ptr<Memory> allocate(uint64_t size) = 0;
  // Unsupported unless overridden.
  virtual std::unique_ptr<Memory> wrap(void* host, uint64_t size);
  // Host memory whose native() is its address. Ordinary memory unless overridden.
  virtual std::unique_ptr<Memory> allocate_pinned(uint64_t size);
  // Memory whose native() is also its address on the host. By default there is none.
  virtual std::unique_ptr<Memory> allocate_visible(uint64_t size);
  virtual std::unique_ptr<Queue> create_queue() = 0;
  virtual std::unique_ptr<Event> create_event(bool timed) = 0;
  virtual std::unique_ptr<Module> load(std::string_view binary) = 0;

  // With Backend::interop.
  virtual pp_foreign_place locate(void* native, uint64_t offset, uint64_t size);
  virtual Imported import(const pp_foreign_place& place, uint64_t size);
  virtual void* driver_context() { return nullptr; }

  // With Backend::graphs.
  virtual std::unique_ptr<Graph> create_graph(std::span<const pp_dispatch> dispatches);

  // With Backend::peers.
  virtual void connect(Device& /*peer*/) {}
};

struct Description {
  std::string name;
  std::string dialect;
  std::string target;
  std::string driver;
  pp_device_kind kind = PP_DEVICE_OTHER;
  uint64_t memory_bytes = 0;
  std::string uuid;         // empty if unknown
  std::string pci_address;  // empty if unknown
  std::vector<pp_capability> capabilities;
  std::vector<std::string> binary_targets;  // besides `target`, best first
};

struct CompileRequest {
  std::string target;
  std::string source;
  bool fusing = true;
  std::vector<std::string> options;
};

struct Backend {
  const char* name;
  const char* const* environment;
  std::vector<Description> (*enumerate)();
  std::unique_ptr<Device> (*open)(uint32_t index);
  std::string (*compiler_identity)(const std::string& target);
  std::string (*compile)(const CompileRequest& request);
  // Optional.
  Description (*describe_target)(const std::string& target);
  const char* const* visibility;
  const char* note;
  bool interop;  // its devices and queues implement plugin_interop.h
  bool graphs;   // its devices implement plugin_graph.h
  bool peers;    // and plugin_peer.h
};

// The table for pp_plugin_entry to return. `backend` must live as long as the process.
const pp_plugin* publish(const Backend& backend, const pp_services* services);

// The plugin's own object behind a handle inside a pp_copy or a pp_dispatch.
template <typename T>
T& object_of(pp_backend_memory* memory) {
  return static_cast<T&>(*reinterpret_cast<Memory*>(memory));
}

template <typename T>
T& object_of(pp_backend_function* function) {
  return static_cast<T&>(*reinterpret_cast<Function*>(function));
}

// For drivers whose memory is addresses: a binding's first byte, and that of one end of a copy.
inline void* address_of(const pp_binding& binding) {
  if (binding.memory == nullptr) {
    return nullptr;
  }
  // In integers, since a negative origin points outside the allocation.
  const auto base = reinterpret_cast<uintptr_t>(object_of<Memory>(binding.memory).native());
  return reinterpret_cast<void*>(base + static_cast<uintptr_t>(binding.origin));
}

inline char* address_of(const pp_copy_end& end) {
  void* base = end.memory != nullptr ? object_of<Memory>(end.memory).native() : end.host;
  return static_cast<char*>(base) + end.offset;
}

// The spellings by which the core recognises one piece of hardware under two drivers.
std::string format_uuid(std::span<const unsigned char, 16> bytes);
std::string format_pci_address(unsigned domain, unsigned bus, unsigned device, unsigned function);

}  // namespace pp::sdk
