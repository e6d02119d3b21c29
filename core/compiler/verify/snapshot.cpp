#include "verify/snapshot.hpp"

#include <algorithm>

namespace pp::compiler::checking {

Object describe_object(const Variable& pointer, int64_t size) {
  Object object{.name = pointer->name, .layout = {pointer->type}, .size = size};
  if (!pointer->layout) {
    return object;
  }
  object.layout = *pointer->layout;
  std::vector<int64_t>& extents = object.layout.extents;
  int64_t whole = element_size(object.layout);
  for (const int64_t extent : extents) {
    whole *= extent;
  }
  object.is_single = extents.empty() && whole == size;
  if (!extents.empty() && (whole == size || extents[0] == 0)) {
    extents.erase(extents.begin());
  }
  return object;
}

Snapshot::Snapshot(const Function& function, const Code& code, const std::vector<Variable>& inputs,
                   const Stmt& request, Interpreter& host, const Memory& memory)
    : scalars(code.variables().size()), places(code.variables().size()), memory_(memory) {
  for (size_t i = 0; i < inputs.size(); i++) {
    const int slot = code.find_slot(inputs[i]);
    if (!inputs[i]->is_pointer) {
      scalars[slot].scalar = host.value_of(request.values[i]);
    } else if (const Pointer pointer = host.pointer_of(request.values[i]); pointer.object >= 0) {
      places[slot] = {add_object(function, inputs[i], pointer), slot, pointer.offset};
    }
  }
  find_areas();
}

int Snapshot::add_object(const Function& function, const Variable& variable, Pointer pointer) {
  pointer.offset = 0;
  for (size_t i = 0; i < objects.size(); i++) {
    if (objects[i].origin.object == pointer.object && objects[i].origin.life == pointer.life) {
      return static_cast<int>(i);
    }
  }
  const Memory::Object& held = memory_.object(pointer.object);
  Variable declared = variable;
  for (const Parameter& parameter : function.parameters) {
    if (held.origin == Origin::Argument && parameter.variable->name == held.name) {
      declared = parameter.variable;
    }
  }
  for (const Global& global : function.globals) {
    if (held.origin == Origin::Module && global.name == held.name) {
      declared = global.variable;
    }
  }
  Object object = describe_object(declared, memory_.is_dangling(pointer) ? 0 : held.size());
  object.name = held.name.empty() ? object.name : held.name;
  object.address = memory_.byte_address(pointer);
  object.origin = pointer;
  objects.push_back(std::move(object));
  return static_cast<int>(objects.size()) - 1;
}

void Snapshot::find_areas() {
  std::vector<Object*> order;
  for (Object& object : objects) {
    if (!memory_.is_dangling(object.origin)) {
      order.push_back(&object);
    }
  }
  std::ranges::sort(order, {}, &Object::address);
  int64_t begin = 0;
  for (Object* object : order) {
    if (areas_.empty() || object->address >= begin + areas_.back().size) {
      begin = object->address & -int64_t{sizeof(Scalar)};  // so that no element spans two pages
      areas_.emplace_back();
    }
    Area& area = areas_.back();
    object->area = count_areas() - 1;
    object->start = object->address - begin;
    area.size = std::max(area.size, object->start + object->size);
    area.pages.resize((area.size + kPageBytes - 1) / kPageBytes);
  }
}

Data Snapshot::page_now(int area, int64_t number) const {
  const int64_t begin = number * kPageBytes;
  const int64_t end = std::min(begin + kPageBytes, areas_[area].size);
  Data data(end - begin);
  for (const Object& object : objects) {
    const int64_t from = std::max(begin, object.start);
    const int64_t to = std::min(end, object.start + object.size);
    if (object.area == area && from < to) {
      memory_.read(object.origin.moved(from - object.start, 1), &data[from - begin], to - from);
    }
  }
  return data;
}

}  // namespace pp::compiler::checking
