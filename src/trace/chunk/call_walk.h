#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "base/clock_map.h"
#include "trace/chunk/chunk_records.h"
#include "trace/model/event.h"

namespace stint {

// An entry of the log's name table, once a decoder has met it. For a list of keys, `name` and
// `file` are the two texts of ForEachKey().
struct LogSite : Site {
  bool is_keys = false;
  bool is_read = false;  // Whether the sink wants any of those keys.
};

// No entry of the name table is shorter than two units.
inline size_t SlotOf(NameRef ref) { return ref / 2; }
using LogSites = detail::ListView<const LogSite*>;  // By slot. Null for those not met yet.

// Takes a stretch of one thread's records straight to a sink's own loop, which saves making edges
// and going through them again. The stretch has only begins, ends, values and instants, and ends no
// scope that it has not begun. Its loop makes no call, and stops at whatever would need one.
class CallWalk {
 public:
  static constexpr size_t kMaxDepth = 40;

  struct Call {
    const char* record;        // Its begin.
    const char* later_values;  // Values that do not follow that at once, or null.
    int64_t begin_ns;
    int64_t children_ns;
  };

  // The first record must be a begin.
  // NOLINTNEXTLINE(clang-analyzer-optin.cplusplus.UninitializedObject): the calls, until they
  // begin.
  CallWalk(chunk::Records records, uint64_t window, const ClockMap::Segment& segment,
           LogSites sites, int64_t now_ns)
      : records_(records),
        segment_(segment),
        sites_(sites),
        now_ns_(now_ns),
        ticks_(records.begin().ticks) {
    segment_.ticks -= window;
    calls_[0].children_ns = 0;
    if (segment_.Covers(ticks_) && segment_.ToNs(ticks_) >= now_ns) {
      ticks_limit_ = ticks_ + std::min(segment_.length - (ticks_ - segment_.ticks),
                                       detail::kMaxWindowTicks + 1 - ticks_);
    }
  }

  // It goes on from where it had stopped. The taker has these, and may refuse each that has a
  // result:
  //   bool Begin(size_t slot, int64_t time_ns);
  //   bool Values(size_t keys_slot, size_t count, std::string_view values);
  //   bool Leaf(int64_t time_ns, int64_t duration_ns);  // What has just begun ends,
  //   void Enter();                                     // or else stays open.
  //   bool Instant();
  //   bool End(int64_t time_ns, int64_t duration_ns, int64_t self_ns);
  template <typename Taker>
  STINT_INLINE void Run(Taker& taker) {
    chunk::Records records = records_;
    Call* top = &calls_[depth_];
    uint64_t last = ticks_;
    const auto take_values = [&]() __attribute__((always_inline)) {
      const chunk::Values values = records.values();
      return STINT_LIKELY(
          taker.Values(SlotOf(values.keys()), values.count(), records.ValuesText()));
    };
    while (!records.empty()) {
      if (const uint64_t end = records.end().ticks; end < ticks_limit_) {
        if (STINT_UNLIKELY(top == calls_.data())) break;
        if (STINT_UNLIKELY(end < last)) break;
        const int64_t time_ns = segment_.ToNs(end);
        const int64_t duration_ns = WrappingSubtract(time_ns, top->begin_ns);
        const int64_t self_ns = WrappingSubtract(duration_ns, top->children_ns);
        if (STINT_UNLIKELY(!taker.End(time_ns, duration_ns, self_ns))) break;
        --top;
        top->children_ns = WrappingAdd(top->children_ns, duration_ns);
        last = end;
        records.Skip(detail::kEndBytes);
      } else if (STINT_LIKELY(records.AtBegin())) {
        records.Prefetch();
        const char* const record = records.next();
        const chunk::Begin begin = records.begin();
        if (STINT_UNLIKELY(begin.ticks < last)) break;
        if (STINT_UNLIKELY(begin.ticks >= ticks_limit_)) break;
        if (STINT_UNLIKELY(top == &calls_.back())) break;
        const int64_t begin_ns = segment_.ToNs(begin.ticks);
        if (STINT_UNLIKELY(!taker.Begin(SlotOf(begin.name), begin_ns))) break;
        last = begin.ticks;
        records.Skip(detail::kBeginBytes);
        if (STINT_LIKELY(!records.empty()) && records.AtValues() && take_values())
          records.SkipLong();
        if (STINT_LIKELY(!records.empty()) && records.end().ticks < ticks_limit_) {
          const uint64_t leaf_end = records.end().ticks;
          const int64_t end_ns = segment_.ToNs(leaf_end);
          const int64_t duration_ns = WrappingSubtract(end_ns, begin_ns);
          if (STINT_LIKELY(leaf_end >= last) && STINT_LIKELY(taker.Leaf(end_ns, duration_ns))) {
            top->children_ns = WrappingAdd(top->children_ns, duration_ns);
            last = leaf_end;
            records.Skip(detail::kEndBytes);
            continue;
          }
        }
        taker.Enter();
        *++top = {record, nullptr, begin_ns, 0};
      } else if (top == calls_.data()) {
        break;
      } else if (records.AtValues()) {
        if (STINT_UNLIKELY(top->later_values != nullptr) || !take_values()) break;
        if (records.next() != top->record + detail::kBeginBytes) top->later_values = records.next();
        records.SkipLong();
      } else {
        if (!records.AtInstantEnd() || !taker.Instant()) break;
        records.SkipLong();
      }
    }
    if (records.next() != records_.next()) now_ns_ = segment_.ToNs(ticks_ = last);
    records_ = records;
    depth_ = static_cast<size_t>(top - calls_.data());
  }

  // Null if the decoder has yet to meet it.
  const LogSite* SiteAt(size_t slot) const {
    return STINT_LIKELY(slot < sites_.size()) ? sites_.begin()[slot] : nullptr;
  }
  const chunk::Records& rest() const { return records_; }
  int64_t now_ns() const { return now_ns_; }
  // The calls that it leaves open count from 1. Call 0 is the one around the stretch, and has only
  // its children's time.
  size_t depth() const { return depth_; }
  const Call& call(size_t index) const { return calls_[index]; }

 private:
  chunk::Records records_;
  ClockMap::Segment segment_;  // For ticks in the window.
  LogSites sites_;
  int64_t now_ns_;
  uint64_t ticks_;            // Of the latest record.
  uint64_t ticks_limit_ = 0;  // Where the segment or the window ends.
  size_t depth_ = 0;
  std::array<Call, kMaxDepth + 1> calls_;
};

}  // namespace stint
