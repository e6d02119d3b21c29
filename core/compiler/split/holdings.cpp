#include "split/holdings.hpp"

#include "support/digest.hpp"

namespace pp::compiler::split {
namespace {

// Ranks that differ in any of these would plan different messages.
void require_one_call(Executable& executable, const pp_call_desc& call, const Job& job,
                      Interpreter& host, const Memory& memory, const std::map<int, Cuts>& cuts) {
  const Function& function = executable.program().source;
  std::string scalars;
  for (const Parameter& parameter : function.parameters) {
    scalars +=
        parameter.variable->is_pointer ? "" : cat(host.value_of(read(parameter.variable)).u, ' ');
  }
  for (const Global& global : function.globals) {
    scalars += global.variable->is_pointer ? "" : cat(host.value_of(read(global.variable)).u, ' ');
  }
  std::string sizes;
  std::string places;
  for (const Variable& extent : function.extents) {
    sizes += cat(host.value_of(read(extent)).i, 'x');
  }
  std::map<const pp_buffer*, size_t> buffers;
  for (int number = 0; number < memory.count(); number++) {
    const pp_view& view = memory.object(number).bytes.view;
    sizes += cat(view.size, ' ');
    for (const int64_t cut : cuts.contains(number) ? cuts.at(number) : Cuts()) {
      sizes += cat(cut, ',');
    }
    if (view.buffer != nullptr) {
      places += cat(buffers.try_emplace(view.buffer, buffers.size()).first->second, ' ',
                    view.offset, ' ', pp_buffer_size(view.buffer), ' ',
                    std::min<int64_t>(pp_buffer_alignment(view.buffer), kVectorBytes), ' ');
    }
  }
  const std::pair<const char*, std::string> aspects[] = {
      {"the source, the function or --fp",
       cat(job.source, ' ', function.name, ' ', executable.program().fp)},
      {"the flags, the report or the checkpoints",
       cat(call.flags, ' ', call.report != nullptr, ' ', job.checkpoint.path != nullptr, ' ',
           job.checkpoint.every)},
      {"whether the bundle has code for its device", cat(executable.binaries().served().empty())},
      {"a scalar", scalars},
      {"the size of an array", sizes},
      {"how its arrays are aligned or overlap", places}};

  std::vector<uint64_t> own;
  for (const auto& [what, text] : aspects) {
    own.push_back(digest(text));
  }
  const std::vector<uint64_t> all = Ranks(job.ranks).gather(own);
  for (size_t i = 0; i < all.size(); i++) {
    if (all[i] != all[i % own.size()]) {
      throw Error(PP_ERROR_INVALID_ARGUMENT,
                  cat("all ranks must make the same call, but rank ", i / own.size(),
                      " differs from rank 0 in ", aspects[i % own.size()].first));
    }
  }
}

}  // namespace

Holdings::Holdings(Executable& executable, const pp_call_desc& call, const Job& job,
                   Interpreter& host, Memory& memory, Traffic& traffic)
    : memory_(memory), traffic_(traffic) {
  const std::vector<Parameter>& parameters = executable.program().source.parameters;
  for (size_t i = 0; i < parameters.size() && job.cuts != nullptr; i++) {
    const Variable& variable = parameters[i].variable;
    if (job.cuts[i] == nullptr) {
      continue;
    }
    const int object = variable->is_pointer ? host.pointer(variable).object : -1;
    const Cuts cuts(job.cuts[i], job.cuts[i] + job.ranks->count + 1);
    if (cuts.front() != 0 || !std::ranges::is_sorted(cuts) ||
        cuts.back() != (object < 0 ? 0 : memory.object(object).size())) {
      throw Error(PP_ERROR_INVALID_ARGUMENT,
                  cat("the ranks' parts of '", variable->name, "' do not add up to its array"));
    }
    if (object >= 0) {
      cuts_[object] = cuts;
    }
  }
  require_one_call(executable, call, job, host, memory, cuts_);
  for (const auto& [object, cuts] : cuts_) {
    traffic.assume(memory.object(object).bytes.view, cuts);
  }
  memory.set_spread(&traffic);
}

void Holdings::restore() {
  for (int number = 0; number < memory_.count(); number++) {
    const Memory::Object& object = memory_.object(number);
    if (cuts_.contains(number)) {
      traffic_.distribute(object.bytes.view, cuts_.at(number));
    } else if (object.is_alive() && object.origin != Origin::Local) {
      traffic_.before_read(object.bytes.view);
    }
  }
}

}  // namespace pp::compiler::split
