#include "fuzz/uses.h"

#include <simdjson.h>

#include <array>

#include "analysis/narrowing/narrowed_summary.h"
#include "analysis/ranks/job_summary.h"
#include "analysis/summary/span_list.h"
#include "analysis/summary/summary_builder.h"
#include "analysis/timeline/timeline_joiner.h"
#include "base/text/text.h"
#include "fuzz/samples.h"
#include "fuzz/target.h"
#include "import/chrome/chrome_importer.h"
#include "render/chrome/chrome_writer.h"
#include "render/csv/event_table.h"
#include "render/diff/diff_report.h"
#include "render/html/report_html.h"
#include "render/job/job_report.h"
#include "render/perfetto/perfetto_writer.h"
#include "render/report.h"
#include "render/slowest/slowest_report.h"
#include "render/stacks/stack_exports.h"
#include "trace/file/file_reader.h"
#include "trace/file/file_writer.h"

namespace stint::fuzz {
namespace {

constexpr size_t kRoomyBytes = size_t{4} << 20;

// Reads a number as digits of mixed bases.
class Choices {
 public:
  explicit Choices(uint16_t number) : rest_(number) {}

  unsigned Below(unsigned limit) { return std::exchange(rest_, rest_ / limit) % limit; }
  bool Either() { return Below(2) == 1; }
  template <typename Enum>
  Enum UpTo(Enum last) {
    return static_cast<Enum>(Below(static_cast<unsigned>(last) + 1));
  }

 private:
  unsigned rest_;
};

ReportOptions ChooseReport(Choices& choices) {
  ReportOptions options;
  options.format = choices.UpTo(ReportFormat::kCsv);
  options.view = choices.UpTo(ReportView::kThreads);
  options.per_thread = choices.Either();
  options.detail = choices.UpTo(ReportDetail::kNone);
  options.sort = choices.UpTo(SortKey::kName);
  options.top = choices.Below(2);
  options.width = size_t{30} * choices.Below(3);
  return options;
}

void RequireReport(const std::string& text, const ReportOptions& options) {
  if (options.format == ReportFormat::kJson) return RequireJson(text);
  Require(IsValidUtf8(text), "a report is UTF-8");
  Require(text.find('\x1b') == std::string::npos, "a report cannot command a terminal");
}

uint64_t CallsIn(const Summary& summary) {
  uint64_t calls = 0;
  for (const Summary::Thread& thread : summary.threads()) {
    for (const auto& [path, index] : thread.cells) calls += summary.cell(index).stats.calls();
  }
  return calls;
}

void MakeReport(const Source& source, Choices choices) {
  const ReportOptions options = ChooseReport(choices);
  const size_t bytes = choices.Either() ? 4096 : kRoomyBytes;
  RequireReport(RenderReport(Summarize(source, bytes), options), options);
}

void MakeNarrowedReport(const Source& source, Choices choices) {
  Narrowing narrowing;
  if (choices.Either()) narrowing.from_ns = 100;
  if (choices.Either()) narrowing.to_ns = 900;
  if (choices.Either()) narrowing.steps = {choices.Below(2), 1};
  if (choices.Either()) narrowing.threads = {"m*"};
  if (choices.Either()) narrowing.names = {"*e*", "!?"};
  const ReportOptions options = ChooseReport(choices);
  const Summary summary = SummarizeNarrowed({{&source, "input"}}, narrowing, kRoomyBytes);
  RequireReport(RenderReport(summary, options), options);
}

void MakePage(const Source& source, Choices /*choices*/) { RenderHtml({{&source, "input"}}, {}); }

void ListSlowest(const Source& source, Choices choices) {
  const Narrowing all;
  SlowestCalls slowest(3, all);
  const Summary summary = SummarizeNarrowed({{&source, "input"}}, all, kRoomyBytes, &slowest);
  const ReportOptions options = ChooseReport(choices);
  RequireReport(RenderSlowest(summary, slowest, {"input"}, options), options);
}

const Summary& SampleSummary() {
  static const Summary kSummary = Summarize(*SampleRecordings().front(), kRoomyBytes);
  return kSummary;
}

void MakeDiff(const Source& source, Choices choices) {
  ReportOptions options;
  options.format = choices.UpTo(ReportFormat::kCsv);
  DiffOptions asked;
  asked.figure = choices.UpTo(DiffFigure::kP99);
  if (choices.Either()) asked.threshold = 0.05;
  asked.gates_counters = choices.Either();
  const Summary summary = Summarize(source, kRoomyBytes);
  DiffBuilder builder(asked);
  DiffReport report;
  for (const DiffBuilder::Side side : {DiffBuilder::kBefore, DiffBuilder::kAfter}) {
    for (unsigned runs = 1 + choices.Below(3); runs > 0; --runs) {
      const Summary& run = choices.Either() ? SampleSummary() : summary;
      builder.AddRun(side, run);
      report.runs[side].emplace_back("input", run);
    }
  }
  report.diff = builder.Compare();
  RequireReport(RenderDiff(report, options), options);
}

void MakeJobReport(const Source& source, Choices choices) {
  const Summary summary = Summarize(source, kRoomyBytes);
  JobSummary job(choices.UpTo(JobSummary::Threads::kFolded), kRoomyBytes);
  for (uint32_t rank = 0; rank < 3; ++rank) {
    const Summary& own = rank != 0 && choices.Either() ? SampleSummary() : summary;
    job.Add({rank, own}, own);
  }
  const ReportOptions options = ChooseReport(choices);
  RequireReport(RenderJobReport(job, options), options);
}

void ListEverySpan(const Source& source, Choices /*choices*/) {
  for (const Span& span : ListSpans(source, kRoomyBytes).host) {
    Require(IsValidUtf8(span.name), "a span's name is UTF-8");
  }
}

void RequireSameCallsFromFile(const Source& source, const Summary& direct) {
  StringOutput file;
  FileWriter writer(file);
  source.Replay(writer);
  StringInput input(file.text());
  SummaryBuilder builder(kRoomyBytes);
  Require(Attempt([&] { ReadStintFile(input, "the copy", builder); }), "a written file opens");
  const Summary copy = builder.Take();
  Require(copy.tally.damaged_parts == direct.tally.damaged_parts, "a written file is not damaged");
  Require(CallsIn(copy) == CallsIn(direct), "a written file has the same calls");
}

void WriteEventsAndRead(const Source& source, Choices /*choices*/) {
  RequireSameCallsFromFile(source, Summarize(source, kRoomyBytes));
}

void WriteSummaryAndRead(const Source& source, Choices /*choices*/) {
  const Summary summary = Summarize(source, kRoomyBytes);
  RequireSameCallsFromFile(summary, summary);
}

class TextParts final : public PartedOutput {
 public:
  void Write(std::string_view bytes) override { texts.back() += bytes; }
  void NextPart() override { texts.emplace_back(); }

