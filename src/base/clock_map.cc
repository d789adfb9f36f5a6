#include "base/clock_map.h"

#include <algorithm>
#include <limits>

#include "base/clock.h"

namespace stint {

Anchor TakeAnchor() {
  // Reads the counter on both sides of the clock, a few times. The quickest try was not
  // interrupted.
  Anchor best{};
  uint64_t best_width = std::numeric_limits<uint64_t>::max();
  for (int attempt = 0; attempt < 4; ++attempt) {
    const uint64_t before = detail::ReadCycleCounter();
    const int64_t ns = MonotonicNs();
    const uint64_t width = detail::ReadCycleCounter() - before;
    if (width <= best_width) {
      best_width = width;
      best = {before + width / 2, ns};
    }
  }
  return best;
}

ClockMap::ClockMap(AnchorFunction take_anchor) : take_anchor_(take_anchor) { AddAnchor(); }

std::optional<ClockMap> ClockMap::Extrapolating(const std::vector<Anchor>& anchors) {
  constexpr int64_t kFarNs = int64_t{1} << 58;  // Nine years.
  ClockMap map(nullptr);
  std::vector<Anchor>& kept = map.anchors_;
  for (const Anchor& anchor : anchors) {
    if (anchor.ns < 0 || anchor.ns > 8 * kFarNs) continue;
    if (kept.empty() || (anchor.ticks > kept.back().ticks && anchor.ns > kept.back().ns)) {
      kept.push_back(anchor);
    }
  }
  if (kept.size() < 2) return std::nullopt;
  const Anchor last = kept.back();
  const __uint128_t far_ticks = last.ticks + __uint128_t{last.ticks - kept.front().ticks} * kFarNs /
                                                 static_cast<uint64_t>(last.ns - kept.front().ns);
  if (far_ticks == last.ticks || far_ticks >> 64 != 0) return std::nullopt;
  kept.push_back({static_cast<uint64_t>(far_ticks), last.ns + kFarNs});
  return map;
}

void ClockMap::AddAnchor() {
  if (take_anchor_ == nullptr) return;
  const Anchor anchor = take_anchor_();
  if (!anchors_.empty() &&
      (anchor.ticks <= anchors_.back().ticks || anchor.ns <= anchors_.back().ns)) {
    constexpr int64_t kBeyondSkewNs = 1'000'000;
    stepped_back_ |= anchor.ns - anchors_.back().ns > kBeyondSkewNs;
    return;
  }
  if (anchors_.size() == kMaxAnchors) {
    // Thin the older half: recent times, which most events have, stay the most exact.
    size_t kept = 0;
    for (size_t i = 0; i < kMaxAnchors; ++i) {
      if (i % 2 == 0 || i >= kMaxAnchors / 2) anchors_[kept++] = anchors_[i];
    }
    anchors_.resize(kept);
  }
  anchors_.push_back(anchor);
}

ClockMap ClockMap::Frozen() {
  AddAnchor();
  ClockMap copy = *this;
  copy.take_anchor_ = nullptr;
  return copy;
}

ClockMap::Segment ClockMap::SegmentAt(uint64_t ticks) {
  if (anchors_.empty()) {
    return {ticks, uint64_t{1} << 62, static_cast<int64_t>(ticks), 1, 0};
  }
  if (ticks >= anchors_.back().ticks) AddAnchor();

  const auto next =
      std::upper_bound(anchors_.begin(), anchors_.end(), ticks,
                       [](uint64_t time, const Anchor& anchor) { return time < anchor.ticks; });
  // Only skew between cores can put a time outside the anchors. It gets the nearest anchor's time.
  if (next == anchors_.begin()) return {ticks, 1, next->ns, 0, 0};
  const Anchor& previous = *(next - 1);
  if (next == anchors_.end()) return {ticks, 1, previous.ns, 0, 0};

  const uint64_t length = next->ticks - previous.ticks;
  const __uint128_t rise = static_cast<__uint128_t>(next->ns - previous.ns) << 64;
  // Rounded up, so that a time that is a whole number of nanoseconds converts to it.
  const __uint128_t slope = (rise + length - 1) / length;
  return {previous.ticks, length, previous.ns, static_cast<uint64_t>(slope >> 64),
          static_cast<uint64_t>(slope)};
}

}  // namespace stint
