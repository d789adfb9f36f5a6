// Text, units, varints, sorting and options.

#include <gtest/gtest.h>
#include <stint/metric_data.h>

#include <limits>
#include <map>
#include <memory>
#include <random>

#include "base/byte_io.h"
#include "base/stable_sort.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "options/option_table.h"

namespace stint {
namespace {

TEST(StableSort, KeepsEqualItemsInOrderAndOnlyMovesThem) {
  std::mt19937 random(1);
  for (size_t size = 0; size < 100; ++size) {
    std::vector<std::pair<uint64_t, std::unique_ptr<size_t>>> items;
    std::multimap<uint64_t, size_t> expected;
    for (size_t index = 0; index < size; ++index) {
      items.emplace_back(random() % 8, std::make_unique<size_t>(index));
      expected.emplace(items.back().first, index);
    }
    StableSort(items, [](const auto& a, const auto& b) { return a.first < b.first; });
    auto item = items.begin();
    for (const auto& [key, index] : expected) EXPECT_EQ(*item++->second, index);
  }
}

TEST(Text, ReplacesEachMalformedSequence) {
  const std::string bad = "\xEF\xBF\xBD";
  EXPECT_EQ(ToValidUtf8("a\xC0\x80z"), "a" + bad + bad + "z");
  EXPECT_EQ(ToValidUtf8("\xFF"), bad);
  EXPECT_EQ(ToValidUtf8("a\xF0\x9F"), "a" + bad);
  EXPECT_EQ(ToValidUtf8("\xED\xA0\x80"), bad + bad + bad);  // A surrogate.
  EXPECT_EQ(ToValidUtf8("\xF4\x90\x80\x80"), bad + bad + bad + bad);
  EXPECT_EQ(ToValidUtf8("日本\xF0\x9F\x98\x80" + bad), "日本\xF0\x9F\x98\x80" + bad);
}

TEST(Text, CutsBetweenCharacters) {
  std::string buffer(12, ' ');
  EXPECT_EQ(CutToLimit("日本語日本語", 12, buffer.data()), "日...[cut]");
  EXPECT_EQ(CutToLimit("日本語日", 12, buffer.data()), "日本語日");
}

TEST(Text, MeasuresAndShortensByColumns) {
  EXPECT_EQ(DisplayWidth("a日e\xCC\x81"), 4U);
  EXPECT_EQ(Abbreviate("abcdefghijkl", 9), "abc...jkl");
  EXPECT_EQ(Abbreviate("日本語日本語", 9), "日...語");
  EXPECT_EQ(Printable("a\n\x1b[1m\xC2\x9B"), R"(a\n\x1b[1m\u009b)");
}

TEST(Units, PicksTheUnitThatReadsBest) {
  EXPECT_EQ(FormatDuration(0), "0ns");
  EXPECT_EQ(FormatDuration(999), "999ns");
  EXPECT_EQ(FormatDuration(1250), "1.25us");
  EXPECT_EQ(FormatDuration(9996), "10.0us");
  EXPECT_EQ(FormatDuration(999'600), "1.00ms");
  EXPECT_EQ(FormatDuration(90'000'000'000), "90.0s");
  EXPECT_EQ(FormatDuration(604'800'000'000'000), "7.00d");
  EXPECT_EQ(FormatDuration(std::numeric_limits<int64_t>::max()), "106752d");
  EXPECT_EQ(FormatBytes(-1536), "-1.50KiB");
  EXPECT_EQ(FormatCount(1'234'567), "1,234,567");
  EXPECT_EQ(FormatShare(1, 8), "12.5%");
  EXPECT_EQ(FormatShare(0, 0), "-");
}

TEST(Varint, RoundTripsAtEveryLength) {
  ByteWriter writer;
  for (int bit = 0; bit < 64; ++bit) {
    writer.Varint((uint64_t{1} << bit) - 1);
    writer.Varint(uint64_t{1} << bit);
  }
  writer.Signed(std::numeric_limits<int64_t>::min());
  writer.Signed(-300);

  ByteReader reader(writer.view());
  for (int bit = 0; bit < 64; ++bit) {
    EXPECT_EQ(reader.Varint(), (uint64_t{1} << bit) - 1);
    EXPECT_EQ(reader.Varint(), uint64_t{1} << bit);
  }
  EXPECT_EQ(reader.Signed(), std::numeric_limits<int64_t>::min());
  EXPECT_EQ(reader.Signed(), -300);
  EXPECT_THROW(reader.Varint(), MalformedData);
  EXPECT_THROW(ByteReader("\x02").Varint(), MalformedData);
}

TEST(OptionTable, FallsBackFieldByField) {
  Options first;
  first.level = 3;
  Options second;
  second.level = 5;
  second.mode = Mode::kRing;
  const Options merged = WithDefaults(WithFallback(first, second));
  EXPECT_EQ(merged.level, 3);
  EXPECT_EQ(merged.mode, Mode::kRing);
  EXPECT_EQ(merged.memory_mb, 64);
  EXPECT_EQ(merged.output, "");
}

TEST(Values, TimesAndSizesAreReadAsPeopleTypeThem) {
  constexpr int64_t kSecond = 1'000'000'000;
  for (const int64_t ns :
       {int64_t{7}, int64_t{1500}, 5 * kSecond, 600 * kSecond, 7200 * kSecond, 259'200 * kSecond}) {
    EXPECT_EQ(ParseDuration(FormatDuration(ns)), ns);
  }
  EXPECT_EQ(ParseDuration("5S"), 5 * kSecond);
  EXPECT_EQ(ParseDuration(" 2 Minutes\r"), 120 * kSecond);
  EXPECT_EQ(ParseDuration("3\u00b5s"), 3000);
  EXPECT_EQ(ParseDuration("5"), std::nullopt);
  for (const char* text : {"64", "64mb", "64 MiB ", "64M", "65536k"})
    EXPECT_EQ(ParseMebibytes(text), 64) << text;
  EXPECT_EQ(ParseMebibytes("1.5G"), 1536);
  for (const char* text : {"", "mb", "1.5", "1k", "-1", "1x"})
    EXPECT_EQ(ParseMebibytes(text), std::nullopt) << text;
}

TEST(Values, APercentileIsOfTheDecimalThatWasWritten) {
  for (const uint64_t count : {100U, 1000U}) {
    MetricData data;
    data.count = count;
    for (uint64_t i = 0; i < count; ++i) data.samples.emplace_back().value = static_cast<double>(i);
    for (uint64_t mille = 0; mille < 1000; ++mille) {
      const uint64_t rank = mille * count / 1000;
      ASSERT_EQ(data.Percentile(static_cast<double>(mille) / 1000), static_cast<double>(rank))
          << mille;
    }
  }
}

}  // namespace
}  // namespace stint
