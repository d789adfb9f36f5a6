#include "analysis/ranks/job_summary.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "analysis/summary/summary_builder.h"
#include "base/arithmetic.h"
#include "base/os/stream_io.h"
#include "base/text/text.h"
#include "trace/file/file_reader.h"
#include "trace/file/file_writer.h"
#include "trace/model/communication.h"

namespace stint {
namespace {

constexpr std::array kReducedSets = {&Roll::present, &Roll::incomplete, &Roll::missing,
                                     &Roll::left_waiting, &Roll::left_working};

// A rank that dropped more than one call in this many is not compared, as it would seem to work
// less.
constexpr uint64_t kCallsForEachLoss = 1000;

// One whole recording is enough, since a rank's forked children often leave by _exit().
bool HasAllScopes(const Summary& summary) {
  const Tally& tally = summary.tally;
  if (tally.damaged_parts != 0 || tally.cut_short >= summary.recording_count) return false;
  uint64_t calls = 0;
  for (const Summary::Thread& thread : summary.threads()) {
    for (const auto& [path, index] : thread.cells) calls += summary.cell(index).stats.calls();
  }
  return tally.dropped <= calls / kCallsForEachLoss;
}

bool HasAllOps(const Summary& summary) {
  uint64_t ops = 0;
  for (const auto& [key, totals] : summary.ops()) ops += totals.durations.count();
  return HasAllScopes(summary) &&
         summary.tally.dropped_device_records + summary.tally.tracer_dropped <=
             ops / kCallsForEachLoss;
}

}  // namespace

std::vector<std::string> Roll::Notices() const {
  std::vector<std::string> notices;
  if (!missing.empty()) notices.push_back(fmt::format("Missing: {}.", missing.Text()));
  if (!damaged.empty())
    notices.push_back(fmt::format("Damaged, and left out: {}.", damaged.Text()));
  if (!incomplete.empty()) notices.push_back(fmt::format("Incomplete: {}.", incomplete.Text()));
  if (!left_waiting.empty() && !left_working.empty()) {
    notices.push_back(fmt::format("Still waiting at the end: {}. Still at work, or hung: {}.",
                                  left_waiting.Text(), left_working.Text()));
  }
  notices.insert(notices.end(), remarks.begin(), remarks.end());
  return notices;
}

JobSummary::Rank::Rank(uint32_t rank, const Summary& summary)
    : index(rank),
      host(Workload::OfHost(rank, summary, HasAllScopes(summary))),
      devices(Workload::OfDevices(rank, summary, HasAllOps(summary))) {}

void JobSummary::Add(const Rank& rank, const Summary& summary) {
  AddToTotal(summary, fmt::format("rank {}", rank.index));
  host.Merge(rank.host);
  devices.Merge(rank.devices);
  roll.present.Add(rank.index);
  if (summary.tally.incomplete()) roll.incomplete.Add(rank.index);
  if (summary.unfinished.empty()) return;
  const bool waits = std::any_of(
      summary.unfinished.begin(), summary.unfinished.end(),
      [&summary](const auto& scope) { return IsCommunication(summary.sites()[scope.site]); });
  (waits ? roll.left_waiting : roll.left_working).Add(rank.index);
}

void JobSummary::AddToTotal(const Summary& summary, const std::string& label) {
  if (summary.recording_count == 0) return;
  if (total.recording_count == 0) {
    total.info = summary.info;
    total.info.rank.reset();
    total.narrowed.asked = summary.narrowed.asked;
  }
  total.recording_count += summary.recording_count;
  // The ranks' clocks differ, so all are taken to end at 0.
  total.duration_ns = std::max(total.duration_ns, summary.duration_ns);
  total.info.start_ns = -total.duration_ns;
  total.tally.Add(summary.tally);

  thread_id_base_ = highest_thread_id_;
  AddCalls(summary, label);
  AddMoments(summary, label);
  AddNotes(summary, label);
  summary.ForEachTotal([this](const Record& record) {
    // Steps belong to their rank, and do not add up.
    const auto* const time = record.As<DeviceTime>();
    if (record.As<StepStats>() == nullptr && (time == nullptr || time->part != RunPart::kSlowStep))
      total.Add(record);
  });
  total.readings.Add(summary.readings);
}

ThreadInfo JobSummary::Renamed(ThreadInfo thread, const std::string& label) {
  if (thread.id == 0) return thread;
  thread.id += thread_id_base_;
  highest_thread_id_ = std::max(highest_thread_id_, thread.id);
  if (!label.empty()) thread.name.insert(0, label + '/');
  thread.pid = 0;  // Those of different ranks may be the same.
  return thread;
}

void JobSummary::AddCalls(const Summary& summary, const std::string& label) {
  std::vector<uint32_t> own_paths = {Summary::kRootPath};
  for (size_t i = 1; i < summary.paths().size(); ++i) {
    const Summary::Path& path = summary.paths()[i];
    if (summary.HasFoldedValue(path.group)) total.NoteFoldedValues();
    own_paths.push_back(
        total.PathFor(own_paths[path.parent], summary.LinkOf(static_cast<uint32_t>(i))));
    for (const auto& [file, line] : summary.LocationsOf(static_cast<uint32_t>(i)))
      total.AddLocation(own_paths.back(), file, line);
  }
  for (const Summary::Thread& thread : summary.threads()) {
    if (thread.cells.empty()) continue;
    const uint32_t own = threads_ == Threads::kFolded
                             ? Summary::kOtherThread
                             : total.AddThread(Renamed(thread.info, label));
    for (const auto& [path, index] : thread.cells) {
      const Summary::Cell& cell = summary.cell(index);
      if (!cell.stats.is_empty()) total.AddCalls(own, own_paths[path], cell.stats, cell.failures);
    }
    total.SetRecordedNs(own, SaturatingAdd(total.threads()[own].recorded_ns, thread.recorded_ns));
    total.EndThread(own);
  }
}

void JobSummary::AddMoments(const Summary& summary, const std::string& label) {
  const bool is_folded = threads_ == Threads::kFolded;
  const size_t max_listed = is_folded ? 32 : 65536;
  for (const Summary::Unfinished& scope : summary.unfinished) {
    if (total.unfinished.size() == max_listed) {
      ++unlisted_unfinished;
      continue;
    }
    total.unfinished.push_back({total.SiteFor(summary.sites()[scope.site]),
                                Renamed(scope.thread, label), -scope.open_ns, scope.open_ns,
                                scope.is_detached, is_folded ? Arguments() : scope.args});
  }
  if (is_folded) return;
  for (const Summary::LastCall& call : summary.last_calls) {
    if (total.last_calls.size() == max_listed) break;
    total.last_calls.push_back({total.SiteFor(summary.sites()[call.site]),
                                Renamed(call.thread, label), -call.ago_ns, call.duration_ns,
                                call.ago_ns, call.args});
  }
}

// Ranks mostly say the same, so each thing is said once, for the first that says it.
void JobSummary::AddNotes(const Summary& summary, const std::string& label) {
  constexpr size_t kMaxNotes = 20;
  if (threads_ == Threads::kFolded) return;
  for (const auto* notes : {&summary.notes, &summary.narrowed.notices}) {
    for (const std::string& note : *notes) {
      const bool is_new = std::none_of(total.notes.begin(), total.notes.end(),
                                       [&note](const auto& said) { return EndsWith(said, note); });
      if (!is_new || total.notes.size() == kMaxNotes) continue;
      total.notes.push_back(label.empty() ? note : fmt::format("First on {}: {}", label, note));
    }
  }
}

std::string JobSummary::Encode() const {
  StringOutput file;
  FileWriter writer(file);
  total.Replay(writer);

  ByteWriter out;
  out.String(file.text());
  out.Varint(total.recording_count);
  out.Varint(unlisted_unfinished);
  host.Put(out);
  devices.Put(out);
  for (const auto set : kReducedSets) (roll.*set).Put(out);
  return std::string(out.view());
}

void JobSummary::AddEncoded(std::string_view message) {
  constexpr size_t kRoomyBytes = size_t{64} << 20;  // The sender has bounded it already.
  ByteReader in(message);
  StringInput file(in.String());
  SummaryBuilder builder(kRoomyBytes);
  ReadStintFile(file, "a rank's message", builder);
  Summary summary = builder.Take();
  summary.recording_count = in.Varint();
  const uint64_t unlisted = in.Varint();
  const Workload their_host = Workload::Get(in);
  const Workload their_devices = Workload::Get(in);
  Roll their_roll;
  for (const auto set : kReducedSets) their_roll.*set = RankSet::Get(in);

  AddToTotal(summary, "");
  unlisted_unfinished += unlisted;
  host.Merge(their_host);
  devices.Merge(their_devices);
  for (const auto set : kReducedSets) (roll.*set).Merge(their_roll.*set);
}

}  // namespace stint
