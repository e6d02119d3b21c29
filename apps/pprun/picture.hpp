// Arrays in PNG and JPEG files.
#pragma once

#include <string_view>

#include "array.hpp"
#include "common/file.hpp"

namespace pp::apps {

bool is_picture(std::string_view head);

// Height x width, times channels if there are several, with elements of `type`.
ArraySource open_picture(InputFile file, const ElementType& type);

// Throws UsageError unless write_png can write the array.
void check_fits_png(const Array& array);

void write_png(const Array& array, StagedFile& file);

}  // namespace pp::apps
