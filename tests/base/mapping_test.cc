#include "base/os/mapping.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <vector>

namespace stint {
namespace {

std::vector<unsigned char> ResidentPages(const Mapping& mapping, size_t page_bytes) {
  std::vector<unsigned char> pages(mapping.size() / page_bytes);
  EXPECT_EQ(mincore(mapping.data(), mapping.size(), pages.data()), 0);
  for (unsigned char& page : pages) page &= 1;
  return pages;
}

// With pages of 64 KiB, most chunks start inside one.
TEST(Mapping, PopulatesFromInsideAPage) {
  const auto page_bytes = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  const Mapping mapping(5 * page_bytes);
  madvise(mapping.data(), mapping.size(), MADV_NOHUGEPAGE);
  mapping.Populate(0, page_bytes);
  if (ResidentPages(mapping, page_bytes)[0] == 0) GTEST_SKIP() << "this kernel populates nothing";

  mapping.Populate(2 * page_bytes + page_bytes / 4, page_bytes);
  EXPECT_THAT(ResidentPages(mapping, page_bytes), ::testing::ElementsAre(1, 0, 1, 1, 0));
}

}  // namespace
}  // namespace stint
