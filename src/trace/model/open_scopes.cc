#include "trace/model/open_scopes.h"

#include <algorithm>
#include <utility>

#include "base/stable_sort.h"
#include "trace/model/request.h"
#include "trace/model/stream.h"

namespace stint {
namespace {

// The nearest come first, so that the first of each key is the one that holds.
Arguments ValuesFrom(const Track& track, size_t position) {
  const Details& details = *track.open[position].details;
  const bool is_outermost_work = IsOutermostWork(track, position);
  const std::string prefix(is_outermost_work ? kOuterWorkPrefix : kOuterPrefix);
  Arguments values;
  if (is_outermost_work) values.emplace_back(kInWorkKey, true);
  for (const auto& [key, value] : details.args) {
    if (!IsCarriedOver(key)) values.emplace_back(prefix + key, value);
  }
  for (const auto& arg : details.args) {
    if (IsCarriedOver(arg.first) && arg.first != kSelfOffsetKey) values.push_back(arg);
  }
  values.insert(values.end(), details.inherited.begin(), details.inherited.end());
  return values;
}

Arguments ArgumentsToCarry(const Scope& scope) {
  Arguments args;
  if (scope.details == nullptr) return args;
  for (const auto& arg : scope.args()) {
    if (arg.first != kSelfOffsetKey) args.push_back(arg);
  }
  args.insert(args.end(), scope.details->inherited.begin(), scope.details->inherited.end());
  return args;
}

}  // namespace

// Only to those just inside it. Any others get theirs when the scopes between have left too.
void Stream::Bequeath(Track& track, size_t position) {
  Scope& scope = track.open[position];
  if (scope.details == nullptr && !IsWorkOnRequest(*scope.site)) return;
  const bool has_newer = position + 1 < track.open.size();
  if (!has_newer && !track.HasDetachedSince(scope.key)) return;
  // Deep recursion would take quadratic time.
  if (position >= kMaxMeasuredDepth) {
    if (!scope.args().empty()) DetailsOf(track.open[kMaxMeasuredDepth - 1]).lacks_values = true;
    return;
  }
  const bool lacks_some = DetailsOf(scope).lacks_values;
  const Arguments values = ValuesFrom(track, position);
  if (values.empty() && !lacks_some) return;
  if (has_newer) Inherit(track.open[position + 1], values, lacks_some);
  const uint64_t last_key =
      std::min(track.last_detached_key, has_newer ? track.open[position + 1].key : UINT64_MAX);
  for (auto heir = detached_.upper_bound(scope.key);
       heir != detached_.end() && heir->first <= last_key; ++heir) {
    if (heir->second.origin.id == track.thread.id) Inherit(heir->second.scope, values, lacks_some);
  }
}

void Stream::Inherit(Scope& heir, const Arguments& values, bool lacks_some) {
  Details& details = DetailsOf(heir);
  details.lacks_values |= lacks_some;
  for (const auto& [key, value] : values) {
    if (HasKey(details.args, key) || HasKey(details.inherited, key)) continue;
    // Keys that the sink does not read leave half of the room to those that it does.
    const size_t weight = KeepsArgument(key) ? 1 : 2;
    if (HasSpareRoom(weight * details.inherited.size(), weight * inherited_bytes_)) {
      inherited_bytes_ += BytesOfArgument(key, value);
      details.inherited.emplace_back(key, value);
    } else {
      details.lacks_values = true;
    }
  }
}

OpenScopes Stream::CopyOpenScopes(const Ending& ending) const {
  OpenScopes open{{}, early_ends_, late_arguments_};
  std::map<uint64_t, OpenScopes::Thread> threads;
  const auto add = [&](OpenScopes::Thread& thread, const Scope& scope, bool is_detached) {
    const auto late = late_arguments_.find(scope.key);
    const bool lacks_values = (scope.details != nullptr && scope.details->lacks_values) ||
                              (late != late_arguments_.end() && late->second.lacks_some);
    thread.scopes.push_back({std::string(scope.site->name), scope.site->kind(), scope.begin_ns,
                             scope.self_ns, scope.key, ArgumentsToCarry(scope), scope.instant(),
                             scope.site == &kUnknownSite, is_detached, lacks_values,
                             std::string(scope.site->file), scope.site->line});
    thread.now_ns = std::max(thread.now_ns, scope.begin_ns);
    ++open.count;
  };
  ForEachTrack([&](const Track& track) {
    OpenScopes::Thread& thread = threads[track.thread.id] = {track.thread, track.now_ns, {}};
    for (size_t position = 0; position < track.open.size(); ++position)
      add(thread, track.open[position], /*is_detached=*/false);
  });
  for (const auto& [key, detached] : detached_) {
    if (MayHaveEnded(detached.scope, ending)) continue;
    const OpenScopes::Thread exited{detached.origin, detached.scope.begin_ns, {}};
    add(threads.try_emplace(detached.origin.id, exited).first->second, detached.scope, true);
  }

  for (auto& [id, thread] : threads) {
    StableSort(thread.scopes, [](const auto& a, const auto& b) { return a.begin_ns < b.begin_ns; });
    open.threads.push_back(std::move(thread));
  }
  StableSort(open.threads, [](const auto& a, const auto& b) {
    return !a.scopes.empty() && (b.scopes.empty() || a.scopes[0].begin_ns < b.scopes[0].begin_ns);
  });
  return open;
}

void Stream::ExpectEnds(const OpenScopes& open) {
  early_ends_ = open.early_ends;
  late_arguments_ = open.late_arguments;
  for (const auto& [key, late] : late_arguments_) {
    for (const auto& each : late.latest) late_bytes_ += BytesOfArgument(each.key, each.value);
  }
}

void Stream::ForgetSelfTime(Track& track, int64_t time_ns) {
  if (!track.open.empty()) Advance(track, time_ns);
  for (Scope& scope : track.open) CorrectSelfTime(scope, 0);
}

// It goes by way of an argument, so that whoever reads the events from a file gets the same.
void Stream::CorrectSelfTime(Scope& scope, int64_t self_ns) {
  const int64_t offset_ns = WrappingSubtract(self_ns, scope.self_ns);
  if (offset_ns != 0 && scope.site != &kUnknownSite)
    AddArgument(scope, std::string(kSelfOffsetKey), offset_ns);
}

Track& Stream::Resume(const OpenScopes::Thread& thread) {
  Track& track = AddThread(thread.info);
  for (const OpenScopes::Scope& scope : thread.scopes) {
    if (scope.is_unknown) {
      BeginUnknown(track);
      continue;
    }
    Site site = Site::FromKind(scope.name, scope.kind, Site::kTransient);
    site.file = scope.file;
    site.line = scope.line;
    Begin(track, site, scope.begin_ns, scope.key);
    for (const auto& [key, value] : scope.args) OfferArgument(track.open.back(), key, value);
    if (scope.lacks_values) {
      DetailsOf(track.open.back()).lacks_values = true;  // It lacks them in the next recording too.
      ++lost_arguments_;
    }
    if (scope.is_instant) MarkInstant(track.open.back());
    if (!scope.is_detached) continue;
    CorrectSelfTime(track.open.back(), scope.self_ns);
    Detach(track, track.open.size() - 1, scope.begin_ns, scope.key);
  }
  Advance(track, thread.now_ns);
  size_t position = 0;
  for (const OpenScopes::Scope& scope : thread.scopes) {
    if (!scope.is_detached) CorrectSelfTime(track.open[position++], scope.self_ns);
  }
  return track;
}

}  // namespace stint
