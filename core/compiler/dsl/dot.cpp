#include "dsl/dot.hpp"

#include <algorithm>
#include <charconv>
#include <map>
#include <set>

#include "dsl/graph.hpp"

namespace pp::compiler::dsl {
namespace {

constexpr size_t kMostListed = 6;  // offsets on an edge; more are given by their bounds
constexpr size_t kListedInLine = 3;

// Graphviz reads entities in labels, and insists on valid UTF-8, which a path need not be.
std::string escaped(std::string_view text) {
  std::string result;
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') {
      result += cat('\\', letter);
    } else if (letter == '&') {
      result += "&amp;";
    } else {
      result += letter >= ' ' && letter <= '~' ? letter : '?';
    }
  }
  return result;
}

std::string shortest(double value, Type type) {
  char text[32];
  char* const last = std::end(text);
  return {text, type == Type::F32 ? std::to_chars(text, last, static_cast<float>(value)).ptr
                                  : std::to_chars(text, last, value).ptr};
}

std::string describe(const Node& node) {
  const std::string name = escaped(node.name);
  const std::string_view type = name_of(node.type);
  switch (node.role) {
  case Role::Field:
    return cat("label=\"", name, "\\n", type, ", ", name_of(node.boundary),
               "\", shape=box, style=filled, fillcolor=lightblue");
  case Role::Param:
    return cat("label=\"", name,
               node.default_value ? " = " + shortest(node.default_value->f, node.type) : "", "\\n",
               type, "\", shape=plaintext");
  case Role::Stage:
    return cat("label=\"", name,
               node.type == Type::Void ? " = " + shortest(node.value->value.f, Type::F64)
                                       : cat("\\n", type),
               "\", shape=ellipse");
  default:
    return cat("label=\"next ", name, "\", shape=box, style=\"filled,rounded\", fillcolor=wheat");
  }
}

std::string bounds(const std::set<Offset>& offsets, int rank) {
  Reach reach{*offsets.begin(), *offsets.begin()};
  for (const Offset& offset : offsets) {
    reach = hull(reach, {offset, offset});
  }
  std::vector<std::string> ranges;
  for (int axis = 0; axis < rank; axis++) {
    ranges.push_back(reach.low[axis] == reach.high[axis]
                         ? cat(reach.low[axis])
                         : cat(reach.low[axis], "..", reach.high[axis]));
  }
  return cat(offsets.size(), " offsets in\\n[", join(ranges, ","), ']');
}

// Opposite offsets along one axis are listed as one.
std::string describe(const std::set<Offset>& offsets, int rank) {
  std::vector<std::string> listed;
  for (const Offset& offset : offsets) {
    const Offset opposite = {-offset[0], -offset[1], -offset[2]};
    const bool is_pair =
        std::ranges::count(offset, 0) == kMaxRank - 1 && offsets.contains(opposite);
    if (is_pair && offset < opposite) {
      continue;
    }
    std::vector<std::string> parts;
    for (int axis = 0; axis < rank; axis++) {
      parts.push_back(cat(is_pair && offset[axis] != 0 ? "&plusmn;" : "", offset[axis]));
    }
    listed.push_back(cat('[', join(parts, ","), ']'));
  }
  if (listed.size() > kMostListed) {
    return bounds(offsets, rank);
  }
  std::string text;
  for (size_t i = 0; i < listed.size(); i++) {
    text += cat(i == 0 ? "" : i % kListedInLine == 0 ? "\\n" : " ", listed[i]);
  }
  return text;
}

}  // namespace

std::string draw_graph(const Function& function) {
  if (!function.graph) {
    throw Error(PP_ERROR_UNSUPPORTED,
                cat("only stencil files have a graph, and '", function.name,
                    "' is a C function; choose c, cuda, hip, opencl-c, wgsl or ir"));
  }
  const Graph& graph = *function.graph;
  const std::string& path = *graph.position.file;
  std::string text = cat("digraph stencil {\n  label=\"", escaped(path.substr(path.rfind('/') + 1)),
                         ", grid ", graph.rank, "\";\n");
  for (size_t number = 0; number < graph.nodes.size(); number++) {
    text += cat("  n", number, " [", describe(graph.nodes[number]), "];\n");
  }
  for (size_t number = 0; number < graph.nodes.size(); number++) {
    const Node& node = graph.nodes[number];
    std::map<int, std::set<Offset>> edges;
    for (const Tap& tap : node.taps) {
      edges[tap.source].insert(tap.offset);
    }
    for (const auto& [source, offsets] : edges) {
      const bool is_plain = offsets == std::set<Offset>{Offset()};
      text += cat("  n", source, " -> n", number,
                  is_plain ? "" : cat(" [label=\" ", describe(offsets, graph.rank), " \"]"), ";\n");
    }
    if (node.role == Role::Update) {
      text += cat("  n", number, " -> n", node.field, " [style=dashed, constraint=false];\n");
    }
  }
  return text + "}\n";
}

}  // namespace pp::compiler::dsl
