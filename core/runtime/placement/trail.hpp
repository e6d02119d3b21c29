// What placement remembers of a buffer and of a kernel. Any thread may update either at any time:
// a race can cost speed, and nothing else.
#pragma once

#include <cstdint>

namespace pp::runtime {

class Context;

class Trail {
 public:
  // Borrowed memory goes back to the host.
  void note_return(Context& context);
};

class KernelSites {};

}  // namespace pp::runtime
