#include "boundary.hpp"
#include "replay/loop.hpp"

using namespace pp::runtime;

pp_status pp_launch_loop(const pp_loop_desc* loop) {
  return guarded([&] { launch_loop(read_sized(loop, "pp_loop_desc")); });
}
