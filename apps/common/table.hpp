// Text in aligned columns.
#pragma once

#include <string>
#include <vector>

namespace pp::apps {

class Table {
 public:
  // A heading that starts with '>' aligns its column to the right.
  explicit Table(std::vector<std::string> headings) : headings_(std::move(headings)) {}

  // A cell for each heading.
  void add(std::vector<std::string> row) { rows_.push_back(std::move(row)); }

  // The headings and the rows, without the columns that are empty. Nothing if there are no rows.
  std::vector<std::string> lines() const;

 private:
  std::vector<std::string> headings_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace pp::apps
