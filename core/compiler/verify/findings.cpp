#include "verify/findings.hpp"

#include "support/provenance.hpp"
#include "verify/wording.hpp"

namespace pp::compiler::checking {
namespace {

// For a note that need not show its line again.
Position bare(Position position) {
  position.provenance = nullptr;
  return position;
}

SourceError with_occasion(const SourceError& error, const Position& loop,
                          const Occasion& occasion) {
  std::vector<std::string> counters;
  for (const auto& [counter, value] : occasion.counters) {
    counters.push_back(describe_counter(counter, value));
  }
  if (counters.empty() && occasion.launch == 1) {
    return error;
  }
  return with_note(error, bare(loop),
                   cat("in launch ", occasion.launch, " of this loop",
                       counters.empty() ? "" : ", where ", join(counters, ", ")));
}

bool is_store(const Site& site) {
  return site.stmt != nullptr && site.stmt->value;
}

std::string action(const Sighting& access) {
  const Site& site = *access.site;
  const char* verb = site.is_update ? " updates it" : is_store(site) ? " stores it" : " reads it";
  return cat("iteration ", access.iteration, verb, site.is_atomic ? " atomically" : "");
}

std::string remedy(const Site& earlier, const Site& later) {
  if (earlier.is_atomic || later.is_atomic) {
    return "make both accesses atomic, or move one to another loop";
  }
  if (earlier.is_update && later.is_update) {
    return "put the update under 'atomic', or list the array in a reduction clause";
  }
  return is_store(earlier) && is_store(later)
             ? "give each iteration its own element, or remove the directive"
             : "store into a second array, or remove the directive";
}

}  // namespace

Error fault_error(const Fault& fault, const Occasion& occasion) {
  const Stmt* loop = fault.where.loop;
  if (loop == nullptr) {
    return SourceError(fault.position, fault.cause);
  }
  const SourceError error(fault.position, cat(fault.cause, ", in iteration ", fault.where.iteration,
                                              " of the loop at line ", loop->position.line));
  return with_occasion(error, loop->position, occasion);
}

Error race_error(const Stmt& loop, const Sighting& earlier, const Sighting& later,
                 const Occasion& occasion) {
  const Position& first = earlier.site->position;
  const Position& second = later.site->position;
  SourceError error(
      second, cat("two iterations of the parallel loop at line ", loop.position.line, " race on ",
                  later.element, "; ", remedy(*earlier.site, *later.site)));
  error =
      with_note(error, first.file == second.file && first.line == second.line ? bare(first) : first,
                action(earlier));
  error = with_note(error, bare(second), action(later));
  return with_occasion(error, later.loop->position, occasion);
}

std::string explain_benign(const Sighting& earlier, const Sighting& later) {
  return cat("a read of ", later.element, " races with stores of one value: ", action(earlier),
             " at line ", earlier.site->position.line, ", and ", action(later), " at line ",
             later.site->position.line,
             ". That is legal if the result is the same whichever value is read");
}

std::string explain_accumulation(const Sighting& earlier, const Sighting& later) {
  return cat("this inner loop is marked parallel, but iterations ", earlier.iteration, " and ",
             later.iteration, " meet at ", later.element,
             ". It runs serially here; other compilers need a variable with a reduction clause");
}

std::string explain_overlap(const Sighting& earlier, const Sighting& later) {
  return cat("iterations ", earlier.iteration, " and ", later.iteration, " meet at ", later.element,
             " through two pointers that overlap. The loop runs serially here; under other "
             "compilers that is a race");
}

Error difference_error(const Difference& difference, uint64_t count, const Sighting& store,
                       const Position& loop, const std::vector<Position>& company,
                       const std::string& device, const Occasion& occasion) {
  const std::string expected = describe_value(difference.expected, difference.type);
  const std::string actual = describe_value(difference.actual, difference.type);
  const std::string& name = store.site != nullptr ? store.element : difference.name;
  std::string what = cat(name, " is ", actual, ", but should be ", expected);
  if (difference.is_unordered) {
    what = cat("no slot that the atomic counter hands out holds ", expected,
               ", which the reference has in ", name);
  } else if (difference.tolerance > 0) {
    what += cat(" to within ", describe_amount(difference.tolerance));
  }
  SourceError error(
      loop, cat(device, " differs from the reference in the loop at line ", loop.line, ": ", what,
                count > 1 ? cat(" (the first of ", count, " that differ)") : ""));
  if (store.site != nullptr) {
    error = with_note(error, store.site->position, action(store));
  } else if (difference.loop == nullptr) {
    error =
        with_note(error, bare(loop), "no iteration stores it, so it should have kept its value");
  }
  error = with_occasion(error, loop, occasion);
  if (company.size() > 1) {
    error = with_note(error, bare(company.front()),
                      cat("the loops from here to line ", company.back().line,
                          " may run fused, so they were compared as one"));
  }
  return {PP_ERROR_DEVICE, error.what()};
}

}  // namespace pp::compiler::checking
