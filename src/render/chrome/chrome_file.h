#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/byte_io.h"
#include "base/os/stream_io.h"
#include "render/table/cell.h"
#include "trace/model/event.h"

namespace stint {

// The file, or the series of parts, that a Chrome trace's events go to. It begins and ends each
// one, and chooses the time that the events count from.
class ChromeFile {
 public:
  ChromeFile(ByteOutput& output, bool is_in_parts) : output_(output), part_(is_in_parts ? 1 : 0) {}
  ChromeFile(PartedOutput& output, uint64_t max_part_bytes)
      : output_(output), part_(1), split_(Split{&output, max_part_bytes}) {}
  // Continues `other`, just after a checkpoint, into another output.
  ChromeFile(const ChromeFile& other, ByteOutput& output);

  const RecordingInfo& info() const { return info_; }
  size_t unwritten_bytes() const { return text_.size(); }

  void Start(const RecordingInfo& info);
  void Checkpoint(const Tally& tally);
  void EndPart(const Tally& so_far, ByteOutput& output);
  void BeginPart();
  void Finish(const Tally& tally);

  // Names a process or a thread. Where the trace is split, each later part repeats the name.
  void PutName(std::string_view what, uint32_t pid, uint64_t tid, std::string_view name,
               const Cell& os_id = {});
  void ForgetThreadName(const std::string& place);

  // An event is Open(), any more fields, then Close(). Several that belong in one part share the
  // last one's Close().
  void Open(char phase, std::string_view name_fields, std::string_view place, int64_t time_ns);
  void PutDuration(int64_t ns);
  void Append(std::string_view text) { text_.Append(text); }
  void Close(std::string_view last_text = "}") {
    text_.Append(last_text);
    if (text_.size() >= flush_size_) Spill();
    whole_size_ = text_.size();
  }
  // Unless it has an origin already, it chooses one that is not after this time.
  void FixOrigin(int64_t time_ns);
  std::string Microseconds(int64_t time_ns) const;  // Since the origin.

 private:
  struct Split {
    PartedOutput* output;
    uint64_t max_bytes;
    uint64_t footer_bytes = 0;
    uint64_t written_bytes = 0;
    std::map<std::string, std::string> names = {};  // The events that each part restates.
  };

  void PutHeader();
  void PutOrigin();
  std::string Footer(const Tally& tally, bool has_more_parts) const;
  void Spill();
  void Flush();

  ByteOutput& output_;
  uint64_t part_;
  std::optional<Split> split_;
  RecordingInfo info_;
  Tally earlier_parts_;
  std::optional<int64_t> origin_ns_;
  ByteWriter text_;
  size_t whole_size_ = 0;  // Of the text before the event in hand.
  size_t flush_size_ = 0;
};

// The fields that put an event on a track.
std::string ChromePlace(uint32_t pid, uint64_t tid);

}  // namespace stint
