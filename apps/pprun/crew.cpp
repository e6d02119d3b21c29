#include "crew.hpp"

#include <perfport/split.h>

#include <algorithm>

namespace pp::apps {

void Crew::join(pp_context* context, const std::string& device) {
  if (size_t count = 0; device != "reference") {
    check(pp_context_find_devices(context, device.c_str(), nullptr, 0, &count));
  }
}

void Crew::call(pp_function* function, const pp_call_desc& call,
                std::span<const std::optional<Part>> /*parts*/, pp_scalar* result) {
  check(pp_function_call(function, &call, result));
}

ReadAt Crew::open(const std::string& /*path*/, InputFile file) {
  return std::bind_front(&InputFile::read, std::make_shared<InputFile>(std::move(file)));
}

void Crew::write(const pp_view& view, const Part& own, StagedFile* file) {
  for_each_piece(view, own, [&](const pp_view& piece) {
    file->write(Mapping(piece, PP_ACCESS_READ).data(), piece.size);
  });
}

void Crew::for_each_piece(const pp_view& view, const Part& part,
                          const std::function<void(const pp_view&)>& visit) {
  constexpr uint64_t kPieceBytes = uint64_t{4} << 20;
  for (uint64_t offset = part.begin; offset < part.end; offset += kPieceBytes) {
    visit({view.buffer, view.offset + offset, std::min(kPieceBytes, part.end - offset)});
  }
}

}  // namespace pp::apps
