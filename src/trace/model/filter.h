#pragma once

#include "trace/model/sink.h"

namespace stint {

// Passes everything on to another sink. Derive from it, and override what should differ.
class Filter : public Sink {
 public:
  explicit Filter(Sink& next) : next_(next) {}

  bool Reads(Half half) const override { return next_.Reads(half); }
  bool ReadsArgument(std::string_view key) const override { return next_.ReadsArgument(key); }
  void OnStart(const RecordingInfo& info) override { next_.OnStart(info); }
  void OnThread(const Track& track) override { next_.OnThread(track); }
  void OnThreadEnd(const Track& track) override { next_.OnThreadEnd(track); }
  void BeforeEdges(const Track& track) override { next_.BeforeEdges(track); }
  void OnEdges(const Track& track, Edges edges) override { next_.OnEdges(track, edges); }
  void OnDetach(const Track& track, size_t position) override { next_.OnDetach(track, position); }
  void OnEnd(const ScopeEnd& end) override { next_.OnEnd(end); }
  void OnRecord(const Record& record) override { next_.OnRecord(record); }
  void OnCheckpoint(const Tally& tally) override { next_.OnCheckpoint(tally); }
  void OnFinish(const Tally& tally) override { next_.OnFinish(tally); }

 private:
  Sink& next_;
};

// Notes how the recording that passes through began and ended.
class ExtentTaker final : public Filter {
 public:
  using Filter::Filter;

  void OnStart(const RecordingInfo& start) override { Filter::OnStart(info = start); }
  void OnFinish(const Tally& end) override { Filter::OnFinish(tally = end); }

  RecordingInfo info;
  Tally tally;
};

}  // namespace stint
