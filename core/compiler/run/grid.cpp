#include "run/grid.hpp"

#include <perfport/interop.h>
#include <sys/sysinfo.h>

#include <algorithm>

#include "run/call.hpp"

namespace pp::compiler {
namespace {

using Extents = std::span<const int64_t>;

// More than any machine has, and few enough that the bytes of all arrays can be added up.
constexpr uint64_t kMostCells = uint64_t{1} << 48;

struct Field {
  Variable pointer;
  Extents extents;
  // Where its bytes are. Host memory is in no buffer, even if it is lent as one.
  const pp_buffer* buffer = nullptr;
  uint64_t start = 0;
  uint64_t size = 0;

  std::string name() const { return cat('\'', pointer->name, '\''); }
};

std::string shape_text(Extents extents) {
  std::vector<std::string> parts;
  for (const int64_t extent : extents) {
    parts.push_back(cat(extent));
  }
  return join(parts, "x");
}

std::string bytes_text(uint64_t bytes) {
  constexpr std::string_view kUnits[] = {"KiB", "MiB", "GiB", "TiB", "PiB"};
  std::string rough;
  for (size_t unit = 0; unit < std::size(kUnits) && (bytes >> (10 * unit + 10)) != 0; unit++) {
    const uint64_t tenths = ((bytes >> (10 * unit)) * 10 + 512) >> 10;
    rough = cat(" (", tenths / 10, '.', tenths % 10, ' ', kUnits[unit], ')');
  }
  return cat(bytes, " bytes", rough);
}

[[noreturn]] void refuse(const Field& field, const std::string& why,
                         pp_status status = PP_ERROR_INVALID_ARGUMENT) {
  throw Error(status, cat("the field ", field.name(), ' ', why));
}

Field locate(const Variable& pointer, const pp_value& value) {
  if (value.kind == PP_VALUE_HOST) {
    return {.pointer = pointer,
            .start = reinterpret_cast<uintptr_t>(value.as.host.data),
            .size = value.as.host.size};
  }
  const pp_view& view = value.as.buffer;
  pp_loan loan = PP_INIT(pp_loan);
  if (view.buffer != nullptr) {
    check(pp_buffer_get_loan(view.buffer, &loan));
  }
  return {.pointer = pointer,
          .buffer = loan.host != nullptr ? nullptr : view.buffer,
          .start = reinterpret_cast<uintptr_t>(loan.host) + view.offset,
          .size = view.size};
}

Extents read_shape(const Field& field, const pp_shape* shape, size_t rank) {
  const auto needed = [&] { return cat(rank, rank == 1 ? " dimension" : " dimensions"); };
  if (shape == nullptr || shape->rank == 0 || shape->extents == nullptr) {
    refuse(field,
           cat("has no shape, from which the grid takes its size; give it one of ", needed()));
  }
  const Extents extents(shape->extents, shape->rank);
  if (extents.size() != rank) {
    refuse(field, cat("has the shape ", shape_text(extents), ", but the grid has ", needed()));
  }
  if (std::ranges::min(extents) < 0) {
    refuse(field, cat("has a negative extent: ", shape_text(extents)));
  }
  return extents;
}

uint64_t count_cells(const Field& field) {
  uint64_t cells = std::ranges::min(field.extents) == 0 ? 0 : 1;
  for (const int64_t extent : field.extents) {
    if (__builtin_mul_overflow(cells, extent, &cells) || cells > kMostCells) {
      refuse(field, cat("has the shape ", shape_text(field.extents), ", which fits in no memory"),
             PP_ERROR_OUT_OF_MEMORY);
    }
  }
  return cells;
}

void check_size(const Field& field, const Field& first) {
  const uint64_t needed = count_cells(field) * size_of(field.pointer->type);
  if (field.size != needed) {
    refuse(field, cat("has the shape ", shape_text(field.extents), ", which takes ", needed,
                      " bytes, but its array has ", field.size));
  }
  if (!std::ranges::equal(field.extents, first.extents)) {
    refuse(field, cat("has the shape ", shape_text(field.extents), ", but ", first.name(), " has ",
                      shape_text(first.extents), "; all fields must have one shape"));
  }
}

void check_separate(const Executable& executable, const Field& one, const Field& other) {
  if (one.buffer == other.buffer && one.start < other.start + other.size &&
      other.start < one.start + one.size &&
      (executable.writes(one.pointer) || executable.writes(other.pointer))) {
    refuse(one, cat("overlaps ", other.name(), ", and ",
                    (executable.writes(one.pointer) ? one : other).name(),
                    " is updated; give each an array of its own"));
  }
}

uint64_t host_memory() {
  struct sysinfo machine = {};
  return sysinfo(&machine) == 0 ? (machine.totalram + machine.totalswap) * machine.mem_unit
                                : UINT64_MAX;
}

class Room {
 public:
  Room(const Executable& executable, const std::vector<Field>& fields)
      : executable_(executable), fields_(fields), cells_(count_cells(fields[0])) {}

