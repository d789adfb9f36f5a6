#include "base/name_table.h"

#include <gtest/gtest.h>

#include <set>
#include <string>
#include <thread>
#include <vector>

namespace stint {
namespace {

TEST(NameTable, TellsApartNamesThatDifferInAnyOneByte) {
  NameTable table(size_t{16} << 20);
  std::set<NameRef> refs;
  size_t names = 0;
  size_t found_inline = 0;
  for (size_t size = 0; size <= 70; ++size) {
    for (size_t changed = 0; changed <= size; ++changed, ++names) {
      std::string name(size, '\0');
      if (changed < size) name[changed] = 'x';
      NameRef quick = 0;
      EXPECT_FALSE(detail::FindShortName(table.index(), name.data(), size, 7, quick));
      const NameRef ref = table.Intern(name, 7);
      refs.insert(ref);
      EXPECT_EQ(table.Get(ref).text, name);
      if (detail::FindShortName(table.index(), name.data(), size, 7, quick)) {
        EXPECT_EQ(quick, ref);
        ++found_inline;
      }
    }
  }
  EXPECT_EQ(refs.size(), names);
  EXPECT_GE(found_inline, 550U);  // Of the 561 short ones.
  EXPECT_NE(table.Intern("x", 7), table.Intern("x", 8));
}

TEST(NameTable, KeepsOldNamesWhenFull) {
  NameTable table(4096);
  const NameRef first = table.Intern("first", 0);
  size_t added = 1;
  while (table.Intern(std::to_string(added), 0) != 0) ++added;
  EXPECT_EQ(added, table.max_names());
  EXPECT_EQ(table.Intern("first", 0), first);
}

TEST(NameTable, GivesRacingThreadsTheSameAnswers) {
  NameTable table(size_t{4} << 20);
  std::vector<std::vector<NameRef>> refs(4);
  std::vector<std::thread> threads;
  threads.reserve(refs.size());
  for (std::vector<NameRef>& own : refs) {
    threads.emplace_back([&table, &own] {
      // As a scope does it: inline, and in the library if that finds nothing.
      for (int i = 0; i < 10'000; ++i) {
        const std::string name = std::to_string(i);
        NameRef ref = 0;
        if (!detail::FindShortName(table.index(), name.data(), name.size(), 0, ref))
          ref = table.Intern(name, 0);
        EXPECT_EQ(table.Get(ref).text, name);
        own.push_back(ref);
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (const std::vector<NameRef>& own : refs) EXPECT_EQ(own, refs.front());
}

}  // namespace
}  // namespace stint
