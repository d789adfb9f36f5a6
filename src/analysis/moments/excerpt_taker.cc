#include "analysis/moments/excerpt_taker.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/text/text.h"
#include "trace/model/argument_text.h"
#include "trace/model/request.h"

namespace stint {
namespace {

bool ReachesInto(const Stretch& window, int64_t begin_ns, int64_t end_ns) {
  return end_ns >= window.begin_ns && begin_ns <= window.end_ns();
}

std::string NameOfBlock(const Wait& wait) {
  if (wait.kind == WaitKind::kUnseen) return "blocked";
  return fmt::format(
      "blocked: {}{}", WaitKindName(wait.kind),
      wait.holder == nullptr ? "" : fmt::format(", held in \"{}\"", wait.holder->name));
}

}  // namespace

ExcerptTaker::ExcerptTaker(const std::vector<Excerpt*>& excerpts, OpWording wording,
                           bool keeps_arguments)
    : wording_(wording), keeps_arguments_(keeps_arguments) {
  fillings_.reserve(excerpts.size());
  for (Excerpt* const excerpt : excerpts)
    all_.push_back(&fillings_.emplace_back(Filling{excerpt, {}}));
}

template <typename Make>
void ExcerptTaker::Offer(const std::vector<Filling*>& fillings, int64_t begin_ns, int64_t end_ns,
                         Make make) {
  const auto is_longer = [](const Kept& a, const Kept& b) {
    return a.call.duration_ns() > b.call.duration_ns();
  };
  const int64_t duration_ns = Elapsed(begin_ns, end_ns);
  begin_ns = SinceStart(begin_ns);
  end_ns = SaturatingAdd(begin_ns, duration_ns);
  for (Filling* const filling : fillings) {
    Excerpt& excerpt = *filling->excerpt;
    std::vector<Kept>& heap = filling->heap;
    if (!ReachesInto(excerpt.window, begin_ns, end_ns)) continue;
    if (heap.size() == excerpt.most_calls) {
      const int64_t shortest_ns = heap.front().call.duration_ns();
      ++excerpt.left_out;
      excerpt.longest_left_out_ns =
          std::max(excerpt.longest_left_out_ns, std::min(duration_ns, shortest_ns));
      if (duration_ns <= shortest_ns) continue;
      std::pop_heap(heap.begin(), heap.end(), is_longer);
      heap.pop_back();
    }
    Kept& kept = heap.emplace_back(make());
    kept.call.begin_ns = begin_ns;
    kept.call.end_ns = end_ns;
    kept.serial = ++serial_;
    std::push_heap(heap.begin(), heap.end(), is_longer);
  }
}

Excerpt::Call ExcerptTaker::CallOf(const Site& site, ArgumentList args) {
  constexpr size_t kMostArguments = 24;
  constexpr size_t kWidestText = 200;
  Excerpt::Call call{
      names_.Get(site, [&site] { return std::make_shared<const std::string>(site.name); })};
  call.is_step = site.type == TracerEventType::ProfileStep;
  for (const auto& [key, value] : args) {
    if (!keeps_arguments_ || call.args.size() == kMostArguments) break;
    if (StartsWith(key, "stint_")) continue;
    call.args.emplace_back(Abbreviate(Printable(key), kWidestText),
                           Abbreviate(Printable(ArgumentText(value)), kWidestText));
  }
  return call;
}

std::shared_ptr<const ExcerptTaker::Owner> ExcerptTaker::OwnerNamed(const std::string& name,
                                                                    uint64_t order) {
  std::shared_ptr<const Owner>& owner = other_owners_[name];
  if (!owner) owner = std::make_shared<const Owner>(Owner{order, name});
  return owner;
}

void ExcerptTaker::OnThread(const Track& track) {
  const ThreadInfo& thread = track.thread;
  std::shared_ptr<Owner>& owner = threads_[track];
  if (!owner) owner = std::make_shared<Owner>();
  const std::string id = std::to_string(thread.os_id);
  const bool has_id = thread.name.find(' ' + id + ' ') != std::string::npos;  // As Kineto's have.
  *owner = {thread.id,
            has_id ? thread.name
                   : fmt::format("{} ({})", thread.name.empty() ? "thread" : thread.name, id)};
  threads_by_os_id_[thread.os_id] = owner;
}

void ExcerptTaker::OnEdges(const Track& track, Edges edges) {
  int64_t first_ns = INT64_MAX;
  int64_t last_ns = INT64_MIN;
  for (const Edge& edge : edges) {
    first_ns = std::min(first_ns, SinceStart(edge.begin_ns()));
    last_ns = std::max(last_ns, SinceStart(edge.time_ns));
  }
  near_.clear();
  for (Filling* const filling : all_) {
    if (ReachesInto(filling->excerpt->window, first_ns, last_ns)) near_.push_back(filling);
  }
  for (const Edge& edge : edges) {
    if (!edge.ends()) continue;
    Offer(near_, edge.begin_ns(), edge.time_ns, [&] {
      return Kept{CallOf(*edge.site, {}), Excerpt::Lane::kThread, threads_[track]};
    });
  }
}

ExcerptTaker::Kept ExcerptTaker::ScopeOf(const ScopeEnd& end) {
  const Site& site = *end.scope.site;
  const bool is_request = IsRequest(site);
  Kept kept{CallOf(site, end.scope.args()), Excerpt::Lane::kThread, nullptr};
  if (end.track != nullptr) {
    kept.owner = threads_[*end.track];
  } else {
    kept.kind = Excerpt::Lane::kDetached;
    kept.owner = is_request ? OwnerNamed("Requests", 0) : OwnerNamed("Detached scopes", 1);
  }
  kept.call.is_finished = end.is_finished();
  if (const CallStates* const states = end.states()) kept.call.states = states->times;
  for (const uint64_t number : RequestNumbersOf(end.scope))
    kept.links.push_back({Link::kRequest, end.thread.pid, number, is_request});
  return kept;
}

void ExcerptTaker::OnEnd(const ScopeEnd& end) {
  if (end.outcome != Outcome::kLost)
    Offer(all_, end.scope.begin_ns, end.end_ns, [&] { return ScopeOf(end); });
}

void ExcerptTaker::AddRuntimeCall(const CallRecord& call) {
  Offer(all_, call.begin_ns, call.end_ns, [&] {
    std::shared_ptr<const Owner>& owner = threads_by_os_id_[call.thread];
    if (!owner) owner = OwnerNamed(fmt::format("Thread {}", call.thread), UINT64_MAX);
    return Kept{CallOf(*call.site, {}),
                Excerpt::Lane::kThread,
                owner,
                {{Link::kLaunch, 0, call.correlation, true}}};
  });
}

void ExcerptTaker::AddOp(const OpRecord& op) {
  Offer(all_, op.begin_ns, op.end_ns, [&] {
    const Arguments args = wording_.arguments(op);
    return Kept{
        CallOf(*op.site, args),
        IsWork(op.kind) ? Excerpt::Lane::kWork : Excerpt::Lane::kWaits,
        OwnerNamed(fmt::format("Device {}, {}", op.device->name, wording_.stream_name(op)), 0),
        {{Link::kLaunch, 0, op.correlation, false}}};
  });
}

// A reading has only sums. They are placed at its end, in the order in which a wait has them.
void ExcerptTaker::AddReading(const Track& track, const StateReading& reading) {
  int64_t end_ns = reading.time_ns;
  const auto add = [&](int64_t ns, auto name_of) {
    const int64_t begin_ns = WrappingSubtract(end_ns, ns);
    if (ns >= kShortestShownWaitNs) {
      Offer(all_, begin_ns, end_ns, [&] {
        return Kept{{std::make_shared<const std::string>(name_of())},
                    Excerpt::Lane::kStates,
                    threads_[track]};
      });
    }
    end_ns = begin_ns;
  };
  add(reading.times.runnable_ns, [] { return "runnable"; });
  add(reading.times.unsplit_ns, [] { return "blocked or runnable"; });
  add(reading.times.blocked_ns, [&reading] { return NameOfBlock(reading.wait); });
}

void ExcerptTaker::OnRecord(const Record& record) {
  if (const auto* const call = record.As<CallRecord>()) AddRuntimeCall(*call);
  if (const auto* const op = record.As<OpRecord>()) AddOp(*op);
  if (const auto* const reading = record.As<StateReading>()) AddReading(*record.track(), *reading);
}

void ExcerptTaker::SortIntoLanes(std::vector<Kept>& kept, Excerpt& excerpt) {
  // A thread's states go with it. Shorter names come first, so that stream 7 is before stream 20.
  const auto lane_of = [](const Kept& each) {
    const Owner& owner = *each.owner;
    return std::tuple(each.kind == Excerpt::Lane::kStates ? Excerpt::Lane::kThread : each.kind,
                      owner.order, owner.name.size(), std::string_view(owner.name), each.kind);
  };
  const auto are_neighbours = [](const Kept& a, const Kept& b) {
    return a.owner == b.owner && a.kind == b.kind;
  };
  std::sort(kept.begin(), kept.end(), [&](const Kept& a, const Kept& b) {
    if (!are_neighbours(a, b) && lane_of(a) != lane_of(b)) return lane_of(a) < lane_of(b);
    return std::tie(a.call.begin_ns, b.call.end_ns, b.serial) <
           std::tie(b.call.begin_ns, a.call.end_ns, a.serial);
  });
  for (size_t i = 0; i < kept.size(); ++i) {
    if (i == 0 || !are_neighbours(kept[i - 1], kept[i]))
      excerpt.lanes.push_back({kept[i].kind, kept[i].owner->name});
    ++excerpt.lanes.back().call_count;
  }
}

void ExcerptTaker::AddArrows(const std::vector<Kept>& kept, Excerpt& excerpt) {
  std::map<std::tuple<Link::Kind, uint32_t, uint64_t>, size_t> sources;
  for (size_t i = 0; i < kept.size(); ++i) {
    for (const Link& link : kept[i].links) {
      const bool has_id = link.kind == Link::kRequest || link.id != 0;
      if (link.is_source && has_id) sources[{link.kind, link.pid, link.id}] = i;
    }
  }
  for (size_t i = 0; i < kept.size(); ++i) {
    for (const Link& link : kept[i].links) {
      const auto source = sources.find({link.kind, link.pid, link.id});
      if (!link.is_source && source != sources.end())
        excerpt.arrows.emplace_back(source->second, i);
    }
  }
}

void ExcerptTaker::OnFinish(const Tally& /*tally*/) {
  for (auto& [excerpt, kept] : fillings_) {
    SortIntoLanes(kept, *excerpt);
    AddArrows(kept, *excerpt);
    for (Kept& each : kept) excerpt->calls.push_back(std::move(each.call));
    kept.clear();
  }
}

}  // namespace stint
