// How the ChromeWriter begins, ends and splits its files.

#include <fmt/core.h>

#include <algorithm>

#include "base/arithmetic.h"
#include "base/text/units.h"
#include "render/chrome/chrome_frame.h"
#include "render/chrome/chrome_writer.h"
#include "trace/model/chrome_names.h"

namespace stint {
namespace {

constexpr size_t kFlushBytes = size_t{256} << 10;
constexpr int64_t kHourNs = int64_t{3600} * 1'000'000'000;

// Viewers read times as doubles, which keep nanoseconds for only about 100 days.
int64_t ChooseOrigin(const RecordingInfo& info, int64_t first_event_ns) {
  // A device's clock may be a little early, and viewers drop what comes before 0.
  constexpr int64_t kDeviceLeadNs = 1'000'000;
  const int64_t start_ns = WrappingSubtract(info.start_ns, info.traces_devices ? kDeviceLeadNs : 0);
  const int64_t lead = WrappingSubtract(first_event_ns, start_ns);
  if (lead < 0) return first_event_ns;
  return lead <= 24 * kHourNs ? start_ns : WrappingSubtract(first_event_ns, 24 * kHourNs);
}

size_t LongestFooter(const RecordingInfo& info) {
  constexpr int64_t kLongest = std::numeric_limits<int64_t>::min();
  ChromeEnding ending{{}, {}, kLongest, true};
  for (const auto counter : kTallyCounters) ending.tally.*counter = ~uint64_t{0};
  ending.tally.end_ns = kLongest;
  ending.tally.alignment = {~uint64_t{0}, {kLongest, kLongest}, {kLongest, kLongest}, kLongest};
  constexpr size_t kTwoWallTimes = 40;
  return ChromeFooter(info, ending).size() + kTwoWallTimes;
}

}  // namespace

ChromeWriter::ChromeWriter(const ChromeWriter& other, ByteOutput& output)
    : output_(output),
      part_(other.part_),
      info_(other.info_),
      earlier_parts_(other.earlier_parts_),
      own_place_(other.own_place_),
      origin_ns_(other.origin_ns_),
      async_count_(other.async_count_),
      tracks_(other.tracks_),
      detached_(other.detached_) {}

void ChromeWriter::OnStart(const RecordingInfo& info) {
  if (info.mode == Mode::kSummary) {
    throw Failure("a summary has no events to put on a timeline: record in trace or ring mode");
  }
  info_ = info;
  own_place_ = ChromePlace(info.pid, 0);
  if (split_) split_->footer_bytes = LongestFooter(info);
  flush_size_ = split_ ? 0 : kFlushBytes;
  PutHeader();
}

void ChromeWriter::PutHeader() {
  text_.Append(ChromeHeader(info_, part_));
  if (origin_ns_) PutOrigin();
  whole_size_ = text_.size();
}

void ChromeWriter::FixOrigin(int64_t first_ns) {
  origin_ns_ = ChooseOrigin(info_, first_ns);
  PutOrigin();
}

void ChromeWriter::PutOrigin() {
  text_.Append(ChromeMetadata(chrome::kOriginEvent, info_.pid, 0, [this](JsonWriter& args) {
    args.Member("clock_ns", std::to_string(*origin_ns_));
  }));
}

void ChromeWriter::PutName(std::string_view what, uint32_t pid, uint64_t tid, std::string_view name,
                           const Cell& os_id) {
  std::string event = ChromeMetadata(
      what, pid, tid, [&](JsonWriter& args) { args.Member("name", name).Member("os_id", os_id); });
  text_.Append(event);
  EndEvent();
  if (split_) split_->names[ChromePlace(pid, tid).append(what)] = std::move(event);
}

void ChromeWriter::Put(const ProcessInfo& process) {
  PutName("process_name", process.pid, 0, process.name);
}

void ChromeWriter::NameThread(const ThreadInfo& thread) {
  callers_.Add(thread);
  PutName("thread_name", PidOf(thread), thread.id, thread.name, ToCell(thread.os_id));
}

void ChromeWriter::OnThread(const Track& track) {
  tracks_[track].place = ChromePlace(PidOf(track.thread), track.thread.id);
  NameThread(track.thread);
}

void ChromeWriter::OnThreadEnd(const Track& track) {
  if (split_) split_->names.erase(tracks_[track].place + "thread_name");
  tracks_[track] = {};
  callers_.End(track.thread);
}

// A scope is written when it ends, so those that are open belong to a later part alone.
void ChromeWriter::EndPart(Stream& stream, const Ending& ending, ByteOutput& output) {
  stream.Checkpoint(ending.tally);
  const Tally so_far = stream.WithOwnLosses(ending.tally);
  output.Write(Footer(so_far, /*has_more_parts=*/true));
  earlier_parts_ = so_far;
}

void ChromeWriter::BeginPart(const Stream& stream) {
  ++part_;
  stream_tracks_ = {};
  PutHeader();
  stream.ForEachTrack([this](const Track& track) { NameThread(track.thread); });
}

void ChromeWriter::OnCheckpoint(const Tally& tally) {
  Flush();
  Tally so_far = tally;
  so_far.cut_short = 1;
  output_.WriteProvisionalEnd(Footer(so_far, /*has_more_parts=*/false));
}

void ChromeWriter::OnFinish(const Tally& tally) {
  // A ring may have overwritten the last point of a counter that has not changed since.
  for (const auto& [name, value] : last_values_) {
    Put(Point{name, tally.end_ns, false, static_cast<uint64_t>(value)});
  }
  text_.Append(Footer(tally, /*has_more_parts=*/false));
  Flush();
}

std::string ChromeWriter::Footer(const Tally& tally, bool has_more_parts) const {
  return ChromeFooter(info_,
                      {tally, earlier_parts_, origin_ns_.value_or(info_.start_ns), has_more_parts});
}

// The event in hand goes to the next part if this one has no room for it.
void ChromeWriter::Spill() {
  const auto fits = [this] {
    return split_->written_bytes + text_.size() + split_->footer_bytes <= split_->max_bytes;
  };
  if (split_ && !fits()) {
    const std::string event(text_.view().substr(whole_size_));
    Tally unknown;
    unknown.end_ns = info_.start_ns;
    output_.Write(text_.view().substr(0, whole_size_));
    output_.Write(Footer(unknown, /*has_more_parts=*/true));
    split_->output->NextPart();
    split_->written_bytes = 0;
    ++part_;
    text_.Clear();
    PutHeader();
    for (const auto& [place, name] : split_->names) text_.Append(name);
    text_.Append(event);
    if (!fits()) {
      throw Failure(
          fmt::format("a part of {} is too small: one event, with the names of threads, needs {}",
                      FormatBytes(static_cast<int64_t>(split_->max_bytes)),
                      FormatBytes(static_cast<int64_t>(text_.size() + split_->footer_bytes))));
    }
  }
  Flush();
}

void ChromeWriter::Flush() {
  if (text_.size() != 0) output_.Write(text_.view());
  flush_size_ = kFlushBytes;
  if (split_) {
    split_->written_bytes += text_.size();
    const uint64_t taken =
        std::min(split_->written_bytes + split_->footer_bytes, split_->max_bytes);
    flush_size_ = std::min<uint64_t>(kFlushBytes, split_->max_bytes - taken + 1);
  }
  text_.Clear();
  whole_size_ = 0;
}

}  // namespace stint
