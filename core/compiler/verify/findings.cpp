#include "verify/findings.hpp"

#include "verify/wording.hpp"

namespace pp::compiler::checking {
namespace {

std::string note(const Position& position, const std::string& text) {
  return cat('\n', position.text(), ": note: ", text);
}

std::string occasion_note(const Position& loop, const Occasion& occasion) {
  std::vector<std::string> counters;
  for (const auto& [counter, value] : occasion.counters) {
    counters.push_back(describe_counter(counter, value));
  }
  if (counters.empty() && occasion.launch == 1) {
    return "";
  }
  return note(loop, cat("in launch ", occasion.launch, " of this loop",
                        counters.empty() ? "" : ", where ", join(counters, ", ")));
}

bool is_store(const Site& site) {
  return site.stmt != nullptr && site.stmt->value;
}

std::string action(const Site& site) {
  const char* verb = site.is_update ? "updates it" : is_store(site) ? "stores it" : "reads it";
  return cat(verb, site.is_atomic ? " atomically" : "");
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

// A diagnostic followed by notes.
std::string with_notes(const Position& position, const std::string& message,
                       const std::string& notes) {
  return SourceError(position, message).what() + notes;
}

}  // namespace

Error fault_error(const Fault& fault, const Occasion& occasion) {
  const Stmt* loop = fault.where.loop;
  if (loop == nullptr) {
    return SourceError(fault.position, fault.cause);
  }
  return {PP_ERROR_SOURCE, with_notes(fault.position,
                                      cat(fault.cause, ", in iteration ", fault.where.iteration,
                                          " of the loop at line ", loop->position.line),
                                      occasion_note(loop->position, occasion))};
}

Error race_error(const Stmt& loop, const Sighting& earlier, const Sighting& later,
                 const Occasion& occasion) {
  const Site& first = *earlier.site;
  const Site& second = *later.site;
  return {PP_ERROR_SOURCE,
          with_notes(
              second.position,
              cat("two iterations of the parallel loop at line ", loop.position.line, " race on ",
                  later.element, "; ", remedy(first, second)),
              note(first.position, cat("iteration ", earlier.iteration, ' ', action(first))) +
                  note(second.position, cat("iteration ", later.iteration, ' ', action(second))) +
                  occasion_note(later.loop->position, occasion))};
}

std::string explain_benign(const Sighting& earlier, const Sighting& later) {
  const auto describe = [](const Sighting& access) {
    return cat("iteration ", access.iteration, ' ', action(*access.site), " at line ",
               access.site->position.line);
  };
  return cat("a read of ", later.element, " races with stores of one value: ", describe(earlier),
             ", and ", describe(later),
             ". That is legal if the result is the same whichever value is read");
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
  }
  if (difference.tolerance > 0) {
    what += cat(" to within ", describe_amount(difference.tolerance));
  }
  std::string notes;
  if (store.site != nullptr) {
    notes += note(store.site->position, cat("iteration ", store.iteration, " stores it"));
  } else if (difference.loop == nullptr) {
    notes += note(loop, "no iteration stores it, so it should have kept its value");
  }
  notes += occasion_note(loop, occasion);
  if (company.size() > 1) {
    notes += note(company.front(), cat("the loops from here to line ", company.back().line,
                                       " may run fused, so they were compared as one"));
  }
  return {
      PP_ERROR_DEVICE,
      with_notes(loop,
                 cat(device, " differs from the reference in the loop at line ", loop.line, ": ",
                     what, count > 1 ? cat(" (the first of ", count, " that differ)") : ""),
                 notes)};
}

}  // namespace pp::compiler::checking
