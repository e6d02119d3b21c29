// perfport for C++17 and later: the C interface with owning handles, typed arrays and exceptions.
// Everything is inline. A program with no Module, Report or Algorithms needs only libperfport.
#ifndef PERFPORT_PERFPORT_HPP
#define PERFPORT_PERFPORT_HPP

#include <perfport/cpp/algorithms.hpp>
#include <perfport/cpp/buffer.hpp>
#include <perfport/cpp/context.hpp>
#include <perfport/cpp/interop.hpp>
#include <perfport/cpp/kernel.hpp>
#include <perfport/cpp/module.hpp>
#include <perfport/cpp/observe.hpp>
#include <perfport/cpp/view.hpp>

#endif