  std::vector<std::string> texts = {""};
};

void ExportAndImport(const Source& source, Choices choices) {
  TextParts parts;
  ChromeWriter writer = choices.Either() ? ChromeWriter(parts, 2500) : ChromeWriter(parts);
  source.Replay(writer);
  ChromeImporter importer(/*keeps_arguments=*/true);
  for (const std::string& text : parts.texts) {
    RequireJson(text);
    StringInput input(text);
    Require(Attempt([&] { importer.Read(input, "the export"); }), "an export imports again");
  }
  Summarize(*importer.Finish(), kRoomyBytes);
}

void MergeWithItself(const Source& source, Choices /*choices*/) {
  const Summary summary = Summarize(source, kRoomyBytes);
  if (summary.info.mode == Mode::kSummary) return;
  StringOutput text;
  ChromeWriter writer(text);
  TimelineJoiner joiner(writer, summary.info);
  joiner.Add(source, "rank 0", ClockShift());
  joiner.Add(source, "rank 1", ClockShift(summary.tally.alignment));
  joiner.Finish(0);
  RequireJson(text.text());
}

template <void (*kWrite)(const Source&, ByteOutput&), bool kIsText>
void ExportWith(const Source& source, Choices /*choices*/) {
  StringOutput output;
  kWrite(source, output);
  Require(!kIsText || IsValidUtf8(output.text()), "a text export is UTF-8");
}

constexpr std::array kUses = {&MakeReport,
                              &MakeNarrowedReport,
                              &MakePage,
                              &ListSlowest,
                              &MakeDiff,
                              &MakeJobReport,
                              &ListEverySpan,
                              &WriteEventsAndRead,
                              &WriteSummaryAndRead,
                              &ExportAndImport,
                              &MergeWithItself,
                              &ExportWith<&WritePerfetto, false>,
                              &ExportWith<&WritePprof, false>,
                              &ExportWith<&WriteFoldedStacks, true>,
                              &ExportWith<&WriteEventTable, true>};

}  // namespace

std::vector<std::string> WithEveryUse(const std::vector<std::string>& inputs) {
  std::vector<std::string> seeds;
  for (const std::string& input : inputs) {
    for (size_t kind = 0; kind < kUses.size(); ++kind) {
      const auto options = static_cast<uint16_t>(seeds.size() / kUses.size());
      seeds.push_back(BytesOf(Use{static_cast<uint8_t>(kind), 0, options}) + input);
    }
  }
  return seeds;
}

void PutToUse(const Source& source, Use use) {
  Attempt([&] { kUses[use.kind % kUses.size()](source, Choices(use.options)); });
}

void RequireJson(std::string_view text) {
  static simdjson::dom::parser parser;
  Require(parser.parse(text.data(), text.size()).error() == simdjson::SUCCESS, "it is JSON");
}

}  // namespace stint::fuzz
