// What the fuzzers feed. Each says whether the product took the input. It may refuse anything, but
// if it reports a fault of its own, these throw.
#pragma once

#include <string_view>

namespace pp::fuzz {

// Preprocesses, parses, lowers and analyses every function.
bool try_source(std::string_view text);

// The same for a stencil file.
bool try_stencil(std::string_view text);

// The same from a bundle, whose length and checksum are put right first.
bool try_bundle(std::string_view bytes);

// Reads the elements, as the file's own type and as others.
bool try_npy(std::string_view bytes);

}  // namespace pp::fuzz
