// What the baselines of the algorithms suite share. Each function takes a case's size and its
// arrays.
#pragma once

#include "port.cuh"

// Calls one of CUB's functions. Its scratch is sized and allocated once, by the first call.
template <typename Function>
void with_scratch(Function function) {
  static size_t bytes = 0;
  static void* const scratch = [&] {
    function(nullptr, bytes);
    return allocate<char>(bytes);
  }();
  function(scratch, bytes);
}
