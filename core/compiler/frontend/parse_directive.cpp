// Which OpenMP and OpenACC directives and clauses exist.
#include <utility>

#include "frontend/parser.hpp"

namespace pp::compiler::frontend {
namespace {

struct Form {
  std::string_view name;
  Construct construct;
  std::string_view clauses;  // besides those of its words
};

constexpr std::string_view kOmpData = "if device map use_device_ptr use_device_addr nowait depend";
constexpr std::string_view kOmpAtomic =
    "read write update capture compare weak seq_cst acq_rel release acquire relaxed hint fail";
constexpr std::string_view kAccData =
    "if async wait device_type dtype copy copyin copyout create no_create present deviceptr attach "
    "default pcopy pcopyin pcopyout pcreate present_or_copy present_or_copyin present_or_copyout "
    "present_or_create";
constexpr std::string_view kAccDevice = "device_type dtype device_num default_async if";

constexpr Form kForms[] = {
    {"omp parallel", Construct::Region},
    {"omp teams", Construct::Region},
    {"omp target", Construct::Region},
    {"omp target teams", Construct::Region},
    {"omp target parallel", Construct::Region},
    {"omp parallel master", Construct::Region},
    {"omp parallel masked", Construct::Region, "filter"},
    {"omp for", Construct::Loop},
    {"omp for simd", Construct::Loop},
    {"omp simd", Construct::Loop},
    {"omp loop", Construct::Loop},
    {"omp parallel for", Construct::Loop},
    {"omp parallel for simd", Construct::Loop},
    {"omp parallel loop", Construct::Loop},
    {"omp distribute", Construct::Loop},
    {"omp distribute simd", Construct::Loop},
    {"omp distribute parallel for", Construct::Loop},
    {"omp distribute parallel for simd", Construct::Loop},
    {"omp teams loop", Construct::Loop},
    {"omp teams distribute", Construct::Loop},
    {"omp teams distribute simd", Construct::Loop},
    {"omp teams distribute parallel for", Construct::Loop},
    {"omp teams distribute parallel for simd", Construct::Loop},
    {"omp target simd", Construct::Loop},
    {"omp target parallel for", Construct::Loop},
    {"omp target parallel for simd", Construct::Loop},
    {"omp target parallel loop", Construct::Loop},
    {"omp target teams loop", Construct::Loop},
    {"omp target teams distribute", Construct::Loop},
    {"omp target teams distribute simd", Construct::Loop},
    {"omp target teams distribute parallel for", Construct::Loop},
    {"omp target teams distribute parallel for simd", Construct::Loop},
    {"omp single", Construct::Transparent, "private firstprivate copyprivate nowait"},
    {"omp master", Construct::Transparent},
    {"omp masked", Construct::Transparent, "filter"},
    {"omp critical", Construct::Critical, "hint"},
    {"omp atomic", Construct::Atomic, kOmpAtomic},
    {"omp scan", Construct::Standalone, "inclusive exclusive"},
    {"omp barrier", Construct::Standalone},
    {"omp taskwait", Construct::Standalone, "depend nowait"},  // as after `target nowait`
    {"omp unroll", Construct::Transparent, "full partial"},
    {"omp flush", Construct::Standalone, "seq_cst acq_rel release acquire"},
    {"omp target data", Construct::Transparent, kOmpData},
    {"omp target enter data", Construct::Standalone, kOmpData},
    {"omp target exit data", Construct::Standalone, kOmpData},
    {"omp target update", Construct::Standalone, "to from if device nowait depend"},
    {"omp declare target", Construct::Standalone, "to enter link device_type indirect"},
    {"omp begin declare target", Construct::Standalone, "device_type indirect"},
    {"omp end declare target", Construct::Standalone},
    {"omp declare simd", Construct::Standalone,
     "simdlen linear aligned uniform inbranch notinbranch"},
    {"omp requires", Construct::Standalone,
     "unified_address unified_shared_memory reverse_offload dynamic_allocators "
     "atomic_default_mem_order"},
    {"acc parallel", Construct::Region, kAccData},
    {"acc kernels", Construct::Region, kAccData},
    {"acc serial", Construct::Region, kAccData},
    {"acc loop", Construct::Loop},
    {"acc parallel loop", Construct::Loop, kAccData},
    {"acc kernels loop", Construct::Loop, kAccData},
    {"acc serial loop", Construct::Loop, kAccData},
    {"acc atomic", Construct::Atomic, "read write update capture if"},
    {"acc data", Construct::Transparent, kAccData},
    {"acc host_data", Construct::Transparent, "use_device if if_present"},
    {"acc enter data", Construct::Standalone, kAccData},
    {"acc exit data", Construct::Standalone, "if async wait copyout delete detach finalize"},
    {"acc update", Construct::Standalone,
     "async wait device_type dtype if if_present self host device"},
    {"acc declare", Construct::Standalone,
     "copy copyin copyout create present deviceptr device_resident link pcopy pcopyin pcopyout "
     "pcreate present_or_copy present_or_copyin present_or_copyout present_or_create"},
    {"acc routine", Construct::Standalone, "gang worker vector seq bind nohost device_type dtype"},
    {"acc wait", Construct::Standalone, "async if"},
    {"acc cache", Construct::Standalone},
    {"acc init", Construct::Standalone, kAccDevice},
    {"acc shutdown", Construct::Standalone, kAccDevice},
    {"acc set", Construct::Standalone, kAccDevice},
};

// A region or loop directive takes the clauses of each of its words.
constexpr std::string_view kWordClauses[][3] = {
    {"omp", "parallel",
     "if num_threads default private firstprivate shared reduction proc_bind allocate"},
    {"omp", "for",
     "private firstprivate lastprivate linear reduction schedule collapse nowait order allocate"},
    {"omp", "simd",
     "if safelen simdlen linear aligned nontemporal private lastprivate reduction collapse order"},
    {"omp", "loop", "bind collapse order private lastprivate reduction"},
    {"omp", "target",
     "if device private firstprivate map is_device_ptr has_device_addr defaultmap nowait depend "
     "thread_limit allocate"},
    {"omp", "teams",
     "if num_teams thread_limit default private firstprivate shared reduction allocate"},
    {"omp", "distribute", "private firstprivate lastprivate collapse dist_schedule order allocate"},
    {"acc", "parallel", "self num_gangs num_workers vector_length reduction private firstprivate"},
    {"acc", "kernels", "self num_gangs num_workers vector_length"},
    {"acc", "serial", "self reduction private firstprivate"},
    {"acc", "loop",
     "collapse gang worker vector seq independent auto tile device_type dtype private reduction"},
};

constexpr std::string_view kRefusals[][2] = {
    {"task taskloop taskgroup taskyield", "express the work as a parallel loop"},
    {"sections section", "write the parts one after another"},
    {"ordered", "move the part that needs the order into a serial loop"},
    {"threadprivate copyin", "declare the variable inside the loop"},
    {"cancel cancellation", "set a flag and let the loop finish"},
};

// Directives that may have a name or a list right after their own.
constexpr std::string_view kTakesArgument = "critical flush wait cache routine target";
constexpr std::string_view kBareClauses =
    "nowait seq independent auto read write update capture compare weak seq_cst acq_rel release "
    "acquire relaxed if_present finalize nohost inbranch notinbranch unified_address "
    "unified_shared_memory reverse_offload dynamic_allocators full";
constexpr std::string_view kOptionalArgument =
    "gang worker vector async wait self indirect partial";
// The CAPS compiler let these name a dimension, as in `gang[1]`, and code written for it remains.
constexpr std::string_view kDimensionClauses = "gang worker num_gangs num_workers";
constexpr std::string_view kTeamClauses =
    "if num_threads num_teams thread_limit simdlen num_gangs num_workers vector_length";

void refuse_if_listed(const Token& word, std::string_view kind) {
  for (const auto& [words, advice] : kRefusals) {
    if (is_among(word.text, words)) {
      throw SourceError(word.position,
                        cat("the '", word.text, "' ", kind, " is not supported; ", advice));
    }
  }
}

bool starts_a_name(const std::string& words) {
  return std::ranges::any_of(kForms, [&](const Form& form) {
    return form.name == words || form.name.starts_with(words + ' ');
  });
}

std::string clauses_of(const Form& form) {
  std::string clauses(form.clauses);
  for (const auto& [family, word, more] : kWordClauses) {
    if ((form.construct == Construct::Region || form.construct == Construct::Loop) &&
        form.name.starts_with(family) && is_among(word, form.name)) {
      clauses += cat(' ', more);
    }
  }
  return clauses;
}

}  // namespace

bool Directive::has_word(std::string_view word) const {
  return is_among(word, name);
}

const Clause* Directive::find(std::string_view clause) const {
  const auto found = std::ranges::find(clauses, clause, &Clause::name);
  return found == clauses.end() ? nullptr : &*found;
}

const Statement* Parser::parse_directive_statement(bool is_body) {
  Statement& statement = add(StatementKind::Directive, peek().position);
  statement.directive = parse_directive();
  if (statement.directive->construct == Construct::Standalone) {
    // A serial compiler does not see the directive, so in `if (c) #pragma ... s;` the `if` has s.
    statement.body = is_body ? parse_statement() : nullptr;
  } else if (at("}") || at_declaration()) {
    throw SourceError(statement.position, cat('\'', statement.directive->name,
                                              "' must be followed by a statement; move "
                                              "declarations above it, or into braces after it"));
  } else {
    statement.body = parse_statement();
  }
  return &statement;
}

void Parser::parse_file_scope_directive() {
  if (at("threadprivate", 1) || (at("declare", 1) && at_any("reduction mapper variant", 2))) {
    // These are refused where they are used.
    const bool lists_variables = at("threadprivate", 1);
    while (peek().kind != TokenKind::End && next().kind != TokenKind::PragmaEnd) {
      if (lists_variables) {
        top_level_.thread_private.insert(peek().text);
      }
    }
    return;
  }
  const Directive* directive = parse_directive();
  if (directive->construct != Construct::Standalone) {
    throw SourceError(directive->position,
                      cat('\'', directive->name,
                          "' must be inside a function; move it to the statement that it is for"));
  }
}

const Directive* Parser::parse_directive() {
  Directive& directive = directives_.emplace_back();
  directive.position = peek().position;
  directive.name = next().text;
  while (peek().kind == TokenKind::Word && starts_a_name(cat(directive.name, ' ', peek().text))) {
    directive.name += cat(' ', next().text);
  }
  const Form* form = std::ranges::find(kForms, directive.name, &Form::name);
  if (form == std::end(kForms)) {
    refuse_if_listed(peek(), "directive");
    throw SourceError(peek().position,
                      cat("unknown directive '", directive.name, peek().text.empty() ? "" : " ",
                          peek().text, "'; check its spelling, or remove it"));
  }
  directive.construct = form->construct;
  if (at("(") && is_among(tokens_[next_ - 1].text, kTakesArgument)) {
    skip_brackets();
  }
  const std::string allowed = clauses_of(*form);
  while (peek().kind != TokenKind::PragmaEnd) {
    directive.clauses.push_back(parse_clause(directive, allowed));
    accept(",");
  }
  next();
  return &directive;
}

Clause Parser::parse_clause(const Directive& directive, std::string_view allowed) {
  if (peek().kind != TokenKind::Word) {
    expected("a clause");
  }
  if (!at_any(allowed)) {
    refuse_if_listed(peek(), at_any("ordered copyin") ? "clause" : "directive");
    throw SourceError(peek().position, cat("unknown clause '", peek().text, "' on '",
                                           directive.name, "'; check its spelling, or remove it"));
  }
  Clause clause{.name = peek().text, .position = peek().position};
  next();
  if (at("[") && is_among(clause.name, kDimensionClauses)) {
    skip_brackets();
  }
  if (is_among(clause.name, kBareClauses) ||
      (is_among(clause.name, kOptionalArgument) && !at("("))) {
    return clause;
  }
  if (at("(") && is_among(clause.name, kTeamClauses)) {
    parse_team_argument(clause);
    return clause;
  }
  const bool is_read =
      directive.construct == Construct::Standalone
          ? is_among(clause.name, "inclusive exclusive")
          : is_among(clause.name,
                     "reduction private firstprivate lastprivate linear collapse tile");
  if (!at("(") || !is_read) {
    skip_brackets();  // A hint, or data movement: neither changes a result.
    return clause;
  }
  next();
  if (clause.name == "collapse") {
    next_ += at("force") && at(":", 1) ? 2 : 0;
    clause.argument = parse_conditional();
  } else if (clause.name == "tile") {
    do {
      clause.count++;
      if (!accept("*")) {
        parse_conditional();
      }
    } while (accept(","));
  } else {
    if (clause.name == "reduction") {
      if (at_any("default inscan") && at(",", 1)) {
        clause.modifier = next().text;
        next();
      }
      clause.op = parse_reduction_operator();
    }
    next_ += at("conditional") && at(":", 1) ? 2 : 0;
    clause.items = parse_clause_items();
    if (clause.name == "linear" && accept(":")) {
      parse_conditional();
    }
  }
  expect(")");
  return clause;
}

// A serial compiler never reads the argument, so one that is not a C expression is left out.
void Parser::parse_team_argument(Clause& clause) {
  const size_t open = next_;
  skip_brackets();
  const size_t end = std::exchange(next_, open + 1);
  if (clause.name == "if" && at(":", 1)) {
    clause.modifier = next().text;
    next();
  }
  try {
    const Node* argument = parse_conditional();
    clause.argument = next_ + 1 == end ? argument : nullptr;
  } catch (const SourceError&) {
    clause.argument = nullptr;
  }
  next_ = end;
}

ReduceOp Parser::parse_reduction_operator() {
  constexpr std::pair<std::string_view, ReduceOp> kOperators[] = {
      {"+", ReduceOp::Add},   {"-", ReduceOp::Add},    {"*", ReduceOp::Multiply},
      {"min", ReduceOp::Min}, {"max", ReduceOp::Max},  {"&", ReduceOp::BitAnd},
      {"|", ReduceOp::BitOr}, {"^", ReduceOp::BitXor}, {"&&", ReduceOp::And},
      {"||", ReduceOp::Or}};
  for (const auto& [text, op] : kOperators) {
    if (accept(text)) {
      expect(":");
      return op;
    }
  }
  throw SourceError(peek().position,
                    cat("the reduction '", peek().text,
                        "' is not supported; use one of + - * min max & | ^ && ||"));
}

std::vector<ClauseItem> Parser::parse_clause_items() {
  std::vector<ClauseItem> items;
  do {
    const Token& name = expect_identifier();
    items.push_back({name.text, name.position, at("[")});
    while (at("[")) {
      skip_brackets();
    }
  } while (accept(","));
  return items;
}

}  // namespace pp::compiler::frontend
