#include "render/chrome/chrome_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/arithmetic.h"
#include "base/text/units.h"
#include "render/chrome/chrome_frame.h"
#include "trace/model/chrome_names.h"

namespace stint {
namespace {

constexpr size_t kFlushBytes = size_t{256} << 10;
constexpr int64_t kHourNs = int64_t{3600} * 1'000'000'000;

constexpr size_t kMaxTimeBytes = 24;

char* PutText(char* out, std::string_view text) { return out + text.copy(out, text.size()); }

char* PutMicroseconds(char* out, int64_t ns) {
  if (ns < 0) *out++ = '-';
  const uint64_t size = ns < 0 ? 0 - static_cast<uint64_t>(ns) : static_cast<uint64_t>(ns);
  out = std::to_chars(out, out + kMaxTimeBytes, size / 1000).ptr;
  const auto fraction = static_cast<unsigned>(size % 1000);
  out[0] = '.';
  out[1] = static_cast<char>('0' + fraction / 100);
  out[2] = static_cast<char>('0' + fraction / 10 % 10);
  out[3] = static_cast<char>('0' + fraction % 10);
  return out + 4;
}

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

std::string ChromePlace(uint32_t pid, uint64_t tid) {
  return fmt::format(R"(,"pid":{},"tid":{})", pid, tid);
}

ChromeFile::ChromeFile(const ChromeFile& other, ByteOutput& output)
    : output_(output),
      part_(other.part_),
      info_(other.info_),
      earlier_parts_(other.earlier_parts_),
      origin_ns_(other.origin_ns_) {}

void ChromeFile::Start(const RecordingInfo& info) {
  info_ = info;
  if (split_) split_->footer_bytes = LongestFooter(info);
  flush_size_ = split_ ? 0 : kFlushBytes;
  PutHeader();
}

void ChromeFile::PutHeader() {
  text_.Append(ChromeHeader(info_, part_));
  if (origin_ns_) PutOrigin();
  whole_size_ = text_.size();
}

void ChromeFile::FixOrigin(int64_t time_ns) {
  if (origin_ns_) return;
  origin_ns_ = ChooseOrigin(info_, time_ns);
  PutOrigin();
}

void ChromeFile::PutOrigin() {
  text_.Append(ChromeMetadata(chrome::kOriginEvent, info_.pid, 0, [this](JsonWriter& args) {
    args.Member("clock_ns", std::to_string(*origin_ns_));
  }));
}

void ChromeFile::PutName(std::string_view what, uint32_t pid, uint64_t tid, std::string_view name,
                         const Cell& os_id) {
  std::string event = ChromeMetadata(
      what, pid, tid, [&](JsonWriter& args) { args.Member("name", name).Member("os_id", os_id); });
  Close(event);
  if (split_) split_->names[ChromePlace(pid, tid).append(what)] = std::move(event);
}

void ChromeFile::ForgetThreadName(const std::string& place) {
  if (split_) split_->names.erase(place + "thread_name");
}

void ChromeFile::Open(char phase, std::string_view name_fields, std::string_view place,
                      int64_t time_ns) {
  if (STINT_UNLIKELY(!origin_ns_)) FixOrigin(time_ns);
  constexpr size_t kOtherBytes = 20;
  char* out = text_.Reserve(name_fields.size() + place.size() + kMaxTimeBytes + kOtherBytes);
  out = PutText(out, ",\n{\"ph\":\"?\",");
  out[-3] = phase;
  out = PutText(PutText(PutText(out, name_fields), place), R"(,"ts":)");
  text_.Commit(PutMicroseconds(out, WrappingSubtract(time_ns, *origin_ns_)));
}

void ChromeFile::PutDuration(int64_t ns) {
  constexpr std::string_view kKey = R"(,"dur":)";
  text_.Commit(PutMicroseconds(PutText(text_.Reserve(kKey.size() + kMaxTimeBytes), kKey), ns));
}

std::string ChromeFile::Microseconds(int64_t time_ns) const {
  std::array<char, kMaxTimeBytes + 8> text{};
  return {text.data(), PutMicroseconds(text.data(), WrappingSubtract(time_ns, *origin_ns_))};
}

void ChromeFile::EndPart(const Tally& so_far, ByteOutput& output) {
  output.Write(Footer(so_far, /*has_more_parts=*/true));
  earlier_parts_ = so_far;
}

void ChromeFile::BeginPart() {
  ++part_;
  PutHeader();
}

void ChromeFile::Checkpoint(const Tally& tally) {
  Flush();
  Tally so_far = tally;
  so_far.cut_short = 1;
  output_.WriteProvisionalEnd(Footer(so_far, /*has_more_parts=*/false));
}

void ChromeFile::Finish(const Tally& tally) {
  text_.Append(Footer(tally, /*has_more_parts=*/false));
  Flush();
}

std::string ChromeFile::Footer(const Tally& tally, bool has_more_parts) const {
  return ChromeFooter(info_,
                      {tally, earlier_parts_, origin_ns_.value_or(info_.start_ns), has_more_parts});
}

// The event in hand goes to the next part if this one has no room for it.
void ChromeFile::Spill() {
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

void ChromeFile::Flush() {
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
