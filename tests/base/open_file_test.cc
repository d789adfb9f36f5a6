#include <fcntl.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include "base/os/file.h"
#include "support/files.h"

namespace stint {
namespace {

TEST(OpenFile, IsOpenedAgainEachTimeThatTheHostClosesItInTheMiddleOfAUse) {
  const test::TempDir dir;
  File file(dir / "a", O_RDWR | O_CREAT);
  int uses = 0;
  file.UseEvenIfClosed([&] {
    file.WriteAt(0, "one");
    if (++uses <= 3) close(file.Descriptor());
    file.WriteAt(3, "two");
  });
  EXPECT_EQ(uses, 4);
  EXPECT_EQ(test::ReadFile(dir / "a"), "onetwo");
}

}  // namespace
}  // namespace stint
