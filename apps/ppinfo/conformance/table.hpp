// The fixture of the checks that call a plugin's table, and so reach what the core does not.
#pragma once

#include <memory>

#include "ppinfo/conformance/check.hpp"
#include "ppinfo/conformance/data.hpp"
#include "ppinfo/conformance/loaded_plugin.hpp"

namespace pp::conformance {

// A dispatch over scalars.n lanes, as a later version of the core would pass it.
class Dispatch {
 public:
  Dispatch(pp_backend_function* function, std::vector<pp_binding> bindings, Scalars scalars,
           uint32_t group_size);
  Dispatch(const Dispatch&) = delete;
  Dispatch& operator=(const Dispatch&) = delete;

  const pp_dispatch* get() const { return &request_.known; }

 private:
  std::vector<pp_binding> bindings_;
  Scalars scalars_;
  struct {
    pp_dispatch known;
    uint64_t added;
  } request_;
};

// A plugin and what it says of the device, which is not opened.
class Described {
 public:
  explicit Described(const Subject& subject);

 protected:
  // The plugin's message if it has no compiler for the device; otherwise empty.
  std::string no_compiler() const;

  // The conformance kernels. Skips the check if they cannot be had.
  std::string source() const;

  LoadedPlugin plugin_;
  uint32_t index_;
  LoadedPlugin::Description description_;
};

// The open device, with one queue. What is made here lasts to the end of the check.
class Table : public Described {
 public:
  explicit Table(const Subject& subject);
  ~Table();

 protected:
  pp_backend_queue* create_queue();
  pp_backend_event* create_event(bool timed);
  pp_backend_memory* allocate(uint64_t size);
  pp_backend_memory* keep(pp_backend_memory* memory);

  // Returns when the copy is done.
  void copy(pp_copy_end to, pp_copy_end from, uint64_t row_bytes, uint64_t rows = 1);

  template <typename T>
  pp_backend_memory* upload(std::vector<T> values) {
    pp_backend_memory* memory = allocate(values.size() * sizeof(T));
    copy({memory}, {nullptr, values.data()}, values.size() * sizeof(T));
    return memory;
  }

  template <typename T>
  std::vector<T> download(pp_backend_memory* memory, size_t count) {
    std::vector<T> values(count);
    copy({nullptr, values.data()}, {memory}, count * sizeof(T));
    return values;
  }

  pp_backend_function* function(const char* entry);
  pp_backend_function* function_in(const std::string& binary, const char* entry);

  // Over scalars.n lanes.
  void dispatch(pp_backend_queue* queue, pp_backend_function* function,
                const std::vector<pp_binding>& bindings, Scalars scalars);

  std::shared_ptr<pp_backend_device> opened_;
  pp_backend_device* device_ = nullptr;
  pp_backend_queue* queue_ = nullptr;

 private:
  std::vector<pp_backend_queue*> queues_;
  std::vector<std::shared_ptr<void>> owned_;
};

}  // namespace pp::conformance
