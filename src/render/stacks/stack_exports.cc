#include "render/stacks/stack_exports.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <protozero/pbf_writer.hpp>
#include <unordered_map>

#include "analysis/stacks/launch_stacks.h"
#include "analysis/stacks/sampled_stacks.h"
#include "analysis/summary/call_tree.h"
#include "analysis/summary/summary_builder.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "render/export.h"
#include "render/table/notices.h"
#include "trace/model/tee_sink.h"

namespace stint {
namespace {

constexpr size_t kStackFlushBytes = size_t{256} << 10;

// Their readers print names to terminals, and take an empty one for a missing symbol.
std::string ShownFrame(std::string_view name) {
  return name.empty() ? "(unnamed)" : Printable(name);
}

std::string FoldedFrame(std::string_view name) {
  std::string frame;
  for (const char letter : ShownFrame(name)) {
    frame += letter == ';' ? std::string_view("\\x3b") : std::string_view(&letter, 1);
  }
  // flamegraph.pl reads a number after a stack's last space as a first count, of two to compare.
  const size_t space = frame.find_last_not_of("0123456789.");
  if (space != std::string::npos && frame[space] == ' ') frame[space] = '_';
  return frame;
}

using NodeLocations = std::unordered_map<uint32_t, Location>;

// Returns the nodes that have GPU time in or under them. A path that has several locations is one
// stack, with the first of them.
std::vector<uint32_t> AddHostStacks(const CallTree& calls, StackTree& tree,
                                    NodeLocations& locations) {
  std::vector<uint32_t> launching;
  std::vector<uint32_t> stack = {StackTree::kRoot};
  size_t listed = 1;  // How much of the stack is in `launching`.
  for (const Row& row : calls.TreeRows().rows) {
    stack.resize(row.depth + 1);
    listed = std::min(listed, stack.size());
    stack.push_back(tree.ChildOf(stack.back(), row.name));
    StackTree::Node& node = tree[stack.back()];
    if (!row.locations.empty()) locations.emplace(stack.back(), row.locations.front());
    node.calls += row.calls;
    node.self_ns = SaturatingAdd(node.self_ns, row.self_ns);
    for (; row.gpu_ns != 0 && listed < stack.size(); ++listed) launching.push_back(stack[listed]);
  }
  return launching;
}

// The fields' numbers are those of pprof's profile.proto.
class PprofWriter {
 public:
  explicit PprofWriter(ByteOutput& output) : output_(output) { AddString(""); }

  void PutHeader(const Summary& summary, const std::vector<std::string>& notices) {
    enum : uint32_t { kType = 1, kUnit = 2 };
    enum : uint32_t { kId = 1, kFileName = 5, kHasFunctions = 7 };
    for (const auto& [type, unit] : {std::pair("calls", "count"), std::pair("wall", "nanoseconds"),
                                     std::pair("gpu", "nanoseconds")}) {
      const std::array<int64_t, 2> strings = {AddString(type), AddString(unit)};
      protozero::pbf_writer value_type(profile_, kSampleType);
      value_type.add_int64(kType, strings[0]);
      value_type.add_int64(kUnit, strings[1]);
    }
    profile_.add_int64(kDefaultSampleType, AddString("wall"));
    profile_.add_int64(kTimeNanos, summary.info.start_wall_ns);
    profile_.add_int64(kDurationNanos, summary.duration_ns);
    for (const std::string& notice : notices) {
      profile_.add_int64(kComment, AddString(Printable(notice)));
    }
    // Without a mapping that has its functions, pprof would look for a binary.
    const int64_t program = AddString(Printable(summary.info.program));
    protozero::pbf_writer mapping(profile_, kMapping);
    mapping.add_uint64(kId, kOnlyMapping);
    mapping.add_int64(kFileName, program);
    mapping.add_bool(kHasFunctions, true);
  }

  void PutStacks(const StackTree& tree, NodeLocations locations) {
    enum : uint32_t { kLocations = 1, kValues = 2 };
    std::map<std::pair<uint32_t, Location>, uint64_t> known;
    std::vector<uint64_t> frames(tree.nodes().size());  // By node.
    const auto frame_of = [&](uint32_t node) {
      if (frames[node] != 0) return frames[node];
      const uint32_t name = tree.nodes()[node].name;
      const auto [entry, is_new] = known.try_emplace({name, locations[node]}, known.size() + 1);
      if (is_new) PutFrame(entry->second, tree.names()[name], locations[node]);
      return frames[node] = entry->second;
    };
    std::vector<uint64_t> stack;
    for (uint32_t index = 0; index < frames.size(); ++index) {
      const StackTree::Node& node = tree.nodes()[index];
      if (node.calls == 0 && node.self_ns == 0) continue;
      stack.clear();
      for (uint32_t link = index; link != StackTree::kRoot; link = tree.nodes()[link].parent) {
        stack.push_back(frame_of(link));
      }
      {
        const std::array values = {static_cast<int64_t>(node.calls), node.self_ns, node.gpu_ns};
        protozero::pbf_writer sample(profile_, kSample);
        sample.add_packed_uint64(kLocations, stack.begin(), stack.end());
        sample.add_packed_int64(kValues, values.begin(), values.end());
      }
      if (bytes_.size() >= kStackFlushBytes) Flush();
    }
    Flush();
  }

