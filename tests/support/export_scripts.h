// What the tests of exports share.
#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "support/script.h"

namespace stint::test {

// A Script with a device "0", whose recording may start at any time.
class GpuScript final : public Source {
 public:
  explicit GpuScript(std::function<void(Stage&)> play, int64_t start_ns = 0)
      : play_(std::move(play)), start_ns_(start_ns) {}

  void Replay(Sink& sink) const override {
    Stage stage(sink, {Mode::kTrace, 42, "host", "app", start_ns_, /*start_wall_ns=*/5000,
                       /*process_key=*/7, /*traces_devices=*/true});
    play_(stage);
    stage.stream.Finish(stage.ending);
  }

 private:
  std::function<void(Stage&)> play_;
  int64_t start_ns_;
};

inline void PlayLaunch(Stage& stage, int64_t begin_ns, int64_t end_ns, uint64_t correlation) {
  stage.stream.sink().OnDeviceCall(
      {{42, begin_ns, end_ns, correlation}, &stage.SiteOf("launch", TracerEventType::CudaRuntime)});
}

inline void PlayKernel(Stage& stage, const std::string& name, int64_t begin_ns, int64_t end_ns,
                       uint64_t correlation) {
  stage.stream.sink().OnDeviceOp({{DeviceOpKind::kKernel,
                                   7,
                                   begin_ns,
                                   end_ns,
                                   correlation,
                                   0,
                                   0,
                                   {{1, 2, 3}, {4, 5, 6}, 7, 8}},
                                  &stage.SiteOf(name),
                                  &stage.SiteOf("0")});
}

inline std::string Exported(void (*write)(const Source&, ByteOutput&), const Source& source) {
  StringOutput output;
  write(source, output);
  return std::move(output.text());
}

struct OddName {
  std::string text;
  std::string in_csv;
  std::string in_stack;
};

inline std::vector<OddName> OddNames() {
  return {{"a\"b", R"("a""b")", "a\"b"},
          {R"(C:\new\t.py)", R"("C:\new\t.py")", R"(C:\new\t.py)"},
          {"end\\", R"("end\")", "end\\"},
          {"a\nb", "\"a\nb\"", R"(a\nb)"},
          {"a\x01z", R"("a\x01z")", R"(a\x01z)"},
          {"日本語", "\"日本語\"", "日本語"},
          {"</script>", "\"</script>\"", "</script>"},
          {"=1+1", "\"'=1+1\"", "=1+1"},
          {"a;b", "\"a;b\"", R"(a\x3bb)"},
          {"\x1b[31mred", R"("\x1b[31mred")", R"(\x1b[31mred)"},
          {"layer 3", "\"layer 3\"", "layer_3"},
          {"", "\"\"", "(unnamed)"}};
}

// "parse" is written on two lines of one file, and calls itself from the first to the second.
inline void PlayOneNameOnTwoLines(Stage& stage) {
  static constexpr Site kFirst{
      "parse", TracerEventType::UserDefined, EventRole::kOrdinary, 100, nullptr, "parser.cc", 10};
  static constexpr Site kSecond{
      "parse", TracerEventType::UserDefined, EventRole::kOrdinary, 101, nullptr, "parser.cc", 20};
  stage.Begin(kFirst, 0);
  stage.Call(kSecond, 10, 20);
  stage.Call(kSecond, 30, 40);
  stage.Call("unplaced", 50, 60);
  stage.End(100);
}

}  // namespace stint::test
