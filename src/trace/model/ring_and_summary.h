#pragma once

#include "trace/model/filter.h"

namespace stint {

// A recording in ring+summary mode, made of its halves, which it borrows:
//
//   ExportToFile(RingAndSummary(*kept.events, *kept.summary), path, kHostSummaryBytes);
//
// A .stint file gets both, a report the statistics and a timeline the events. Events that are saved
// without their statistics should say Mode::kRing, since their report is only that of a ring.
class RingAndSummary final : public Source {
 public:
  RingAndSummary(const Source& events, const Source& statistics)
      : events_(events), statistics_(statistics) {}

  const Source& statistics() const { return statistics_; }

  void Replay(Sink& sink) const override {
    for (const Half half : {Half::kStatistics, Half::kEvents}) {
      AsHalf marked(sink, half);
      if (sink.Reads(half)) (half == Half::kEvents ? events_ : statistics_).Replay(marked);
    }
  }

 private:
  class AsHalf final : public Filter {
   public:
    AsHalf(Sink& next, Half half) : Filter(next), half_(half) {}

    // The source may itself be a file that has both halves.
    bool Reads(Half half) const override { return half == Half::kWhole || half == half_; }
    void OnStart(const RecordingInfo& info) override {
      RecordingInfo marked = info;
      marked.mode = Mode::kRingAndSummary;
      marked.half = half_;
      Filter::OnStart(marked);
    }

   private:
    Half half_;
  };

  const Source& events_;
  const Source& statistics_;
};

}  // namespace stint
