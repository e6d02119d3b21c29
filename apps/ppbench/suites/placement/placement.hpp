// The parts of the placement suite.
#pragma once

#include <string>
#include <string_view>

#include "suites/suite.hpp"

namespace pp::bench {

class Lab;

constexpr long kFewestElements = 100;
// A long time loop may get other code than a single step does.
constexpr int kLongLoop = 32;
constexpr long kMostInLongLoop = 1'000'000;
constexpr double kMicroseconds = 1e6;

// `auto` against every pinned device: the matrix, and a program with small and large phases.
void measure_contests(const Run& run, const Lab& lab);
void measure_deciding(const Run& run, const Lab& lab);

// These take the cuda route to a card, or nothing, and then say what they leave out.
void measure_sequences(const Run& run, const Lab& lab, const Device* card);
void measure_transfers(const Run& run, const Lab& lab, const Device* card);

// Runs `body` if the case is wanted and there is a card. A failure does not stop other cases.
void on_card(const Run& run, const Device* card, const std::string& name,
             const std::function<void(const std::string& name)>& body);

// Adds a row of times for ours and a baseline.
void compare_times(const Run& run, Row row, const Contender& ours, const Contender& baseline);

// What `ppbench --child` does for a job that starts with kCompileJob.
constexpr std::string_view kCompileJob = "compile ";
void run_compile_job(const std::string& job, const Device& device);

}  // namespace pp::bench
