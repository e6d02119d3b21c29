#include "npy.hpp"

#include <algorithm>
#include <cstring>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "npy_header.hpp"
#include "record.hpp"

namespace pp::apps {
namespace {

// Gives elements as the parameter's type, by their position in the file.
class ElementReader {
 public:
  ElementReader(const ReadAt& file, const NpyHeader& header, const ElementType& type)
      : file_(file), header_(header), type_(type) {
    if (type.record && header.type.record) {
      records_.emplace(header.type, type);
    } else if (type.record) {
      throw std::runtime_error("the file holds " + numpy_name(header.type) + ", but " +
                               c_name(type) +
                               " needs a structured dtype with a field for each member");
    } else if (header.type.record) {
      throw std::runtime_error("the file holds a structured array, but the elements are " +
                               c_name(type) + "; save one of its fields");
    }
  }

  void read(uint64_t first, size_t count, std::byte* elements) {
    const size_t size = header_.type.size;
    if (records_) {
      // The file's records may be far wider than the structs.
      for (size_t done = 0, piece = 0; done < count; done += piece) {
        piece = std::min(count - done, piece_elements(size));
        stored_.resize(piece * size);
        file_(header_.data_offset + (first + done) * size, stored_.data(), stored_.size());
        records_->convert(stored_.data(), elements + done * type_.size, piece);
      }
      return;
    }
    const bool in_place = needs_no_conversion(header_.type, type_);
    stored_.resize(in_place ? 0 : count * size);
    std::byte* const raw = in_place ? elements : stored_.data();
    file_(header_.data_offset + first * size, raw, count * size);
    if (header_.is_big_endian) {
      for (size_t index = 0; index < count; ++index) {
        std::reverse(raw + index * size, raw + (index + 1) * size);
      }
    }
    if (!in_place) {
      convert(raw, header_.type, elements, type_, count);
    }
  }

