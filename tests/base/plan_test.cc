// Who overrides whom, and what a change of options calls for.

#include "options/plan.h"

#include <gtest/gtest.h>

#include "options/option_layers.h"
#include "options/option_table.h"

namespace stint::test {
namespace {

Options Parsed(std::initializer_list<std::pair<const char*, const char*>> flags) {
  Options options;
  for (const auto& [name, text] : flags)
    EXPECT_TRUE(FindOption(std::string("stint_") + name)->parse(text, options)) << name;
  return options;
}

TEST(Layers, EachWinsOverThoseBeforeIt) {
  OptionLayers layers;
  EXPECT_EQ(layers.Current().level, 1);
  int level = 1;
  layers.code.emplace();
  for (Options* layer : {&layers.environment, &layers.flags, &layers.overrides, &*layers.code}) {
    layer->level = ++level;
    EXPECT_EQ(layers.Current().level, level);
  }
  layers.capture = Parsed({{"level", "9"}});
  EXPECT_EQ(layers.Merged().level, 9);
  EXPECT_EQ(layers.Resolve().level, 4);
  layers.OverrideAsFlags(Parsed({{"level", "7"}}));
  EXPECT_EQ(layers.Current().level, 7);
}

TEST(Layers, AChildTakesNoFileOfItsParentsUnlessItsOwnCodeNamesIt) {
  OptionLayers layers;
  layers.flags.output = "/out/run.stint";
  layers.is_child = true;
  EXPECT_EQ(layers.Resolve().output, "/out/run.%p.stint");
  EXPECT_EQ(layers.Resolve(layers.flags).output, "/out/run.stint");
}

TEST(Transitions, KeepTheLogUnlessItsMemoryMustChange) {
  const Options running = Parsed({{"mode", "ring"}, {"output", "a.stint"}});
  const auto after = [&running](const char* name, const char* text) {
    return Decide(WithDefaults(running),
                  WithDefaults(WithFallback(Parsed({{name, text}}), running)));
  };
  EXPECT_EQ(after("level", "3"), Transition::kNone);
  EXPECT_EQ(after("trigger", "a:1s"), Transition::kNone);
  EXPECT_EQ(after("rotate_mb", "5"), Transition::kNone);
  EXPECT_EQ(after("mode", "off"), Transition::kStop);
  EXPECT_EQ(after("mode", "summary+ring"), Transition::kNextRecording);
  EXPECT_EQ(after("output", "b.stint"), Transition::kNextRecording);
  EXPECT_EQ(after("memory_mb", "8"), Transition::kNewLog);
  EXPECT_EQ(after("gpu", "true"), Transition::kNewLog);
  EXPECT_EQ(after("ring_file", "ring"), Transition::kNewLog);
  EXPECT_EQ(Decide(WithDefaults({}), WithDefaults(running)), Transition::kNewLog);
  EXPECT_EQ(Decide(WithDefaults({}), WithDefaults(Parsed({{"gpu", "true"}}))), Transition::kNone);
}

}  // namespace
}  // namespace stint::test
