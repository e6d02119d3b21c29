// Declares arrays and scalars, in each of the ways that C has.
#include <algorithm>

#include "random/generator/builder.hpp"

namespace pp::test::random {
namespace {

using Place = Object::Place;

std::string length_of(const Axis& axis, bool in_notation) {
  const std::string& size = in_notation ? axis.extent->name : axis.extent->text;
  return axis.halo == 0 ? size : format("($0+$1)", {size, number(axis.halo)});
}

int capacity_of(const Axis& axis) {
  return std::max(axis.extent->most() + axis.halo, 1);
}

std::string subscripts(const Texts& indices) {
  return indices.empty() ? "" : "[" + join(indices, "][") + "]";
}

}  // namespace

// Any further indices are those of a member.
std::string Builder::flat_index(const std::vector<Axis>& axes, const Texts& indices) {
  std::string index = axes.empty() ? "0" : indices[0];
  for (std::size_t i = 1; i < axes.size(); ++i) {
    index = format(i == 1 ? "$0*$1 + $2" : "($0)*$1 + $2",
                   {index, length_of(axes[i], false), indices[i]});
  }
  return index;
}

Type Builder::any_type() {
  if (dice_.percent(is_plain_ ? 92 : 45)) {
    return usual_type_;
  }
  return static_cast<Type>(dice_.between(0, static_cast<int>(Type::F64)));
}

Range Builder::any_range(Type type) {
  if (is_floating(type)) {
    return {-9, 9, !arithmetic_.may_round() || dice_.percent(30), is_wild_ && dice_.percent(60)};
  }
  return dice_.percent(is_plain_ ? 5 : 35) ? full_range(type) : small_range(type);
}

std::string Builder::fill_for(Type type, const Range& range) {
  if (!is_floating(type) && range == full_range(type)) {
    return dice_.pick({"random", "special"});
  }
  const Range small = small_range(type);
  return format(range.is_whole ? "whole($0,$1)$2" : "random($0,$1)$2",
                {number(small.low), number(small.high), special_fill(range)});
}

std::vector<Axis> Builder::axes_for(const Depths& loops) {
  std::vector<Axis> axes;
  for (const int loop : loops) {
    axes.push_back({loops_[loop].extent, dice_.percent(is_plain_ ? 10 : 25) ? 2 : 0});
  }
  return axes;
}

Form Builder::any_form(const std::vector<Axis>& axes) {
  const Form form = dice_.percent(70) ? usual_form_ : static_cast<Form>(dice_.between(0, 6));
  const bool may_be_empty = std::any_of(axes.begin(), axes.end(), [](const Axis& axis) {
    return axis.extent->may_be_zero() && axis.halo == 0;
  });
  const bool is_barred =
      (form == Form::Sized && (may_be_empty || axes.empty())) ||
      (form == Form::Fixed && axes.empty()) || (form == Form::Member && !has("structs")) ||
      ((form == Form::Global || form == Form::GlobalPointer) && !has("globals")) ||
      (form == Form::Heap && !has("library"));
  return is_barred ? Form::Pointer : form;
}

std::string Builder::count_of(const std::vector<Axis>& axes, bool in_notation) const {
  Texts lengths;
  for (const Axis& axis : axes) {
    lengths.push_back(length_of(axis, in_notation));
  }
  return axes.empty() ? "1" : join(lengths, "*");
}

Storage& Builder::add_array(Type type, const std::vector<Axis>& axes, const Range& range, Form form,
                            bool is_constant) {
  if (form == Form::Member) {
    return add_members(type, axes, range);
  }
  const bool is_global = form == Form::Global || form == Form::GlobalPointer;
  const std::string name = is_global ? file_name("g") : fresh("a");
  is_constant = is_constant && form != Form::Global && form != Form::Heap;
  const std::string element = (is_constant ? "const " : "") + name_of(type);
  const std::string fill = fill_for(type, range);
  Texts lengths;
  Texts capacities;
  for (const Axis& axis : axes) {
    lengths.push_back(length_of(axis, false));
    capacities.push_back(number(capacity_of(axis)));
  }
  Object object{.name = name,
                .place = is_global ? Place::File : Place::Parameter,
                .values = format("$0=$1:$2", {name, fill, count_of(axes, true)}),
                .is_compared = is_global};
  if (form == Form::Sized && axes.size() > 1 && dice_.percent(40)) {
    object.declaration =
        format("$0 (*$1)$2", {element, name, subscripts({lengths.begin() + 1, lengths.end()})});
  } else if (form == Form::Sized) {
    object.declaration = format("$0 $1$2", {element, name, subscripts(lengths)});
  } else if (form == Form::Fixed) {
    object.declaration = format("$0 $1$2", {element, name, subscripts(capacities)});
    object.values = format("$0=$1:$2", {name, fill, join(capacities, "*")});
  } else if (form == Form::Global) {
    object.declaration = format("$0$1 $2$3;", {linkage(), element, name, subscripts(capacities)});
    object.values = dice_.percent(20) ? "" : format("$0=$1", {name, axes.empty() ? "1" : fill});
  } else if (form == Form::Heap) {
    const std::string bytes = format("sizeof($0) * $1", {element, count_of(axes, false)});
    program_.objects.push_back({.name = name + "_io",
                                .place = Place::Parameter,
                                .declaration = format("$0 *$1_io", {element, name}),
                                .values = name + "_io" + object.values.substr(name.size())});
    object = {.name = name,
              .place = Place::Entry,
              .declaration = format(dice_.pick({"$0 *$1 = calloc($2 + 8, 1);",
                                                "$0 *$1 = malloc($2 + 8);\nmemset($1, 0, $2);",
                                                "$0 *$1 = ($0 *)malloc($2 + 8);\n"
                                                "memcpy($1, $1_io, $2);"}),
                                    {element, name, bytes}),
              .clean_up = format("memcpy($0_io, $0, $1);\nfree($0);\n", {name, bytes})};
  } else {
    const bool is_restrict = is_constant && !may_overlap_ && !is_global && dice_.percent(30);
    object.declaration =
        format("$0 *$1$2$3", {element, is_restrict ? "restrict " : "", name, is_global ? ";" : ""});
  }

  Storage& array = storage_.emplace_back(Storage{.name = name,
                                                 .type = type,
                                                 .form = form,
                                                 .axes = axes,
                                                 .range = range,
                                                 .stored = range,
                                                 .is_writable = !is_constant});
  if (form == Form::Sized || form == Form::Fixed || form == Form::Global) {
    array.spell = [name](const Texts& indices) { return name + subscripts(indices); };
  } else if (axes.size() == 2 && dice_.percent(15)) {
    const std::string macro = file_name("AT");
    use_macro(macro, "(row, column, width) ((row) * (width) + (column))");
    array.spell = [=](const Texts& indices) {
      return format("$0[$1($2, $3)]", {name, macro, join(indices, ", "), lengths[1]});
    };
  } else {
    const char* pattern = dice_.percent(8) ? "(*($0 + ($1)))" : "$0[$1]";
    array.spell = [=](const Texts& indices) {
      return format(pattern, {name, flat_index(axes, indices)});
    };
  }
  array.object = static_cast<int>(program_.objects.size());
  if (is_global) {
    add_linked(object, "extern " + object.declaration);
  } else {
    program_.objects.push_back(object);
  }
  return array;
}

Storage& Builder::add_usual_array(const std::vector<Axis>& axes, Form form) {
  return add_array(usual_type_, axes, any_range(usual_type_), form);
}

Storage& Builder::add_twin(const Storage& array) {
  return add_array(array.type, array.axes, array.range, array.form);
}

Storage& Builder::add_local(const std::string& name, Type type, const Range& range) {
  return storage_.emplace_back(
      Storage{.name = name,
              .type = type,
              .spell = [name](const Texts& indices) { return name + subscripts(indices); },
              .range = range,
              .stored = range,
              .depth = depth(),
              .block = blocks_.size(),
              .function = function_});
}

// One that a whole team shares.
Storage& Builder::add_host_scalar(Type type, const Range& range, const std::string& start) {
  const bool is_global = region_ == Region::Orphaned || (has("globals") && dice_.percent(15));
  const std::string name = is_global ? file_name("g") : fresh("s");
  const std::string declaration = format("$0 $1 = $2;", {name_of(type), name, start});
  Storage& scalar = add_local(name, type, range);
  scalar.depth = 0;
  scalar.block = 0;
  if (is_global) {
    scalar.function = -1;
    add_linked({.name = name, .declaration = declaration, .is_compared = true},
               format("extern $0 $1;", {name_of(type), name}));
  } else {
    declare_at_top(name, declaration);
    results_.push_back(&scalar);
  }
  return scalar;
}

Value Builder::add_scalar_input() {
  const Type type = any_type();
  Range range = small_range(type);
  std::string text =
      number(dice_.between(static_cast<int>(range.low), static_cast<int>(range.high)));
  if (is_floating(type) && arithmetic_.may_round()) {
    range = {-10, 10, false};
    text += ".3";
  }
  if (is_floating(type) && is_wild_ && dice_.percent(15)) {
    range.is_wild = true;
    text = dice_.pick({"nan", "inf", "-inf"});
  }
  Object object{.name = fresh("c"), .place = Place::Parameter};
  std::string spelling = object.name;
  if (has("structs") && dice_.percent(15)) {
    const std::string tag = file_name("options");
    program_.objects.push_back(
        {.name = tag,
         .declaration = format("struct $0 { char tag; $1 value; };", {tag, name_of(type)})});
    object.declaration = format("struct $0 $1", {tag, object.name});
    object.values = format("$0=all(1) $0.value=all($1)", {object.name, text});
    spelling += ".value";
  } else {
    object.declaration = name_of(type) + " " + object.name;
    object.values = object.name + "=" + text;
    if (region_ == Region::None && depth() > nest_start_ && loops_[nest_start_].is_marked &&
        mentions(loops_[nest_start_].directive, "parallel") && dice_.percent(25)) {
      loops_[nest_start_].directive += " firstprivate(" + object.name + ")";
    }
  }
  program_.objects.push_back(object);
  Storage& scalar = add_local(spelling, type, range);
  scalar.block = 0;
  scalar.function = -1;
  scalar.is_writable = false;
  return {spelling, type, range};
}

std::string Builder::index_array(const Extent& over, const std::string& fill, int more) {
  const std::string name = fresh("x");
  program_.objects.push_back(
      {.name = name,
       .place = Place::Parameter,
       .declaration =
           format("const $0 *$1", {dice_.pick({"int", "int", "long", "unsigned"}), name}),
       .values = format("$0=$1:$2+$3", {name, fill, over.name, number(more)})});
  return name;
}

void Builder::declare_at_top(const std::string& name, const std::string& declaration) {
  if (function_ == 0) {
    program_.objects.push_back({.name = name, .place = Place::Entry, .declaration = declaration});
  } else {
    top_ += declaration + "\n";
  }
}

std::vector<Storage*> Builder::visible(const std::function<bool(const Storage&)>& is_wanted) {
  std::vector<Storage*> found;
  for (Storage& storage : storage_) {
    const bool is_in_scope = storage.function == function_ || (storage.function < 0 && !is_pure_);
    if (storage.is_visible && storage.is_readable && is_in_scope && is_wanted(storage)) {
      found.push_back(&storage);
    }
  }
  return found;
}

}  // namespace pp::test::random
