#include "analysis/why/subject.h"

#include <algorithm>
#include <utility>

namespace stint {

void Subject::Keep(SampledCall call) {
  const int64_t ns = call.example.duration_ns;
  call.weight = 1 / std::min(1.0, ChanceOf(ns));
  bytes_ += sizeof call + call.bytes();
  (rule.IsSlow(ns) ? sample.slow : sample.others).push_back(std::move(call));
}

CallSample Subject::SampleOfRest() const {
  CallSample rest;
  if (rest_rule.cost_ns <= rule.cost_ns / 10) return rest;
  for (const SampledCall& call : sample.others)
    (rest_rule.IsSlow(call.example.duration_ns) ? rest.slow : rest.others).push_back(call);
  return rest;
}

bool Subject::Thin() {
  constexpr double kLeastSize = 16;
  if (size_ <= kLeastSize) return false;
  size_ /= 2;
  bytes_ = 0;
  CallSample before = std::exchange(sample, {});
  for (std::vector<SampledCall>* const calls : {&before.slow, &before.others}) {
    for (SampledCall& call : *calls) {
      if (call.draw < ChanceOf(call.example.duration_ns)) Keep(std::move(call));
    }
  }
  return true;
}

}  // namespace stint
