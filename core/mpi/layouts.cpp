#include "layouts.hpp"

#include <algorithm>

namespace pp::mpi {
namespace {

struct Place {
  const pp_buffer* buffer = nullptr;
  uint64_t start = 0;
  uint64_t size = 0;
};

Place locate(const pp_value& value) {
  return value.kind == PP_VALUE_HOST
             ? Place{nullptr, reinterpret_cast<uintptr_t>(value.as.host.data), value.as.host.size}
         : value.kind == PP_VALUE_BUFFER
             ? Place{value.as.buffer.buffer, value.as.buffer.offset, value.as.buffer.size}
             : Place();
}

std::string quote(const pp_parameter& parameter) {
  return std::string("'") + parameter.name + "'";
}

}  // namespace

Layouts::Layouts(pp_context* context, Wire& wire, const pp_function* function,
                 const pp_call_desc& call, const pp_mpi_array* arrays)
    : given_(call.arguments, call.arguments != nullptr ? call.argument_count : 0),
      values_(given_.begin(), given_.end()),
      shapes_(given_.size()),
      arrays_(given_.size()),
      cuts_(given_.size()) {
  const size_t count = given_.size();
  const size_t expected = pp_function_count_parameters(function);
  require(count == expected, "the function takes " + std::to_string(expected) + " arguments, not " +
                                 std::to_string(count));
  std::vector<size_t> counts(wire.count());
  wire.gather(&count, sizeof count, counts.data());
  require(std::ranges::count(counts, count) == wire.count(),
          "all ranks must call the same function");
  if (count == 0) {
    return;
  }

  std::vector<Claim> own;
  for (size_t i = 0; i < count; i++) {
    check(pp_function_get_parameter(function, i, &arrays_[i].parameter));
    shapes_[i] =
        call.shapes != nullptr && arrays_[i].parameter.rank > 0 ? call.shapes[i] : pp_shape();
    own.push_back(make_claim(i, arrays != nullptr ? arrays[i] : pp_mpi_array()));
  }
  std::vector<Claim> all(count * wire.count());
  wire.gather(own.data(), count * sizeof(Claim), all.data());

  for (size_t i = 0; i < count; i++) {
    Array& array = arrays_[i];
    int64_t planes = 0;
    array.cuts = {0};
    for (int rank = 0; rank < wire.count(); rank++) {
      const Claim& claim = all[rank * count + i];
      require(claim.layout == own[i].layout,
              "the ranks give " + quote(array.parameter) + " different layouts");
      array.cuts.push_back(array.cuts.back() + claim.bytes);
      planes += claim.planes;
    }
    cuts_[i] = own[i].layout == PP_MPI_WHOLE ? nullptr : array.cuts.data();
    if (own[i].layout == PP_MPI_SLAB) {
      require_separate(i);
      copy_in(context, i, wire.rank(), planes);
    }
  }
}

Layouts::Claim Layouts::make_claim(size_t index, const pp_mpi_array& array) const {
  const pp_parameter& parameter = arrays_[index].parameter;
  const pp_value& value = given_[index];
  if (array.layout == PP_MPI_WHOLE) {
    return {};
  }
  require(value.kind != PP_VALUE_SCALAR && parameter.is_array != 0,
          quote(parameter) + " is no array, so it must be PP_MPI_WHOLE");
  if (array.layout == PP_MPI_PART) {
    return {PP_MPI_PART, array.held};
  }
  require(array.layout == PP_MPI_SLAB,
          "the layout of " + quote(parameter) + " is no PP_MPI_ value");
  const Place place = locate(value);
  require(place.size == 0 || place.buffer != nullptr || place.start != 0,
          "the slab of " + quote(parameter) + " is null, but has a size");
  const pp_shape& shape = shapes_[index];
  if (shape.rank == 0 || shape.extents == nullptr) {
    return {PP_MPI_SLAB, place.size};
  }
  require(shape.extents[0] > 0 ? place.size % shape.extents[0] == 0
                               : shape.extents[0] == 0 && place.size == 0,
          "the slab of " + quote(parameter) + " does not have the size of its shape");
  return {PP_MPI_SLAB, place.size, shape.extents[0]};
}

// Copies would lose what the arguments share.
void Layouts::require_separate(size_t index) const {
  const Place slab = locate(given_[index]);
  for (size_t other = 0; other < given_.size(); other++) {
    const Place place = locate(given_[other]);
    const bool overlaps = other != index && place.buffer == slab.buffer &&
                          std::max(place.start, slab.start) <
                              std::min(place.start + place.size, slab.start + slab.size);
    require(!overlaps || (arrays_[index].parameter.is_written == 0 &&
                          arrays_[other].parameter.is_written == 0),
            "the slab of " + quote(arrays_[index].parameter) + " overlaps " +
                quote(arrays_[other].parameter) + "; pass both as PP_MPI_PART");
  }
}

void Layouts::copy_in(pp_context* context, size_t index, int rank, int64_t planes) {
  Array& array = arrays_[index];
  const pp_value& slab = given_[index];
  pp_buffer* made = nullptr;
  check(pp_buffer_create_sparse(context, array.cuts.back(), &made));
  array.copy.reset(made);
  array.own = {made, array.cuts[rank], array.cuts[rank + 1] - array.cuts[rank]};
  values_[index] = {PP_VALUE_BUFFER, slab.type, {.buffer = {made, 0, array.cuts.back()}}};
  if (pp_shape& shape = shapes_[index]; shape.rank > 0 && shape.extents != nullptr) {
    array.extents.assign(shape.extents, shape.extents + shape.rank);
    array.extents[0] = planes;
    shape.extents = array.extents.data();
  }
  if (array.own.size > 0) {
    check(slab.kind == PP_VALUE_HOST
              ? pp_buffer_write(array.own, slab.as.host.data)
              : pp_buffer_read(slab.as.buffer, Mapping(array.own, PP_ACCESS_DISCARD).data()));
  }
}

void Layouts::apply(pp_call_desc& call, pp_ranks& ranks) const {
  call.arguments = values_.data();
  call.shapes = shapes_.data();
  ranks.cuts = cuts_.data();
}

void Layouts::copy_out() const {
  for (size_t i = 0; i < arrays_.size(); i++) {
    if (const pp_view& own = arrays_[i].own; own.size > 0 && arrays_[i].parameter.is_written != 0) {
      check(given_[i].kind == PP_VALUE_HOST
                ? pp_buffer_read(own, given_[i].as.host.data)
                : pp_buffer_write(given_[i].as.buffer, Mapping(own, PP_ACCESS_READ).data()));
    }
  }
}

}  // namespace pp::mpi
