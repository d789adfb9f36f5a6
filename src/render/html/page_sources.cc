#include "render/html/page_sources.h"

#include <utility>

#include "render/export.h"
#include "trace/model/filter.h"

namespace stint::html {
namespace {

// A narrowed replay starts with its window. This gives it back the start of the whole.
class StartRestorer final : public Filter {
 public:
  StartRestorer(Sink& next, int64_t start_ns) : Filter(next), start_ns_(start_ns) {}

  void OnStart(const RecordingInfo& info) override {
    RecordingInfo restored = info;
    restored.start_ns = start_ns_;
    Filter::OnStart(restored);
  }

 private:
  int64_t start_ns_;
};

}  // namespace

PageSources::Part::Part(NamedSource whole, const RecordingOutline& outline,
                        const Narrowing& narrowing)
    : whole_(std::move(whole)), outline_(outline), narrowing_(narrowing) {
  narrowing_.by.clear();
}

void PageSources::Part::Replay(Sink& sink) const {
  // Narrowing would refuse a recording that has none of the part, though others have.
  if (outline_.first_ns > outline_.last_ns) {
    sink.OnStart(outline_.info);
    Tally tally;
    tally.end_ns = outline_.info.start_ns;
    return sink.OnFinish(tally);
  }
  StartRestorer restorer(sink, outline_.info.start_ns);
  ReplayNarrowed(whole_, narrowing_, kCommandSummaryBytes, restorer);
}

PageSources::PageSources(const std::vector<NamedSource>& sources,
                         const std::vector<RecordingOutline>& outlines, const Narrowing& narrowing)
    : all_(sources) {
  if (!narrowing.selects_events()) return;
  for (size_t i = 0; i < all_.size(); ++i)
    all_[i].source = &parts_.emplace_back(sources[i], outlines.at(i), narrowing);
}

}  // namespace stint::html
