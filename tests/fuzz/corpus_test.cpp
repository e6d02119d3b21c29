// Replays the fuzzers' seeds and past findings. A file's name says whether it must be refused.
#include <gtest/gtest.h>

#include "support/files.hpp"
#include "targets.hpp"

namespace pp::fuzz {
namespace {

void replay(const char* folder, bool (*target)(std::string_view)) {
  size_t count = 0;
  for (const auto& file :
       std::filesystem::directory_iterator(test::source_dir() / "tests/fuzz/corpus" / folder)) {
    const std::string name = file.path().filename();
    SCOPED_TRACE(name);
    EXPECT_EQ(target(test::read_file(file)), !name.starts_with("refused-"));
    count++;
  }
  EXPECT_GT(count, 0U);
}

TEST(Corpus, Source) {
  replay("source", try_source);
}

TEST(Corpus, Stencil) {
  replay("stencil", try_stencil);
}

TEST(Corpus, Npy) {
  replay("npy", try_npy);
}

TEST(Corpus, Bundle) {
  replay("bundle", try_bundle);
}

}  // namespace
}  // namespace pp::fuzz
