#include "exec/report.hpp"

#include <algorithm>

#include "exec/explain.hpp"

namespace pp::compiler {
namespace {

// A caller may still hold the text from an earlier look, so equal text stays where it is.
const char* keep(std::string& kept, std::string text) {
  if (kept != text) {
    kept = std::move(text);
  }
  return kept.c_str();
}

}  // namespace

void Lines::add(const std::string& line) {
  // A loop whose size changes at every launch would otherwise fill pages.
  constexpr int kMaxLines = 40;
  if (count_ < kMaxLines && text_.find(line + '\n') == std::string::npos) {
    text_ += line + '\n';
    count_++;
  }
}

pp_loop_report LoopReport::describe() const {
  pp_loop_report loop = figures;
  loop.file = story.position.file->c_str();
  loop.line = story.position.line;
  loop.column = story.position.column;
  loop.is_sequential = is_sequential ? 1 : 0;
  loop.device = device.c_str();
  loop.launches = launches;
  loop.seconds = seconds;
  loop.schedule = schedule.c_str();
  loop.resources = &resources;
  loop.candidate_count = candidates.size();
  loop.notes = keep(all_notes, notes.text() + story.notes.text());
  std::string text = schedules.text() + all_notes;
  for (const Candidate& candidate : candidates) {
    text += explain_candidate(describe(candidate)) + '\n';
  }
  loop.explanation = keep(all_text, std::move(text));
  return loop;
}

pp_candidate LoopReport::describe(const Candidate& candidate) const {
  pp_candidate result = candidate.figures;
  result.device = candidate.device.c_str();
  result.reason = candidate.reason.c_str();
  // The report's own times are fresher than those that placement had.
  for (const LoopReport& visit : story.visits) {
    if (visit.device == candidate.device && visit.seconds > 0 && visit.least_work == placed_work &&
        visit.most_work == placed_work) {
      result.samples = visit.launches - visit.figures.fused_launches;
      result.measured_seconds = visit.seconds / static_cast<double>(result.samples);
    }
  }
  return result;
}

bool InSourceOrder::operator()(const Position& left, const Position& right) const {
  return std::tie(*left.file, left.line, left.column) <
         std::tie(*right.file, right.line, right.column);
}

}  // namespace pp::compiler

using pp::compiler::LoopReport;
using pp::compiler::Position;
using pp::compiler::Story;

Story& pp_report::story(const Position& position) {
  const auto [found, is_new] = stories.try_emplace(position);
  if (is_new) {
    found->second.position = position;
  }
  return found->second;
}

LoopReport& pp_report::entry(const Position& position, std::string_view device,
                             bool is_sequential) {
  Story& own = story(position);
  const auto found = std::ranges::find(own.visits, device, &LoopReport::device);
  if (found != own.visits.end()) {
    return *found;
  }
  own.visits.push_back({own, std::string(device), is_sequential});
  own.visits.back().figures.first_launch = own.launches;
  loops.clear();
  for (const auto& [place, each] : stories) {
    for (const LoopReport& visit : each.visits) {
      loops.push_back(&visit);
    }
  }
  return own.visits.back();
}

void pp_report::warn(const Position& position, const std::string& message) {
  warnings.add(pp::compiler::cat(position.text(), ": warning: ", message));
}
