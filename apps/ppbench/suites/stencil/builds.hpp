// The baselines' code. Compiling takes longer than measuring, so it is all done first, on every
// core.
#pragma once

#include <functional>
#include <future>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "baselines/stencil_kernels.hpp"
#include "suites/stencil/cases.hpp"

namespace pp::bench::stencil {

// Each thing is built once: by `finish`, or when its future is read. That is when a failure throws.
class Builds {
 public:
  // Empty without a card.
  explicit Builds(std::string architecture) : architecture_(std::move(architecture)) {}

  std::shared_future<Library> by_gcc(const Case& job, bool may_reorder);
  std::shared_future<std::string> cubin(const StencilKernel& kernel);
  void finish();

 private:
  template <typename Product, typename Build>
  std::shared_future<Product> once(std::map<std::string, std::shared_future<Product>>& products,
                                   const std::string& key, Build build);

  std::string architecture_;
  std::map<std::string, std::shared_future<Library>> libraries_;
  std::map<std::string, std::shared_future<std::string>> cubins_;
  std::vector<std::function<void()>> waiting_;
};

// Calls the stencil's function in what `by_gcc` gave.
void call_c(const Library& library, const Stencil& stencil, int steps, const Extents& extents,
            std::span<void* const> arrays);

}  // namespace pp::bench::stencil
