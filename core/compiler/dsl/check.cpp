#include "dsl/check.hpp"

#include <map>

#include "dsl/errors.hpp"
#include "dsl/limits.hpp"
#include "dsl/typing.hpp"
#include "support/provenance.hpp"

namespace pp::compiler::dsl {
namespace {

std::string_view noun(Role role) {
  constexpr std::string_view kNouns[] = {"field", "param", "stage", "update"};
  return kNouns[static_cast<int>(role)];
}

void extend(std::optional<Reach>& reach, const std::optional<Reach>& source, const Offset& offset) {
  if (source) {
    const Reach moved{shifted(source->low, offset), shifted(source->high, offset)};
    reach = hull(reach.value_or(moved), moved);
  }
}

class Checker {
 public:
  explicit Checker(Syntax syntax) : graph_{syntax.rank, std::move(syntax.position)} {
    for (Statement& statement : syntax.statements) {
      graph_.nodes.push_back(std::move(statement.node));
      terms_.push_back(std::move(statement.value));
    }
    stages_read_.resize(terms_.size());
  }

  Graph run() {
    refuse_too_many(Role::Field, kMaxFields);
    refuse_too_many(Role::Param, kMaxParams);
    refuse_too_many(Role::Stage, kMaxStages);
    check_each(&Checker::declare);
    check_each(&Checker::resolve);
    if (graph_.updates.empty()) {
      throw SourceError(graph_.position,
                        "no field is updated, so a step would do nothing; add a line such as "
                        "'u <- u + ...'");
    }
    order_stages();
    for (const std::vector<int>* numbers : {&graph_.stages, &graph_.updates}) {
      for (const int number : *numbers) {
        define(graph_.nodes[number], *terms_[number], graph_);
        find_reach(graph_.nodes[number]);
      }
    }
    check_each(&Checker::finish);
    return std::move(graph_);
  }

 private:
  void check_each(void (Checker::*check)(int number)) {
    Errors errors;
    for (int number = 0; number < std::ssize(terms_); number++) {
      errors.attempt([&] { (this->*check)(number); });
    }
    errors.throw_any();
  }

  void refuse_too_many(Role role, size_t limit) const {
    size_t count = 0;
    for (const Node& node : graph_.nodes) {
      if (node.role == role && ++count > limit) {
        throw SourceError(node.position, cat("the file has more than the limit of ", limit, ' ',
                                             noun(role), "s; use fewer"));
      }
    }
  }

  void declare(int number) {
    Node& node = graph_.nodes[number];
    if (node.role == Role::Update) {
      return;
    }
    if (node.name == "steps") {
      throw SourceError(node.position, cat("'steps' is the number of steps that 'run' takes; ",
                                           "give the ", noun(node.role), " another name"));
    }
    if (const auto [known, is_new] = names_.try_emplace(node.name, number); !is_new) {
      const Node& first = graph_.nodes[known->second];
      const bool means_update = first.role == Role::Field && node.role == Role::Stage;
      throw with_note({node.position, cat(quote(node.name), " is already a ", noun(first.role),
                                          means_update ? "; to update it, write <- in place of ="
                                                       : "; give one of them another name")},
                      first.position, "the first is here");
    }
    if (node.role == Role::Field) {
      node.reach = Reach();
      node.fixed_reach = node.boundary == Boundary::Fixed ? node.reach : std::nullopt;
      node.reads_mirror = node.boundary == Boundary::Mirror;
    }
  }

  void resolve(int number) {
    if (graph_.nodes[number].role == Role::Update) {
      attach_update(number);
    }
    if (terms_[number]) {
      resolve_term(*terms_[number], stages_read_[number]);
    }
  }

  void attach_update(int number) {
    Node& update = graph_.nodes[number];
    const auto found = names_.find(update.name);
    if (found == names_.end() || graph_.nodes[found->second].role != Role::Field) {
      throw SourceError(update.position,
                        cat(quote(update.name), " is not a field, so it cannot be updated; ",
                            "declare it with 'field', or define a stage with = in place of <-"));
    }
    update.field = found->second;
    update.type = graph_.nodes[update.field].type;
    update.boundary = graph_.nodes[update.field].boundary;
    for (const int earlier : graph_.updates) {
      if (graph_.nodes[earlier].field == update.field) {
        throw with_note({update.position, cat(quote(update.name), " is updated twice in a step; ",
                                              "make the first a stage, and read that")},
                        graph_.nodes[earlier].position, "the first is here");
      }
    }
    graph_.updates.push_back(number);
  }

  void resolve_term(Term& term, std::vector<const Term*>& stages_read) const {
    if (term.op == Op::Call) {
      check_call(term);
    } else if (term.op == Op::Read) {
      term.source = find_source(term);
      if (graph_.nodes[term.source].role == Role::Stage) {
        stages_read.push_back(&term);
      }
    }
    for (Term& operand : term.operands) {
      resolve_term(operand, stages_read);
    }
  }

