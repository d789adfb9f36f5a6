#include "cli/commands/report_request.h"

#include <deque>
#include <utility>

#include "analysis/narrowing/event_selection.h"
#include "analysis/narrowing/narrowed_summary.h"

namespace stint {
namespace {

// Holds what an input must keep between its two passes, and no longer.
class TwoPassInput final : public Source {
 public:
  explicit TwoPassInput(const InputFile& input) : input_(input) { input.KeepForReplay(); }

  void Replay(Sink& sink) const override {
    input_.Replay(sink);
    if (std::exchange(has_been_read_, true)) input_.Release();
  }

 private:
  const InputFile& input_;
  mutable bool has_been_read_ = false;
};

}  // namespace

std::string NameOfInput(const InputFile& input) {
  return input.path() == "-" ? "standard input" : input.path();
}

Summary SummarizeInputs(const std::vector<InputFile>& inputs, const Narrowing& narrowing,
                        size_t max_bytes, Sink* listener) {
  std::vector<NamedSource> sources;
  sources.reserve(inputs.size());
  std::deque<TwoPassInput> kept;
  for (const InputFile& input : inputs) {
    const Source* source = &input;
    if (EventSelection::NeedsFirstPass(narrowing)) source = &kept.emplace_back(input);
    sources.push_back({source, NameOfInput(input)});
  }
  return SummarizeNarrowed(sources, narrowing, max_bytes, listener);
}

}  // namespace stint
