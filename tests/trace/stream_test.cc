// What the stream makes of lost scopes, and the decoder of the recorder's records.

#include <gtest/gtest.h>

#include "analysis/summary/call_tree.h"
#include "support/script.h"
#include "trace/chunk/chunk_decoder.h"
#include "trace/file/file_reader.h"
#include "trace/file/file_writer.h"

namespace stint::test {
namespace {

Row FirstRowOf(const Summary& summary) {
  return CallTree(summary, nullptr, {}).FlatRows().rows.at(0);
}

TEST(Streams, GiveTheTimeOfALostScopeToItsParent) {
  const Summary summary = Summarized(Script([](Stage& stage) {
    stage.Begin("outer", 0);
    stage.Begin("lost", 10);
    stage.stream.EndAt(*stage.track, 1, 40, Outcome::kLost);
    stage.End(100);
  }));
  EXPECT_EQ(FirstRowOf(summary).self_ns, 100);
  EXPECT_EQ(summary.tally.dropped, 1U);
}

TEST(Streams, DoNotCallADetachedScopeUnfinishedIfItsEndMayBeLost) {
  const Summary summary = Summarized(Script([](Stage& stage) {
    for (const int64_t ns : {50, 51}) {
      stage.Begin("detached", ns);
      stage.stream.Detach(*stage.track, 0, ns, static_cast<uint64_t>(ns));
    }
    stage.ending.detached_ends_lost_until = 50;
  }));
  EXPECT_EQ(summary.tally.dropped, 1U);
  ASSERT_EQ(summary.unfinished.size(), 1U);
  EXPECT_EQ(summary.unfinished[0].begin_ns, 51);
}

TEST(ChunkDecoders, FollowTheClockWhereItsRateChangesInsideACall) {
  NameTable names(size_t{1} << 16);
  const uint32_t begin = detail::kBeginTag + names.Intern("loop", 0);
  std::vector<uint32_t> words(chunk::BytesOf<chunk::Thread>() / 4);
  chunk::Put(chunk::Thread{1, 42}, 0, reinterpret_cast<char*>(words.data()));
  words.insert(words.end(), {begin, 10, 20, begin, 30, 40, begin, 90, 110, begin, 120, 130});
  ClockMap clock = ClockMap::Extrapolating({{0, 0}, {100, 100}, {200, 1100}}).value();
  SummaryBuilder builder(size_t{1} << 20);
  Stream stream(builder, {}, 1);
  ChunkDecoder decoder(names.entries(), clock, stream);
  decoder.Decode(1, 8,
                 {reinterpret_cast<const char*>(words.data()), words.size() * sizeof words[0]});
  stream.Finish({});
  EXPECT_EQ(FirstRowOf(builder.Take()).sum_ns, 10 + 10 + 110 + 100);
}

TEST(ChunkDecoders, GiveAFileWhatAnotherThreadHasPackedAhead) {
  NameTable names(size_t{1} << 16);
  const uint32_t begin = detail::kBeginTag + names.Intern("loop", 0);
  std::vector<uint32_t> words(chunk::BytesOf<chunk::Thread>() / 4);
  chunk::Put(chunk::Thread{1, 42}, 0, reinterpret_cast<char*>(words.data()));
  words.insert(words.end(), {begin, 0, 1, begin, 2, 3});  // The second gives the name its code.
  std::vector<uint32_t> more;
  for (uint32_t call = 1; call <= 100; ++call)
    more.insert(more.end(), {begin, 10 * call, 10 * call + 1});
  more.insert(more.end(), {begin, 2000});
  const auto bytes = [](const std::vector<uint32_t>& all) {
    return std::string_view(reinterpret_cast<const char*>(all.data()), all.size() * sizeof all[0]);
  };
  StringOutput file;
  FileWriter writer(file);
  Stream stream(writer, {}, 1);
  ClockMap clock(nullptr);
  ChunkDecoder decoder(names.entries(), clock, stream);
  decoder.Decode(1, 8, bytes(words));

  // A clock of its own shows whose packing is used.
  PackingTables tables{decoder.segment(), writer.site_codes()};
  tables.segment.slope_whole = 3;
  const std::vector<PackedCalls> stretches = PackChunk(bytes(more), tables);
  writer.SetPackedAhead(&stretches);
  decoder.Decode(1, 8 + bytes(words).size(), bytes(more));
  stream.Finish({});

  SummaryBuilder builder(size_t{1} << 20);
  StringInput input(file.text());
  ReadStintFile(input, "", builder);
  const Summary summary = builder.Take();
  EXPECT_EQ(FirstRowOf(summary).sum_ns, 2 + 100 * 3);
  ASSERT_EQ(summary.unfinished.size(), 1U);
  EXPECT_EQ(summary.unfinished[0].begin_ns, 6000);
}

}  // namespace
}  // namespace stint::test