 private:
  const ReadAt& file_;
  const NpyHeader& header_;
  ElementType type_;
  std::optional<RecordConverter> records_;
  std::vector<std::byte> stored_;
};

Shape reversed(const Shape& shape) {
  return {shape.rbegin(), shape.rend()};
}

// Steps the first `axes` entries of `index` through `limits` in C order. False after the last.
bool advance(Shape& index, const Shape& limits, size_t axes) {
  for (size_t axis = axes; axis-- > 0;) {
    if (++index[axis] < limits[axis]) {
      return true;
    }
    index[axis] = 0;
  }
  return false;
}

// The last axis on which a box does not span the array, or 0. The box is contiguous from there on.
size_t first_contiguous_axis(const Shape& shape, const Shape& extent) {
  size_t axis = shape.size() - 1;
  while (axis > 0 && extent[axis] == shape[axis]) {
    --axis;
  }
  return axis;
}

uint64_t run_length(const Shape& shape, const Shape& extent) {
  uint64_t length = 1;
  for (size_t axis = first_contiguous_axis(shape, extent); axis < shape.size(); ++axis) {
    length *= extent[axis];
  }
  return length;
}

// Calls visit(position in the array, position in the box, length) for each contiguous run of a box
// in a C-order array.
template <typename Visitor>
void for_each_run(const Shape& shape, const Shape& origin, const Shape& extent, Visitor visit) {
  const size_t outer_axes = first_contiguous_axis(shape, extent);
  const uint64_t length = run_length(shape, extent);
  Shape index(shape.size());
  uint64_t in_box = 0;
  do {
    uint64_t in_array = 0;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      in_array = in_array * shape[axis] + origin[axis] + index[axis];
    }
    visit(in_array, in_box, length);
    in_box += length;
  } while (advance(index, extent, outer_axes));
}

// A box of at most one piece whose runs are long both in Fortran order and in C order.
Shape choose_tile(const Shape& shape, size_t size) {
  Shape tile(shape.size(), 1);
  while (tile != shape && count_elements(tile) * 2 <= piece_elements(size)) {
    const bool for_c = run_length(shape, tile) < run_length(reversed(shape), reversed(tile));
    const size_t axis =
        for_c ? first_contiguous_axis(shape, tile)
              : shape.size() - 1 - first_contiguous_axis(reversed(shape), reversed(tile));
    tile[axis] = std::min(tile[axis] * 2, shape[axis]);
  }
  return tile;
}

// `Size` is the elements' `size`, or 0 if it is not known when compiling.
template <size_t Size>
void reorder_elements(const std::byte* fortran, const Shape& extent, size_t size, std::byte* c) {
  size = Size != 0 ? Size : size;
  Shape strides = {1};
  for (const uint64_t length : extent) {
    strides.push_back(strides.back() * length);
  }
  const size_t last = extent.size() - 1;
  Shape index(extent.size());
  do {
    uint64_t row = 0;
    for (size_t axis = 0; axis < last; ++axis) {
      row += index[axis] * strides[axis];
    }
    for (uint64_t column = 0; column < extent[last]; ++column, c += size) {
      std::memcpy(c, fortran + (row + column * strides[last]) * size, size);
    }
  } while (advance(index, extent, last));
}

auto* reorder_function(size_t size) {
  switch (size) {
  case 1:
    return reorder_elements<1>;
  case 2:
    return reorder_elements<2>;
  case 4:
    return reorder_elements<4>;
  case 8:
    return reorder_elements<8>;
  default:
    return reorder_elements<0>;
  }
}

// Transposes tile by tile, so that memory stays bounded and both reads and stores are long.
void store_from_fortran_order(ElementReader& reader, const Shape& shape, size_t size,
                              const Store& store) {
  const Shape tile = choose_tile(shape, size);
  Shape tile_counts;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    tile_counts.push_back((shape[axis] + tile[axis] - 1) / tile[axis]);
  }
  std::vector<std::byte> fortran(count_elements(tile) * size);
  std::vector<std::byte> c(fortran.size());
  Shape index(shape.size());
  do {
    Shape origin;
    Shape extent;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      origin.push_back(index[axis] * tile[axis]);
      extent.push_back(std::min(tile[axis], shape[axis] - origin.back()));
    }
    for_each_run(reversed(shape), reversed(origin), reversed(extent),
                 [&](uint64_t in_file, uint64_t in_tile, size_t count) {
                   reader.read(in_file, count, &fortran[in_tile * size]);
                 });
    reorder_function(size)(fortran.data(), extent, size, c.data());
    for_each_run(shape, origin, extent, [&](uint64_t in_array, uint64_t in_tile, size_t count) {
      store(in_array, count,
            [&](std::byte* elements) { std::memcpy(elements, &c[in_tile * size], count * size); });
    });
  } while (advance(index, tile_counts, shape.size()));
}

}  // namespace

bool is_npy(std::string_view head) {
  return head.starts_with(kNpyMagic);
}

ArraySource open_npy(const std::string& path, InputFile file, const ElementType& type, Crew& crew) {
  const NpyHeader header = read_npy_header(file);
  const ReadAt shared = crew.open(path, std::move(file));
  static_cast<void>(ElementReader(shared, header, type));  // which refuses what does not match

  return {header.shape, [shared, header, type](const Store& store) {
            ElementReader reader(shared, header, type);
            if (header.is_fortran_order && header.shape.size() > 1 &&
                count_elements(header.shape) != 0) {
              store_from_fortran_order(reader, header.shape, type.size, store);
            } else {
              store_in_pieces(store, count_elements(header.shape), type.size,
                              std::bind_front(&ElementReader::read, &reader));
            }
          }};
}

void write_npy(const Array& array, StagedFile* file, Crew& crew) {
  if (file != nullptr) {
    const std::string header = format_npy_header(array.type(), array.shape());
    file->write(header.data(), header.size());
  }
  crew.write(array.view(), array.own(crew), file);
}

}  // namespace pp::apps