  void check_host(int ranks) const {
    static const uint64_t limit = host_memory();
    uint64_t needed = 0;
    for (const Field& field : fields_) {
      needed += field.size;
    }
    for (const Stmt& stmt : executable_.program().source.body) {
      needed += stmt.kind == StmtKind::Declare ? bytes_of(stmt.variable) : 0;
    }
    if (needed / ranks > limit) {
      refuse_grid(needed, cat(ranks == 1 ? "the host has "
                                         : cat("the host of one of the ", ranks, " ranks has "),
                              bytes_text(limit)));
    }
  }

  void check_team(const std::vector<pp_device*>& devices) const {
    uint64_t room = 0;
    for (const pp_device* device : devices) {
      const int64_t limit = pp_device_capability(device, PP_CAP_MEMORY_LIMIT);
      room += limit > 0 ? limit : host_memory();
    }
    if (count_device_bytes() > room) {
      refuse_grid(count_device_bytes(),
                  cat("the ", devices.size(), " devices together allow ", bytes_text(room)));
    }
  }

  void check_device(const pp_device* device) const {
    const auto largest = static_cast<uint64_t>(pp_device_capability(device, PP_CAP_MAX_ALLOCATION));
    const uint64_t needed = count_device_bytes();
    const auto limit = static_cast<uint64_t>(pp_device_capability(device, PP_CAP_MEMORY_LIMIT));
    if (limit != 0 && needed > limit) {
      const pp_device_info info = describe_device(device);
      refuse_grid(needed, cat(limit < info.memory_bytes ? "PP_MEMORY_LIMIT allows " : "", info.id,
                              limit < info.memory_bytes ? " " : " has ", bytes_text(limit)));
    }
    for (const Field& field : fields_) {
      if (largest != 0 && field.size > largest) {
        refuse(field,
               cat("does not fit: it takes ", bytes_text(field.size), ", but an array on ",
                   describe_device(device).id, " can take ", bytes_text(largest)),
               PP_ERROR_OUT_OF_MEMORY);
      }
    }
  }

 private:
  // Fused steps need the fields and a copy of those that are updated. Others need one loop's
  // arrays.
  uint64_t count_device_bytes() const {
    uint64_t needed = 0;
    for (const Field& field : fields_) {
      needed += field.size * (executable_.writes(field.pointer) ? 2 : 1);
    }
    for (const Loop& loop : executable_.program().loops) {
      uint64_t own = 0;
      for (const Variable& pointer : loop.pointers) {
        own += bytes_of(pointer);
      }
      needed = std::max(needed, own);
    }
    return needed;
  }

  uint64_t bytes_of(const Variable& pointer) const { return cells_ * size_of(pointer->type); }

  [[noreturn]] void refuse_grid(uint64_t needed, const std::string& limit) const {
    std::vector<std::string> names;
    for (const Field& field : fields_) {
      names.push_back(field.name());
    }
    throw Error(PP_ERROR_OUT_OF_MEMORY,
                cat("the grid of ", shape_text(fields_[0].extents), " does not fit: the field",
                    names.size() == 1 ? " " : "s ", join(names, ", "),
                    " and the working arrays need ", bytes_text(needed), ", but ", limit));
  }

  const Executable& executable_;
  const std::vector<Field>& fields_;
  uint64_t cells_;
};

}  // namespace

std::span<const int64_t> check_grid(const Executable& executable, const pp_call_desc& call,
                                    int ranks) {
  const Function& function = executable.program().source;
  std::vector<Field> fields;
  for (size_t i = 0; i < function.parameters.size(); i++) {
    const Variable& variable = function.parameters[i].variable;
    if (!variable->is_pointer) {
      continue;
    }
    Field field = locate(variable, call.arguments[i]);
    field.extents = read_shape(field, call.shapes != nullptr ? &call.shapes[i] : nullptr,
                               function.extents.size());
    check_size(field, fields.empty() ? field : fields[0]);
    for (const Field& earlier : fields) {
      check_separate(executable, field, earlier);
    }
    fields.push_back(std::move(field));
  }
  const Room room(executable, fields);
  // Other ranks may have other devices, so there only the launches can tell.
  if (executable.context() != nullptr && !is_on_reference(executable.context(), call.device) &&
      ranks == 1) {
    const std::vector<pp_device*> named = find_devices(executable.context(), call.device);
    if (named.size() == 1) {
      room.check_device(named[0]);
    } else if (!named.empty()) {
      room.check_team(named);
    }
  }
  room.check_host(ranks);
  return fields[0].extents;
}

}  // namespace pp::compiler
