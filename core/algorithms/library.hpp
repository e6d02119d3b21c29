// What a pp_algorithms keeps from call to call.
#pragma once

#include <atomic>

#include "kernel.hpp"

namespace pp::algorithms {

class Library {
 public:
  explicit Library(pp_context* context);

  pp_context* context() const { return context_.get(); }  // may be null

  const Inlinable& inlinable(const pp_function& function);
  const Kernel& kernel(const Task& task, std::string_view variant);

  // Copies its second argument to its first. A launch's key is their size.
  pp_kernel* copier();

  // Room for one answer, or a fault, which is 0 when it is given back. They are kept because a
  // device takes longer to allocate one than to run a short algorithm.
  BufferHandle take_mailbox(bool is_fault);
  void return_mailbox(bool is_fault, BufferHandle mailbox);

 private:
  using Key = std::tuple<pp_algorithm_kind, pp_operator_kind, uint32_t,
                         std::array<pp_type, kMaxArrays>, const Inlinable*, std::string>;

  ContextHandle context_;
  Vendors vendors_;

  std::mutex mutex_;
  std::map<std::string, Inlinable> inlinables_;  // by text
  // By the function's result, which no other function has, even after its module has gone.
  std::map<std::weak_ptr<const VariableInfo>, const Inlinable*, std::owner_less<>> known_functions_;
  std::map<Key, Kernel> kernels_;
  KernelHandle copier_;
  std::array<std::vector<BufferHandle>, 2> mailboxes_;
};

}  // namespace pp::algorithms

struct pp_algorithms : pp::algorithms::Library {
  using Library::Library;

  std::atomic<int> references = 1;
};
