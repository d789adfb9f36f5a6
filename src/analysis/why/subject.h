#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>

#include "analysis/why/sampled_call.h"
#include "analysis/why/tail_rule.h"

namespace stint {

// A scope or a request whose tail is to be explained, and a sample of its calls. A slow call's
// chance of being in the sample grows with its length, so the few that cost most are always there.
class Subject {
 public:
  Subject(NameId own_name, bool is_own_request, const Histogram& durations)
      : name(own_name),
        is_request(is_own_request),
        rule(TailRule::For(durations)),
        rest_rule(TailRule::ForRest(durations, rule)) {}

  double cost_ns() const { return rule.cost_ns + rest_rule.cost_ns; }
  // The sample of the calls outside the tail, split by `rest_rule`. It is empty unless the slow
  // ones among them cost a fair part of what the tail does.
  CallSample SampleOfRest() const;

  // The call's draw, if it is to be kept. The numbers are the same in every run.
  std::optional<double> Draw(int64_t duration_ns) {
    random_ = random_ * 6364136223846793005 + 1442695040888963407;
    const double draw = static_cast<double>(static_cast<int64_t>(random_ >> 11)) * 0x1p-53;
    return draw < ChanceOf(duration_ns) ? std::optional(draw) : std::nullopt;
  }
  void Keep(SampledCall call);
  // Halves the sample, unless that would leave too little. Returns whether it did.
  bool Thin();
  size_t bytes() const { return bytes_; }

  NameId name;
  bool is_request;
  TailRule rule;
  TailRule rest_rule;
  CallSample sample;
  std::set<NameId> around;  // The scopes that its slow calls were inside.

 private:
  double ChanceOf(int64_t duration_ns) const {
    if (!rule.IsSlow(duration_ns)) return size_ / static_cast<double>(rule.calls - rule.slow_calls);
    if (static_cast<double>(rule.slow_calls) <= size_) return 1;
    return size_ * static_cast<double>(duration_ns - rule.median_ns) / rule.cost_ns;
  }

  double size_ = 2048;  // About how many slow calls it keeps, and how many others.
  uint64_t random_ = 1;
  size_t bytes_ = 0;
};

}  // namespace stint
