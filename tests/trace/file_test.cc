#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "analysis/summary/call_tree.h"
#include "analysis/summary/span_list.h"
#include "render/report.h"
#include "support/files.h"
#include "support/script.h"
#include "trace/file/block_writer.h"
#include "trace/model/record_fields.h"

namespace stint::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;
using ::testing::ThrowsMessage;

constexpr uint64_t kBlocks = 10;
constexpr uint64_t kScopesInBlock = 20;
constexpr uint64_t kScopes = 1 + kBlocks * kScopesInBlock;

// An outer scope around ten blocks, each of which has a name of its own.
std::string TenBlocks() {
  return Encode(Script([](Stage& stage) {
    stage.Begin("outer", 0);
    int64_t ns = 0;
    for (uint64_t block = 0; block < kBlocks; ++block) {
      for (uint64_t i = 0; i < kScopesInBlock; ++i, ns += 10) {
        stage.Call("block " + std::to_string(block), ns + 3, ns + 10);
      }
      stage.stream.Checkpoint({});
    }
    stage.End(ns);
  }));
}

std::vector<size_t> BlockStarts(const std::string& bytes) {
  std::vector<size_t> starts;
  for (size_t at = 0; (at = bytes.find(file::kBlockMarker, at + 1)) != std::string::npos;) {
    starts.push_back(at);
  }
  return starts;
}

uint64_t Calls(const Summary& summary) { return CallTree(summary, nullptr, {}).calls(); }

std::string AsJson(const Source& source) {
  ReportOptions options;
  options.per_thread = true;
  return RenderJson(Summarized(source), options);
}

void EveryKindOfEvent(Stage& stage) {
  stage.Begin(stage.SiteOf("run", TracerEventType::ProfileStep, EventRole::kSpecial), 0);
  stage.Begin(stage.SiteOf("mul", TracerEventType::Operator), 100);
  for (const auto& [key, value] : Arguments{{"op_type", std::string("mul")},
                                            {"input_shapes", std::string("x: [2, 3]")},
                                            {"flag", true},
                                            {"count", int64_t{-5}},
                                            {"huge", ~uint64_t{0}},
                                            {"rate", 0.25}}) {
    stage.stream.AddArgument(stage.track->open.back(), key, value);
  }
  stage.stream.sink().OnMemory(*stage.track,
                               {150, "cpu", TracerMemEventType::Allocate, 4096, 64, 64, 64});
  stage.End(400);
  stage.Begin("request", 500);
  stage.stream.Detach(*stage.track, 1, 510, 77);
  stage.Begin("first", 600);
  stage.Begin("second", 650);
  stage.stream.EndAt(*stage.track, 1, 700, Outcome::kFinished);
  stage.End(800);
  stage.Begin("mark", 850);
  stage.stream.MarkInstant(stage.track->open.back());
  stage.End(850);

  Track* const main = std::exchange(stage.track, &stage.stream.AddThread({2, 43, "worker"}));
  stage.track->adopter = main->open[0].site;
  stage.Call("task", 200, 300);
  stage.stream.EndDetached(77, 900, Outcome::kFinished);
  stage.stream.EndThread(*std::exchange(stage.track, main), 950);
  stage.End(1000);
  stage.Begin("left open", 1100);
  stage.ending.tally.dropped = 3;
  stage.ending.tally.end_ns = 1200;
}

TEST(File, KeepsEveryFigure) {
  const Script script(EveryKindOfEvent);
  EXPECT_EQ(AsJson(Bytes(Encode(script))), AsJson(script));
  EXPECT_EQ(Encode(Bytes(Encode(Bytes(Encode(script))))), Encode(Bytes(Encode(script))));
}

TEST(File, HoldsASummaryAlone) {
  Summary summary = Summarized(Script(EveryKindOfEvent));
  summary.info.mode = Mode::kSummary;
  ReportOptions options;
  options.per_thread = true;
  EXPECT_EQ(AsJson(Bytes(Encode(summary))), RenderJson(summary, options));
}

