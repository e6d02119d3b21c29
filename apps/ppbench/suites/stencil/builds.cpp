#include "suites/stencil/builds.hpp"

#include "baselines/gcc.hpp"

namespace pp::bench::stencil {
namespace {

template <typename... Arguments>
void call_symbol(Library::Symbol symbol, Arguments... arguments) {
  void (*const function)(Arguments...) = symbol;
  function(arguments...);
}

}  // namespace

template <typename Product, typename Build>
std::shared_future<Product> Builds::once(
    std::map<std::string, std::shared_future<Product>>& products, const std::string& key,
    Build build) {
  std::shared_future<Product>& product = products[key];
  if (!product.valid()) {
    product = std::async(std::launch::deferred, std::move(build)).share();
    waiting_.emplace_back([product] { product.wait(); });
  }
  return product;
}

std::shared_future<Library> Builds::by_gcc(const Case& job, bool may_reorder) {
  const std::string path = job.stencil.path(".c");
  const char* definition = job.real_definition();
  return once(libraries_, path + definition + (may_reorder ? " reorder" : ""),
              [=] { return build_with_gcc(embedded_source(path), definition, may_reorder); });
}

std::shared_future<std::string> Builds::cubin(const StencilKernel& kernel) {
  std::string key = kernel.name();
  for (const std::string& definition : kernel.problem) {
    key += " " + definition;
  }
  return once(cubins_, key, [this, kernel] { return kernel.compile(architecture_); });
}

void Builds::finish() {
  parallel_each(std::ssize(waiting_), [&](long i) {
    if (!is_cut_short) {
      waiting_[i]();
    }
  });
  waiting_.clear();
}

void call_c(const Library& library, const Stencil& stencil, int steps, const Extents& extents,
            std::span<void* const> arrays) {
  const Library::Symbol symbol = library[stencil.function];
  const auto extent = [&](std::size_t axis) { return static_cast<int>(extents[axis]); };
  const auto call_with = [&](auto... pointers) {
    if (stencil.rank == 2) {
      call_symbol(symbol, steps, extent(1), extent(2), pointers...);
    } else {
      call_symbol(symbol, steps, extent(0), extent(1), extent(2), pointers...);
    }
  };
  if (arrays.size() == 2) {
    call_with(arrays[0], arrays[1]);
  } else if (arrays.size() == 3) {
    call_with(arrays[0], arrays[1], arrays[2]);
  } else {
    call_with(arrays[0], arrays[1], arrays[2], arrays[3]);
  }
}

}  // namespace pp::bench::stencil
