// The CPU baseline: the same C file, built by gcc with OpenMP, on the very same memory.
#pragma once

#include <string>
#include <tuple>
#include <type_traits>

#include "harness/runtime.hpp"
#include "harness/sources.hpp"
#include "harness/system.hpp"
#include "harness/timing.hpp"

namespace pp::bench {

constexpr const char* kGccName = "gcc -O3 -march=native -fopenmp";

// With `may_reorder`, gcc may regroup sums and products, as `--fp reorder` may.
Library build_with_gcc(Source source, const char* definition = nullptr, bool may_reorder = false);

// Binds each of OpenMP's threads to a core while it lives. OMP_PROC_BIND would bind the calling
// thread for good, and with it every thread that perfport starts.
class BoundTeam {
 public:
  explicit BoundTeam(const Library& built_by_gcc);
  BoundTeam(const BoundTeam&) = delete;
  BoundTeam& operator=(const BoundTeam&) = delete;
  ~BoundTeam();

 private:
  void (*run_region_)(void (*body)(void*), void* data, unsigned threads, unsigned flags);
  int (*thread_number_)();
};

// Holds an argument in the form that C takes it: a view as a mapped pointer, a scalar as it is.
template <typename T>
struct CArgument {
  using Type = T;
  explicit CArgument(T scalar) : value(scalar) {}
  T value;
};

template <typename T>
struct CArgument<View<T>> {
  using Type = T*;
  explicit CArgument(View<T> view) : mapping(view), value(mapping.data()) {}
  Mapping<T> mapping;
  T* value;
};

// The seconds that a call takes, without the mapping of its arrays.
template <typename Result, typename... Arguments>
double time_c_call(Library::Symbol symbol, double& result, Arguments... arguments) {
  Result (*const function)(typename CArgument<Arguments>::Type...) = symbol;
  const std::tuple<CArgument<Arguments>...> held(arguments...);
  const auto call = [&](const auto&... argument) {
    if constexpr (std::is_void_v<Result>) {
      function(argument.value...);
    } else {
      result = function(argument.value...);
    }
  };
  return seconds_of([&] { std::apply(call, held); });
}

}  // namespace pp::bench