TEST(File, OpensVersionOne) {
  const Bytes events(ReadFile(STINT_TEST_DATA "/version-1-events.stint"));
  EXPECT_EQ(AsJson(events), AsJson(Script(EveryKindOfEvent)));
  const std::vector<Span> spans = ListSpans(events, 0).host;
  ASSERT_EQ(spans.size(), 8U);
  EXPECT_EQ(spans[1].name, "mul");
  EXPECT_EQ(spans[1].cpu_ns, 300);
  EXPECT_EQ(spans[1].args.at("count"), ArgValue(int64_t{-5}));
  EXPECT_EQ(spans[1].args.at("huge"), ArgValue(~uint64_t{0}));
  EXPECT_EQ(spans[1].args.at("rate"), ArgValue(0.25));

  EXPECT_EQ(AsJson(Bytes(ReadFile(STINT_TEST_DATA "/version-1-summary.stint"))),
            AsJson(Summarized(Script(EveryKindOfEvent))));
}

TEST(File, LosesTheScopesThatItCannotVouchForAfterAGap) {
  std::string bytes = Encode(Script([](Stage& stage) {
    for (int64_t ns = 0; ns < 70; ++ns) stage.Begin("deep", ns);
    stage.stream.Checkpoint({});
    stage.End(100);
    stage.Begin("replacement", 110);
    stage.stream.Checkpoint({});
    for (int64_t ns = 200; ns < 270; ++ns) stage.End(ns);
  }));
  bytes[BlockStarts(bytes).at(3) - 1] ^= 1;
  const Summary summary = Summarized(Bytes(bytes));
  EXPECT_EQ(summary.tally.damaged_parts, 1U);
  EXPECT_EQ(Calls(summary), file::kMaxRestatedScopes);
}

TEST(File, GivesEveryWholeBlockWhereverItIsCut) {
  const std::string bytes = TenBlocks();
  const std::vector<size_t> starts = BlockStarts(bytes);
  ASSERT_EQ(starts.size(), kBlocks + 2);
  for (size_t size = starts[1]; size < bytes.size(); ++size) {
    const Summary summary = Summarized(Bytes(bytes.substr(0, size)));
    const auto whole = static_cast<uint64_t>(std::upper_bound(starts.begin(), starts.end(), size) -
                                             starts.begin() - 2);
    ASSERT_EQ(Calls(summary), whole * kScopesInBlock) << size;
    ASSERT_EQ(summary.tally.cut_short, 1U);
    ASSERT_EQ(summary.tally.dropped, whole == 0 ? 0U : 1U);  // The outer scope has lost its end.
    ASSERT_TRUE(summary.unfinished.empty());
  }
}

TEST(File, LosesOnlyTheDamagedBlockAndCountsItsScopes) {
  const std::string bytes = TenBlocks();
  const std::vector<size_t> starts = BlockStarts(bytes);
  for (size_t at = starts[1]; at < starts.back(); ++at) {
    std::string damaged = bytes;
    damaged[at] = static_cast<char>(~damaged[at]);
    const Summary summary = Summarized(Bytes(damaged));
    if (!summary.tally.incomplete()) {  // Another way to compress the same bytes.
      ASSERT_EQ(Encode(Bytes(damaged)), Encode(Bytes(bytes)));
      continue;
    }
    ASSERT_EQ(summary.tally.damaged_parts, 1U) << at;
    ASSERT_EQ(summary.tally.dropped, kScopesInBlock);
    ASSERT_EQ(Calls(summary), kScopes - kScopesInBlock);
    const Row outer = CallTree(summary, nullptr, {}).TreeRows().rows.front();
    ASSERT_EQ(outer.name, "outer");
    ASSERT_EQ(outer.total_ns, 2000);
  }
}

TEST(File, AScopeKeepsItsDurationWhenAnOlderOneEndsInALostBlock) {
  std::string bytes = Encode(Script([](Stage& stage) {
    stage.Begin("older", 0);
    stage.Begin("newer", 10);
    stage.Call("inner", 20, 30);
    stage.stream.Checkpoint({});
    stage.stream.EndAt(*stage.track, 0, 40, Outcome::kFinished);
    stage.stream.Checkpoint({});
    stage.Call("inner", 50, 60);
    stage.stream.Checkpoint({});
    stage.End(5010);
  }));
  bytes[BlockStarts(bytes)[2]] = 'x';
  const Summary summary = Summarized(Bytes(bytes));
  const Row newer = CallTree(summary, nullptr, {}).FlatRows().rows.front();
  EXPECT_EQ(newer.name, "newer");
  EXPECT_EQ(newer.total_ns, 5000);
  EXPECT_EQ(Calls(summary) + summary.tally.dropped, 4U);
}

