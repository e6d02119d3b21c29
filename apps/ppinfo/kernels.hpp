// The files of kernels/, which the program carries so that it needs no checkout.
#pragma once

#include <string>
#include <string_view>

namespace pp::apps {

// The text of kernels/STEM in a dialect. Empty if the ABI does not define that dialect.
std::string embedded_kernels(std::string_view stem, std::string_view dialect);

// Why a device cannot run those kernels; empty if it can. `no_compiler` is as in pp_device_info.
std::string why_no_kernels(const std::string& dialect, const std::string& no_compiler);

}  // namespace pp::apps
