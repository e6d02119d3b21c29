// The reasons behind a launch, in words.
#pragma once

#include "analysis/facts.hpp"

namespace pp::compiler {

// Why a loop with a parallel form is serial with these arguments.
std::string explain_serial(const Nest& nest, const Facts& facts);

// For a loop inside one that the host runs.
std::string explain_serial_around(const Position& outer, const std::string& why);

// What was trusted, what is checked, and what kept inner loops serial or in order.
std::vector<std::string> explain_analysis(const Nest& nest, const Facts& facts);

// Why the access at `site` failed its check on the device.
std::string explain_fault(const Nest& nest, const Arguments& arguments, const Facts& facts,
                          int site);

// If the loop needs fp64 only for its literals, says so. Otherwise empty.
std::string explain_fp64(const Nest& nest);

std::string explain_fusion(const std::vector<Position>& loops);

std::string explain_candidate(const pp_candidate& candidate);

}  // namespace pp::compiler
