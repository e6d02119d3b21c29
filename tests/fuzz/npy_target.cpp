#include <sys/mman.h>
#include <unistd.h>

#include <stdexcept>
#include <system_error>

#include "npy.hpp"
#include "npy_header.hpp"
#include "targets.hpp"

namespace pp::fuzz {
namespace {

// The reader wants a file, so this gives the path of one in memory.
std::string file_holding(std::string_view bytes) {
  static const int descriptor = memfd_create("npy", MFD_CLOEXEC);
  if (ftruncate(descriptor, 0) != 0 ||
      pwrite(descriptor, bytes.data(), bytes.size(), 0) != std::ssize(bytes)) {
    throw std::system_error(errno, std::generic_category(), "cannot hold the input");
  }
  return "/proc/self/fd/" + std::to_string(descriptor);
}

void read_elements(const std::string& path, const apps::ElementType& type) {
  apps::Crew alone;
  const apps::ArraySource source = apps::open_npy(path, apps::InputFile(path), type, alone);
  const uint64_t total = apps::count_elements(source.shape);
  if (!source.produce) {
    return;
  }
  source.produce([&](uint64_t first, size_t count, const auto& fill) {
    if (first > total || count > total - first) {
      throw std::logic_error("the reader stores outside the array");
    }
    std::vector<std::byte> piece(count * type.size);
    fill(piece.data());
  });
}

template <typename Action>
bool succeeds(const Action& action) {
  try {
    action();
    return true;
  } catch (const std::runtime_error&) {
    return false;
  }
}

}  // namespace

bool try_npy(std::string_view bytes) {
  if (!apps::is_npy(bytes)) {
    return false;
  }
  const std::string path = file_holding(bytes);
  for (const pp_type type : {PP_TYPE_BOOL, PP_TYPE_U8, PP_TYPE_I64, PP_TYPE_F32}) {
    succeeds([&] { read_elements(path, apps::element_type(type)); });
  }
  return succeeds([&] {
    apps::ElementType type = apps::read_npy_header(apps::InputFile(path)).type;
    // No C struct is empty.
    read_elements(path, type.record && type.size != 0 ? type : apps::element_type(PP_TYPE_F64));
  });
}

}  // namespace pp::fuzz
