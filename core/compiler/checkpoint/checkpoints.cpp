#include "checkpoint/checkpoints.hpp"

#include <set>

#include "support/digest.hpp"

namespace pp::compiler::checkpoint {
namespace {

const char* const kStartAgain = "; remove it to start again, or choose another file";

Type unsigned_type(int64_t size) {
  return size == 8 ? Type::U64 : size == 4 ? Type::U32 : size == 2 ? Type::U16 : Type::U8;
}

}  // namespace

Checkpoints::Checkpoints(const Executable& executable, const Job& job, Interpreter& host,
                         Memory& memory, split::Traffic& traffic)
    : executable_(executable),
      function_(executable.program().source),
      job_(job),
      host_(host),
      memory_(memory),
      path_(job.checkpoint.path),
      every_(static_cast<int64_t>(std::min<uint64_t>(job.checkpoint.every, INT64_MAX))),
      ranks_(job.ranks),
      arrays_(ranks_, traffic),
      loops_(find_time_loops(executable.program(), executable.outputs())) {
  if (loops_.empty()) {
    throw SourceError(
        function_.position,
        cat('\'', function_.name,
            "' has no time loop around its parallel loops, so there is nothing to checkpoint"));
  }
}

// A stencil file's first parameter is its steps, of which a later call may ask for more.
void Checkpoints::survey() {
  std::vector<Variable> variables = function_.extents;
  for (const Parameter& parameter :
       std::span(function_.parameters).subspan(function_.extents.empty() ? 0 : 1)) {
    variables.push_back(parameter.variable);
  }
  std::ranges::transform(function_.globals, std::back_inserter(variables), &Global::variable);

  std::set<int> written;
  for (const Variable& variable : variables) {
    if (!variable->is_pointer) {
      arguments_ += digest(variable->name, host_.value_of(read(variable)).u);
    } else if (executable_.writes(variable)) {
      written.insert(host_.pointer(variable).object);
    }
  }
  for (int number = 0; number < memory_.count(); number++) {
    if (const Memory::Object& object = memory_.object(number); object.is_alive()) {
      const std::string name = find_free_name(given_, object.name);
      given_[name] = {number, written.contains(number)};
      arguments_ += digest(cat(name, ' ', object.size()), arrays_.sum(object.bytes));
    }
  }
  arguments_ += digest_aliasing(variables);
}

// Equal contents say nothing of which arrays are one, or of where pointers stand in them.
uint64_t Checkpoints::digest_aliasing(const std::vector<Variable>& variables) const {
  uint64_t all = 0;
  for (const auto& [name, given] : given_) {
    for (const Variable& variable : variables) {
      if (const Pointer pointer = variable->is_pointer ? host_.pointer(variable) : Pointer();
          pointer.object == given.object) {
        all += digest(cat(variable->name, " in ", name, ' ', pointer.offset));
      }
    }
    const pp_view& view = memory_.object(given.object).bytes.view;
    for (const auto& [other_name, other] : given_) {
      const pp_view& other_view = memory_.object(other.object).bytes.view;
      if (name < other_name && view.buffer != nullptr && split::overlaps(view, other_view)) {
        all += digest(cat(name, " over ", other_name), view.offset - other_view.offset);
      }
    }
  }
  return all;
}

void Checkpoints::save(const Interpreter::Trip& trip) {
  const TimeLoop& loop = *std::ranges::find(loops_, trip.loop, &TimeLoop::stmt);
  Index index{function_.name, job_.source, arguments_, executable_.program().fp,
              loop.name,      trip.done,   trip.total};
  std::vector<int> objects;
  int64_t end = Writer::kPageBytes;
  const auto add_array = [&](int number, const char* kind, const std::string& name,
                             bool has_bytes) {
    const Memory::Object& object = memory_.object(number);
    objects.push_back(number);
    index.arrays.push_back({kind, name, object.size(), object.element_size, has_bytes ? end : -1});
    end += has_bytes
               ? (object.size() + Writer::kPageBytes - 1) / Writer::kPageBytes * Writer::kPageBytes
               : 0;
  };
  for (const auto& [name, given] : given_) {
    if (!memory_.is_dangling({given.object})) {
      add_array(given.object, "given", name, given.may_change);
    }
  }
  for (const auto& [name, variable] : loop.variables) {
    if (!variable->is_pointer) {
      index.scalars[name] = host_.value_of(read(variable)).u;
      continue;
    }
    const Pointer pointer = host_.pointer(variable);
    if (pointer.object < 0 || memory_.is_dangling(pointer)) {
      index.pointers[name] = {pointer.object < 0 ? SavedPointer::kNull : SavedPointer::kDangling,
                              pointer.offset};
      continue;
    }
    if (const Memory::Object& object = memory_.object(pointer.object);
        std::ranges::count(objects, pointer.object) == 0) {
      add_array(pointer.object, object.origin == Origin::Local ? "local" : "heap", object.name,
                !variable->is_scratch);
    }
    index.pointers[name] = {std::ranges::find(objects, pointer.object) - objects.begin(),
                            pointer.offset};
  }

  Writer file(path_, ranks_);
  file.open();
  for (size_t i = 0; i < objects.size(); i++) {
    if (SavedArray& saved = index.arrays[i]; saved.offset >= 0) {
      saved.checksum = arrays_.save(memory_.object(objects[i]).bytes, file, saved.offset);
    }
  }
  file.publish(index, end);
}

void Checkpoints::require_same_call(const Index& index) const {
  const std::string difference =
      index.function != function_.name       ? cat("by the function '", index.function, '\'')
      : index.source != job_.source          ? "from another source, or with other macros"
      : index.fp != executable_.program().fp ? "with another --fp"
      : index.arguments != arguments_        ? "from other arguments or input arrays"
                                             : "";
  if (!difference.empty()) {
    refuse(path_, cat("was made ", difference, kStartAgain));
  }
}

Pointer Checkpoints::restore_array(const SavedArray& saved, const Reader& file) {
  Pointer array;
  if (saved.kind != "given") {
    array = memory_.allocate(saved.kind == "local" ? Origin::Local : Origin::Heap,
                             make_pointer(saved.name, unsigned_type(saved.element_size)),
                             saved.size, false);
    if (array.object < 0) {
      refuse(path_, cat("has an array of ", saved.size, " bytes, for which there is no room"),
             PP_ERROR_OUT_OF_MEMORY);
    }
  } else if (const auto given = given_.find(saved.name);
             given != given_.end() && memory_.object(given->second.object).size() == saved.size &&
             (given->second.may_change || saved.offset < 0)) {
    array = {given->second.object};
  } else {
    file.refuse_damage(cat("its array '", saved.name, "' is not the call's"));
  }
  if (saved.offset >= 0 &&
      arrays_.load(memory_.object(array.object).bytes, file, saved.offset) != saved.checksum) {
    file.refuse_damage(saved.name.empty() ? "an array fails its checksum"
                                          : cat("the array '", saved.name, "' fails its checksum"));
  }
  return array;
}

void Checkpoints::restore_variables(const TimeLoop& loop, const Index& index,
                                    const std::vector<Pointer>& arrays, const Reader& file) {
  for (const auto& [name, variable] : loop.variables) {
    if (!(variable->is_pointer ? index.pointers.contains(name) : index.scalars.contains(name))) {
      file.refuse_damage(cat("it lacks the variable '", name, '\''));
    }
    if (!variable->is_pointer) {
      host_.set(variable, Scalar{.u = index.scalars.at(name)});
      continue;
    }
    const auto [array, offset] = index.pointers.at(name);
    Pointer start = array >= 0 && array < std::ssize(arrays) ? arrays[array] : Pointer();
    if (array == SavedPointer::kDangling) {
      start = memory_.allocate(Origin::Heap, variable, 0, false);
      memory_.end(start, loop.stmt->position);
    }
    host_.set(variable, start.moved(offset, 1));
  }
}

std::optional<Interpreter::Trip> Checkpoints::resume() {
  const Reader file(path_, ranks_);
  Writer(path_, ranks_).open();  // so that a long run does not fail at its first checkpoint
  survey();
  if (!file.index()) {
    return std::nullopt;
  }
  const Index& index = *file.index();
  require_same_call(index);
  const auto loop = std::ranges::find(loops_, index.loop, &TimeLoop::name);
  if (loop == loops_.end() || index.done < 0) {
    file.refuse_damage("its loop is not in the function");
  }

  Interpreter::Trip trip{loop->stmt, index.done, index.total};
  if (!function_.extents.empty()) {
    trip.total = host_.value_of(read(function_.parameters[0].variable)).i;
    if (trip.total < trip.done) {
      refuse(path_, cat("is at step ", trip.done, ", past the ", trip.total,
                        " that this call asks for", kStartAgain));
    }
  }
  std::vector<Pointer> arrays;
  for (const SavedArray& saved : index.arrays) {
    arrays.push_back(restore_array(saved, file));
  }
  for (const auto& [name, given] : given_) {
    if (memory_.object(given.object).origin == Origin::Heap &&
        std::ranges::count(arrays, given.object, &Pointer::object) == 0) {
      memory_.end({given.object}, loop->stmt->position);
    }
  }
  restore_variables(*loop, index, arrays, file);
  return trip;
}

}  // namespace pp::compiler::checkpoint