 private:
  enum : uint32_t {
    kSampleType = 1,
    kSample,
    kMapping,
    kLocation,
    kFunction,
    kString,
    kTimeNanos = 9,
    kDurationNanos,
    kComment = 13,
    kDefaultSampleType,
  };
  static constexpr uint64_t kOnlyMapping = 1;

  int64_t AddString(const std::string& text) {
    profile_.add_string(kString, text);
    return string_count_++;
  }

  // A function has no system name, since pprof would then strip what looks like C++ arguments.
  void PutFrame(uint64_t id, std::string_view name, const Location& source) {
    enum : uint32_t { kId = 1, kName = 2, kFileName = 4 };
    enum : uint32_t { kMappingId = 2, kLine = 4, kFunctionId = 1, kLineNumber = 2 };
    const int64_t text = AddString(ShownFrame(name));
    const int64_t file = source.line == 0 ? 0 : AddString(Printable(source.file));
    {
      protozero::pbf_writer function(profile_, kFunction);
      function.add_uint64(kId, id);
      function.add_int64(kName, text);
      if (file != 0) function.add_int64(kFileName, file);
    }
    protozero::pbf_writer location(profile_, kLocation);
    location.add_uint64(kId, id);
    location.add_uint64(kMappingId, kOnlyMapping);
    protozero::pbf_writer line(location, kLine);
    line.add_uint64(kFunctionId, id);
    if (file != 0) line.add_int64(kLineNumber, source.line);
  }

  void Flush() {
    output_.Write(bytes_);
    bytes_.clear();
  }

  ByteOutput& output_;
  std::string bytes_;
  protozero::pbf_writer profile_{bytes_};
  int64_t string_count_ = 0;
};

}  // namespace

void WritePprof(const Source& source, ByteOutput& output) {
  StackTree tree;
  SummaryBuilder builder(kCommandSummaryBytes);
  LaunchStacks launches(tree, kCommandSummaryBytes);
  TeeSink both(builder, launches);
  source.Replay(both);
  const Summary summary = builder.Take();

  const CallTree calls = CallTree::Unsplit(summary);
  NodeLocations locations;
  const std::vector<uint32_t> launching = AddHostStacks(calls, tree, locations);
  if (!summary.info.has_events()) AddSummarizedLaunches(summary, launching, tree);
  AddSampledFunctions(summary, tree);
  std::vector<std::string> notices = ReportNotices(summary, calls);
  if (launches.folded_ops() != 0) {
    notices.push_back(fmt::format("Counted {} under (other), for want of room for the stack.",
                                  FormatQuantity(launches.folded_ops(), "device operation")));
  }
  PprofWriter writer(output);
  writer.PutHeader(summary, notices);
  writer.PutStacks(tree, std::move(locations));
}

void WriteFoldedStacks(const Source& source, ByteOutput& output) {
  const Summary summary = Summarize(source, kCommandSummaryBytes);
  const CallTree calls = CallTree::Unsplit(summary);
  // The format has no comments, and no viewer draws a stack without time.
  std::string text;
  for (const std::string& notice : ReportNotices(summary, calls)) {
    text += fmt::format("({}) 0\n", FoldedFrame(notice));
  }
  StackTree tree;
  NodeLocations unused;
  AddHostStacks(calls, tree, unused);
  AddSampledFunctions(summary, tree);
  for (const StackTree::Node& node : tree.nodes()) {
    if (node.calls == 0 && node.self_ns == 0) continue;
    std::vector<std::string> frames(node.depth);
    for (const auto* frame = &node; frame->depth != 0; frame = &tree.nodes()[frame->parent])
      frames[frame->depth - 1] = FoldedFrame(tree.names()[frame->name]);
    text += fmt::format("{}{} {}\n", summary.tally.incomplete() ? "(incomplete recording);" : "",
                        fmt::join(frames, ";"), node.self_ns);
    if (text.size() >= kStackFlushBytes) output.Write(std::exchange(text, {}));
  }
  output.Write(text);
}

}  // namespace stint
