#include "common/table.hpp"

#include <algorithm>

namespace pp::apps {

std::vector<std::string> Table::lines() const {
  std::vector<std::string> lines(rows_.empty() ? 0 : rows_.size() + 1);
  for (size_t column = 0; column < headings_.size(); ++column) {
    size_t width = 0;
    for (const std::vector<std::string>& row : rows_) {
      width = std::max(width, row.at(column).size());
    }
    if (width == 0) {
      continue;
    }
    const bool is_right = headings_[column].starts_with('>');
    const std::string heading = headings_[column].substr(is_right ? 1 : 0);
    width = std::max(width, heading.size());
    for (size_t line = 0; line < lines.size(); ++line) {
      const std::string& cell = line == 0 ? heading : rows_[line - 1][column];
      const std::string padding(width - cell.size(), ' ');
      lines[line] += (is_right ? padding + cell : cell + padding) + "  ";
    }
  }
  for (std::string& line : lines) {
    line.erase(line.find_last_not_of(' ') + 1);
  }
  return lines;
}

}  // namespace pp::apps
