#include "exec/provider.hpp"

#include <algorithm>
#include <utility>

#include "exec/provider_table.hpp"

namespace pp::compiler {
namespace {

std::vector<pp_capability> requirements_of_one(const Nest& nest) {
  bool has_doubles = false;
  bool has_floats = false;
  bool has_wide_atomics = false;
  auto note = [&](Type type) {
    has_doubles = has_doubles || type == Type::F64;
    has_floats = has_floats || is_float(type);
  };
  for (const Stmt& stmt : nest.finale) {
    for_each_node(stmt, [&](const Expr& node) { note(node->type); });
  }
  // Code that was moved from the host must round as it would there.
  const bool has_host_floats = has_floats;
  for (const Stmt& outer : nest.body) {
    for_each_node(outer, [&](const Expr& node) { note(node->type); });
    has_wide_atomics = has_wide_atomics || any_stmt(outer, [](const Stmt& stmt) {
                         return stmt.kind == StmtKind::Atomic && size_of(stmt.variable->type) == 8;
                       });
  }
  std::ranges::for_each(nest.inputs, [&](const Input& input) { note(input.variable->type); });
  return {{PP_CAP_FP64, has_doubles},
          {PP_CAP_ATOMICS64, has_wide_atomics},
          {PP_CAP_EXACT_FP,
           has_host_floats || (has_floats && (nest.fp == PP_FP_EXACT || nest.is_host_code))},
          {kCarefulFp, has_floats && nest.fp != PP_FP_REORDER}};
}

}  // namespace

std::vector<pp_capability> requirements_of(const std::vector<const Nest*>& nests) {
  std::vector<pp_capability> all = requirements_of_one(*nests[0]);
  for (const Nest* nest : std::span(nests).subspan(1)) {
    const std::vector<pp_capability> own = requirements_of_one(*nest);
    for (size_t i = 0; i < all.size(); i++) {
      all[i].value = std::max(all[i].value, own[i].value);
    }
  }
  return all;
}

template <void (Provider::*kProvide)(const Shape&, pp_device*, pp_plan_list*)>
void Provider::add_provider(bool proposes) {
  const pp_provider provider = make_provider<Shape, kProvide, &Provider::propose>(this, proposes);
  check(pp_kernel_add_provider(handle_.get(), &provider));
}

void Provider::open(pp_context* context, const std::string& name, size_t parameters,
                    const std::vector<pp_capability>& requirements, const std::string& identity,
                    bool has_binaries, bool proposes) {
  name_ = name;
  const std::vector<pp_access> accesses(parameters, PP_ACCESS_READ_WRITE);
  std::vector<pp_capability> needed = requirements;
  const bool is_careful = std::erase_if(needed, [](const pp_capability& each) {
                            return each.name == std::string_view(kCarefulFp) && each.value != 0;
                          }) > 0;
  const pp_kernel_desc desc{sizeof desc,   name.c_str(),  accesses.data(), accesses.size(),
                            needed.data(), needed.size(), identity.c_str()};
  pp_kernel* kernel = nullptr;
  check(pp_kernel_create(context, &desc, &kernel));
  handle_.reset(kernel);
  if (is_careful) {
    check(pp_kernel_avoid(
        kernel, PP_CAP_LOOSE_FP,
        "its floating-point arithmetic is looser than C's; name it, or use --fp reorder"));
  }
  if (has_binaries) {
    add_provider<&Provider::provide_binary>(false);
  }
  add_provider<&Provider::provide_source>(proposes);
}

pp_kernel* Provider::prepare(const Shape& shape, pp_launch_desc& launch) const {
  launch.touches = shape.touches.data();
  launch.key = shape.id;
  launch.situation = &shape;
  return handle_.get();
}

void Provider::list_variants(const Shape& shape, pp_device* device, pp_variant_fn visit,
                             void* user) const {
  pp_launch_desc launch{.struct_size = sizeof launch,
                        .argument_count = shape.touches.size(),
                        .work = shape.facts.work};
  check(pp_kernel_list_variants(prepare(shape, launch), device, &launch, visit, user));
}

std::string Provider::find_variant_in_use(const Shape& shape, pp_device* device) const {
  std::string name;
  const auto visit = [](void* found, const pp_variant_info* info) {
    if (info->state == PP_VARIANT_IN_USE && info->index > 0) {
      *static_cast<std::string*>(found) = info->name;
    }
  };
  list_variants(shape, device, visit, &name);
  return name;
}

double Provider::take_seconds(pp_device* device) {
  double total = 0;
  check(pp_kernel_get_seconds(handle_.get(), device, &total));
  const std::lock_guard lock(seconds_mutex_);
  return total - std::exchange(seconds_taken_[device], total);
}

}  // namespace pp::compiler
