#include "exec/report.hpp"

#include <algorithm>

namespace pp::compiler {

void Lines::add(const std::string& line) {
  // A loop whose size changes at every launch would otherwise fill pages.
  constexpr int kMaxLines = 40;
  if (count_ < kMaxLines && text_.find(line + '\n') == std::string::npos) {
    text_ += line + '\n';
    count_++;
  }
}

}  // namespace pp::compiler

using pp::compiler::LoopReport;
using pp::compiler::Position;

LoopReport& pp_report::entry(const Position& position, std::string_view device,
                             bool is_sequential) {
  auto place = [](const Position& of) { return std::tie(*of.file, of.line, of.column); };
  auto found = std::ranges::find_if(loops, [&](const LoopReport& loop) {
    return place(position) < place(loop.position) ||
           (place(position) == place(loop.position) && loop.device == device);
  });
  if (found == loops.end() || place(found->position) != place(position)) {
    found = loops.insert(found, {position, is_sequential, std::string(device)});
  }
  return *found;
}

void pp_report::warn(const Position& position, const std::string& message) {
  warnings.add(pp::compiler::cat(position.text(), ": warning: ", message));
}
