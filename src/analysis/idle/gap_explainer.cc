#include "analysis/idle/gap_explainer.h"

#include <algorithm>
#include <limits>
#include <map>

#include "base/arithmetic.h"
#include "base/text/text.h"

namespace stint {
namespace {

// A framework takes up to about this long from one launch to the next, with nothing to blame.
constexpr int64_t kUsualDispatchNs = 100'000;
// An idle device starts work within this time of its launch. It also covers the clocks' error.
constexpr int64_t kUsualLatencyNs = 30'000;
// A scope that takes this long is worth a look of its own, whatever came before it.
constexpr int64_t kLongHostWorkNs = 1'000'000;

bool IsWithin(uint32_t path, uint32_t outer, const Summary& summary) {
  while (path != outer && path != Summary::kRootPath) path = summary.paths()[path].parent;
  return path == outer;
}

}  // namespace

GapExplainer::Waiting GapExplainer::WaitingOf(const Site& site) {
  if (HasAnyPart(site.name, {"Synchronize", "Memcpy"})) return Waiting::kAlways;
  return HasAnyPart(site.name, {"Free"}) ? Waiting::kBesides : Waiting::kNever;
}

void GapExplainer::OnCall(const CallRecord& call, uint32_t thread, uint32_t path,
                          const Site& site) {
  const Waiting waiting = waitings_.Get(site, [&site] { return WaitingOf(site); });
  if (waiting == Waiting::kNever && Elapsed(call.begin_ns, call.end_ns) < kUsualDispatchNs) return;
  auto place = calls_.end();
  if (!calls_.empty() && calls_.back().end_ns > call.end_ns) {
    place = std::partition_point(calls_.begin(), calls_.end(),
                                 [&call](const Call& each) { return each.end_ns <= call.end_ns; });
  }
  calls_.insert(place, {call.begin_ns, call.end_ns, thread, path, waiting});
  if (calls_.size() > max_calls_) calls_.pop_front();
}

void GapExplainer::GatherCalls(const IdleGap& gap) {
  constexpr ptrdiff_t kMostLookedAt = 4096;
  const LaunchThreads& threads = gap.launch.threads;
  const int64_t from_ns = SaturatingAdd(gap.begin_ns, -kUsualLatencyNs);
  nearby_.clear();
  if (gap.launch.end_ns < from_ns) return;
  const auto first = std::partition_point(
      calls_.begin(), calls_.end(), [from_ns](const Call& call) { return call.end_ns < from_ns; });
  const auto last = first + std::min(calls_.end() - first, kMostLookedAt);
  for (auto call = first; call != last && call->end_ns <= gap.launch.end_ns; ++call) {
    if (call->thread == threads.own || call->thread == threads.waiting) nearby_.push_back(*call);
  }
  std::sort(nearby_.begin(), nearby_.end(), [](const Call& a, const Call& b) {
    return std::pair(a.begin_ns, b.end_ns) < std::pair(b.begin_ns, a.end_ns);
  });
}

// A wait goes with the first gap whose work was launched after it, and with no later one.
std::optional<GapExplainer::Wait> GapExplainer::TakeWait(const IdleGap& gap) {
  if (gap.device >= waits_taken_until_ns_.size())
    waits_taken_until_ns_.resize(gap.device + 1, std::numeric_limits<int64_t>::min());
  int64_t& taken_until_ns = waits_taken_until_ns_[gap.device];
  const int64_t taken_before_ns = taken_until_ns;
  std::optional<Wait> longest;
  for (const Call& call : nearby_) {
    if (call.waiting == Waiting::kNever || call.end_ns <= taken_before_ns) continue;
    if (call.end_ns <= gap.launch.begin_ns) taken_until_ns = std::max(taken_until_ns, call.end_ns);
    if (call.begin_ns >= gap.begin_ns) continue;
    const int64_t waited_ns = Elapsed(call.begin_ns, std::min(call.end_ns, gap.begin_ns));
    // A copy's launch that merely happens to be under way has not waited.
    if (waited_ns < kUsualLatencyNs && call.end_ns < gap.begin_ns) continue;
    if (!longest || waited_ns > longest->ns) longest = Wait{waited_ns, call.path};
  }
  // If the work was already on its way, no wait has delayed it.
  return gap.launch.end_ns <= gap.begin_ns ? std::nullopt : longest;
}

// Without the wait the host would have been ahead by as long as it waited. So the wait is not to
// blame for a longer gap, nor for one that a single scope's long work fills.
bool GapExplainer::IsWaitToBlame(const Wait& wait, int64_t host_ns, const Summary& summary) const {
  if (host_ns >= kUsualDispatchNs && host_ns > wait.ns) return false;
  if (host_ns < kLongHostWorkNs) return true;
  std::map<uint32_t, int64_t> ns_by_scope;
  for (const Piece& piece : pieces_) {
    if (piece.use != DeviceUse::kHost) continue;
    for (uint32_t path = piece.path; path != Summary::kRootPath;
         path = summary.paths()[path].parent) {
      if (summary.sites()[summary.paths()[path].site].type == TracerEventType::ProfileStep) break;
      // A scope around the wait has only its self time.
      if (path != piece.path && IsWithin(wait.path, path, summary)) break;
      int64_t& ns = ns_by_scope[path];
      ns = SaturatingAdd(ns, Elapsed(piece.from_ns, piece.to_ns));
      if (ns >= kLongHostWorkNs && ns > host_ns / 2) return false;
    }
  }
  return true;
}

bool GapExplainer::IsInLoader(uint32_t path, const Summary& summary) {
  for (; path != Summary::kRootPath; path = summary.paths()[path].parent) {
    const Site& site = summary.sites()[summary.paths()[path].site];
    if (loaders_.Get(site, [&site] { return PartOfStep(site) == StepPart::kLoader; })) return true;
  }
  return false;
}

void GapExplainer::GatherPieces(const IdleGap& gap, int64_t until_ns, Attributor& attributor) {
  pieces_.clear();
  if (until_ns == gap.begin_ns) return;
  const auto charge_scope = [&](uint32_t path, int64_t from_ns, int64_t to_ns) {
    pieces_.push_back({DeviceUse::kHost, path, from_ns, to_ns});
  };
  const LaunchThreads& threads = gap.launch.threads;
  const auto charge_scopes = [&](int64_t from_ns, int64_t to_ns) {
    attributor.ScopesOf(threads.own)
        .ForEachInnermost(from_ns, to_ns, [&](uint32_t path, int64_t begin_ns, int64_t end_ns) {
          if (path != Summary::kRootPath || threads.waiting == LaunchThreads::kNone)
            return charge_scope(path, begin_ns, end_ns);
          // Autograd's thread has nothing to do until the thread that waits for it gives it some.
          attributor.ScopesOf(threads.waiting).ForEachInnermost(begin_ns, end_ns, charge_scope);
        });
  };
  int64_t now_ns = gap.begin_ns;
  for (const Call& call : nearby_) {
    if (call.begin_ns >= until_ns || call.end_ns <= now_ns) continue;
    charge_scopes(now_ns, call.begin_ns);
    const int64_t end_ns = std::min(call.end_ns, until_ns);
    pieces_.push_back({call.waiting == Waiting::kAlways ? DeviceUse::kSync : DeviceUse::kHost,
                       call.path, std::max(now_ns, call.begin_ns), end_ns});
    now_ns = end_ns;
  }
  charge_scopes(now_ns, until_ns);
}

void GapExplainer::Explain(const IdleGap& gap, const Context& context) {
  const KnownLaunch& launch = gap.launch;
  const auto charge = [&](DeviceUse use, uint32_t path, int64_t from_ns, int64_t to_ns) {
    context.accounts.Add({gap.device, {use, path}, from_ns, to_ns, gap.begin_ns}, context.summary);
  };
  const int64_t called_ns = std::clamp(launch.begin_ns, gap.begin_ns, gap.end_ns);
  const int64_t launched_ns = std::clamp(launch.end_ns, called_ns, gap.end_ns);
  const int64_t host_ns = Elapsed(gap.begin_ns, called_ns);
  GatherCalls(gap);
  GatherPieces(gap, called_ns, context.attributor);
  const std::optional<Wait> wait = TakeWait(gap);
  const bool blames_wait = wait && IsWaitToBlame(*wait, host_ns, context.summary);

  const bool is_held_back = Elapsed(launched_ns, gap.end_ns) > kUsualLatencyNs;
  if (!blames_wait && !is_held_back && Elapsed(gap.begin_ns, gap.end_ns) < kUsualDispatchNs &&
      gap.work_ns < kUsualDispatchNs) {
    return charge(DeviceUse::kLaunchBound, launch.path, gap.begin_ns, gap.end_ns);
  }
  for (const Piece& piece : pieces_) {
    Account account{piece.use, piece.path};
    // A loader that keeps the device waiting is at fault whatever came before it.
    if (wait && piece.use == DeviceUse::kHost && !IsInLoader(piece.path, context.summary)) {
      account = blames_wait ? Account{DeviceUse::kSync, wait->path, piece.path}
                            : Account{DeviceUse::kHost, piece.path, wait->path};
    }
    context.accounts.Add({gap.device, account, piece.from_ns, piece.to_ns, gap.begin_ns},
                         context.summary);
  }

  int64_t now_ns = called_ns;
  if (Elapsed(called_ns, launched_ns) >= kUsualDispatchNs) {
    // The launch itself was slow: it loaded a module, or staged a copy from pageable memory.
    const Site& call = context.summary.sites()[context.summary.paths()[launch.path].site];
    charge(WaitingOf(call) == Waiting::kAlways ? DeviceUse::kSync : DeviceUse::kHost, launch.path,
           called_ns, launched_ns);
    now_ns = launched_ns;
  }
  const int64_t usual_until_ns = is_held_back ? launched_ns : gap.end_ns;
  charge(blames_wait ? DeviceUse::kSync : DeviceUse::kLatency,
         blames_wait ? wait->path : Summary::kRootPath, now_ns, usual_until_ns);
  context.accounts.Add({gap.device,
                        {DeviceUse::kDependency, launch.path},
                        usual_until_ns,
                        gap.end_ns,
                        gap.begin_ns,
                        launch.begin_ns},
                       context.summary);
}

}  // namespace stint
