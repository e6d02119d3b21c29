// What a stretch of loops starts from. Memory is copied as the reference first reaches each page,
// so a run can be repeated after the device has changed the arrays.
#pragma once

#include "exec/interpreter.hpp"
#include "verify/code.hpp"
#include "verify/shadow.hpp"

namespace pp::compiler::checking {

// One array. Those that overlap share an area.
struct Object {
  std::string name;
  DataType layout;         // whose extents leave out the outermost
  bool is_single = false;  // one scalar or struct, so its name takes no index
  int64_t size = 0;
  int64_t address = 0;
  int area = -1;      // none if it has been freed
  int64_t start = 0;  // in the area
  Pointer origin;     // for the host
};

// The value of a pointer.
struct Place {
  int object = -1;  // null
  int root = -1;    // the slot of the pointer that it came from, as the marked loop began
  int64_t offset = 0;
  bool is_open = false;  // a correct device's may point elsewhere in the array
};

class Snapshot {
 public:
  // `request` holds the values of `inputs`.
  Snapshot(const Function& function, const Code& code, const std::vector<Variable>& inputs,
           const Stmt& request, Interpreter& host, const Memory& memory);

  std::vector<Value> scalars;  // by slot
  std::vector<Place> places;   // likewise
  std::vector<Object> objects;

  // The device need not store the array of this pointer, so it is judged only by what is made of
  // it.
  void leave_out(int slot) { areas_[objects[places[slot].object].area].is_left_out = true; }
  bool is_left_out(int area) const { return areas_[area].is_left_out; }

  int count_areas() const { return static_cast<int>(areas_.size()); }
  int64_t size_of_area(int area) const { return areas_[area].size; }

  const Data& page(int area, int64_t number) {
    Data& data = areas_[area].pages[number];
    if (data.empty()) {
      data = page_now(area, number);
    }
    return data;
  }
  bool has_page(int area, int64_t number) const { return !areas_[area].pages[number].empty(); }
  Data page_now(int area, int64_t number) const;

  const Memory& memory() const { return memory_; }

 private:
  struct Area {
    int64_t size = 0;
    std::vector<Data> pages;
    bool is_left_out = false;
  };

  int add_object(const Function& function, const Variable& variable, Pointer pointer);
  void find_areas();

  const Memory& memory_;
  std::vector<Area> areas_;
};

// What a pointer says of the array of `size` bytes that it points into.
Object describe_object(const Variable& pointer, int64_t size);

}  // namespace pp::compiler::checking
