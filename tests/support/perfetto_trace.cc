// The field numbers are written out here, so that a slip in the writer's own list shows.
#include "support/perfetto_trace.h"

#include <algorithm>
#include <optional>
#include <protozero/pbf_reader.hpp>
#include <stdexcept>

namespace stint::test {
namespace {

void RequireOfTrace(bool holds, const std::string& what) {
  if (!holds) throw std::runtime_error("bad Perfetto trace: " + what);
}

class PerfettoParser {
 public:
  PerfettoTrace Parse(const std::string& bytes) {
    for (Reader file(bytes); file.next();) {
      RequireOfTrace(file.tag() == 1, "a field that is no packet");
      ReadPacket(file.get_message());
    }
    std::stable_sort(events_.begin(), events_.end(), [](const Event& a, const Event& b) {
      return a.slice.begin_ns < b.slice.begin_ns;
    });
    for (const Event& event : events_) Apply(event);
    return std::move(trace_);
  }

 private:
  using Reader = protozero::pbf_reader;

  struct SequenceState {
    bool is_valid = false;
    uint32_t clock = 6;
    uint64_t track = 0;
    std::optional<int64_t> now_ns;
    std::map<std::pair<uint32_t, uint64_t>, std::string> interned;
  };
  struct Event {
    uint32_t type = 0;
    PerfettoTrace::Slice slice;
    std::vector<uint64_t> flows;
    double value = 0;
  };

  static uint64_t Number(Reader message, uint32_t field, uint64_t otherwise = 0) {
    return message.next(field) ? message.get_uint64() : otherwise;
  }
  static std::string Text(Reader message, uint32_t field, const std::string& otherwise = "") {
    return message.next(field) ? message.get_string() : otherwise;
  }
  static std::optional<Reader> Inner(Reader message, uint32_t field) {
    return message.next(field) ? std::optional(message.get_message()) : std::nullopt;
  }

  void ReadPacket(const Reader& packet) {
    RequireOfTrace(Number(packet, 10) != 0, "a packet without a sequence");
    SequenceState& state = sequences_[Number(packet, 10)];
    state.is_valid |= (Number(packet, 13) & 1) != 0;
    if (const auto defaults = Inner(packet, 59)) {
      state.clock = static_cast<uint32_t>(Number(*defaults, 58, 6));
      if (const auto of_events = Inner(*defaults, 11)) state.track = Number(*of_events, 11);
    }
    if (auto tables = Inner(packet, 12)) {
      RequireOfTrace(state.is_valid, "interned data before the state was cleared");
      while (tables->next()) {
        const uint32_t table = tables->tag();
        const Reader entry = tables->get_message();
        RequireOfTrace(Number(entry, 1) != 0, "the interned id 0");
        const std::string line = table == 4 ? ':' + std::to_string(Number(entry, 4)) : "";
        RequireOfTrace(
            state.interned.insert({{table, Number(entry, 1)}, Text(entry, 2) + line}).second,
            "an id interned twice");
      }
    }
    if (const auto snapshot = Inner(packet, 6)) ReadClocks(*snapshot, state);
    if (const auto descriptor = Inner(packet, 60)) ReadTrack(*descriptor);
    if (const auto event = Inner(packet, 11)) {
      auto time_ns = static_cast<int64_t>(Number(packet, 8, ~uint64_t{0}));
      RequireOfTrace(time_ns >= 0, "a missing or negative time");
      const uint64_t clock = Number(packet, 58, state.clock);
      RequireOfTrace(clock == 6 || clock == 64, "an unknown clock");
      if (clock == 64) time_ns = state.now_ns.value() += time_ns;
      ReadEvent(*event, state, time_ns);
    }
  }

  void ReadClocks(Reader snapshot, SequenceState& state) {
    std::map<uint64_t, int64_t> readings;
    while (snapshot.next(1)) {
      const Reader clock = snapshot.get_message();
      readings[Number(clock, 1)] = static_cast<int64_t>(Number(clock, 2));
      RequireOfTrace((Number(clock, 1) == 64) == (Number(clock, 3) == 1), "a clock's encoding");
    }
    if (readings.count(64) != 0) state.now_ns = readings.at(6);
    if (readings.count(1) != 0) trace_.wall_lead_ns = readings[1] - readings.at(6);
  }

