// Writes one program from top to bottom. Three rules keep it well defined:
//  - Every variable and array has a range that holds at all times, and every store is made to fit.
//    A range says whether NaN and infinity are possible.
//  - An index is made from counters whose loops run over the extent that it indexes.
//  - An access is taken only if no marked loop around it gains a dependence. Loops with no mark
//    get any dependence that chance brings, which is what tests the compiler's proofs.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "random/generator/dice.hpp"
#include "random/generator/generate.hpp"
#include "random/generator/value.hpp"

namespace pp::test::random {

using Texts = std::vector<std::string>;
using Spelling = std::function<std::string(const Texts& indices)>;
using Depths = std::vector<int>;  // Of open loops, outermost 0.

// A size, which differs between a program's small run and its large one.
struct Extent {
  std::string text;
  std::string name;  // In the notation.
  int small = 0;
  int large = 0;

  int most() const { return std::max(small, large); }
  bool may_be_zero() const { return small == 0 || large == 0; }
};

struct Axis {
  const Extent* extent = nullptr;
  int halo = 0;  // Further elements.
};

struct Index {
  std::string text;
  int owner = -1;  // The loop whose iterations it tells apart, and on which alone it depends.
};

enum class Form : std::uint8_t {
  Pointer,
  Sized,
  Fixed,
  Member,
  Global,
  GlobalPointer,
  Heap,
  Local
};

// An array or a scalar, or one member of an array of structs.
struct Storage {
  std::string name;
  Type type = Type::I32;
  Form form = Form::Local;
  std::vector<Axis> axes;
  Spelling spell;
  Range range;
  Range stored;   // What an assignment may put there. Sums grow from it to `range`.
  int depth = 0;  // Loops around its declaration.
  std::size_t block = 0;
  int function = -1;  // That alone sees it.
  int object = -1;
  // Of a member: the struct's type, an element of the array, and the way from there, as ".in.x".
  std::string record;
  Spelling spell_element;
  Spelling spell_member;
  Storage* whole = nullptr;  // Of a pointer to a row: the array, and the row's index.
  Index row;
  bool is_readable = true;
  bool is_writable = true;
  bool is_read = false;
  bool is_written = false;
  bool is_visible = true;
};

struct Access {
  Storage* storage = nullptr;
  std::vector<Index> indices;
  bool is_write = false;

  Texts texts() const;
  std::string text() const { return storage->spell(texts()); }
  Value value() const { return {text(), storage->type, storage->range}; }
};

struct Loop {
  const Extent* extent = nullptr;
  Value position;  // In [0, extent).
  double cost = 1;
  std::string header;
  std::string footer = "}";
  std::string directive;
  std::string before;
  std::string after;
  std::size_t block = 0;  // That holds it.
  bool is_marked = false;
  bool is_collapsed = false;  // Into the loop around it.
  bool is_blocked = false;    // It is written as two, and a directive goes on the outer one.
  bool is_interior = false;   // Neither end is reached.
  bool is_hidden = false;     // Its counter is not to be used.
  bool takes_jumps = true;
  bool has_jumps = false;
  bool is_needed = false;  // It initialises something.
  std::vector<Access> accesses;
  std::vector<Storage*> results;  // Readable once it ends.
};

// A number, or three, inside a struct.
struct Leaf {
  Type type = Type::I32;
  Range range;
  Texts paths;  // More than one in a union. $0 is the index.
  bool is_array = false;
  bool is_wanted = false;  // By the caller, with no further axis.
};

// One declaration inside a struct.
struct Part {
  std::string declaration;
  std::vector<Leaf> leaves;
};

enum class Region : std::uint8_t { None, Omp, Orphaned, Acc, Kernels };
enum class Mark : std::uint8_t { None, Outer, Collapsed, Inner };

// One way to fold terms into a variable.
struct Fold {
  std::string clause;
  std::string update;  // Of $0 with $1.
  Value term;
  Range range;
  bool is_atomic = false;  // `update` is a form that `atomic` takes.
};

class Builder {
 public:
  Builder(std::uint64_t seed, const Settings& settings);

  Program build();

 private:
  // generate.cpp: the sizes, and the code around the nests.
  void choose_sizes(const std::string& shape);
  const Extent* add_extent(const std::string& name, int small, int large);
  void sequence(const std::string& shape, int nests);
  void in_region(const std::function<void()>& write);
  void in_function(const std::function<void()>& write);
  void in_time_loop(const std::function<void()>& write);
  void on_one_thread(const std::function<void()>& write);
  void host_statement();
  void publish_results();
  void finish_runs();

  // storage.cpp
  Type any_type();
  Range any_range(Type type);
  std::string fill_for(Type type, const Range& range);
  std::vector<Axis> axes_for(const Depths& loops);
  Form any_form(const std::vector<Axis>& axes);
  Storage& add_array(Type type, const std::vector<Axis>& axes, const Range& range, Form form,
                     bool is_constant = false);
  Storage& add_local(const std::string& name, Type type, const Range& range);
  Storage& add_host_scalar(Type type, const Range& range, const std::string& start);
  Storage& add_usual_array(const std::vector<Axis>& axes, Form form);
  Storage& add_twin(const Storage& array);
  Value add_scalar_input();
  std::string index_array(const Extent& over, const std::string& fill, int more = 0);
  void declare_at_top(const std::string& name, const std::string& declaration);
  std::string count_of(const std::vector<Axis>& axes, bool in_notation) const;
  static std::string flat_index(const std::vector<Axis>& axes, const Texts& indices);
  std::vector<Storage*> visible(const std::function<bool(const Storage&)>& is_wanted);

