// The cells of each plane that a marching lane has, and how they get from and to memory.
#pragma once

#include "stencil/frame.hpp"

namespace pp::compiler::stencil {

// Where a lane is. All is I32.
struct Station {
  Expr lane;
  std::array<Expr, 3> corner;  // of its cells; z is not set
  std::array<Expr, 3> low;     // of those that its group stores
  std::array<Expr, 3> high;
};

// A shared array with `items` runs of `length` elements for each lane, in each of its slots.
class Shelf {
 public:
  Shelf() = default;
  Shelf(Frame& frame, const std::string& name, Type type, int slots, int items, int length);

  const Variable& pointer() const { return pointer_; }
  Expr index(const Expr& slot, int item, int element, const Expr& lane) const;
  std::vector<Expr> get(Block& block, const Expr& slot, int item, const Expr& lane) const;
  void put(Block& block, const Expr& slot, int item, const Expr& lane,
           std::span<const Expr> values) const;

 private:
  Variable pointer_;
  int lanes_ = 0;
  int items_ = 0;
  int length_ = 0;
  int piece_ = 1;  // the elements that lie together
};

// Of an output's plane.
struct Destination {
  Expr cells;  // a U32 with the bits of those that are stored
  Expr first;  // the index of the lane's corner
};

// What does not change as it marches is computed in `setup`. A calm patch meets no edge.
class Patch {
 public:
  Patch(Frame& frame, const Station& station, bool is_calm, Block& setup)
      : frame_(frame), station_(station), is_calm_(is_calm), setup_(setup) {}

  // Wrapped, and for Edge and Coordinate terms.
  Expr position(int dimension, int at);

  // A U32 with the bits of the cells that lie within the margins, in a plane that is wrapped.
  Expr find_rim(const Margins& margins, const Expr& plane, Block& block);
  Expr is_in_rim(const Margins& margins, const Expr& rim, int row, int column) const;

  // These bring a source's plane, to `cells` (row by row) or to a slot of the shelf.
  void load_plane(int node, const Expr& plane, std::span<const Variable> cells, Block& block);
  void fetch_plane(int node, const Expr& plane, const Shelf& shelf, const Expr& slot, Block& block);

  Destination find_destination(const Output& output, const Expr& plane, Block& block);
  void store_row(const Output& output, const Destination& destination, int row,
                 std::span<const Expr> values, Block& block);

 private:
  using Key = std::tuple<char, Offset, Offset>;
  using Receiver = std::function<Stmt(int row, int column, const Expr& index)>;

  Expr remember(const Key& key, const std::function<Expr()>& make);
  Expr make_mask(const std::function<Expr(int dimension, int at)>& test, bool needs_both);
  Expr has_any(const Expr& mask, int row, int column, int count) const;
  Expr offset(int slot, int row, int column, bool confines_row);
  void bring(int node, const Expr& plane, bool confines_rows, const Receiver& receive,
             Block& block);

  Frame& frame_;
  const Station& station_;
  bool is_calm_;
  Block& setup_;
  std::map<Key, Expr> known_;
};

}  // namespace pp::compiler::stencil
