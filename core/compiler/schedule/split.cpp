#include "schedule/split.hpp"

#include <algorithm>

namespace pp::compiler {

SplitBands split_reduction(Builder& builder, const Band& band, const SharedLoop& loop,
                           int64_t granule) {
  const auto place = std::ranges::find_if(band.body, [&](const Stmt& stmt) {
    return stmt.kind == StmtKind::For && stmt.site == loop.site;
  });
  const Expr count = builder.on_host("length", place->end);
  const Expr share = ceil_divide(count, read(builder.schedule.splits));
  const Expr chunk =
      builder.on_host("piece_length", ceil_divide(share, integer(granule)) * granule);
  const Expr pieces = builder.on_host("pieces", ceil_divide(count, chunk));
  const Variable piece = make_variable("piece", Type::I64);
  const Expr slot = number_point(band.dimensions) * pieces + read(piece);

  SplitBands bands{.pieces = {band.dimensions, Block(band.body.begin(), place)}, .totals = band};
  // Neighbouring points take the same piece, and so share whatever does not depend on the point.
  bands.pieces.dimensions.insert(bands.pieces.dimensions.begin(), {piece, pieces});
  Block& body = bands.pieces.body;
  append(body, reset(loop.accumulators));
  body.push_back(*place);
  body.back().begin = read(piece) * chunk;
  body.back().end = minimum(read(piece) * chunk + chunk, count);
  std::vector<Expr> partials;
  for (const Variable& variable : variables_of(loop.accumulators)) {
    const Variable scratch =
        builder.add_scratch(variable->name, variable->type, count_points(band.dimensions) * pieces);
    body.push_back(store(scratch, slot, read(variable)));
    partials.push_back(load(scratch, slot));
  }
  Stmt& total = bands.totals.body[place - band.body.begin()];
  total = for_count(piece, pieces, merge(loop.accumulators, partials));
  total.site = loop.site;
  return bands;
}

}  // namespace pp::compiler