  // records.cpp
  Storage& add_members(Type type, const std::vector<Axis>& axes, const Range& range);
  std::string define_record(const std::string& kind, const std::string& members);
  void overlay(Part& part);
  void enclose(std::vector<Part>& parts);
  void struct_copy();
  std::string copy_of(const std::string& name, const std::string& element,
                      const std::vector<Access>& members);

  // unions.cpp
  void reinterpret();

  // files.cpp
  const char* linkage();
  void add_linked(Object object, const std::string& declaration);
  Value file_constant();

  // specials.cpp
  Value nonfinite(const Value& value);
  Value nonfinite_literal(Type type);
  Value classified(const Value& value);
  Value subnormal(const Value& value);
  std::string special_fill(const Range& range);
  bool has_subnormals() const { return arithmetic_.may_round() && has("subnormals"); }

  // accesses.cpp
  Index make_index(const Axis& axis, int depth, bool must_own);
  bool admit(const std::vector<Access>& accesses);
  std::optional<Access> reach(Storage& storage, const Depths& loops, bool is_write);
  std::optional<Access> reach_anywhere(Storage& storage, bool is_write);
  std::optional<Access> reach_existing(const Depths& loops, bool is_write);
  Access reach_new(Type type, const Depths& loops, const Range& range, bool is_write);
  Value load(const Depths& loops);
  void store(const Depths& loops, const Value& value);
  void assign(const Access& target, const Value& value);
  Depths some_loops(bool with_marked);

  // expressions.cpp
  Value expression(int size);
  Value leaf();
  Value literal();
  Value named_constant();
  Value table_entry();
  Value condition();
  Value call_helper(bool has_out_pointer);
  void use_extreme_macros();
  void use_macro(const std::string& name, const std::string& definition);

  // loops.cpp
  void choose_directives(bool needs_gangs = false);
  int open_loop(const Extent* extent, Mark mark);
  int open_whole_loop(const Extent* extent, Mark mark);
  int open_sparse_loop(int row, Mark mark);
  int push_loop(Loop loop, Mark mark);
  void close_loop();
  void close_nest();
  const Extent* affordable_extent();
  Mark inner_mark(const Extent* extent, int chance);
  double executions(int from) const;
  void add_clause(int from, const std::string& clause);
  void open_block();
  std::string close_block();
  void emit(const std::string& line);
  void emit_piece(const std::string& lines);

  // statements.cpp
  void statements(int count);
  void statement();
  void plain_store();
  void update();
  void temporary();
  void branch();
  void switch_statement();
  void jump();
  std::string jump_statement();
  void inner_loop();
  void local_array();
  Storage& add_filled_array(const Extent* extent, bool is_variable, int marks);
  void fold_tile(Storage& tile, int marks);
  void row_pointer();
  void stepped_pointer();
  void atomic_on_own_element();
  void libm_store();

  // reductions.cpp
  Fold make_fold(Type& type, const Value& term, double count, bool keeps_order, bool is_sum);
  void reduce(int from, const Value& term, bool is_sum);
  void reduce_anywhere();
  void accumulate(const Depths& loops, const Value& term, bool is_sum);
  void histogram();
  void last_write();
  void share_updates(Storage& array, const Fold& fold, const std::string& element);
  int any_result_depth();
  Storage& add_result(int from, Type type, const Range& range, bool must_reset);

  // teams.cpp
  void steer(int levels, const std::function<void()>& pass);
  std::string up_to_three();
  std::string team_condition();
  void open_short_loop();
  int open_partial_loop(const Extent* extent, Mark mark);
  void steered_gang();

  // shapes.cpp
  void nest(const std::string& shape);
  void any_nest();
  void contraction();
  void rows();
  void transpose();
  void sparse();
  void gang();
  void chain();
  void stencil();
  Depths open_band(const std::vector<const Extent*>& extents);
  void sum_along(const Depths& kept, const std::function<Value()>& open_and_term);

  bool has(const std::string& feature) const { return !settings_.without.contains(feature); }
  int depth() const { return static_cast<int>(loops_.size()); }
  std::string fresh(const std::string& stem) { return stem + std::to_string(++names_); }
  // Many programs share one run of gcc.
  std::string file_name(const std::string& stem) { return fresh(stem) + suffix_; }

  const Settings& settings_;
  Dice dice_;
  Arithmetic arithmetic_;
  Program program_;
  std::string suffix_;
  int names_ = 0;

  // The program's habits.
  Type usual_type_ = Type::F64;
  Form usual_form_ = Form::Pointer;
  bool is_c89_ = false;
  bool may_overlap_ = false;
  bool is_called_twice_ = false;
  bool is_wild_ = false;  // It has NaNs and infinities.
  bool has_two_files_ = false;
  bool uses_libm_ = false;
  double work_ = 0;

  std::deque<Extent> extents_;
  std::vector<const Extent*> sizes_;      // n, m and p.
  std::vector<const Extent*> constants_;  // 3, a few, and a tile's.
  std::deque<Storage> storage_;

  // The function being written.
  int function_ = 0;
  int functions_ = 0;
  std::string top_;  // Its first declarations, unless it is the entry.
  std::vector<Storage*> results_;
  Texts blocks_;
  std::vector<Loop> loops_;
  Region region_ = Region::None;
  bool is_pure_ = false;  // It sees only its own scalars.

  // The nest being written.
  int nest_start_ = 0;
  int fuel_ = 0;           // Statements that it may still take.
  bool is_plain_ = false;  // As a textbook would write it.
  std::string outer_directive_;
  std::string inner_directive_;
};

}  // namespace pp::test::random