  void ReadTrack(const Reader& descriptor) {
    PerfettoTrace::TrackInfo& track = trace_.tracks[Number(descriptor, 1)];
    track.name = Text(descriptor, 2, track.name);
    track.parent = Number(descriptor, 5);
    RequireOfTrace(track.parent == 0 || trace_.tracks.count(track.parent) != 0, "no such parent");
    track.is_counter = Inner(descriptor, 8).has_value();
    if (auto process = Inner(descriptor, 3)) {
      track.pid = static_cast<int64_t>(Number(*process, 1));
      track.name = Text(*process, 6, track.name);
      while (process->next(8)) track.labels.push_back(process->get_string());
    }
    if (const auto thread = Inner(descriptor, 4)) {
      track.pid = static_cast<int64_t>(Number(*thread, 1));
      track.tid = static_cast<int64_t>(Number(*thread, 2));
      track.name = Text(*thread, 5);
      RequireOfTrace(track.pid != 0 && track.tid != 0, "the idle task's id");
    }
  }

  void ReadEvent(const Reader& fields, const SequenceState& state, int64_t time_ns) {
    const auto label = [&state](const Reader& of, uint32_t table, uint32_t id, uint32_t text) {
      return Number(of, id) != 0 ? state.interned.at({table, Number(of, id)}) : Text(of, text);
    };
    Event& event = events_.emplace_back();
    event.type = static_cast<uint32_t>(Number(fields, 9));
    event.slice.name = label(fields, 2, 10, 23);
    event.slice.category = label(fields, 1, 3, 22);
    if (const uint64_t id = Number(fields, 34)) event.slice.location = state.interned.at({4, id});
    event.slice.track = Number(fields, 11, state.track);
    event.slice.begin_ns = time_ns;
    event.value = static_cast<double>(static_cast<int64_t>(Number(fields, 30)));
    if (Reader each = fields; each.next(44)) event.value = each.get_double();
    for (Reader each = fields; each.next(47);) event.flows.push_back(each.get_fixed64());
    for (Reader each = fields; each.next(4);) {
      const Reader annotation = each.get_message();
      ArgValue& value = event.slice.args[label(annotation, 3, 1, 10)];
      if (Reader one = annotation; one.next(2)) value = one.get_bool();
      if (Reader one = annotation; one.next(3)) value = one.get_uint64();
      if (Reader one = annotation; one.next(4)) value = one.get_int64();
      if (Reader one = annotation; one.next(5)) value = one.get_double();
      if (Reader one = annotation; one.next(6)) value = one.get_string();
    }
  }

  void Apply(const Event& event) {
    PerfettoTrace::TrackInfo& track = trace_.tracks.at(event.slice.track);
    std::vector<size_t>& open = open_[event.slice.track];
    RequireOfTrace(event.type >= 1 && event.type <= 4, "an unknown type");
    RequireOfTrace(track.is_counter == (event.type == 4), "an event on the wrong kind of track");
    if (event.type == 4) {
      track.values.emplace_back(event.slice.begin_ns, event.value);
    } else if (event.type == 2) {
      RequireOfTrace(!open.empty(), "an end without a begin");
      PerfettoTrace::Slice& slice = trace_.slices[open.back()];
      slice.duration_ns = event.slice.begin_ns - slice.begin_ns;
      slice.args.insert(event.slice.args.begin(), event.slice.args.end());
      open.pop_back();
    } else {
      RequireOfTrace(open.size() < 512, "a slice too deep");
      PerfettoTrace::Slice& slice = trace_.slices.emplace_back(event.slice);
      slice.depth = open.size();
      slice.is_instant = event.type == 3;
      slice.duration_ns = slice.is_instant ? 0 : -1;
      if (!slice.is_instant) open.push_back(trace_.slices.size() - 1);
      for (const uint64_t flow : event.flows) {
        if (flow_ends_.count(flow) != 0) trace_.flows.emplace_back(flow_ends_[flow], slice.name);
        flow_ends_[flow] = slice.name;
      }
    }
  }

  PerfettoTrace trace_;
  std::map<uint64_t, SequenceState> sequences_;
  std::vector<Event> events_;
  std::map<uint64_t, std::vector<size_t>> open_;
  std::map<uint64_t, std::string> flow_ends_;
};

}  // namespace

PerfettoTrace PerfettoTrace::Parse(const std::string& bytes) {
  return PerfettoParser().Parse(bytes);
}

const PerfettoTrace::Slice& PerfettoTrace::Named(const std::string& name) const {
  const auto matches = [&name](const Slice& slice) { return slice.name == name; };
  RequireOfTrace(std::count_if(slices.begin(), slices.end(), matches) == 1, "not one " + name);
  return *std::find_if(slices.begin(), slices.end(), matches);
}

const PerfettoTrace::TrackInfo& PerfettoTrace::TrackNamed(const std::string& name) const {
  for (const auto& [uuid, track] : tracks) {
    if (track.name == name) return track;
  }
  throw std::runtime_error("no track is named " + name);
}

}  // namespace stint::test