  int find_source(const Term& term) const {
    const auto found = names_.find(term.name);
    if (found == names_.end()) {
      throw SourceError(term.position,
                        cat(quote(term.name), " is not defined; check its spelling, or make it a ",
                            "field, a param or a stage"));
    }
    const int64_t count = std::ssize(term.offsets);
    if (count != 0 && graph_.nodes[found->second].role == Role::Param) {
      throw SourceError(term.position, cat(quote(term.name), " is a param, the same in every ",
                                           "cell; remove the offsets, or make it a field"));
    }
    if (count != 0 && count != graph_.rank) {
      throw SourceError(
          term.position,
          cat(quote(term.name), " has ", count, count == 1 ? " offset" : " offsets",
              ", but the file says 'grid ", graph_.rank, "'; give one for each dimension"));
    }
    return found->second;
  }

  // A stage on the path of a depth-first search, and how many of its reads have been followed.
  struct Visit {
    int stage;
    size_t followed = 0;
  };

  void order_stages() {
    std::vector<bool> is_seen(terms_.size());
    for (int root = 0; root < std::ssize(terms_); root++) {
      if (graph_.nodes[root].role != Role::Stage || is_seen[root]) {
        continue;
      }
      is_seen[root] = true;
      for (std::vector<Visit> path = {{root}}; !path.empty();) {
        Visit& last = path.back();
        if (last.followed == stages_read_[last.stage].size()) {
          graph_.stages.push_back(last.stage);
          path.pop_back();
          continue;
        }
        const int next = stages_read_[last.stage][last.followed++]->source;
        if (const auto first = std::ranges::find(path, next, &Visit::stage); first != path.end()) {
          refuse_cycle({first, path.end()});
        }
        if (!is_seen[next]) {
          is_seen[next] = true;
          path.push_back({next});
        }
      }
    }
  }

  [[noreturn]] void refuse_cycle(const std::vector<Visit>& cycle) const {
    std::string text = quote(graph_.nodes[cycle[0].stage].name);
    for (size_t i = 1; i <= cycle.size(); i++) {
      const Node& next = graph_.nodes[cycle[i % cycle.size()].stage];
      text += cat(i == 1 ? " reads " : ", which reads ", quote(next.name));
    }
    throw SourceError(stages_read_[cycle[0].stage][cycle[0].followed - 1]->position,
                      cat("a cycle among stages: ", text, "; to carry a value from one step to ",
                          "the next, make it a field"));
  }

  void find_reach(Node& node) const {
    for (const Tap& tap : node.taps) {
      const Node& source = graph_.nodes[tap.source];
      extend(node.reach, source.reach, tap.offset);
      extend(node.fixed_reach, source.fixed_reach, tap.offset);
      node.reads_mirror = node.reads_mirror || source.reads_mirror;
    }
  }

  void finish(int number) {
    Node& node = graph_.nodes[number];
    if (node.role == Role::Param && terms_[number]) {
      node.default_value = evaluate_default(node, *terms_[number], graph_);
    }
    if (node.role == Role::Update && node.boundary != Boundary::Fixed) {
      refuse_reading_outside(node);
    }
  }

  // The first tap through which the node, at an offset, reads a fixed field in another cell.
  const Tap* find_stray_tap(const Node& node, const Offset& offset) const {
    for (const Tap& tap : node.taps) {
      std::optional<Reach> reach;
      extend(reach, graph_.nodes[tap.source].fixed_reach, shifted(offset, tap.offset));
      if (reach && *reach != Reach()) {
        return &tap;
      }
    }
    return nullptr;
  }

  void refuse_reading_outside(const Node& update) const {
    const Tap* first = find_stray_tap(update, {});
    if (first == nullptr) {
      return;
    }
    const Node* culprit = &update;
    for (Offset offset = {}; culprit->role != Role::Field;) {
      const Tap* tap = find_stray_tap(*culprit, offset);
      culprit = &graph_.nodes[tap->source];
      offset = shifted(offset, tap->offset);
    }
    const std::string_view boundary = name_of(update.boundary);
    throw with_note(
        {first->position, cat("every cell of the ", boundary, " field ", quote(update.name),
                              " is updated, so this reads the fixed field ", quote(culprit->name),
                              " beyond the grid; give ", quote(culprit->name),
                              " a boundary, as in ', boundary ", boundary, '\'')},
        culprit->position, "it is declared here");
  }

  Graph graph_;
  std::vector<std::optional<Term>> terms_;             // by node
  std::vector<std::vector<const Term*>> stages_read_;  // likewise
  std::map<std::string, int> names_;
};

}  // namespace

Graph make_graph(Syntax syntax) {
  return Checker(std::move(syntax)).run();
}

}  // namespace pp::compiler::dsl
