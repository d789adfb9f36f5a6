#include "analysis/steps/step_part.h"

#include <string>

namespace stint {
namespace {

StepPart PartNamed(std::string_view name) {
  if (StartsWith(name, "nn.Module: ")) return StepPart::kForward;
  // A Python frame is "train.py(12): run", and its file's name says nothing.
  constexpr std::string_view kAfterFile = "): ";
  if (const size_t file = name.find(kAfterFile); file != std::string_view::npos)
    name.remove_prefix(file + kAfterFile.size());
  const std::string words = SpacedWords(name);
  const bool loads = words == " load " || words == " data " ||
                     HasAnyPart(words, {" loader ", " dataload", " data load", " load data ",
                                        " load batch ", " next batch ", " get batch "});
  const bool goes_forward = HasAnyPart(words, {" forward ", " fwd "});
  const bool goes_backward = HasAnyPart(words, {" backward ", " bwd "});
  const bool optimizes = HasAnyPart(words, {" optimizer ", " optimiser ", " optim "});
  // A name such as "forward_backward" is no one part, and the scopes inside it decide.
  if (loads + goes_forward + goes_backward + optimizes != 1) return StepPart::kNone;
  if (loads) return StepPart::kLoader;
  if (optimizes) return StepPart::kOptimizer;
  return goes_forward ? StepPart::kForward : StepPart::kBackward;
}

}  // namespace

StepPart PartOfStep(const Site& site) {
  switch (site.type) {
    case TracerEventType::Dataloader:
      return StepPart::kLoader;
    case TracerEventType::Forward:
      return StepPart::kForward;
    case TracerEventType::Backward:
      return StepPart::kBackward;
    case TracerEventType::Optimization:
      return StepPart::kOptimizer;
    case TracerEventType::UserDefined:
    case TracerEventType::PythonOp:
    case TracerEventType::PythonUserDefined:
      return PartNamed(site.name);
    default:
      return StepPart::kNone;
  }
}

}  // namespace stint
