#include "analysis/views.hpp"

#include <algorithm>

#include "analysis/names.hpp"
#include "analysis/pointers.hpp"
#include "analysis/residues.hpp"
#include "ir/build.hpp"

namespace pp::compiler {
namespace {

// Bytes that the loop accesses as one type.
struct Member {
  Type type = Type::Void;
  Residue bytes;
  bool is_written = false;
  int part = 0;  // those that may overlap are in one
  Variable view;
};

using AccessVisitor = std::function<void(const Variable&, Type, const Expr&, bool)>;

void for_each_access(const Stmt& loop, const AccessVisitor& visit) {
  for_each_node(loop, [&](const Expr& node) {
    if (node->op == Op::Load) {
      visit(node->variable, node->type, node->operands[0], false);
    }
  });
  for_each_stmt(loop, [&](const Stmt& stmt) {
    if (accesses_memory(stmt)) {
      visit(stmt.variable, accessed_type(stmt), stmt.index, writes_memory(stmt));
    }
  });
}

// How the loop's accesses divide one array.
class Partition {
 public:
  Partition(const Stmt& loop, Variable array, const Residues& residues)
      : array_(std::move(array)), residues_(&residues) {
    for_each_access(loop, [&](const Variable& pointer, Type type, const Expr& index, bool writes) {
      if (pointer == array_) {
        member_at(type, index).is_written |= writes;
      }
    });
  }

  std::vector<Member> members;

  Member& member_at(Type type, const Expr& index) {
    Residue bytes = scaled(residues_->of(index), size_of(type));
    bytes.high += size_of(type) - 1;
    const int64_t shift =
        bytes.period == 0 ? 0
                          : bytes.low - (bytes.low % bytes.period + bytes.period) % bytes.period;
    bytes = {bytes.period, bytes.low - shift, bytes.high - shift};
    const auto found = std::ranges::find_if(
        members, [&](const Member& one) { return one.type == type && one.bytes == bytes; });
    if (found != members.end()) {
      return *found;
    }
    const auto part = static_cast<int>(members.size());
    for (const Member& other : members) {
      if (may_meet(other.bytes, bytes)) {
        renumber(other.part, part);
      }
    }
    return members.emplace_back(Member{.type = type, .bytes = bytes, .part = part});
  }

  int count_parts() const {
    return static_cast<int>(std::ranges::count_if(
        members, [&](const Member& one) { return one.part == &one - members.data(); }));
  }

  bool is_written(int part) const {
    return std::ranges::any_of(
        members, [&](const Member& one) { return one.part == part && one.is_written; });
  }

  bool is_punned(const Member& member) const {
    return is_written(member.part) && std::ranges::any_of(members, [&](const Member& other) {
             return other.part == member.part && other.type != member.type;
           });
  }

 private:
  void renumber(int from, int to) {
    for (Member& member : members) {
      member.part = member.part == from ? to : member.part;
    }
  }

  Variable array_;
  const Residues* residues_;
};

class Separator {
 public:
  Separator(Loop& loop, const Block& code)
      : loop_(loop),
        declared_(declared_arrays(loop.source)),
        plain_(code, false),
        bounded_(code, true) {}

  void run(const VariableSet& viewed) {
    for (const Variable& array : viewed) {
      Partition plain(loop_.source, array, plain_);
      Partition bounded(loop_.source, array, bounded_);
      const bool is_finer = bounded.count_parts() > plain.count_parts();
      make_views(array, partitions_.emplace(array, is_finer ? bounded : plain).first->second);
    }
    Block code = {std::move(loop_.source)};
    rewrite(code, [&](const Expr& node) {
      return partitions_.contains(node->variable)
                 ? load(view_for(node->variable, node->type, node->operands[0]), node->operands[0],
                        node->position)
                 : node;
    });
    replace_stmts(code, [&](const Stmt& stmt) { return through_views(stmt); });
    loop_.source = std::move(code[0]);
  }

 private:
  void make_views(const Variable& array, Partition& partition) {
    std::vector<Member>& members = partition.members;
    const auto is_punned = [&](const Member& member) { return partition.is_punned(member); };
    // Where types do not overlap, each can have a private array of its own.
    const bool is_split = declared_.contains(array) && std::ranges::none_of(members, is_punned);
    const auto group_of = [&](const Member& member) {
      const bool stands_alone = !is_split && partition.is_written(member.part);
      return std::pair(member.type, stands_alone ? member.part + 1 : 0);
    };
    for (const Member& first : members) {
      if (first.view) {
        continue;
      }
      std::string name = name_of(array, first);
      for (const Member& other : members) {
        name = group_of(other) != group_of(first) || name_of(array, other) == name ? name
                                                                                   : array->name;
      }
      const auto view =
          std::make_shared<const VariableInfo>(VariableInfo{.name = name,
                                                            .type = first.type,
                                                            .is_pointer = true,
                                                            .position = array->position,
                                                            .viewed = is_split ? nullptr : array,
                                                            .is_punned = is_punned(first),
                                                            .layout = array->layout});
      loop_.parts[view] = group_of(first).second;
      views_[array].push_back(view);
      for (Member& member : members) {
        member.view = group_of(member) == group_of(first) ? view : member.view;
      }
    }
  }

  static std::string name_of(const Variable& array, const Member& member) {
    return member_name(array, member.bytes.period, member.bytes.low, member.bytes.high);
  }

  Variable view_for(const Variable& array, Type type, const Expr& index) {
    return partitions_.at(array).member_at(type, index).view;
  }

  Block through_views(Stmt stmt) {
    std::vector<ReductionClause>& clauses = stmt.clauses.reductions;
    for (const ReductionClause& clause : std::vector(clauses)) {
      for (const Variable& view : views_[clause.variable]) {
        clauses.push_back({clause.op, view, clause.position, clause.is_implied});
      }
    }
    if (!partitions_.contains(stmt.variable)) {
      return {stmt};
    }
    if (stmt.kind != StmtKind::Declare) {
      stmt.variable = view_for(stmt.variable, accessed_type(stmt), stmt.index);
      return {stmt};
    }
    Block declarations;
    for (const Variable& view : views_.at(stmt.variable)) {
      if (view->viewed) {
        return {stmt};
      }
      declarations.push_back(
          declare_array(view, length_as(view->type, stmt.variable, stmt.value), stmt.position));
    }
    return declarations;
  }

  Loop& loop_;
  VariableSet declared_;
  Residues plain_;
  Residues bounded_;
  std::unordered_map<Variable, Partition> partitions_;
  std::unordered_map<Variable, std::vector<Variable>> views_;
};

}  // namespace

void separate_views(Loop& loop, const Block& before) {
  VariableSet viewed;
  for_each_access(loop.source, [&](const Variable& pointer, Type type, const Expr&, bool) {
    if (type != pointer->type) {
      viewed.insert(pointer);
    }
  });
  if (!viewed.empty()) {
    Block code = before;
    code.push_back(loop.source);
    Separator(loop, code).run(viewed);
  }
}

}  // namespace pp::compiler
