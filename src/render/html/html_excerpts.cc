#include "render/html/html_excerpts.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "analysis/moments/excerpt_taker.h"
#include "base/stable_sort.h"
#include "base/text/text.h"
#include "render/timeline/op_arguments.h"
#include "render/timeline/stream_tracks.h"
#include "render/why/why_report.h"

namespace stint::html {
namespace {

constexpr size_t kMostArgumentBytes = size_t{2} << 20;  // Shared evenly among excerpts.

// Numbers here may pass 2^53, and the page only draws them, so they are not made exact.
template <typename... Numbers>
void PutNumbers(JsonWriter& json, Numbers... numbers) {
  (json.Value(ToCell(numbers)), ...);
}

// A call is three numbers: the time since the last one's begin, its duration and its name.
void PutLanes(const Excerpt& excerpt, PageWriter& page) {
  static constexpr std::array<std::string_view, 5> kKinds = {"detached", "work", "states", "thread",
                                                             "waits"};
  JsonWriter& json = page.json();
  json.Key("lanes").BeginArray();
  auto call = excerpt.calls.begin();
  for (const Excerpt::Lane& lane : excerpt.lanes) {
    json.NewLine().BeginObject();
    page.Member("name", lane.name);
    page.Member("kind", kKinds.at(lane.kind));
    json.Key("calls").BeginArray();
    int64_t last_begin_ns = 0;
    for (size_t i = 0; i < lane.call_count; ++i, ++call) {
      PutNumbers(json, WrappingSubtract(call->begin_ns, last_begin_ns), call->duration_ns(),
                 page.NumberOf(*call->name));
      last_begin_ns = call->begin_ns;
    }
    json.EndArray().EndObject();
  }
  json.EndArray();
}

// Each item is a call's number and its arguments, as "key=value". The longest calls come first.
void PutArguments(const Excerpt& excerpt, size_t room, PageWriter& page) {
  constexpr size_t kBytesOfNumber = 8;
  const std::vector<Excerpt::Call>& calls = excerpt.calls;
  std::vector<size_t> order;
  for (size_t i = 0; i < calls.size(); ++i) {
    if (!calls[i].args.empty()) order.push_back(i);
  }
  StableSort(order, [&calls](size_t a, size_t b) {
    return calls[a].duration_ns() > calls[b].duration_ns();
  });
  JsonWriter& json = page.json();
  json.NewLine().Key("args").BeginArray();
  std::set<size_t> known;
  size_t bytes = 0;
  auto next = order.begin();
  for (; next != order.end() && bytes < room; ++next) {
    json.BeginArray().Value(ToCell(*next));
    bytes += kBytesOfNumber;
    for (const auto& [key, value] : calls[*next].args) {
      const std::string text = fmt::format("{}={}", key, value);
      const size_t number = page.NumberOf(text);
      bytes += kBytesOfNumber + (known.insert(number).second ? text.size() : 0);
      page.NoteArgument(key);
      json.Value(ToCell(number));
    }
    json.EndArray();
  }
  json.EndArray();
  page.Member("lacks_arguments", next != order.end());
}

// What few calls have, by their numbers.
void PutMarks(const Excerpt& excerpt, JsonWriter& json) {
  std::vector<size_t> unfinished;
  std::vector<size_t> steps;
  json.NewLine().Key("states").BeginArray();
  for (size_t i = 0; i < excerpt.calls.size(); ++i) {
    const Excerpt::Call& call = excerpt.calls[i];
    if (!call.is_finished) unfinished.push_back(i);
    if (call.is_step) steps.push_back(i);
    if (!call.states) continue;
    json.BeginArray();
    PutNumbers(json, i, call.states->on_cpu_ns, call.states->runnable_ns, call.states->blocked_ns);
    json.EndArray();
  }
  json.EndArray().List("unfinished", unfinished).List("steps", steps);
  json.NewLine().Key("arrows").BeginArray();
  for (const auto& [source, target] : excerpt.arrows) PutNumbers(json, source, target);
  json.EndArray();
}

std::string ExportCommand(const PageInput& input, const Excerpt& excerpt, bool is_whole) {
  const std::string file = StartsWith(input.name, "-") ? "./" + input.name : input.name;
  const std::string output = input.rank ? fmt::format("rank{}", *input.rank) : "timeline";
  std::string command = fmt::format("stint export {} -o {}.pftrace",
                                    input.is_file ? ShellWord(file) : "FILE", output);
  if (is_whole) return command;
  return command + fmt::format(" --from {}us --to {}us",
                               std::max<int64_t>(excerpt.window.begin_ns, 0) / 1000,
                               std::max<int64_t>(excerpt.window.end_ns(), 0) / 1000 + 1);
}

void PutMoment(const Moment& moment, PageWriter& page) {
  JsonWriter& json = page.json();
  json.NewLine().BeginObject();
  page.Member("title", moment.title);
  json.Member("is_whole", moment.is_whole).Key("parts").BeginArray();
  for (const auto& [stretch, excerpt] : moment.parts) {
    json.BeginObject().Member("excerpt", excerpt).Member("begin_ns", stretch.begin_ns);
    json.Member("duration_ns", stretch.duration_ns).EndObject();
  }
  json.EndArray().EndObject();
}

void Fill(std::vector<Excerpt>& excerpts, const std::vector<NamedSource>& sources,
          bool keeps_arguments) {
  std::map<size_t, std::vector<Excerpt*>> by_recording;
  for (Excerpt& excerpt : excerpts) by_recording[excerpt.window.recording].push_back(&excerpt);
  for (const auto& [recording, own] : by_recording) {
    ExcerptTaker taker(own, {&StreamName, &OpArguments}, keeps_arguments);
    sources[recording].source->Replay(taker);
  }
}

}  // namespace

void PutMoments(MomentList& moments, const std::vector<NamedSource>& sources,
                const std::vector<PageInput>& inputs, const std::vector<std::string>& labels,
                bool keeps_arguments, PageWriter& page) {
  std::vector<Excerpt> excerpts = moments.Plan(labels);
  Fill(excerpts, sources, keeps_arguments);

  JsonWriter& json = page.json();
  std::set<size_t> whole;
  json.NewLine().Key("moments").BeginArray();
  for (const Moment& moment : moments.moments()) {
    PutMoment(moment, page);
    if (moment.is_whole) whole.insert(moment.parts.front().excerpt);
  }
  json.EndArray().NewLine().Key("excerpts").BeginArray();
  for (size_t i = 0; i < excerpts.size(); ++i) {
    const Excerpt& excerpt = excerpts[i];
    const Stretch& window = excerpt.window;
    json.NewLine().BeginObject();
    page.Member("label", labels[window.recording]);
    page.Member("command", ExportCommand(inputs[window.recording], excerpt, whole.count(i) != 0));
    json.Member("recording", window.recording);
    json.Member("from_ns", window.begin_ns).Member("to_ns", window.end_ns());
    json.Member("left_out", excerpt.left_out);
    json.Member("longest_left_out_ns", excerpt.longest_left_out_ns);
    PutLanes(excerpt, page);
    PutArguments(excerpt, kMostArgumentBytes / excerpts.size(), page);
    PutMarks(excerpt, json);
    json.EndObject();
  }
  json.EndArray();
}

}  // namespace stint::html