TEST(File, HoldsTheUnfinishedScopesOfAnyNumberOfThreads) {
  const Summary summary = Summarized(Script([](Stage& stage) {
    stage.stream.SetMaxDetached(100'000);
    for (uint64_t id = 2; id < 70'002; ++id) {
      Track& track = stage.stream.AddThread({id, 0, "thread"});
      stage.stream.Begin(track, stage.SiteOf("left open"), 0, id);
      stage.stream.EndThread(track, 1);
    }
  }));
  const Summary loaded = Summarized(Bytes(Encode(summary)));
  EXPECT_EQ(loaded.unfinished.size(), 70'000U);
  EXPECT_FALSE(loaded.tally.incomplete());
}

TEST(File, SurvivesADamagedHeaderAndRepeatedBlocks) {
  const std::string bytes = TenBlocks();
  for (const std::string& odd :
       {std::string(16, 'x') + bytes.substr(16), bytes + bytes, bytes + "junk"}) {
    const Summary summary = Summarized(Bytes(odd));
    EXPECT_EQ(Calls(summary), kScopes);
    EXPECT_EQ(summary.tally.damaged_parts, 1U);
  }
}

TEST(File, RefusesWhatItCannotRead) {
  const auto refuses = [](const std::string& bytes, const std::string& why) {
    EXPECT_THAT([&] { Summarized(Bytes(bytes)); }, ThrowsMessage<Failure>(HasSubstr(why)));
  };
  const std::string bytes = TenBlocks();
  refuses("", "the file is empty");
  refuses(R"({"traceEvents": []})", "the file is not a .stint file");
  refuses(bytes.substr(0, 10), "cut off inside its header");
  refuses(bytes.substr(0, 30), "has no whole block");
  refuses(bytes.substr(0, 8) + std::string("\x03\0\0\0\xFC\xFF\xFF\xFF", 8) + bytes.substr(16),
          "format version 3, and this Stint reads up to version 2");
}

std::string FileOfOneBlock(std::string_view header, std::string_view ops, std::string_view times) {
  ByteWriter start;
  start.Append(header);
  start.Varint(ops.size());
  StringOutput output;
  BlockWriter blocks(output);
  blocks.WriteFileHeader();
  blocks.WriteBlock(start.view(), ops, times);
  return output.text();
}

// Blocks that pass their checksum and hold nonsense.
TEST(File, ComesToNoHarmFromMalformedOps) {
  std::mt19937 random(7);
  uint64_t refused = 0;
  for (int round = 0; round < 2000; ++round) {
    ByteWriter ops;
    for (const unsigned site : {1U, 1U, 0U, 2U, 7U, 0U}) ops.Varint(site);
    for (const unsigned thread : {1U, 26U, 1U, 5U, 0U, 1U, 1U, 0U, 0U}) ops.Varint(thread);
    ByteWriter times;
    for (int i = 0; i < 60; ++i) {
      ops.Varint(random() % 2 == 0   ? uint64_t{file::kFirstBegin}
                 : random() % 4 == 0 ? random() % 3 * (random() % 14)
                                     : random() % 2);
      times.Varint(uint64_t{random()} << random() % 40);
    }
    ByteWriter header;
    file::Put(header, file::BlockHeader{});
    const Summary summary =
        Summarized(Bytes(FileOfOneBlock(header.view(), ops.view(), times.view())));
    refused += summary.tally.damaged_parts;
    ASSERT_THAT(RenderText(summary, {}), HasSubstr("Incomplete"));
  }
  EXPECT_GT(refused, 1000U);
}

// Two nested scopes, an argument and a kernel. With `is_newer`, as a later Stint might write them.
std::string SmallFile(bool is_newer) {
  BlockEncoder block;
  const auto end_record = [&](uint64_t kind) {
    if (is_newer) {
      block.Text("a field that was added");
      block.ThreadTime(123'456);
    }
    block.EndRecord(kind);
    if (is_newer && kind == file::kThread) {
      block.Text(std::string(300, 'x'));
      block.ThreadTime(-5);
      block.ThreadTime(1'000'000);
      block.EndRecord(100);
      block.EndRecord(100'000);
    }
  };
  const Site outer{"outer", {}, {}, 1};
  const Site inner{"inner", {}, {}, 2};
  for (const int number : {0, 1, 42}) block.Count(number);
  block.Text("main");
  block.Count(0);
  block.MoveClock(0);
  end_record(file::kThread);
  block.PutEdges({{&outer, 10, 0, 0, Edge::kBegin}, {&inner, 50, 30, 30, Edge::kLeaf}});
  for (const int type : {1, 99}) {
    if (type == 99 && !is_newer) continue;
    block.Count(0);
    block.Text("type " + std::to_string(type));
    block.Count(type);
    block.Signed(7);
    end_record(file::kArgument);
  }
  for (const int kind : {99, 0}) {
    if (kind == 99 && !is_newer) continue;
    const OpRecord op{
        {static_cast<DeviceOpKind>(kind), 7, 60 + kind, 200, 5, 0, 0, {}}, &inner, &outer};
    VisitFields(block, op);
    end_record(file::kDeviceOp);
  }
  block.PutEdges({{&outer, 100, 90, 60, Edge::kEnd}});

  // The header: the last block, of process 42 and with two scopes.
  ByteWriter fields;
  for (const unsigned number : {0U, is_newer ? 1U + (1U << 20) : 1U, 1U, 42U})
    fields.Varint(number);
  for (int i = 0; i < 7; ++i) fields.Varint(0);
  fields.Signed(200);
  const size_t counters = is_newer ? kTallyCounters.size() + 2 : 0;
  fields.Varint(counters);
  for (size_t i = 0; i < counters; ++i) fields.Varint(i + 1 == counters ? 9 : 0);
  fields.Varint(2);
  if (is_newer) fields.String("a field that was added");
  ByteWriter header;
  header.String(fields.view());
  return FileOfOneBlock(header.view(), block.ops(), block.times());
}

TEST(File, GivesTheSameReportAndANoticeWhereANewerStintAddedToIt) {
  Summary newer = Summarized(Bytes(SmallFile(/*is_newer=*/true)));
  EXPECT_FALSE(newer.tally.incomplete());
  // Two records, a type of argument, a kind of operation and a counter.
  EXPECT_THAT(RenderText(newer, {}), HasSubstr("Skipped 5 records that this version of Stint"));
  newer.tally.unknown_records = 0;
  EXPECT_EQ(RenderJson(newer, {}), RenderJson(Summarized(Bytes(SmallFile(false))), {}));

  const SpanLists spans = ListSpans(Bytes(SmallFile(/*is_newer=*/true)), 0);
  ASSERT_EQ(spans.host.size(), 2U);
  EXPECT_EQ(spans.host[0].cpu_ns, 90);
  EXPECT_THAT(spans.host[0].args, ElementsAre(Pair("type 1", ArgValue(int64_t{7}))));
  EXPECT_EQ(spans.host[1].begin_ns, 20);
  ASSERT_EQ(spans.device.size(), 1U);
  EXPECT_EQ(spans.device[0].begin_ns, 60);
  EXPECT_EQ(spans.device[0].correlation, 5U);
}

TEST(File, KeepsTheFailuresOfASummary) {
  const Summary summary = Summarized(Script([](Stage& stage) {
    stage.Begin(stage.SiteOf("fold", TracerEventType::Pass), 0);
    stage.stream.AddArgument(stage.track->open.back(), std::string(kFailedKey), true);
    stage.End(10);
  }));
  const Summary loaded = Summarized(Bytes(Encode(summary)));
  EXPECT_EQ(loaded.cell(loaded.threads().at(1).cells.begin()->second).failures, 1U);
}

}  // namespace
}  // namespace stint::test
