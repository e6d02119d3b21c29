// pprun: runs a C function or a stencil file on arrays from files, and writes the arrays that it
// made.
#include "common/tool.hpp"
#include "run.hpp"

int main(int argc, char** argv) {
  return pp::apps::run_tool("pprun", [&] {
    pp::apps::Crew alone;
    pp::apps::run_command("pprun", argc, argv, alone);
    return pp::apps::kExitDone;
  });
}
