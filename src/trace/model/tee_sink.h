#pragma once

#include "trace/model/sink.h"

namespace stint {

// Feeds two sinks. Each gets only the halves of a recording that it reads.
class TeeSink final : public Sink {
 public:
  TeeSink(Sink& first, Sink& second) : first_(first), second_(second) {}

  bool Reads(Half half) const override { return first_.Reads(half) || second_.Reads(half); }
  bool ReadsArgument(std::string_view key) const override {
    return first_.ReadsArgument(key) || second_.ReadsArgument(key);
  }
  void OnStart(const RecordingInfo& info) override {
    feeds_first_ = first_.Reads(info.half);
    feeds_second_ = second_.Reads(info.half);
    Both(&Sink::OnStart, info);
  }
  void OnThread(const Track& track) override { Both(&Sink::OnThread, track); }
  void OnThreadEnd(const Track& track) override { Both(&Sink::OnThreadEnd, track); }
  void BeforeEdges(const Track& track) override { Both(&Sink::BeforeEdges, track); }
  void OnEdges(const Track& track, Edges edges) override { Both(&Sink::OnEdges, track, edges); }
  void OnDetach(const Track& track, size_t position) override {
    Both(&Sink::OnDetach, track, position);
  }
  void OnEnd(const ScopeEnd& end) override { Both(&Sink::OnEnd, end); }
  void OnRecord(const Record& record) override { Both(&Sink::OnRecord, record); }
  void OnCheckpoint(const Tally& tally) override { Both(&Sink::OnCheckpoint, tally); }
  void OnFinish(const Tally& tally) override { Both(&Sink::OnFinish, tally); }

 private:
  template <typename Method, typename... Values>
  void Both(Method method, const Values&... values) {
    if (feeds_first_) (first_.*method)(values...);
    if (feeds_second_) (second_.*method)(values...);
  }

  Sink& first_;
  Sink& second_;
  bool feeds_first_ = true;
  bool feeds_second_ = true;
};

}  // namespace stint
