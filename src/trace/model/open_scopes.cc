#include "trace/model/open_scopes.h"

#include <algorithm>
#include <utility>

#include "base/stable_sort.h"
#include "trace/model/stream.h"

namespace stint {

OpenScopes Stream::CopyOpenScopes(const Ending& ending) const {
  OpenScopes open{{}, early_ends_, late_arguments_};
  std::map<uint64_t, OpenScopes::Thread> threads;
  const auto add = [&open](OpenScopes::Thread& thread, const Scope& scope, bool is_detached) {
    Arguments args = scope.details != nullptr ? scope.details->args : Arguments();
    const auto is_offset = [](const auto& arg) { return arg.first == kSelfOffsetKey; };
    args.erase(std::remove_if(args.begin(), args.end(), is_offset), args.end());
    thread.scopes.push_back({std::string(scope.site->name), scope.site->kind(), scope.begin_ns,
                             scope.self_ns, scope.key, std::move(args), scope.instant(),
                             scope.site == &kUnknownSite, is_detached,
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
