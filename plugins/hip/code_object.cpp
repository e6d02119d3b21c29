#include "code_object.hpp"

#include <elf.h>

#include <cstring>
#include <nlohmann/json.hpp>
#include <perfport/sdk/backend.hpp>

namespace pp::hip {
namespace {

using namespace std::string_view_literals;

// The type and the owner of the ELF note that holds the description, as MessagePack. Its size
// comes just before them. Searching for this also finds it in a bundle that hipcc made.
constexpr std::string_view kNote = "\x20\0\0\0AMDGPU\0\0"sv;

[[noreturn]] void refuse() {
  throw sdk::Error(PP_ERROR_COMPILE, "the binary is not a whole HIP code object");
}

template <typename T>
T read_at(std::string_view binary, size_t offset) {
  if (offset > binary.size() || binary.size() - offset < sizeof(T)) {
    refuse();
  }
  T value;
  std::memcpy(&value, binary.data() + offset, sizeof value);
  return value;
}

void check_whole(std::string_view binary) {
  if (binary.starts_with(ELFMAG)) {
    // The table of sections comes last.
    const auto header = read_at<Elf64_Ehdr>(binary, 0);
    read_at<Elf64_Shdr>(binary, header.e_shoff + (header.e_shnum - 1) * sizeof(Elf64_Shdr));
  } else if (!binary.starts_with("__CLANG_OFFLOAD_BUNDLE__") && !binary.starts_with("CCOB")) {
    refuse();
  }
}

Signature signature_of(const nlohmann::json& kernel) {
  Signature signature{.max_group_size = kernel.at(".max_flat_workgroup_size")};
  for (const nlohmann::json& parameter : kernel.value(".args", nlohmann::json::array())) {
    if (!parameter.at(".value_kind").get<std::string>().starts_with("hidden_")) {
      signature.parameter_sizes.push_back(parameter.at(".size"));
    }
  }
  return signature;
}

}  // namespace

std::map<std::string, Signature> read_signatures(std::string_view binary) {
  check_whole(binary);
  const size_t note = binary.find(kNote);
  if (note == std::string_view::npos) {
    return {};
  }
  const std::string_view packed =
      binary.substr(note + kNote.size(), read_at<uint32_t>(binary, note - sizeof(uint32_t)));
  try {
    const nlohmann::json description = nlohmann::json::from_msgpack(packed);
    std::map<std::string, Signature> signatures;
    for (const nlohmann::json& kernel : description.at("amdhsa.kernels")) {
      signatures[kernel.at(".name")] = signature_of(kernel);
    }
    return signatures;
  } catch (const nlohmann::json::exception&) {
    refuse();
  }
}

}  // namespace pp::hip
