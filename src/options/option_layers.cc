#include "options/option_layers.h"

#include "base/os/output_path.h"
#include "options/option_table.h"

namespace stint {
namespace {

// Only fields that the layer has, since one that it lacks is taken from below.
void Update(Options& layer, const Options& changes) {
  for (const OptionSpec& spec : AllOptions()) {
    const std::optional<std::string> text = spec.print(changes);
    if (text && spec.print(layer)) spec.parse(*text, layer);
  }
}

}  // namespace

Options OptionLayers::Resolve() const { return Resolve(Options{}); }

Options OptionLayers::Resolve(const Options& own) const {
  Options options = own;
  for (const Options* layer : {&overrides, &flags, &environment}) FillIn(options, *layer);
  if (!options.mode) options.mode = ImpliedMode(options);
  FillInDefaults(options);
  if (is_child && !own.output) options.output = PatternForChild(*options.output);
  if (is_child && !own.ring_file) options.ring_file = PatternForChild(*options.ring_file);
  return options;
}

Options OptionLayers::Merged() const {
  Options options;
  if (capture) options = *capture;
  if (code) FillIn(options, *code);
  for (const Options* layer : {&overrides, &flags, &environment}) FillIn(options, *layer);
  return options;
}

void OptionLayers::OverrideAsFlags(const Options& changes) {
  flags = WithFallback(changes, flags);
  Update(overrides, changes);
  if (code) Update(*code, changes);
}

}  // namespace stint
