// Arrays in NumPy's .npy files.
#pragma once

#include <string_view>

#include "array.hpp"
#include "common/file.hpp"

namespace pp::apps {

bool is_npy(std::string_view head);

// The file's logical array, with elements of `type`.
ArraySource open_npy(const std::string& path, InputFile file, const ElementType& type, Crew& crew);

// Together. Only the first of the crew has a file.
void write_npy(const Array& array, StagedFile* file, Crew& crew);

}  // namespace pp::apps
