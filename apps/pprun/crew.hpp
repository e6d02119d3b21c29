// The processes that make a run. This class is pprun's one process; pprun-mpi has its ranks.
#pragma once

#include <perfport/compiler.h>

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "common/file.hpp"
#include "common/handles.hpp"

namespace pp::apps {

// Bytes of an array, from its start.
struct Part {
  uint64_t begin = 0;
  uint64_t end = 0;
};

using ReadAt = std::function<void(uint64_t offset, void* data, size_t size)>;

// Every process calls the functions that are marked "together", in the same order.
class Crew {
 public:
  virtual ~Crew() = default;

  virtual int rank() const { return 0; }
  virtual int count() const { return 1; }
  virtual int neighbours() const { return 1; }  // on this machine

  // Together, before any other. Throws if `device` cannot be used.
  virtual void join(pp_context* context, const std::string& device);

  virtual uint64_t sum(uint64_t own) { return own; }  // together

  // Together. `parts` has this process's for each argument that is spread over the crew.
  virtual void call(pp_function* function, const pp_call_desc& call,
                    std::span<const std::optional<Part>> parts, pp_scalar* result);

  virtual ReadAt open(const std::string& path, InputFile file);

  // Together: appends the processes' parts of the view to the file, which only the first has.
  virtual void write(const pp_view& view, const Part& own, StagedFile* file);

  // Together: brings the processes' parts of the view to the first.
  virtual void collect(const pp_view& /*view*/, const Part& /*own*/) {}

 protected:
  // Visits the part in pieces that bound the memory beside the array.
  static void for_each_piece(const pp_view& view, const Part& part,
                             const std::function<void(const pp_view& piece)>& visit);
};

}  // namespace pp::apps
