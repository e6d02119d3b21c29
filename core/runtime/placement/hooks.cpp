#include "placement/hooks.hpp"

#include "placement/trail.hpp"

namespace pp::runtime {

void note_transfer(Device&, Direction, uint64_t, double) noexcept {}

void Trail::note_return(Context&) {}

}  // namespace pp::runtime
