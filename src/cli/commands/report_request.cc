#include "cli/commands/report_request.h"

#include <deque>

#include "analysis/narrowing/narrowed_summary.h"

namespace stint {
namespace {

// Holds what an input must keep between its passes, and no longer.
class KeptInput final : public Source {
 public:
  KeptInput(const InputFile& input, int passes) : input_(input), passes_left_(passes) {
    input.KeepForReplay();
  }

  void Replay(Sink& sink) const override {
    input_.Replay(sink);
    if (--passes_left_ == 0) input_.Release();
  }

 private:
  const InputFile& input_;
  mutable int passes_left_;
};

}  // namespace

std::string NameOfInput(const InputFile& input) {
  return input.path() == "-" ? "standard input" : input.path();
}

Summary SummarizeInputs(const std::vector<InputFile>& inputs, const Narrowing& narrowing,
                        size_t max_bytes, Sink* listener) {
  std::vector<NamedSource> sources;
  sources.reserve(inputs.size());
  std::deque<KeptInput> kept;
  for (const InputFile& input : inputs) {
    const Source* source = &input;
    if (const int passes = PassCount(narrowing); passes > 1)
      source = &kept.emplace_back(input, passes);
    sources.push_back({source, NameOfInput(input)});
  }
  return SummarizeNarrowed(sources, narrowing, max_bytes, listener);
}

}  // namespace stint
