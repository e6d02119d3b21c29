#include "library.hpp"

#include "inlinable.hpp"
#include "run/module.hpp"

namespace pp::algorithms {
namespace {

pp_status provide_copy(void* /*user*/, pp_device* device, const pp_launch_desc* launch,
                       pp_plan_list* plans) {
  return guarded([&] {
    const uint32_t slots[] = {0, 1};
    pp_step step{sizeof step, PP_STEP_COPY, slots, std::size(slots)};
    step.size = launch->key;
    add_plan(plans, describe_device(device).dialect, {"copy"}, {step});
  });
}

}  // namespace

Library::Library(pp_context* context) : context_(context), vendors_(context) {
  pp_context_retain(context);
}

const Inlinable& Library::inlinable(const pp_function& function) {
  const Program& program = function.program();
  const std::lock_guard lock(mutex_);
  if (const auto known = known_functions_.find(program.source.result);
      known != known_functions_.end()) {
    return *known->second;
  }
  std::erase_if(known_functions_, [](const auto& entry) { return entry.first.expired(); });
  Inlinable made = make_inlinable(program.source, program.fp);
  const std::string text = made.text;
  const Inlinable& kept = inlinables_.try_emplace(text, std::move(made)).first->second;
  known_functions_[program.source.result] = &kept;
  return kept;
}

const Kernel& Library::kernel(const Task& task, std::string_view variant) {
  const pp_problem& problem = task.problem;
  const Key key(problem.algorithm, problem.op, problem.flags, std::to_array(problem.types),
                task.function, variant);
  const std::lock_guard lock(mutex_);
  return kernels_.try_emplace(key, context(), vendors_, task, std::string(variant)).first->second;
}

pp_kernel* Library::copier() {
  const std::lock_guard lock(mutex_);
  if (!copier_) {
    const pp_access accesses[] = {PP_ACCESS_DISCARD, PP_ACCESS_READ};
    const pp_kernel_desc desc{.struct_size = sizeof desc,
                              .name = "copy of an input that is overwritten",
                              .parameters = accesses,
                              .parameter_count = std::size(accesses),
                              .identity = "algorithms: copy"};
    pp_kernel* kernel = nullptr;
    check(pp_kernel_create(context(), &desc, &kernel));
    KernelHandle made(kernel);
    const pp_provider provider{sizeof provider, kDialects, std::size(kDialects), provide_copy};
    check(pp_kernel_add_provider(kernel, &provider));
    copier_ = std::move(made);
  }
  return copier_.get();
}

BufferHandle Library::take_mailbox(bool is_fault) {
  std::vector<BufferHandle>& spares = mailboxes_[is_fault ? 1 : 0];
  if (const std::lock_guard lock(mutex_); !spares.empty()) {
    BufferHandle spare = std::move(spares.back());
    spares.pop_back();
    return spare;
  }
  pp_buffer* made = nullptr;
  check(pp_buffer_create_mailbox(context(), sizeof(Scalar), &made));
  return BufferHandle(made);
}

void Library::return_mailbox(bool is_fault, BufferHandle mailbox) {
  const std::lock_guard lock(mutex_);
  mailboxes_[is_fault ? 1 : 0].push_back(std::move(mailbox));
}

}  // namespace pp::algorithms
