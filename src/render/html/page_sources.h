#pragma once

#include <deque>
#include <vector>

#include "analysis/moments/moment_finder.h"
#include "analysis/narrowing/narrowed_summary.h"

namespace stint::html {

// A recording as the first pass reads it: it tells the finder whose turn it is.
class AnnouncedSource final : public Source {
 public:
  AnnouncedSource(const Source& source, size_t recording, MomentFinder& finder)
      : source_(source), recording_(recording), finder_(finder) {}

  void Replay(Sink& sink) const override {
    finder_.TurnTo(recording_);
    source_.Replay(sink);
  }

 private:
  const Source& source_;
  size_t recording_;
  MomentFinder& finder_;
};

// The recordings as the passes after the first one read them: with only the events that the
// narrowing selects, and with times that still count from each one's own start.
class PageSources {
 public:
  // It borrows the sources. There is an outline for each.
  PageSources(const std::vector<NamedSource>& sources,
              const std::vector<RecordingOutline>& outlines, const Narrowing& narrowing);

  const std::vector<NamedSource>& all() const { return all_; }

 private:
  class Part final : public Source {
   public:
    Part(NamedSource whole, const RecordingOutline& outline, const Narrowing& narrowing);
    void Replay(Sink& sink) const override;

   private:
    NamedSource whole_;
    RecordingOutline outline_;
    Narrowing narrowing_;
  };

  std::deque<Part> parts_;
  std::vector<NamedSource> all_;
};

}  // namespace stint::html
