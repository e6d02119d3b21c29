// Recognising a band whose points share what their one inner loop loads: a matrix product, a
// rank-k update, all pairs of particles. Two dimensions are called rows and columns, and the inner
// loop the depth. Tiling these keeps each point's own order, so it is legal in every mode.
#pragma once

#include "schedule/survey.hpp"

namespace pp::compiler {

// A part of the inner loop that is the same along a whole row, or a whole column.
struct Operand {
  Variable variable;          // stands for it in `step`
  Expr value;                 // of the depth's counter, and the other dimensions'
  bool is_by_column = false;  // otherwise it depends on the row, or on neither
};

// What a point does: if (guard) { before; for (counter < count) step; after; }
struct Contraction {
  Variable row;  // null in a band of one dimension
  Variable column;
  Expr guard;  // of counters and inputs
  Block before;
  Variable counter;
  Expr count;  // known to the host
  int site = 0;
  std::vector<Operand> operands;
  Block step;  // only assigns the point's variables and cannot fail, so it may run on any values
  Block after;
  std::vector<int> conditional_sites;  // loads that the source makes at only some points and trips
};

// `row_dimension` numbers the loops as the survey does, or is -1.
std::optional<Contraction> find_contraction(const Nest& nest, const Band& band, int row_dimension,
                                            int lane_dimension);

// The band's dimensions that are neither rows nor columns.
std::vector<Dimension> batch_dimensions(const Band& band, const Contraction& contraction);

// False only if the guard fails at every point from the first to the last row and column, all of
// which must be in the band.
Expr may_reach(const Contraction& contraction, const Expr& first_row, const Expr& last_row,
               const Expr& first_column, const Expr& last_column);

struct SurveyedContraction : Contraction {
  int row_dimension = -1;
};

// The best way to see the survey's band as one, with columns along its lane dimension. Then every
// operand may be evaluated at any row, column and depth within the counts, whatever the guard says.
std::optional<SurveyedContraction> survey_contraction(const Survey& survey);

}  // namespace pp::compiler
