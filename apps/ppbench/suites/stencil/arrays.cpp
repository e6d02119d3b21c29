#include "suites/stencil/arrays.hpp"

#include <cstring>

#include "harness/system.hpp"

namespace pp::bench::stencil {
namespace {

template <typename T>
void fill_field(const Field& field, std::span<std::byte> bytes) {
  T* const values = reinterpret_cast<T*>(bytes.data());
  const double middle = (field.low + field.high) / 2;
  const double spread = (field.high - field.low) / 2;
  parallel_for(static_cast<long>(bytes.size() / sizeof(T)), [&](long begin, long end) {
    for (long i = begin; i < end; ++i) {
      values[i] = static_cast<T>(middle + spread * random_real(field.seed, i));
    }
  });
}

}  // namespace

std::span<std::byte> HostBlock::bytes(std::size_t size) {
  if (size > capacity_) {
    bytes_.reset(new std::byte[size]);
    capacity_ = size;
  }
  return {bytes_.get(), size};
}

Inputs make_inputs(const Case& job, HostBlocks& blocks) {
  Inputs inputs;
  for (const Field& field : job.stencil.fields) {
    const std::span<std::byte> bytes = blocks[inputs.size()].bytes(job.field_size());
    (job.type == PP_TYPE_F32 ? fill_field<float> : fill_field<double>)(field, bytes);
    inputs.emplace_back(bytes);
  }
  return inputs;
}

void copy_in_parallel(std::span<const std::byte> from, std::byte* to) {
  const int cores = core_count();
  parallel_for(cores, [&](long core, long) {
    bind_thread(static_cast<int>(core));
    const std::size_t begin = from.size() * core / cores;
    std::memcpy(to + begin, from.data() + begin, from.size() * (core + 1) / cores - begin);
  });
}

std::vector<pp_view> BufferPool::views(std::size_t count, std::size_t size) {
  if (!buffers_.empty() && pp_buffer_size(buffers_.front().get()) != size) {
    buffers_.clear();
  }
  std::vector<pp_view> views;
  for (std::size_t i = 0; i < count; ++i) {
    if (i == buffers_.size()) {
      buffers_.push_back(apps::create<apps::Buffer>(pp_buffer_create, device_.context, size));
    }
    views.push_back(apps::whole(buffers_[i]));
  }
  return views;
}

Arrays::Arrays(const Case& job, const Inputs& inputs, BufferPool& pool, bool is_c)
    : job_(job),
      inputs_(inputs),
      is_on_host_(pool.device().is_cpu),
      is_c_(is_c),
      views_(pool.views(is_c ? job.stencil.c_arrays.size() : inputs.size(), job.field_size())) {}

void Arrays::reset() const {
  for (std::size_t i = 0; i < views_.size(); ++i) {
    const std::span<const std::byte> input = inputs_[job_.stencil.c_arrays[i]];
    if (is_on_host_) {
      copy_in_parallel(input, apps::Mapping(views_[i], PP_ACCESS_DISCARD).data());
    } else {
      check(pp_buffer_restore(views_[i], input.data()));
    }
  }
}

void Arrays::note_call() {
  if (is_c_ && job_.ends_in_second_array()) {
    std::swap(views_[0], views_[1]);
  }
}

void Arrays::read(std::size_t field, std::span<std::byte> values) const {
  if (is_on_host_) {
    const apps::Mapping mapping(views_[field], PP_ACCESS_READ);
    copy_in_parallel({mapping.data(), values.size()}, values.data());
  } else {
    check(pp_buffer_read(views_[field], values.data()));
  }
}

}  // namespace pp::bench::stencil
